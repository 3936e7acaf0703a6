//! Every engine against brute force.

use std::time::Duration;

use theta_core::conformance::{Generator, check_configuration, reaches_error};
use theta_core::first_order::{Decision, decide};
use theta_core::{Budget, Config, Error, Reason, Registry, Run};

fn run(engine: &str) -> Run {
    let mut registry = Registry::default();
    theta_sts::register(&mut registry);
    Run::new(registry, Config::default().with("engine", engine))
}

#[test]
fn complete_engines_decide_every_model() {
    for engine in ["ic3", "pdr", "ic3ia", "imc", "loc", "impact", "bdd"] {
        for (index, (option, value)) in
            [("encoding", "abe"), ("encoding", "lbe"), ("arithmetic", "integer")].into_iter().enumerate()
        {
            let (mut run, first) = (run(engine), 50 * index as u64);
            run.config.set(option, value);
            assert_eq!(
                check_configuration(&run, first..first + 50).unwrap_or_else(|failure| panic!("{engine}: {failure}")),
                50
            );
        }
    }
}

/// These engines never end on some safe models, so those get a moment only, in which no wrong answer may come.
#[test]
fn bug_finders_find_every_bug_and_their_proofs_are_valid() {
    for engine in ["bmc", "kind", "sim"] {
        for seed in 0..120 {
            let (model, run) = (Generator::new(seed).automaton(), run(engine));
            let moment = run.clone().with_budget(Budget::unlimited().limited_to(Duration::from_millis(30)));
            match if reaches_error(&model) { None } else { Some(decide(&model, &[], &moment)) } {
                Some(Err(Error::Unknown(Reason::Timeout, _))) => {}
                Some(Ok(Decision::Unsafe(_))) => panic!("{engine} finds a bug in the safe model {seed}"),
                _ => assert_eq!(
                    check_configuration(&run, seed..seed + 1).unwrap_or_else(|failure| panic!("{engine}: {failure}")),
                    1
                ),
            }
        }
    }
}

#[test]
fn backward_traversals_decide_every_model() {
    for traversal in ["backward", "conjoined"] {
        let mut run = run("bdd");
        run.config.set("traversal", traversal);
        assert_eq!(check_configuration(&run, 0..150).unwrap_or_else(|failure| panic!("{traversal}: {failure}")), 150);
    }
}
