//! Estimates of how much probability passes through each node. They only guide the search, so plain doubles will do.

use std::cmp::Reverse;

use super::problem::{GOAL, Problem};
use super::routes::Routes;
use crate::chain::{Chain, State};
use crate::number::{Number, Wide};

const MAX_SWEEPS: usize = 100;
const PRECISION: f64 = 1e-7;

pub(super) struct Flow {
    /// How often a run is expected to visit each node.
    visits: Vec<f64>,
    /// The probability of reaching the goal from each node.
    pub chances: Vec<f64>,
}

/// Gauss-Seidel iteration on one SCC, in which `source` has 1 more than its neighbours give it.
fn settle(chain: &Chain, block: impl ExactSizeIterator<Item = State> + Clone, source: State, values: &mut [f64]) {
    for _ in 0..if block.len() == 1 { 1 } else { MAX_SWEEPS } {
        let mut is_settled = true;
        for node in block.clone() {
            let (mut sum, mut leaving) = (f64::from(node == source), 1.0);
            for edge in chain.row(node) {
                let probability = chain.probability::<Wide>(edge).to_float();
                if edge.to == node { leaving -= probability } else { sum += probability * values[edge.to as usize] }
            }
            let value = sum / f64::max(leaving, f64::EPSILON);
            is_settled &= value - values[node as usize] <= PRECISION * value;
            values[node as usize] = value;
        }
        if is_settled {
            break;
        }
    }
}

impl Flow {
    pub fn new(problem: &Problem, reversed: &Chain) -> Self {
        let (mut visits, mut chances) = (vec![0.0; reversed.len()], vec![0.0; reversed.len()]);
        chances[GOAL as usize] = 1.0;
        problem.blocks.iter().for_each(|block| settle(&problem.chain, block.clone(), GOAL, &mut chances));
        problem.blocks.iter().rev().for_each(|block| settle(reversed, block.clone().rev(), problem.start, &mut visits));
        Flow { visits, chances }
    }

    /// The probability of the runs to the goal, each counted once for each visit to the node.
    pub fn through(&self, node: State) -> f64 {
        self.visits[node as usize] * self.chances[node as usize]
    }
}

/// The inner nodes, those with the most flow first, and among equals those on more probable paths.
pub(super) fn ranking(problem: &Problem, routes: &Routes) -> Vec<State> {
    let (flow, mut nodes) = (Flow::new(problem, &problem.chain.reversed()), Vec::from_iter(problem.inner()));
    nodes.sort_by_cached_key(|&node| (Reverse((flow.through(node) as f32).to_bits()), routes.cost_through(node)));
    nodes
}
