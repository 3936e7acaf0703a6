//! Every combination of parts against brute force, and convergence on unbounded models.

use theta_core::automaton::{Automaton, Edge, LocationId, Statement};
use theta_core::conformance::check_configuration;
use theta_core::expr::{Expr, Sort, Var};
use theta_core::first_order::{Decision, decide};
use theta_core::{Error, Reason, Registry};

use crate::run;

#[test]
fn every_valid_combination_agrees_with_brute_force() {
    const EACH: u64 = 6;
    let registry = Registry::default();
    let names = |option| {
        registry
            .parts()
            .into_iter()
            .filter(move |(setting, _)| setting.name == option)
            .flat_map(|(_, parts)| parts)
            .map(|part| part.name)
    };
    let each = EACH * theta_core::conformance::rounds();
    let (mut random, mut tried, mut decided) = (fastrand::Rng::with_seed(0), 0, 0);
    for (domain, refinement) in
        names("domain").flat_map(|domain| names("refinement").map(move |refinement| (domain, refinement)))
    {
        for (search, pruning) in names("search").flat_map(|search| [(search, "lazy"), (search, "full")]) {
            let mut options =
                format!("domain {domain} refinement {refinement} search {search} prunestrategy {pruning}");
            if registry.resolve(&run(&options).config).is_err() {
                assert!(domain.starts_with("pred") && refinement == "unsat-core", "{options} is refused");
                continue;
            }
            for (option, values) in [
                ("encoding", "sbe lbe abe"),
                ("predsplit", "whole conjuncts atoms"),
                ("precgranularity", "global local"),
                ("initprec", if domain == "expl" { "empty prop allvars" } else { "empty prop allassumes" }),
                ("maxenum", "0 0 3"),
                ("arithmetic", "auto bitvector integer"),
                ("solver", "sat sat sat sat sat sat sat sat sat sat sat z3"),
            ] {
                options += &format!(" {option} {}", random.choice(values.split(' ').collect::<Vec<_>>()).unwrap());
            }
            decided += check_configuration(&run(&options), tried..tried + each)
                .unwrap_or_else(|failure| panic!("{options}: {failure}"));
            tried += each;
        }
    }
    assert!(tried >= 500 * each && decided as u64 * 100 >= tried * 85, "only {decided} of {tried} were decided");
}

fn looping(start: Expr, step: Vec<Statement>, bad: Expr) -> Automaton {
    let mut automaton = Automaton::default();
    let head = automaton.add_location("head");
    automaton.add_edge(Edge::new(LocationId::INITIAL, head, vec![Statement::Assume(start)]));
    automaton.add_edge(Edge::new(head, head, step));
    automaton.add_edge(Edge::new(head, LocationId::ERROR, vec![Statement::Assume(bad)]));
    automaton
}

#[test]
fn sequence_interpolation_finds_relational_invariants_within_ten_iterations() {
    let [x, y, n] = ["x", "y", "n"].map(|name| Var::new(name, Sort::Int));
    let (zero, add) = (Expr::int(0), |var: Var, by: i32| Statement::Assign(var, var.expr() + Expr::int(by)));
    let (x_, y_, n_) = (x.expr(), y.expr(), n.expr());
    let full = Expr::all([x_.equals(n_), y_.equals(zero), zero.leq(n_)]);
    let pour = || vec![Statement::Assume(zero.lt(x_)), add(x, -1), add(y, 1)];
    for model in [
        looping(x_.equals(zero).and(y_.equals(zero)), vec![add(x, 1), add(y, 1)], !x_.equals(y_)),
        looping(full, pour(), !(x_ + y_).equals(n_)),
        looping(full, pour(), x_.leq(zero).and(!y_.equals(n_))),
    ] {
        let run = run("refinement seq-itp");
        assert!(matches!(decide(&model, &[], &run), Ok(Decision::Safe(_))));
        assert!(run.stats.count("iterations") <= 10, "{}", run.stats.to_json());
    }
}

#[test]
fn explicit_values_notice_that_they_cannot_relate_two_inputs() {
    let [x, y] = ["x", "y"].map(|name| Var::new(name, Sort::Int).expr());
    let model = looping(x.lt(y), Vec::new(), y.leq(x));
    assert!(matches!(decide(&model, &[], &run("domain expl")), Err(Error::Unknown(Reason::NoProgress, _))));
    assert!(matches!(decide(&model, &[], &run("domain prod")), Ok(Decision::Safe(_))));
}
