//! Most probable paths, by Dijkstra's algorithm on the negative logarithms of probabilities.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::problem::{GOAL, INNER, MISS, Problem};
use crate::chain::{Chain, Edge, State};
use crate::number::Wide;

/// A negative logarithm in fixed point, so that the same edges in any order cost the same.
pub(super) type Cost = u64;

const UNIT: f64 = (1u64 << 36) as f64;

#[inline]
pub(super) fn cost(chain: &Chain, edge: &Edge) -> Cost {
    (-chain.probability::<Wide>(edge).ln() * UNIT) as Cost
}

/// Sums stop short of `Cost::MAX`, which stands for no path.
#[inline]
pub(super) fn extend(left: Cost, right: Cost) -> Cost {
    left.saturating_add(right).min(Cost::MAX - 1)
}

/// The cheapest paths from a root. Among equals it prefers fewer edges.
pub(super) struct Tree {
    pub costs: Vec<Cost>,
    pub parents: Vec<State>,
}

impl Tree {
    pub fn new(chain: &Chain, root: State) -> Self {
        let mut tree = Tree { costs: vec![Cost::MAX; chain.len()], parents: vec![MISS; chain.len()] };
        let mut lengths = vec![0u32; chain.len()];
        let mut queue = BinaryHeap::from([Reverse((0, 0, root))]);
        tree.costs[root as usize] = 0;
        while let Some(Reverse((spent, length, node))) = queue.pop() {
            if (spent, length) != (tree.costs[node as usize], lengths[node as usize]) {
                continue;
            }
            for edge in chain.row(node) {
                let (next, to) = ((extend(spent, cost(chain, edge)), length + 1), edge.to as usize);
                if next < (tree.costs[to], lengths[to]) {
                    ((tree.costs[to], lengths[to]), tree.parents[to]) = (next, node);
                    queue.push(Reverse((next.0, next.1, edge.to)));
                }
            }
        }
        tree
    }

    /// The inner nodes from this one back to the root.
    pub fn way_back(&self, node: State) -> impl Iterator<Item = State> {
        std::iter::successors(Some(node), |&node| Some(self.parents[node as usize])).take_while(|&node| node >= INNER)
    }
}

/// The most probable path from the start to the goal through each node.
pub(super) struct Routes {
    from_start: Tree,
    to_goal: Tree,
}

impl Routes {
    pub fn new(problem: &Problem) -> Self {
        Routes {
            from_start: Tree::new(&problem.chain, problem.start),
            to_goal: Tree::new(&problem.chain.reversed(), GOAL),
        }
    }

    pub fn cost_through(&self, node: State) -> Cost {
        extend(self.from_start.costs[node as usize], self.to_goal.costs[node as usize])
    }

    /// For each of the nodes in turn, those on its path that no earlier path had.
    pub fn cover(&self, nodes: Vec<State>) -> impl Iterator<Item = Vec<State>> {
        let empty = || FixedBitSet::with_capacity(self.from_start.costs.len());
        let (mut taken, mut walked) = (empty(), [empty(), empty()]);
        nodes.into_iter().map(move |node| {
            let mut fresh = Vec::new();
            if !taken[node as usize] {
                for (tree, walked) in [&self.from_start, &self.to_goal].into_iter().zip(&mut walked) {
                    let way = tree.way_back(node).take_while(|&node| !walked.put(node as usize));
                    fresh.extend(way.filter(|&node| !taken.put(node as usize)));
                }
            }
            fresh
        })
    }
}
