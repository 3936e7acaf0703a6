//! What the optimiser and the slicers share: an automaton on some of the original's locations and statements, and
//! the way from its traces back to runs of the original.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use theta_core::automaton::{Automaton, EdgeId, Flow, LocationId, Path, Statement, Trace};
use theta_core::expr::{Expr, Valuation, Value, Var, VarSet};
use theta_core::{Budget, Result};

use super::liveness::Kept;

/// The most steps that a run may take between two kept locations, and the most once it has made a choice there.
const MAX_SKIPPED_STEPS: usize = 2_000_000;
const MAX_GUESSED_STEPS: usize = 5_000;

/// The graph of those edges that `is_possible` picks and that lie on a path from the initial to the error location.
pub(super) fn useful_flow(automaton: &Automaton, is_possible: impl Fn(EdgeId) -> bool) -> Flow<EdgeId> {
    let possible =
        || automaton.edges().filter(|(id, _)| is_possible(*id)).map(|(id, edge)| (edge.source, id, edge.target));
    let distances = Flow::new(automaton.locations().len(), possible()).distances();
    Flow::new(automaton.locations().len(), possible().filter(|(_, _, target)| distances[target.index()].is_some()))
}

/// A reduced automaton whose edges each stand for one edge of the original and the skipped locations after it.
pub(super) struct Projection {
    pub automaton: Automaton,
    /// By edge: the original edge, and the indices there of the havocs that were kept.
    origins: Vec<(EdgeId, Vec<usize>)>,
    flow: Flow<EdgeId>,
    is_kept: Vec<bool>,
}

impl Projection {
    /// Every path from a location that is not kept must come to the same kept location first.
    ///
    /// Where a write to a variable that stays is dropped, a havoc takes its place. The variable is dead there, so no
    /// run is added, but an invariant cannot speak of its stale value, and thus holds in the original as it is.
    pub fn new(
        original: &Automaton,
        flow: Flow<EdgeId>,
        is_kept: Vec<bool>,
        edges: Vec<(EdgeId, Kept)>,
        budget: &Budget,
    ) -> Result<Self> {
        let statements = || edges.iter().flat_map(|(_, kept)| kept).map(|(_, statement)| statement);
        let mut staying = Expr::vars_of(statements().flat_map(Statement::terms));
        staying.extend(statements().flat_map(Statement::assignments).map(|(var, _)| var));
        let writes = |edge: EdgeId| {
            let all = original[edge].statements.iter().flat_map(Statement::assignments).map(|(var, _)| var);
            all.filter(|var| staying.contains(var))
        };
        let mut skipped: FxHashMap<LocationId, (LocationId, VarSet)> = FxHashMap::default();
        let mut skip = |start: LocationId| {
            let found = skipped.entry(start).or_insert_with(|| {
                let (mut end, mut written, mut seen, mut stack) =
                    (start, VarSet::default(), FxHashSet::default(), vec![start]);
                while let Some(location) = stack.pop() {
                    if is_kept[location.index()] {
                        end = location;
                    } else if seen.insert(location) {
                        written.extend(flow.outgoing(location).iter().flat_map(|(edge, _)| writes(*edge)));
                        stack.extend(flow.outgoing(location).iter().map(|(_, target)| target));
                    }
                }
                (end, written)
            });
            found.clone()
        };
        let (mut automaton, mut origins) = (original.without_edges(), Vec::new());
        for (id, kept) in &edges {
            budget.check()?;
            let mut edge = original[*id].clone();
            let (end, mut stale) = skip(edge.target);
            let (mut rest, mut dropped) = (kept.iter().peekable(), VarSet::default());
            for (index, statement) in edge.statements.iter().enumerate() {
                dropped.extend(statement.assignments().map(|(var, _)| var).filter(|var| staying.contains(var)));
                for (var, _) in
                    rest.next_if(|(at, _)| *at == index).into_iter().flat_map(|(_, kept)| kept.assignments())
                {
                    dropped.swap_remove(&var);
                }
            }
            stale.extend(dropped);
            let havocs = kept.iter().filter(|(_, statement)| matches!(statement, Statement::Havoc(_)));
            origins.push((*id, havocs.map(|(index, _)| *index).collect()));
            edge.statements =
                kept.iter().map(|(_, kept)| kept.clone()).chain(stale.into_iter().map(Statement::Havoc)).collect();
            edge.target = end;
            automaton.add_edge(edge);
        }
        Ok(Projection { automaton, origins, flow, is_kept })
    }

    /// Runs the original along a trace, with the trace's choices and default values for the others. If that gets
    /// stuck, the result is every location at which it did.
    pub fn follow(
        &self,
        original: &Automaton,
        trace: &Trace,
        budget: &Budget,
    ) -> Result<Result<Path, IndexSet<LocationId>>> {
        let mut state = trace.initial().clone();
        let (mut path, mut stuck) = (Path { initial: state.clone(), steps: Vec::new() }, IndexSet::new());
        for step in trace.steps() {
            budget.check()?;
            let (edge, havocs) = &self.origins[step.edge.index()];
            let choose = |index: usize, var: Var| {
                havocs.binary_search(&index).map_or_else(|_| var.default_value(), |place| step.choices[place].clone())
            };
            match original.execute(*edge, &mut state, choose) {
                Ok(taken) => path.steps.push((*edge, taken.choices)),
                Err(_) => {
                    stuck.insert(original[*edge].source);
                    force(&original[*edge].statements, &mut state, choose);
                }
            }
            stuck.extend(self.pass_skipped(original, original[*edge].target, &mut state, &mut path, budget)?);
        }
        Ok(if stuck.is_empty() { Ok(path) } else { Err(stuck) })
    }

    /// Runs on to the next kept location, or gives the locations that prevent it.
    fn pass_skipped(
        &self,
        original: &Automaton,
        mut location: LocationId,
        state: &mut Valuation,
        path: &mut Path,
        budget: &Budget,
    ) -> Result<Vec<LocationId>> {
        let (start, mut limit) = (path.steps.len(), MAX_SKIPPED_STEPS);
        let mut earlier: Option<(LocationId, Valuation)> = None;
        while !self.is_kept[location.index()] {
            budget.check()?;
            // A state that comes back shows an endless loop (Brent's method).
            let steps = path.steps.len() - start;
            let is_endless =
                earlier.as_ref().is_some_and(|(at, values)| *at == location && values.as_slice() == state.as_slice());
            if steps >= 64 && steps.is_power_of_two() {
                earlier = Some((location, state.clone()));
            }
            if is_endless || steps > limit {
                return Ok(path.steps.drain(start..).rev().take(1000).map(|(edge, _)| original[edge].source).collect());
            }
            let take =
                |&(edge, _): &(EdgeId, LocationId)| original.execute(edge, state, |_, var| var.default_value()).ok();
            let Some(taken) = self.flow.outgoing(location).iter().find_map(take) else { return Ok(vec![location]) };
            if !taken.choices.is_empty() {
                limit = limit.min(steps + MAX_GUESSED_STEPS);
            }
            location = original[taken.edge].target;
            path.steps.push((taken.edge, taken.choices));
        }
        Ok(Vec::new())
    }
}

/// Makes the writes of statements whose conditions fail.
fn force(statements: &[Statement], state: &mut Valuation, choose: impl Fn(usize, Var) -> Value) {
    for (index, statement) in statements.iter().enumerate() {
        let value = |(var, term): (Var, Option<Expr>)| {
            (var, term.map_or_else(|| choose(index, var), |term| term.evaluate(state)))
        };
        let writes: Vec<_> = statement.assignments().map(value).collect();
        state.extend(writes);
    }
}
