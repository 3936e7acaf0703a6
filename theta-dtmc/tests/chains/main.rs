//! Markov chains through the library's public interface.

mod evidence;
mod explicit;
mod language;
mod numbers;
mod oracle;
mod programs;

use std::path::PathBuf;

use theta_core::evidence::Answer;
use theta_core::{Config, Model, Registry, Result, Run};

/// Files by their endings, the model first.
type Files<'a> = &'a [(&'a str, &'a str)];

fn load(files: Files, property: &str, options: &[(&str, &str)]) -> Result<(Box<dyn Model>, Run)> {
    let folder = tempfile::tempdir().unwrap();
    let path = |ending: &str| -> PathBuf { folder.path().join(format!("my chain.{ending}")) };
    files.iter().for_each(|(ending, text)| std::fs::write(path(ending), text).unwrap());
    let mut registry = Registry::default();
    theta_dtmc::register(&mut registry);
    let run = Run::new(registry, Config::from_iter(options.iter().copied()).with("property", property));
    let front_end = run.registry.front_ends().find(|each| each.extensions().contains(&files[0].0)).unwrap();
    Ok((front_end.load(&[path(files[0].0)], &run)?, run.clone()))
}

fn check(files: Files, property: &str, options: &[(&str, &str)]) -> Answer {
    let answer = load(files, property, options).and_then(|(model, run)| model.check(0, &run));
    answer.unwrap_or_else(|error| panic!("{error}\n{property}\n{}", files[0].1))
}

fn refusal(files: Files, property: &str, options: &[(&str, &str)]) -> String {
    match load(files, property, options).and_then(|(model, run)| model.check(0, &run)) {
        Err(error @ theta_core::Error::Input(_)) => error.to_string(),
        other => panic!("{other:?} for {property} on {}", files[0].1),
    }
}

/// The value in exact mode, once floating point is seen to agree with it.
fn exactly(files: Files, property: &str) -> String {
    let (rounded, exact) = (check(files, property, &[]).value.unwrap(), check(files, property, &[("exact", "true")]));
    let value = exact.value.unwrap();
    assert!(rounded == value || (rounded - value).abs() <= 1e-6 * value, "{rounded} for {value}: {property}");
    exact.explanation.lines().next().unwrap().strip_prefix("exactly ").unwrap().into()
}

/// A matrix as a program over `s`, with the labels "a" and "b".
fn program(matrix: &oracle::Matrix, a: &[bool], b: &[bool]) -> String {
    let mut text = format!("dtmc module m s : [0..{}];\n", matrix.len());
    for (state, row) in matrix.iter().enumerate() {
        let branches = row.iter().enumerate().filter(|(_, weight)| !weight.is_zero());
        let branches: Vec<_> = branches.map(|(to, weight)| format!("{weight} : (s'={to})")).collect();
        text += &format!("[] s={state} -> {};\n", branches.join(" + "));
    }
    let set = |set: &[bool]| {
        (0..set.len())
            .filter(|&state| set[state])
            .fold("false".into(), |all: String, state| format!("{all} | s={state}"))
    };
    text + &format!(
        "endmodule label \"a\" = {}; label \"b\" = {}; rewards true : s; [] s>1 : 1/2; endrewards",
        set(a),
        set(b)
    )
}
