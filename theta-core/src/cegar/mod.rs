//! The [loop](crate::art) on first-order formalisms: any [`Domain`] with any [`Refiner`] on any block graph.

mod domains;
mod index;
mod interpreter;
mod path;
mod precision;
mod pruning;
mod refiners;

pub use interpreter::{GraphInterpreter, Located};
pub use path::{AbstractPath, Finding, Lemma, Refiner};
pub use precision::{Precision, Precisions};

use crate::art::{Abstractor, Art, Outcome, cegar};
use crate::blocks::{Block, BlockGraph};
use crate::expr::Expr;
use crate::first_order::Conclusion;
use crate::{Part, Registry, Result, Run, Setting};

/// `--domain`, whose values are the registered domains.
pub const DOMAIN: Setting = Setting::text("domain", "NAME", "The abstract domain").or("pred-cart");
/// `--refinement`, whose values are the registered refiners.
pub const REFINEMENT: Setting = Setting::text("refinement", "NAME", "How spurious paths are refuted").or("seq-itp");
/// `--search`, whose values are the registered search orders.
pub const SEARCH: Setting = Setting::text("search", "NAME", "The order in which the tree is explored").or("bfs");
/// `--art`.
pub const ART: Setting = Setting::output("art", "Write the final abstract reachability tree as DOT");

/// An abstract domain for first-order formalisms. It gets its precision for the block's target, already cut down to
/// the variables that are live there.
pub trait Domain {
    /// An abstract state, apart from the location.
    type State;

    /// The state that stands for all.
    fn top(&mut self) -> Self::State;

    /// Adds states that together hold every successor of `state` by `block`.
    fn successors(
        &mut self,
        state: &Self::State,
        block: &Block,
        precision: &Precision,
        out: &mut Vec<Self::State>,
    ) -> Result<()>;

    /// Whether `state` stands for no more than `other`. It may wrongly say no.
    fn is_leq(&mut self, state: &Self::State, other: &Self::State) -> Result<bool>;

    /// What a state stands for.
    fn formula(&self, state: &Self::State) -> Expr;

    /// Raises a precision so that states can tell what a refiner found.
    fn learn(&mut self, lemma: &Lemma, precision: &mut Precision) -> Result<()>;

    /// Terms with their values, sorted, such that a state has every fact of any state that covers it. They index the
    /// search for a cover; without them, every state at the location is tried.
    fn facts<'s>(&self, _state: &'s Self::State) -> &'s [(Expr, Expr)] {
        &[]
    }

    /// Called when refinement is stuck. Returns whether the domain has made itself more precise.
    fn strengthen(&mut self) -> bool {
        false
    }
}

/// Checks a graph with a domain, and the refiner, search order and other options that the run names.
pub fn check_with<D: Domain>(domain: D, graph: &BlockGraph, run: &Run) -> Result<Conclusion> {
    let mut abstractor = Abstractor::new(GraphInterpreter::new(graph, domain), run.registry.search_order(run)?);
    let mut precision = Precisions::initial(graph, abstractor.interpreter().domain(), run)?;
    let mut strategy = pruning::Pruning::new(graph, run)?;
    let mut art = Art::default();
    let outcome = cegar(&mut abstractor, &mut strategy, &mut art, &mut precision, run)?;
    let interpreter = abstractor.interpreter();
    run.attach(&ART, || interpreter.to_graph(&art).to_dot());
    Ok(match outcome {
        Outcome::Safe => Conclusion::Safe(interpreter.certificate(&art)),
        Outcome::Unsafe(path) => Conclusion::Unsafe(path),
    })
}

pub(crate) fn register(registry: &mut Registry) {
    let settings = [DOMAIN, REFINEMENT, SEARCH, precision::INITPREC, precision::GRANULARITY, pruning::PRUNING, ART];
    // As in Theta, these two are accepted with every domain, so that one matrix of options covers them all.
    let part = Part::new("cegar", "Abstraction refinement on an abstract reachability tree")
        .with_settings(settings.into_iter().chain([domains::PREDSPLIT, domains::MAXENUM]));
    registry.add_engine(part, |graph, run| run.registry.domain(&run.config)?(graph, run));
    domains::register(registry);
    refiners::register(registry);
}
