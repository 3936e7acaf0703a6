//! From a path formula on the model's chain to the reduced problem, and back.
//!
//! A formula that counts steps is reduced on the chain of pairs of a state and a step.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use rustc_hash::FxHashMap;
use theta_core::{Budget, Error, Result};

use super::problem::{Demand, GOAL, MISS, Problem};
use crate::chain::{Chain, Edge, Rows, State, WeightId};
use crate::number::Wide;
use crate::pctl::Objective;
use crate::solve::{Class, Value, reach};

/// The most pairs of a state and a step.
const MAX_PAIRS: usize = 10_000_000;

pub(crate) struct Task<'a> {
    pub chain: &'a Chain,
    pub initial: State,
    pub problem: Problem,
    /// The state and the step of each node, if steps are counted.
    pairs: IndexSet<(State, u64), FxBuildHasher>,
}

impl<'a> Task<'a> {
    pub fn new(
        chain: &'a Chain,
        initial: State,
        objective: &Objective,
        demand: Demand,
        budget: &Budget,
    ) -> Result<Self> {
        // If a run wins by never being settled, the targets are the states in which it can no longer lose.
        let mut safe = FixedBitSet::new();
        if objective.is_negated && objective.last.is_none() {
            let all = Vec::from_iter(chain.states());
            let values = reach::<Wide>(chain, &all, |state| objective.outcome(state, objective.first), true, budget)?;
            safe = (0..chain.len()).filter(|&state| values[state].class == Class::Sure).collect();
        }
        let outcome = |(state, step): (State, u64)| {
            if step >= objective.first && safe.contains(state as usize) {
                Some(true)
            } else {
                objective.outcome(state, step)
            }
        };
        if objective.horizon() == 0 {
            let problem = Problem::carve(chain, initial, |state| outcome((state, 0)), demand)?;
            return Ok(Task { chain, initial, problem, pairs: IndexSet::default() });
        }
        let (mut pairs, mut rows) = (IndexSet::from_iter([(initial, 0)]), Rows::default());
        while let Some(&(state, step)) = pairs.get_index(rows.len()) {
            if pairs.len() > MAX_PAIRS {
                return Err(Error::incomplete(format!("there are over {MAX_PAIRS} pairs of a state and a step")));
            } else if rows.len() % 4096 == 0 {
                budget.check()?;
            }
            let next = objective.horizon().min(step + 1);
            let edges = if outcome((state, step)).is_some() { &[] } else { chain.row(state) };
            rows.push(edges.iter().map(|edge| Edge { to: pairs.insert_full((edge.to, next)).0 as State, ..*edge }))?;
        }
        let unrolled = Chain::new(rows, chain.weights.clone());
        let problem = Problem::carve(&unrolled, 0, |node| outcome(pairs[node as usize]), demand)?;
        Ok(Task { chain, initial, problem, pairs })
    }

    /// The state of an inner node, and its step if steps are counted.
    pub fn origin(&self, node: State) -> (State, Option<u64>) {
        let name = self.problem.names[node as usize];
        self.pairs.get_index(name as usize).map_or((name, None), |&(state, step)| (state, Some(step)))
    }

    /// The state that the edge of this index leads to.
    pub fn successor(&self, node: State, edge: usize) -> State {
        self.chain.row(self.origin(node).0)[edge].to
    }

    /// The transitions of the chain that a subsystem has, sorted, and its target states.
    pub fn project(&self, nodes: &[State]) -> (Vec<(State, State, WeightId)>, Vec<State>) {
        let (set, mut transitions) = (self.problem.set_of(nodes), Vec::new());
        let mut targets = Vec::from_iter((self.problem.start == GOAL).then_some(self.initial));
        for &node in nodes {
            for (index, edge) in self.problem.chain.row(node).iter().enumerate() {
                if edge.to == GOAL || set[edge.to as usize] {
                    transitions.push((self.origin(node).0, self.successor(node, index), edge.weight));
                    targets.extend((edge.to == GOAL).then(|| self.successor(node, index)));
                }
            }
        }
        transitions.sort_unstable();
        transitions.dedup();
        targets.sort_unstable();
        targets.dedup();
        (transitions, targets)
    }

    /// The probability of the formula with these transitions alone, each at whatever step.
    pub fn probability(&self, transitions: &[(State, State, WeightId)], budget: &Budget) -> Result<Value<Wide>> {
        let (problem, mut rows) = (&self.problem, Rows::default());
        [MISS, GOAL].into_iter().try_for_each(|_| rows.push([]))?;
        let leaving: FxHashMap<_, _> = transitions.chunk_by(|a, b| a.0 == b.0).map(|row| (row[0].0, row)).collect();
        for node in problem.inner() {
            let from = self.origin(node).0;
            let kept = leaving.get(&from).copied().unwrap_or_default();
            rows.push(problem.chain.row(node).iter().enumerate().map(|(index, &edge)| {
                let is_kept =
                    !kept.is_empty() && kept.binary_search(&(from, self.successor(node, index), edge.weight)).is_ok();
                if is_kept { edge } else { Edge { to: MISS, ..edge } }
            }))?;
        }
        let (chain, outcome) =
            (Chain::new(rows, problem.chain.weights.clone()), |node| (node <= GOAL).then_some(node == GOAL));
        Ok(reach(&chain, &[problem.start], outcome, false, budget)?.swap_remove(problem.start as usize))
    }
}
