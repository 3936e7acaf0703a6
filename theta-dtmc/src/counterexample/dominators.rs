//! Dominator trees by the algorithm of Cooper, Harvey and Kennedy (2001).

use theta_core::digraph::postorder;

use super::problem::{INNER, MISS};
use crate::chain::{Chain, State};

/// How many steps are allowed for each edge. The algorithm can be quadratic, and its result is only a guide.
const WORK_PER_EDGE: usize = 64;

pub(super) struct Dominators {
    /// The nearest inner node that every path from the root to a node passes, or `MISS`.
    parents: Vec<State>,
    /// How many nodes each one dominates, itself included.
    pub sizes: Vec<u32>,
}

impl Dominators {
    /// If that takes too long, no node is said to dominate another.
    pub fn new(chain: &Chain, reversed: &Chain, root: State) -> Self {
        let mut seen = vec![false; chain.len()];
        let successors = |node| chain.row(node).iter().map(|edge| edge.to).filter(|&next| next >= INNER);
        let order = postorder(root, successors, |node| !std::mem::replace(&mut seen[node as usize], true));
        let mut tree = Dominators { parents: vec![MISS; chain.len()], sizes: vec![1; chain.len()] };
        let mut places = vec![0u32; chain.len()];
        order.iter().zip(0..).for_each(|(&node, place)| places[node as usize] = place);
        let (mut parents, mut work) = (tree.parents.clone(), WORK_PER_EDGE * chain.transitions());
        parents[root as usize] = root;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &node in order.iter().rev().skip(1) {
                let mut known =
                    reversed.row(node).iter().map(|edge| edge.to).filter(|&other| parents[other as usize] != MISS);
                let mut common = known.next().unwrap_or(root);
                for mut other in known {
                    while other != common {
                        let lower =
                            if places[other as usize] < places[common as usize] { &mut other } else { &mut common };
                        *lower = parents[*lower as usize];
                        let Some(left) = work.checked_sub(1) else { return tree };
                        work = left;
                    }
                }
                has_changed |= std::mem::replace(&mut parents[node as usize], common) != common;
            }
        }
        for &node in order.iter().filter(|&&node| node != root && parents[node as usize] >= INNER) {
            tree.parents[node as usize] = parents[node as usize];
            tree.sizes[parents[node as usize] as usize] += tree.sizes[node as usize];
        }
        tree
    }

    pub fn parent(&self, node: State) -> Option<State> {
        Some(self.parents[node as usize]).filter(|&parent| parent != MISS)
    }
}
