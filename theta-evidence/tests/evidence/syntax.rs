//! Both notations, the `.aut` format, warnings and errors.

use theta_core::Error;
use theta_core::evidence::Verdict;

use crate::{Question, VENDING};

fn holds(system: &str, formula: &str) -> bool {
    Question::new(system, formula).unwrap().check().unwrap().verdict == Verdict::Holds
}

#[track_caller]
fn assert_refused(system: &str, formula: &str, place: (u32, u32), cause: &str) {
    let Err(Error::Input(error)) = Question::new(system, formula).and_then(|question| question.check()) else {
        panic!("{formula} on {system} is not refused");
    };
    assert!(error.message().contains(cause), "{error}");
    assert_eq!(error.position().map(|at| (at.line, at.column)), Some(place), "{error}");
}

#[test]
fn formulas_mean_what_their_notation_says() {
    for (formula, expected) in [
        ("μX. [-]ff ∨ ⟨-⟩X", false),
        ("nu X. <->tt /\\ [-]X % no deadlock", true),
        ("[coin]⟨grind, choose(tea)⟩tt", true),
        ("[coin][-choose(tea), choose(coffee)]ff", true),
        ("[coin][-choose(tea)]ff", false),
        ("<coin.\"choose( tea )\">true", true),
        ("false && false || true", true),
        ("false => false => false", true),
        ("!<grind>true && false", false),
        ("<grind.jam + coin>true", true),
        ("<!jam*.pour(coffee)>true", true),
        ("<grind+>true", false),
        ("<nil><coin>true", true),
        ("mu X. nu X. <true>X", true),
    ] {
        assert_eq!(holds(VENDING, formula), expected, "{formula}");
    }
    assert!(holds("des (0,1,2)\n(0,\"b(1, x|y)|a\",1)", "<a|b(1,x|y)>true && [a]false"));
}

#[test]
fn a_system_is_read_however_it_was_saved() {
    let saved = format!("\u{feff}{}", VENDING.replace(", ", ",\t").replace('\n', "\r\n\r\n").trim_end());
    assert!(holds(&saved, "<coin.choose(tea).pour(tea).coin>true"));
}

#[test]
fn vacuous_subformulas_and_unknown_actions_are_reported() {
    let warnings = |formula| Question::new(VENDING, formula).unwrap().check().unwrap().warnings;
    assert_eq!(warnings("[jam](mu Y. [true]Y)"), ["vacuous: the evidence never uses μY. [true]Y"]);
    assert_eq!(warnings("[con]false"), ["no transition has the action `con`; did you mean `coin`?"]);
    assert!(warnings("[true*]<true>true").is_empty());
}

#[test]
fn a_lasso_is_printed_with_its_loop() {
    let answer = Question::new(VENDING, "[coin.choose(coffee)]mu Y. [!pour(coffee)]Y").unwrap().check().unwrap();
    let rows: Vec<Vec<&str>> = answer.explanation.lines().skip(2).map(|row| row.split_whitespace().collect()).collect();
    let expected = ["coin state 1", "choose(coffee) state 3", "loop: grind state 4", "jam state 3"];
    assert_eq!(rows.iter().map(|row| row.join(" ")).collect::<Vec<_>>(), expected);
}

#[test]
fn bad_formulas_are_refused_with_their_place() {
    for (formula, column, cause) in [
        ("mu X. !X", 8, "odd number of negations"),
        ("mu X. X => true", 7, "odd number of negations"),
        ("<coin>Y", 7, "no fixpoint binds"),
        ("forall d:D. true", 1, "quantifiers over data"),
        ("[exists d:D. r(d)]true", 2, "quantifiers over data"),
        ("nu X(n:Nat=0). X", 5, "data parameters"),
        ("val(1 < 2)", 1, "data expressions"),
        ("<coin@1>true", 6, "time stamps"),
        ("<!(a.b)>true", 3, "set of actions"),
        ("<coin true", 7, "expected `>`"),
        ("", 1, "expected a formula"),
    ] {
        assert_refused(VENDING, formula, (1, column), cause);
    }
}

#[test]
fn bad_systems_are_refused_with_their_place() {
    for (system, place, cause) in [
        ("", (1, 1), "expected `des"),
        ("des (0,2,2)\n(0,a,1)", (1, 8), "has 1 transitions"),
        ("des (0,1,2)\n(0,a,2)", (2, 6), "only 2 states"),
        ("des (2,0,2)", (1, 6), "only 2 states"),
        ("des (0,1,2)\n(0,\"a,1)", (2, 4), "never closed"),
        ("des (0,1,2)\n(0,a,0 1/2 1)", (2, 6), "probabilistic"),
        ("des (0,0,4000000000)", (1, 10), "limit"),
    ] {
        assert_refused(system, "true", place, cause);
    }
}
