//! The paper's reduced problem: a chain with one target, and a probability of reaching it that is to be shown.

use std::cmp::Ordering;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use theta_core::digraph::for_each_scc;
use theta_core::expr::Rational;
use theta_core::{Budget, Error, Result};

use crate::chain::{Chain, Edge, Rows, State, WeightId};
use crate::number::{Number, Wide};
use crate::pctl::Bound;
use crate::prism::Comparison;
use crate::solve::{Compare, Threshold, Value, reach};

/// The node for all states that cannot reach the target.
pub(crate) const MISS: State = 0;
/// The node for all target states.
pub(crate) const GOAL: State = 1;
/// The first of the other nodes, the inner ones.
pub(crate) const INNER: State = 2;

/// The probability that breaks a bound. For a lower bound it is that of the opposite event.
#[derive(Clone)]
pub(crate) struct Demand {
    pub threshold: Threshold,
    /// Whether the threshold itself is not enough.
    pub is_strict: bool,
}

impl Demand {
    pub fn breaking(bound: &Bound) -> Self {
        let exact = &bound.threshold.exact;
        Demand {
            threshold: Threshold::new(if bound.is_lower() { Rational::ONE - exact } else { exact.clone() }),
            is_strict: matches!(bound.comparison, Comparison::AtMost | Comparison::AtLeast),
        }
    }

    pub fn is_met(&self, order: Ordering) -> bool {
        order.is_gt() || order.is_eq() && !self.is_strict
    }
}

/// Every inner node lies on a path from the start to the goal. Each has the edges of the state it stands for, in their
/// order, and comes after the SCCs that it leads to. The start is the last node, unless there is no inner one.
#[derive(Clone)]
pub(crate) struct Problem {
    pub chain: Chain,
    pub start: State,
    /// For each inner node, what it is in the chain that this was carved from.
    pub names: Vec<State>,
    /// The SCCs of the inner nodes.
    pub blocks: Vec<Range<State>>,
    pub demand: Demand,
}

impl Problem {
    /// The part of a chain in which runs from `start` can come to a state whose outcome is true.
    pub fn carve(chain: &Chain, start: State, outcome: impl Fn(State) -> Option<bool>, demand: Demand) -> Result<Self> {
        let (mut nodes, mut names, mut blocks) = (vec![MISS; chain.len()], vec![MISS, GOAL], Vec::new());
        let row = |state| if outcome(state).is_some() { &[] } else { chain.row(state) };
        let successors = |state| row(state).iter().map(|edge| edge.to);
        for_each_scc::<_, Error>(chain.len(), [start], successors, |members| {
            if outcome(members[0]) == Some(true) {
                nodes[members[0] as usize] = GOAL;
            } else if members.iter().flat_map(|&state| row(state)).any(|edge| nodes[edge.to as usize] != MISS) {
                blocks.push(names.len() as State..(names.len() + members.len()) as State);
                for &state in members.iter().rev() {
                    nodes[state as usize] = names.len() as State;
                    names.push(state);
                }
            }
            Ok(())
        })?;
        let mut rows = Rows::default();
        [MISS, GOAL].into_iter().try_for_each(|to| rows.push([Edge { to, weight: WeightId::ONE }]))?;
        for &state in &names[INNER as usize..] {
            rows.push(chain.row(state).iter().map(|edge| Edge { to: nodes[edge.to as usize], ..*edge }))?;
        }
        Ok(Problem {
            chain: Chain::new(rows, chain.weights.clone()),
            start: nodes[start as usize],
            names,
            blocks,
            demand,
        })
    }

    pub fn inner(&self) -> Range<State> {
        INNER..self.chain.len() as State
    }

    pub fn set_of(&self, nodes: &[State]) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.chain.len());
        set.extend(nodes.iter().map(|&node| node as usize));
        set
    }

    fn outcome_within(set: &FixedBitSet) -> impl Fn(State) -> Option<bool> {
        |node| (node < INNER || !set[node as usize]).then_some(node == GOAL)
    }

    /// The subsystem of these nodes, without those that are of no use in it.
    pub fn restricted(&self, nodes: &[State]) -> Result<Problem> {
        Problem::carve(&self.chain, self.start, Self::outcome_within(&self.set_of(nodes)), self.demand.clone())
    }

    /// What its inner nodes are in the chain that it was carved from.
    pub fn inner_names(&self) -> &[State] {
        &self.names[INNER as usize..]
    }

    /// The probability of reaching the goal through these nodes alone.
    pub fn probability<N: Number>(&self, nodes: &[State], budget: &Budget) -> Result<Value<N>> {
        let values = reach(&self.chain, &[self.start], Self::outcome_within(&self.set_of(nodes)), false, budget)?;
        Ok(values[self.start as usize].clone())
    }

    /// How that probability lies to the threshold.
    pub fn compare(&self, nodes: &[State], budget: &Budget) -> Result<Ordering> {
        let threshold = &self.demand.threshold;
        match Wide::compare(&self.probability(nodes, budget)?, threshold) {
            Some(order) => Ok(order),
            None => Rational::compare(&self.probability(nodes, budget)?, threshold)
                .ok_or_else(|| Error::internal("exact arithmetic left a question open")),
        }
    }

    pub fn is_critical(&self, nodes: &[State], budget: &Budget) -> Result<bool> {
        budget.check()?;
        Ok(self.demand.is_met(self.compare(nodes, budget)?))
    }
}
