//! Every counterexample validates, and no tampered one does.

use fastrand::Rng;
use serde_json::{Value, json};
use theta_core::evidence::{Answer, Validity, Verdict};

use crate::{check, exactly, load, oracle, program};

const UPLOAD: &str = include_str!("../../../examples/upload.pm");

#[test]
fn every_kind_of_counterexample_to_every_kind_of_bound_validates() {
    let paths = [
        r#""a" U "b""#,
        r#"G "a""#,
        r#""a" W "b""#,
        r#"X "a""#,
        r#"F<=7 "b""#,
        r#"G<=5 "a""#,
        r#""a" U>=2 "b""#,
        r#"G>=2 "a""#,
        r#"F[2,6] "b""#,
        r#"F P>0.5 [ X "b" ]"#,
    ];
    let methods: [&[(&str, &str)]; 7] = [
        &[],
        &[("counterexample", "global")],
        &[("counterexample", "local")],
        &[("counterexample", "paths")],
        &[("concretize", "probable")],
        &[("concretize-steps", "1"), ("counterexample", "global")],
        &[("concretize", "large"), ("exact", "true"), ("counterexample", "local")],
    ];
    let mut random = Rng::with_seed(1);
    for (size, path) in (4..13).cycle().zip(paths.iter().cycle()).take(400) {
        let a: Vec<bool> = (0..size).map(|_| random.u8(..8) > 0).collect();
        let b: Vec<bool> = (0..size).map(|state| random.usize(..2 * size) < state).collect();
        let text = program(&oracle::nested_chain(&mut random, size), &a, &b);
        let (files, options) = ([("pm", &*text)], methods[random.usize(..methods.len())]);
        let value = exactly(&files, &format!("P=? [ {path} ]"));
        let bound = match random.u8(..4) {
            0 if value != "0" => format!("<={value}/3"),
            1 if value != "1" => format!(">=(2+{value})/3"),
            2 => format!("<{value}"),
            _ => format!(">{value}"),
        };
        let property = format!("P{bound} [ {path} ]");
        let (model, run) = load(&files, &property, options).unwrap();
        let answer = model.check(0, &run).unwrap();
        assert!(answer.verdict == Verdict::Fails && answer.certified, "{property} on {text}");
        assert_eq!(model.validate(0, &answer, &run).unwrap(), Validity::Accepted, "{property} {options:?} on {text}");
    }
}

fn rejection(property: &str, options: &[(&str, &str)], asked: &str, tamper: impl Fn(&mut Value)) -> String {
    let mut answer = serde_json::to_value(check(&[("pm", UPLOAD)], property, options)).unwrap();
    tamper(&mut answer);
    let answer: Answer = serde_json::from_str(&answer.to_string()).unwrap();
    let (model, run) = load(&[("pm", UPLOAD)], asked, &[]).unwrap();
    match model.validate(0, &answer, &run).unwrap() {
        Validity::Rejected(reason) => reason,
        Validity::Accepted => "accepted".into(),
    }
}

type Tampering = (fn(&mut Value), &'static str);

#[test]
fn a_tampered_subsystem_is_rejected() {
    let cases: [Tampering; 9] = [
        (|_| (), "accepted"),
        (|answer| answer["verdict"] = json!("holds"), "only show"),
        (|answer| answer["proof"]["initial"] = json!(1), "initial state"),
        (|answer| answer["proof"]["probability"] = json!(0.9), "not 0.9"),
        (|answer| answer["proof"]["weights"][0] = json!("99/100"), "no transition"),
        (|answer| answer["proof"]["weights"][0] = json!("1/0"), "no transition"),
        (|answer| answer["proof"]["transitions"][0][1] = json!(4_000_000), "no transition"),
        (|answer| answer["proof"]["targets"][0] = json!(0), "no target"),
        (|answer| answer["proof"]["transitions"].as_array_mut().unwrap().truncate(3), "does not break"),
    ];
    for property in [r#"P<=0.01 [ F "aborted" ]"#, r#"P>=0.99 [ F "stored" ]"#, r#"P<=0.005 [ F<=12 "aborted" ]"#] {
        for (tamper, expected) in cases {
            let reason = rejection(property, &[], property, tamper);
            assert!(reason.contains(expected), "{property}: {reason}");
        }
    }
    for weaker in [r#"P<=0.5 [ F "aborted" ]"#, r#"P<=0.01 [ F<=2 "aborted" ]"#] {
        assert!(rejection(r#"P<=0.01 [ F "aborted" ]"#, &[], weaker, |_| ()).contains("does not break"));
    }
}

#[test]
fn a_subsystem_that_only_meets_the_bound_is_rejected() {
    let value = exactly(&[("pm", UPLOAD)], r#"P=? [ F "aborted" ]"#);
    let [strict, weak] = ["<", "<="].map(|sign| format!(r#"P{sign}{value} [ F "aborted" ]"#));
    assert_eq!(rejection(&strict, &[], &strict, |_| ()), "accepted");
    assert!(rejection(&strict, &[], &weak, |_| ()).contains("does not break"));
}

#[test]
fn a_tampered_set_of_paths_is_rejected() {
    fn paths(answer: &mut Value) -> &mut Vec<Value> {
        answer["proof"]["paths"].as_array_mut().unwrap()
    }
    let cases: [Tampering; 5] = [
        (|_| (), "accepted"),
        (|answer| _ = paths(answer).pop(), "the paths do not break"),
        (|answer| paths(answer).extend_from_within(..1), "twice"),
        (|answer| paths(answer).push(json!([1_000_000, 0])), "no earlier path"),
        (|answer| paths(answer).push(json!([0, 1_000_000])), "leaves the subsystem"),
    ];
    let property = r#"P<=0.01 [ F "aborted" ]"#;
    for (tamper, expected) in cases {
        let reason = rejection(property, &[("counterexample", "paths")], property, tamper);
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn a_subsystem_shrinks_as_abstract_states_are_opened() {
    let sizes = ["0", "1", "9"].map(|steps| {
        let (model, run) =
            load(&[("pm", UPLOAD)], r#"P<=0.01 [ F "aborted" ]"#, &[("concretize-steps", steps)]).unwrap();
        assert!(model.check(0, &run).unwrap().explanation.contains("most probable path"));
        ["abstract_subsystem_states", "subsystem_states"].map(|name| run.stats.count(name))
    });
    assert!(sizes[0][0] == 2 && sizes[0][1] > sizes[1][1] && sizes[1][1] >= sizes[2][1], "{sizes:?}");
    assert!(sizes[1][0] < sizes[1][1] && sizes[2][0] == sizes[2][1], "{sizes:?}");
}
