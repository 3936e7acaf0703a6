//! `validate` rejects paths, lassos and trees that are not what they claim.

use serde_json::{Value, json};
use theta_core::evidence::Verdict;

use crate::{changed, example, load, try_load};

const WALK: &str = "MODULE main VAR x : 0..3; ASSIGN init(x) := {0, 1}; next(x) := {x, (x + 1) mod 3};";

/// Whether a run through these values, with a last step back to `back`, is accepted against the last property.
fn accepts(rest: &str, values: &[u8], back: Option<usize>) -> bool {
    let mut steps: Vec<Value> = (1..values.len())
        .map(|to| json!({"from": to - 1, "to": to, "choices": {"x": values[to].to_string()}}))
        .collect();
    steps.extend(back.map(|to| json!({"from": values.len() - 1, "to": to, "choices": {}})));
    let mut answer = theta_core::evidence::Answer::new(Verdict::Fails);
    answer
        .set_proof(
            &json!({"counterexamples": [{"partial": false, "start": {"x": values[0].to_string()}, "steps": steps}]}),
        )
        .unwrap();
    load(&format!("{WALK} {rest}"), "").accepts(0, &answer)
}

#[test]
fn a_path_must_be_a_run_that_fails() {
    for property in ["INVARSPEC x < 2", "LTLSPEC G x < 2", "CTLSPEC AG x < 2"] {
        assert!(accepts(property, &[0, 1, 2], None));
        for values in [&[0, 2][..], &[2], &[0, 1], &[0, 1, 2, 3], &[0, 1, 2, 7]] {
            assert!(!accepts(property, values, None), "{property} {values:?}");
        }
        assert!(!accepts(&format!("INVAR x != 1 {property}"), &[0, 1, 2], None));
        // Only an invariant is broken by a path that ends in a deadlock.
        assert_eq!(accepts(&format!("TRANS x < 2 {property}"), &[0, 1, 2], None), property.starts_with("INVAR"));
    }
}

#[test]
fn a_lasso_must_close_and_be_fair() {
    for property in ["LTLSPEC F x = 3", "CTLSPEC AF x = 3"] {
        assert!(accepts(property, &[0, 1], Some(1)));
        assert!(
            !accepts(property, &[0, 1], None)
                && !accepts(property, &[0, 1], Some(0))
                && !accepts(property, &[0, 1], Some(5))
        );
        for fairness in ["JUSTICE x = 0", "COMPASSION (x = 1, x = 2)"] {
            assert!(!accepts(&format!("{fairness} {property}"), &[0, 1], Some(1)));
            assert!(accepts(&format!("{fairness} {property}"), &[0, 1, 2], Some(0)));
        }
    }
    // The first round of the loop alone would seem to refute this.
    assert!(!accepts("LTLSPEC F (x = 0 & O x = 2)", &[0, 1, 2], Some(0)));
}

#[test]
fn a_tree_needs_every_branch() {
    let loaded = load(&example("retry.smv"), "");
    let answer = loaded.answer(0);
    let steps = answer.proof::<Value>().unwrap()["counterexamples"][0]["steps"].as_array().unwrap().len();
    for kept in 0..steps {
        assert!(!loaded.accepts(
            0,
            &changed(&answer, |proof| proof["counterexamples"][0]["steps"].as_array_mut().unwrap().truncate(kept))
        ));
    }
    assert!(!loaded.accepts(0, &changed(&answer, |proof| proof["counterexamples"] = json!([]))));
    assert!(!loaded.accepts(1, &answer));
    let mut opposite = answer.clone();
    opposite.verdict = Verdict::Holds;
    assert!(!loaded.accepts(0, &opposite));
}

#[test]
fn a_proof_of_liveness_fits_no_other_property() {
    let loaded = load(&format!("{WALK} JUSTICE x = 2 LTLSPEC G F x = 2 LTLSPEC G F x = 0"), "engine=ic3");
    assert_eq!(loaded.verdicts(), [true, false]);
    assert!(loaded.answer(0).certified && !loaded.accepts(1, &loaded.answer(0)));
}

/// A latch that stays set once its input is. It can be clear for ever, but not if the input is fairly set.
#[test]
fn circuits_have_justice_and_fairness() {
    let aiger =
        |fairness: &str| format!("aag 3 1 1 0 1 0 0 1 {}\n2\n4 7\n1\n5\n{fairness}6 3 5\n", fairness.lines().count());
    let btor2 = |fairness: &str| {
        format!(
            "1 sort bitvec 1\n2 input 1\n3 state 1\n4 zero 1\n5 init 1 3 4\n6 or 1 2 3\n7 next 1 3 6\n8 justice 1 -3\n{fairness}"
        )
    };
    for engine in ["engine=bdd", "engine=ic3"] {
        for (format, text, holds) in [
            ("aiger", aiger(""), false),
            ("aiger", aiger("2\n"), true),
            ("btor2", btor2(""), false),
            ("btor2", btor2("9 fair 2\n"), true),
        ] {
            assert_eq!(try_load(format, &text, engine).unwrap().verdicts(), [holds]);
        }
        let loaded = try_load("aiger", &aiger(""), engine).unwrap();
        assert_eq!(
            loaded.model.witness(0, &loaded.answer(0), "aiw", &loaded.run).unwrap().unwrap(),
            "1\nj0\n0\n0\n.\n"
        );
    }
}
