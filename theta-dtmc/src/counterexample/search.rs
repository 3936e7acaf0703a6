//! The paper's global and local search.
//!
//! Each is an order in which nodes join the subsystem. The paper checks the subsystem after every step; its probability
//! only grows, so we find the same first critical one by doubling and bisection.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use theta_core::{Budget, Result};

use super::problem::{GOAL, INNER, MISS, Problem};
use super::routes::{Cost, Routes, cost, extend};
use crate::chain::{Chain, State};

/// The nodes of the fewest steps that are critical, or else of all steps.
pub(super) fn first_critical(
    problem: &Problem,
    steps: impl Iterator<Item = Vec<State>>,
    budget: &Budget,
) -> Result<Vec<State>> {
    let mut steps = steps.filter(|step| !step.is_empty());
    let (mut nodes, mut ends, mut too_few) = (Vec::new(), vec![0], 0);
    while !problem.is_critical(&nodes, budget)? {
        too_few = ends.len() - 1;
        for step in steps.by_ref().take(ends.len()) {
            nodes.extend(step);
            ends.push(nodes.len());
        }
        if ends.len() - 1 == too_few {
            return Ok(nodes);
        }
    }
    let mut enough = ends.len() - 1;
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *if problem.is_critical(&nodes[..ends[middle]], budget)? { &mut enough } else { &mut too_few } = middle;
    }
    nodes.truncate(ends[enough]);
    Ok(nodes)
}

/// Takes whole paths, the most probable first. A path adds a node only if it is the most probable one through that
/// node, so the others are never enumerated.
pub(super) fn global(problem: &Problem, budget: &Budget) -> Result<Vec<State>> {
    let (routes, mut nodes) = (Routes::new(problem), Vec::from_iter(problem.inner()));
    nodes.sort_by_cached_key(|&node| routes.cost_through(node));
    first_critical(problem, routes.cover(nodes), budget)
}

/// Takes the most probable path, and then again and again the most probable fragment that leaves the subsystem and
/// comes back to it. Among equal fragments it prefers one on a more probable path.
pub(super) fn local(problem: &Problem, budget: &Budget) -> Result<Vec<State>> {
    first_critical(problem, Fragments::new(problem), budget)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Expand,
    /// A fragment ends with an edge from this node into the subsystem. The cost is that of the node's best path.
    Close(Cost),
}

/// One search from the whole subsystem, which goes on after each fragment: costs only fall as the subsystem grows.
struct Fragments<'a> {
    chain: &'a Chain,
    reversed: Chain,
    inside: FixedBitSet,
    costs: Vec<Cost>,
    parents: Vec<State>,
    routes: Routes,
    queue: BinaryHeap<Reverse<(Cost, Event, State)>>,
}

impl<'a> Fragments<'a> {
    fn new(problem: &'a Problem) -> Self {
        let (chain, start) = (&problem.chain, problem.start);
        let (mut costs, parents) = (vec![Cost::MAX; chain.len()], vec![MISS; chain.len()]);
        costs[start as usize] = 0;
        let queue = BinaryHeap::from([Reverse((0, Event::Expand, start))]);
        let (reversed, routes) = (chain.reversed(), Routes::new(problem));
        Fragments { chain, reversed, inside: problem.set_of(&[GOAL]), costs, parents, routes, queue }
    }

    fn closing(&self, spent: Cost, node: State) -> Option<Reverse<(Cost, Event, State)>> {
        (!self.inside[node as usize]).then(|| Reverse((spent, Event::Close(self.routes.cost_through(node)), node)))
    }

    fn expand(&mut self, node: State, spent: Cost) {
        for edge in self.chain.row(node).iter().filter(|edge| edge.to != MISS) {
            let (next, to) = (extend(spent, cost(self.chain, edge)), edge.to as usize);
            if self.inside[to] {
                self.queue.extend(self.closing(next, node));
            } else if next < self.costs[to] {
                (self.costs[to], self.parents[to]) = (next, node);
                self.queue.push(Reverse((next, Event::Expand, edge.to)));
            }
        }
    }

    fn close(&mut self, last: State) -> Vec<State> {
        let way = std::iter::successors(Some(last), |&node| Some(self.parents[node as usize]));
        let fragment: Vec<State> = way.take_while(|&node| node >= INNER && !self.inside.put(node as usize)).collect();
        for &node in &fragment {
            self.costs[node as usize] = 0;
            self.queue.push(Reverse((0, Event::Expand, node)));
            for edge in self.reversed.row(node) {
                let spent = self.costs[edge.to as usize];
                if spent != Cost::MAX {
                    self.queue.extend(self.closing(extend(spent, cost(self.chain, edge)), edge.to));
                }
            }
        }
        fragment
    }
}

impl Iterator for Fragments<'_> {
    type Item = Vec<State>;

    fn next(&mut self) -> Option<Vec<State>> {
        loop {
            match self.queue.pop()? {
                Reverse((_, Event::Close(_), node)) if !self.inside[node as usize] => return Some(self.close(node)),
                Reverse((spent, Event::Expand, node)) if spent == self.costs[node as usize] => self.expand(node, spent),
                _ => {}
            }
        }
    }
}
