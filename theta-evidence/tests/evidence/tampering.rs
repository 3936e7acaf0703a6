//! `validate` rejects what is not evidence.

use fastrand::Rng;
use serde_json::{Value, json};
use theta_core::evidence::{Answer, Validity, Verdict};

use crate::fixpoints::{Formula, System};
use crate::{Question, VENDING};

fn claim(verdict: Verdict, proof: &Value) -> Answer {
    let mut answer = Answer::new(verdict);
    answer.set_proof(proof).unwrap();
    answer
}

#[track_caller]
fn assert_rejected(question: &Question, answer: &Answer, reason: &str) {
    let validity = question.validate(answer);
    assert!(matches!(&validity, Validity::Rejected(text) if text.contains(reason)), "{validity:?}");
}

#[test]
fn no_edge_can_be_dropped_or_changed() {
    let question = Question::new(VENDING, "[true*]<true*.coin>true").unwrap();
    let proof: Value = question.check().unwrap().proof().unwrap();
    assert_eq!(question.validate(&claim(Verdict::Holds, &proof)), Validity::Accepted);
    assert_rejected(&question, &claim(Verdict::Fails, &proof), "match no rule");
    assert_rejected(&question, &claim(Verdict::Explored, &proof), "holds or fails");
    for edge in 0..proof["fixpoint"]["edges"].as_array().unwrap().len() {
        let changed = |change: &dyn Fn(&mut Vec<Value>)| {
            let mut copy = proof.clone();
            change(copy["fixpoint"]["edges"].as_array_mut().unwrap());
            claim(Verdict::Holds, &copy)
        };
        assert_rejected(&question, &changed(&|edges| _ = edges.remove(edge)), "match no rule");
        assert_rejected(&question, &changed(&|edges| edges[edge][2] = json!(99)), "match no rule");
        assert_rejected(&question, &changed(&|edges| edges[edge][1] = json!(999)), "refers to no node");
    }
}

#[test]
fn a_proof_must_start_in_the_initial_state() {
    let elsewhere = Question::new(VENDING.replace("des (0", "des (3"), "<grind>true").unwrap().check().unwrap();
    let question = Question::new(VENDING, "<grind>true").unwrap();
    assert_rejected(&question, &elsewhere, "initial states");
    let empty = json!({ "fixpoint": { "nodes": [], "edges": [] }, "legend": null });
    assert_rejected(&question, &claim(Verdict::Holds, &empty), "initial states");
    assert_rejected(&question, &Answer::new(Verdict::Holds), "no proof");
}

#[test]
fn a_least_fixpoint_may_govern_no_cycle_even_inside_a_good_one() {
    // The only cycle through X is fine, but a play can stay in Y by taking `b` for ever.
    let system = "des (0,2,1)\n(0,a,0)\n(0,b,0)";
    let greatest = Question::new(system, "nu X. nu Y. [a]X && [b]Y").unwrap().check().unwrap();
    assert_rejected(&Question::new(system, "nu X. mu Y. [a]X && [b]Y").unwrap(), &greatest, "least fixpoint");
    assert_rejected(&Question::new(system, "mu X. nu Y. [a]X && [b]Y").unwrap(), &greatest, "least fixpoint");
}

/// Evidence for a formula with other fixpoints follows every rule, so only the check of cycles stands in its way.
#[test]
fn no_wrong_verdict_is_accepted_with_the_evidence_of_a_similar_formula() {
    let mut wrong = 0;
    for seed in 0..1000 {
        let mut random = Rng::with_seed(seed);
        let (system, formula) = (System::random(&mut random), Formula::alternating(&mut random, 3));
        let text = formula.text(&[]);
        let flip = |word: &str| match word.strip_suffix("mu").or(word.strip_suffix("nu")) {
            Some(start) => format!("{start}{}", ["mu", "nu"][random.usize(..2)]),
            None => word.into(),
        };
        let similar = text.split(' ').map(flip).collect::<Vec<_>>().join(" ");
        let answer = Question::new(system.text(0), &similar).unwrap().check().unwrap();
        if (answer.verdict == Verdict::Holds) != (system.meaning(&formula, &[]) & 1 == 1) {
            assert_rejected(&Question::new(system.text(0), &text).unwrap(), &answer, "least fixpoint");
            wrong += 1;
        }
    }
    assert!(wrong > 60, "{wrong}");
}
