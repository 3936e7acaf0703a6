//! Decides a question about a network: picks the abstraction and the integer width, and runs the ART loop.
//!
//! [`graph`] computes exact successors. [`interpreter`] offers them to the loop of `theta-core`, with one
//! [`Abstraction`] of clocks and perhaps one of data. [`schedule`] and [`export`] turn the result into evidence.

mod abstraction;
mod bounds;
mod export;
mod graph;
mod interpolants;
mod interpreter;
mod lazy_bounds;
mod liveness;
mod observer;
mod packing;
mod progress;
mod schedule;
mod visibility;

use theta_core::art::{
    Abstractor, Art, BreadthFirst, DepthFirst, Interpreter, LargestFirst, Outcome, RandomOrder, SearchOrder, cegar,
};
use theta_core::evidence::Graph;
use theta_core::zone::{Overflow, Width};
use theta_core::{Error, Reason, Result, Run};

use self::abstraction::{Abstraction, Extrapolation, StaticBounds};
use self::bounds::ClockBounds;
use self::graph::ZoneGraph;
use self::interpolants::{Interpolants, Scheme};
use self::interpreter::{Strengthening, ZoneInterpreter};
use self::lazy_bounds::LazyBounds;
use self::liveness::CycleSearch;
use self::schedule::Witness;
use crate::evidence::{CoveredTree, Proof};
use crate::network::{Condition, Network, Question};
use crate::options::{Clocks, Options, Search};

/// The answer to a question.
pub(crate) enum Finding {
    /// A run that does what was asked for.
    Run(Proof),
    /// There is none.
    Nothing {
        /// The covered tree and its picture, if evidence is wanted and the question is one of reachability.
        tree: Option<(CoveredTree, Graph)>,
        has_initial_state: bool,
    },
}

fn too_large() -> Error {
    Error::Unknown(Reason::Memory, "the tree has outgrown its 32-bit indices".into())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Static,
    Extrapolation,
    LazyBounds,
    Interpolants(Scheme),
}

/// Answers a question, or explores the whole state space if there is none. Where the abstraction that the options name
/// cannot be used, `warnings` says so.
pub(crate) fn decide(
    network: &Network,
    question: Option<&Question>,
    options: Options,
    run: &Run,
    warnings: &mut Vec<String>,
) -> Result<Finding> {
    let observed = &question.map_or(Vec::new(), Question::conditions);
    let is_liveness = matches!(question, Some(Question::Persist { .. }));
    let is_symmetric = is_liveness || observed.iter().any(|condition| condition.mentions_deadlock());
    let bounds = &ClockBounds::new(network, observed, is_symmetric);
    let fixed = Attempt { network, question, observed, options, method: Method::Static, bounds, patience: None, run };
    let is_named = !matches!(options.clocks, Clocks::Auto | Clocks::Static);
    // Equal lower and upper bounds can cost exponentially more, so `deadlock` is first sought on wider zones.
    let apart = (is_symmetric && !is_liveness && !is_named).then(|| ClockBounds::new(network, observed, false));
    let widened = apart.as_ref().map(|bounds| Attempt { method: Method::Extrapolation, bounds, ..fixed });
    for attempt in if is_liveness { vec![fixed] } else { plan(fixed, widened) } {
        if is_liveness && (is_named || options.hides_data) {
            warnings.push("lazy abstraction keeps only reachability, so this query is checked without it".into());
        } else if is_named && attempt.method == Method::Static {
            warnings.push("diagonal constraints defeat this abstraction here, so static bounds are used".into());
        }
        match attempt.run() {
            Ok(None) | Err(Error::Unknown(Reason::NoProgress, _)) => {}
            Ok(Some(finding)) => return Ok(finding),
            Err(error) => return Err(error),
        }
    }
    Err(Error::internal("a path of exact zones has no run"))
}

/// The searches to make for a question of reachability, until one gives an answer.
fn plan<'a>(fixed: Attempt<'a>, widened: Option<Attempt<'a>>) -> Vec<Attempt<'a>> {
    let Attempt { options, bounds, .. } = fixed;
    let scheme = if options.clocks == Clocks::Sequence { Scheme::Sequence } else { Scheme::Binary };
    let interpolants = Attempt { method: Method::Interpolants(scheme), ..fixed };
    let lazy = Attempt { method: Method::LazyBounds, ..fixed };
    let mut attempts = Vec::new();
    if options.clocks == Clocks::Auto && options.search.is_none() && !options.hides_data {
        // Static bounds are the cheapest for each zone. Where they tell too many zones apart, interpolants found
        // depth-first often need only one for each discrete state. Both trials cost a bounded multiple of those states.
        let depth_first = Options { search: Some(Search::DepthFirst), ..options };
        attempts.push(Attempt { patience: Some(8), ..widened.unwrap_or(fixed) });
        attempts.push(Attempt { patience: Some(3), options: depth_first, ..interpolants });
    }
    attempts.extend(widened);
    attempts.extend(match (options.clocks, bounds.diagonals.as_deref()) {
        // Interpolants can follow a difference of clocks that grows without end, where the simulation is finite.
        (Clocks::Binary | Clocks::Sequence, Some([_, ..])) => {
            vec![Attempt { patience: Some(128), ..interpolants }, fixed]
        }
        (Clocks::Binary | Clocks::Sequence, _) | (Clocks::Auto, None) => vec![interpolants],
        (Clocks::Lazy, Some([])) => vec![lazy],
        (Clocks::Auto, Some([])) if bounds.has_variable_bounds => vec![lazy],
        _ => vec![fixed],
    });
    attempts
}

/// One search.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    network: &'a Network,
    question: Option<&'a Question>,
    observed: &'a [&'a Condition],
    options: Options,
    method: Method,
    bounds: &'a ClockBounds,
    /// See [`ZoneInterpreter::patience`].
    patience: Option<usize>,
    run: &'a Run,
}

impl Attempt<'_> {
    /// Searches with the narrowest integers that seem enough, and again with wider ones if they overflow. Gives `None`
    /// if the path that it finds does not exist.
    fn run(&self) -> Result<Option<Finding>> {
        // A bound takes twice its constant, and exact zones hold sums of a few constants.
        let seems_enough = |limit: i64| 8 * self.bounds.largest <= limit;
        let overflowed = |result: &Result<_>| result.as_ref().is_err_and(Overflow::caused);
        let mut result = Err(Overflow.into());
        if seems_enough(i16::LIMIT) {
            result = self.with_width::<i16>();
        }
        if overflowed(&result) && seems_enough(i32::LIMIT) {
            result = self.with_width::<i32>();
        }
        if overflowed(&result) { self.with_width::<i64>() } else { result }
    }

    fn with_width<W: Width>(&self) -> Result<Option<Finding>> {
        self.run.stats.set("bound_bits", 8 * size_of::<W>());
        let graph = || ZoneGraph::<W>::new(self.network, self.bounds);
        let (goal, cycles) = match self.question {
            None => (None, None),
            Some(Question::Reach(goal)) => (Some(goal), None),
            Some(Question::Persist { trigger: Some(trigger), avoided }) => {
                (Some(trigger), Some(CycleSearch::new(graph(), avoided, self.run)))
            }
            Some(Question::Persist { trigger: None, avoided }) => {
                return match CycleSearch::new(graph(), avoided, self.run).search_from_start()? {
                    (Some(witness), _) => self.confirm(&[witness]),
                    (None, has_initial_state) => Ok(Some(Finding::Nothing { tree: None, has_initial_state })),
                };
            }
        };
        let hides = self.options.hides_data && cycles.is_none();
        match self.method {
            Method::Static => self.explore(ZoneInterpreter::new(graph(), StaticBounds, hides, goal, cycles)),
            Method::Extrapolation => self.explore(ZoneInterpreter::new(graph(), Extrapolation, hides, goal, cycles)),
            Method::LazyBounds => self.explore(ZoneInterpreter::new(graph(), LazyBounds::new(), hides, goal, cycles)),
            Method::Interpolants(scheme) => {
                let clocks = Interpolants::new(scheme, &self.run.budget);
                self.explore(ZoneInterpreter::new(graph(), clocks, hides, goal, cycles))
            }
        }
    }

    fn explore<W: Width, A: Abstraction<W>>(&self, mut interpreter: ZoneInterpreter<W, A>) -> Result<Option<Finding>> {
        interpreter.patience = self.patience;
        match self.options.search {
            // With a goal, breadth-first search is worth its extra zones, since it finds a short run early.
            None if interpreter.subsumes() && self.question.is_none() && self.bounds.diagonals.is_some() => {
                self.explore_in(interpreter, LargestFirst::default())
            }
            search => {
                let order: Box<dyn SearchOrder> = match search {
                    None | Some(Search::BreadthFirst) => Box::new(BreadthFirst::default()),
                    Some(Search::DepthFirst) => Box::new(DepthFirst::default()),
                    Some(Search::Random) => Box::new(RandomOrder::new(self.run.seed()?)),
                };
                self.explore_in(interpreter, order)
            }
        }
    }

    fn explore_in<W: Width, A: Abstraction<W>>(
        &self,
        interpreter: ZoneInterpreter<W, A>,
        order: impl SearchOrder,
    ) -> Result<Option<Finding>> {
        let (mut abstractor, mut tree, run) = (Abstractor::new(interpreter, order), Art::default(), self.run);
        let outcome = cegar(&mut abstractor, &mut Strengthening, &mut tree, &mut (), run);
        let zones = abstractor.interpreter();
        run.stats.set("stored", zones.index.nodes().count());
        run.stats.set("distinct_zones", zones.space.graph.zone_count());
        if let Outcome::Unsafe(witnesses) = outcome? {
            return self.confirm(&witnesses);
        }
        if zones.data.is_none() && !A::WIDENS {
            run.stats.set("discrete_states", zones.index.key_count);
        }
        let has_proof = run.wants_evidence && !matches!(self.question, Some(Question::Persist { .. }));
        let proof = if has_proof { Some((zones.certificate(&tree)?, zones.picture(&tree)?)) } else { None };
        Ok(Some(Finding::Nothing { tree: proof, has_initial_state: !tree.is_empty() }))
    }

    /// The first of some paths that has a run.
    fn confirm(&self, witnesses: &[Witness]) -> Result<Option<Finding>> {
        let mut proofs = witnesses.iter().map(|witness| witness.prove(self.network, self.observed, &self.run.budget));
        proofs.find_map(Result::transpose).transpose().map(|proof| proof.map(Finding::Run))
    }
}
