//! Several counterexamples, and the inputs that do not matter.

use serde_json::Value;

use crate::{changed, example, load, try_load};

const LOCK: &str = "MODULE main IVAR key : 0..2; noise : boolean; VAR stage : 0..2; echo : boolean;
    ASSIGN init(stage) := 0; init(echo) := FALSE; next(echo) := noise;
    next(stage) := case stage = 0 & key = 2 : 1; stage = 1 & key = 1 : 2; stage = 1 & echo & key = 0 : 1; TRUE : 0; esac;
    INVARSPEC stage < 2
    LTLSPEC G F stage = 1
    CTLSPEC AX stage = 0 | AX AX stage = 0";

#[test]
fn three_different_counterexamples_come_shortest_first() {
    for property in 0..3 {
        let proof: Value = load(LOCK, "counterexamples=3").answer(property).proof().unwrap();
        let all = proof["counterexamples"].as_array().unwrap();
        assert!(all.len() == 3 && all[0] != all[1] && all[0] != all[2] && all[1] != all[2]);
        let lengths: Vec<usize> = all.iter().map(|each| each["steps"].as_array().unwrap().len()).collect();
        assert!(lengths.is_sorted() && lengths[0] == [2, 1, 3][property], "{lengths:?}");
    }
}

#[test]
fn no_more_are_given_than_there_are() {
    let answer = load(
        "MODULE main VAR x : 0..3; ASSIGN init(x) := 0; next(x) := (x + 1) mod 4; LTLSPEC F G x = 0",
        "counterexamples=3",
    )
    .answer(0);
    assert_eq!(answer.warnings, ["only 1 different counterexamples were found"]);
}

#[test]
fn an_irrelevant_input_can_be_changed_and_a_forced_one_cannot() {
    let circuit = try_load("aiger", &example("arbiter.aag"), "counterexamples=3,explain=true").unwrap();
    let lock = load(LOCK, "counterexamples=3,explain=true");
    let mut counts = [0, 0];
    for (loaded, property) in [(&lock, 0), (&lock, 1), (&lock, 2), (&circuit, 0), (&circuit, 1)] {
        let answer = loaded.answer(property);
        let proof: Value = answer.proof().unwrap();
        for (which, counterexample) in proof["counterexamples"].as_array().into_iter().flatten().enumerate() {
            for (at, step) in counterexample["steps"].as_array().unwrap().iter().enumerate() {
                for name in step["choices"].as_object().unwrap().keys() {
                    let values: &[&str] = if name == "key" { &["0", "1", "2"] } else { &["false", "true"] };
                    let with = |value: &str| {
                        changed(&answer, |proof| {
                            proof["counterexamples"][which]["steps"][at]["choices"][name] = value.into()
                        })
                    };
                    let is_free = values.iter().all(|value| loaded.accepts(property, &with(value)));
                    let is_marked =
                        step["irrelevant"].as_array().is_some_and(|names| names.contains(&name.as_str().into()));
                    assert!(is_free || !is_marked, "{name} at {at}\n{}", answer.explanation);
                    assert!(
                        is_marked == is_free || !std::ptr::eq(loaded, &lock) || property > 0,
                        "{name} at {at}\n{}",
                        answer.explanation
                    );
                    counts[usize::from(is_marked)] += 1;
                }
            }
        }
    }
    assert!(counts[0] > 5 && counts[1] > 5, "{counts:?}");
}
