//! The built-in domains. In all but intervals, a state gives values to some tracked terms: truth values to predicates, or
//! constants to variables. They differ in which terms they track, and in whether they split a state on a term.

mod boolean;
mod explicit;
mod facts;
mod intervals;
mod predicates;
mod product;
mod transfer;

pub(super) use explicit::MAXENUM;
pub use intervals::Intervals;
pub(super) use predicates::PREDSPLIT;

use crate::{Part, Registry};

pub(super) fn register(registry: &mut Registry) {
    let with_predicates = |name, about| {
        Part::new(name, about)
            .conflicts_with("refinement", "unsat-core", "a core gives variables, and predicates need formulas")
            .conflicts_with("initprec", "allvars", "variables are not predicates")
    };
    registry.add_domain(
        with_predicates("pred-cart", "The predicates, or their negations, that are implied"),
        |graph, run| predicates::Predicates::new(graph, run, false),
    );
    registry.add_domain(with_predicates("pred-bool", "Any Boolean combination of predicates"), |graph, run| {
        predicates::Predicates::new(graph, run, true).map(boolean::Boolean)
    });
    registry.add_domain(with_predicates("pred-split", "One state for each combination of predicates"), |graph, run| {
        predicates::Predicates::new(graph, run, true)
    });
    let explicit = Part::new("expl", "The values of tracked variables");
    registry.add_domain(
        explicit.conflicts_with("initprec", "allassumes", "conditions are not variables"),
        explicit::Explicit::new,
    );
    registry.add_domain(
        Part::new("prod", "Values for variables that take few, and predicates for the rest"),
        product::Product::new,
    );
    registry.add_domain(Part::new("interval", "Bounds of tracked integers, with widening"), Intervals::new);
}
