//! The PRISM language and its properties, construct by construct.

use theta_core::evidence::Verdict;

use crate::{check, exactly, load, refusal};

const COIN: &str = "dtmc module m x : [0..2]; [toss] x=0 -> 0.25 : (x'=1) + 0.75 : (x'=2); [] x>0 -> true; endmodule";

#[test]
fn expressions_have_the_precedence_and_values_of_prism() {
    let truths = [
        "1 + 2 * 3 = 7 & 7 - 2 - 1 = 4 & 7 / 2 = 3.5 & 2 * 3 ^ 2 = 18",
        "!x = 1 & (true | false & false) & (false => false => false) & (false <=> x > 0)",
        "(x = 0 ? 1 : x = 1 ? 2 : 3) = 1 & (x = 1 ? 0.5 : 2) = 2 & 1 < 2 = true",
        "min(3, x + 1, 2) = 1 & max(1, 2.5) = 2.5 & func(max, 1, 2) = 2",
        "floor(-1.5) = -2 & ceil(1.2) = 2 & ceil(-1.2) = -1 & round(2.5) = 3 & round(-2.5) = -2",
        "mod(-1, 3) = 2 & pow(2, 10) = 1024 & pow(0.5, -2) = 4 & pow(4, 0.5) = 2 & round(log(8, 2)) = 3",
        "0.06 + 0.94 = 1 & 0.1 + 0.2 = 0.3 & 1e-2 = .01 & x != 5 & x > -1 & !(x >= 9) & 1 > x",
        "(x = 0 | 1 / x > 0) & \"init\" & !\"deadlock\"",
    ];
    for truth in truths {
        assert_eq!(check(&[("pm", COIN)], truth, &[]).verdict, Verdict::Holds, "{truth}");
        assert_eq!(check(&[("pm", COIN)], &format!("!({truth})"), &[]).verdict, Verdict::Fails, "{truth}");
    }
}

#[test]
fn renaming_reaches_into_formulas_constants_and_actions() {
    let text = "dtmc const double p = 1/2; const double q = p/2; formula idle = x=0; global done : [0..2];
        module first x : [0..2]; [go] idle -> p : (x'=1) & (done'=done+1) + 1-p : (x'=2) & (done'=done+1); endmodule
        module second = first [x=y, p=q, go=run] endmodule
        rewards \"runs\" [run] true : 3; endrewards rewards \"early\" [go] done=0 : 1; endrewards";
    let files = [("pm", text)];
    assert_eq!(exactly(&files, "P=? [ F x=1 & y=1 ]"), "1/8");
    assert_eq!(exactly(&files, "R{\"runs\"}=? [ F done=2 ]"), "3");
    assert_eq!(exactly(&files, "R{2}=? [ F done=2 ]"), "1/2");
    assert!(check(&files, "true", &[]).warnings[0].contains("4 deadlock state(s)"));
}

#[test]
fn a_renaming_from_or_to_a_formula_is_refused() {
    let text = "dtmc const bool on = true; formula free1 = y=0; formula free2 = x=0;
        module a x : [0..1]; [go] x=0 & free1 & on -> (x'=1); endmodule module b = a [x=y, y=x, PAIR] endmodule";
    for pair in ["free1=free2", "free1=on", "on=free2"] {
        let message = refusal(&[("pm", &text.replace("PAIR", pair))], "true", &[]);
        assert!(message.contains("cannot be renamed to"), "{message}");
    }
    // An action may have the name of a formula.
    assert_eq!(exactly(&[("pm", &text.replace("PAIR", "go=free2"))], "P=? [ F y=1 ]"), "1/2");
}

#[test]
fn a_weak_until_with_a_lower_bound_is_that_of_prism() {
    assert_eq!(exactly(&[("pm", COIN)], "P=? [ x>0 W>=1 false ]"), "1");
    assert_eq!(exactly(&[("pm", COIN)], "P=? [ false W>=1 x=1 ]"), "1");
    assert_eq!(exactly(&[("pm", COIN)], "P=? [ x=0 W>=1 x=1 ]"), "1/4");
}

#[test]
fn filters_sum_up_several_initial_states() {
    let text = "dtmc module m x : [0..4]; big : [0..2000000000];
        [] x>0 & x<4 -> 0.5 : (x'=x-1) + 0.5 : (x'=x+1); endmodule init (x=3 | x=1) & big=7 endinit";
    let files = [("pm", text)];
    for (filter, expected) in [("min", "1/4"), ("max", "3/4"), ("sum", "1"), ("avg", "1/2"), ("first", "1/4")] {
        assert_eq!(exactly(&files, &format!("filter({filter}, P=? [ F x=4 ], \"init\")")), expected);
    }
    assert_eq!(exactly(&files, "filter(state, P=? [ F x=4 ], x=2)"), "1/2");
    assert_eq!(check(&files, "filter(count, P>=0.5 [ F x=4 ])", &[]).value, Some(3.0));
    assert_eq!(check(&files, "filter(exists, P>0.5 [ F x=4 ], x<3)", &[]).verdict, Verdict::Fails);
    assert_eq!(check(&files, "P>0.5 [ F x=4 ]", &[]).verdict, Verdict::Fails);
    let range = check(&files, "P=? [ F x=4 ]", &[]);
    assert!(range.value.is_none() && range.explanation.starts_with("from 0.25 to 0.75"), "{range:?}");
}

#[test]
fn a_property_file_has_constants_labels_and_names() {
    let properties = "// tosses\r\nconst double limit; label \"heads\" = x=1;\r\n\"rare\": P<limit [ F \"heads\" ];\r\nP=? [ X x=2 ]\r\nP=? [ X x=2 ]";
    let (model, run) = load(&[("pm", COIN)], properties, &[("const", "limit=0.3")]).unwrap();
    let names: Vec<_> = model.properties().into_iter().map(|property| property.name).collect();
    assert_eq!(names, ["rare", "P=? [ X x=2 ]", "P=? [ X x=2 ] #2"]);
    assert_eq!(model.check(0, &run).unwrap().verdict, Verdict::Holds);
    assert_eq!(model.check(2, &run).unwrap().value, Some(0.75));
}

#[test]
fn a_bad_model_is_refused_with_its_place_and_cause() {
    let cases = [
        ("0.75", "0.7", "1:27: the probabilities sum to 0.95, not to 1, in the state (x=0)"),
        ("(x'=2)", "(x'=x+3)", "`x` is set to 3, outside [0..2], in the state (x=0)"),
        ("0.25", "-0.25", "a probability is -0.25"),
        ("0.25", "1/x", "division by zero in the state (x=0)"),
        ("dtmc", "mdp", "Markov decision process"),
        ("dtmc", "ctmc", "continuous-time"),
        ("dtmc", "", "is an MDP"),
        ("[0..2]", "[0..N]", "`N` is not declared"),
        ("[0..2]", "[2..0]", "is empty"),
        ("[0..2]", "[0..2] init 3", "starts at 3"),
        ("x=0 ->", "x ->", "expected a Boolean, found an integer"),
        ("(x'=2)", "(x'=4/2)", "expected an integer, found a double"),
        ("(x'=2)", "(x'=2) & (x'=1)", "assigned twice"),
        ("endmodule", "endmodule module n [] true -> (x'=0); endmodule", "belongs to another module"),
        ("endmodule", "endmodule module n = m [toss=t] endmodule", "`x` must be renamed"),
        ("endmodule", "endmodule system m endsystem", "`system ... endsystem` is not supported"),
        ("endmodule", "endmodule init x=3 endinit", "no initial state"),
        ("endmodule", "endmodule formula f = !f; label \"l\" = f;", "in terms of itself"),
        ("endmodule", "endmodule const N; label \"l\" = x=N;", "give it with --const N="),
        ("endmodule", "endmodule rewards [tos] true : 1; endrewards", "no command has the action `tos`"),
    ];
    for (old, new, expected) in cases {
        let message = refusal(&[("pm", &COIN.replacen(old, new, 1))], "true", &[]);
        assert!(message.contains(expected) && message.contains("my chain.pm:1:"), "{message}");
    }
}

#[test]
fn a_bad_property_or_option_is_refused_by_name() {
    let cases = [
        ("S=? [ x=1 ]", "steady-state"),
        ("P=? [ F G x=1 ]", "LTL"),
        ("P=? [ (x=0 U x=1) U x=2 ]", "LTL"),
        ("A [ G x=1 ]", "path quantifiers"),
        ("P<=1.5 [ F x=1 ]", "above 1"),
        ("P=? [ F<=x x=1 ]", "must be constant"),
        ("P=? [ F \"ini\" ]", "did you mean `\"init\"`"),
        ("R=? [ F x=1 ]", "no rewards"),
        ("1 - P=? [ F x=1 ]", "only as a whole property"),
        ("filter(argmin, x)", "`argmin` is not supported"),
        ("filter(min, x, false)", "no state passes"),
    ];
    for (property, expected) in cases {
        let message = refusal(&[("pm", COIN)], property, &[]);
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal(&[("pm", COIN)], "true", &[("const", "N=1")]).contains("no open constant `N`"));
    assert!(refusal(&[("pm", COIN)], "true", &[("counterexample", "paths"), ("open", "0")]).contains("no effect"));
    assert!(refusal(&[("pm", COIN)], "P<0.1 [ F x=1 ]", &[("open", "1")]).contains("are 0 to 0"));
}

#[test]
fn formulas_that_double_at_each_level_are_refused() {
    let formulas: String = (0..60).map(|level| format!("formula f{} = f{level} + f{level};", level + 1)).collect();
    let text = format!("{COIN} formula f0 = 1; {formulas}");
    assert!(refusal(&[("pm", &text)], "f60 > 0", &[]).contains("passes the limit"));
}

#[test]
fn the_state_space_has_actions_propositions_and_deadlocks() {
    let text = COIN.replace("[] x>0", "[] x=2");
    let (model, run) = load(&[("pm", &text)], "true", &[]).unwrap();
    let condition = theta_core::syntax::Source::new("formula", "{x=2 | \"init\"}");
    let space = model.state_space(&[(condition, (1..13).into())], &run).unwrap();
    let action = |event: u32| space.events()[event as usize].get("action").unwrap().to_string();
    let moves = |state| {
        Vec::from_iter(space.transitions(state).iter().map(|each| format!("{} {}", action(each.event), each.target)))
    };
    assert_eq!([0, 1, 2].map(moves), [vec!["toss 1", "toss 2"], vec![], vec!["step 2"]]);
    assert_eq!(space.propositions, [[true, false, true]]);
}
