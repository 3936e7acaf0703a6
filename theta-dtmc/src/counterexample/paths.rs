//! A smallest set of paths that breaks the bound (Han, Katoen and Damman, 2009): the most probable ones, which the
//! recursive enumeration algorithm of Jiménez and Marzal (1999) gives in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use theta_core::expr::Rational;
use theta_core::{Budget, Error, Result};

use super::problem::{GOAL, INNER, MISS, Problem};
use super::routes::{Cost, Tree, cost, extend};
use crate::chain::{Chain, Edge, State};
use crate::number::{Number, Wide};

/// The most prefixes that the paths may have between them.
const MAX_PREFIXES: usize = 5_000_000;

/// Within this share of the threshold, probabilities are added exactly.
const MARGIN: f64 = 1e-7;

/// A path from the start: one that ends in the node `from`, by its rank there, and then an edge of that node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Prefix {
    cost: Cost,
    /// `MISS` in the path with no edge.
    from: State,
    rank: u32,
    edge: u32,
}

/// A path in a tree of paths: the index of the one before it, then an edge of the node in which that ends.
/// The root, which has no edge, is not stored, and so indices start at 1.
pub(crate) struct Branch {
    pub parent: u32,
    pub node: State,
    pub edge: usize,
}

pub(crate) struct Paths {
    pub tree: Vec<Branch>,
    pub count: usize,
    pub probability: Wide,
}

struct Enumeration<'a> {
    chain: &'a Chain,
    /// The paths to each node so far, the most probable first.
    found: Vec<Vec<Prefix>>,
    candidates: Vec<BinaryHeap<Reverse<Prefix>>>,
    is_exhausted: Vec<bool>,
    size: usize,
}

impl<'a> Enumeration<'a> {
    fn new(problem: &'a Problem) -> Self {
        let (chain, tree) = (&problem.chain, Tree::new(&problem.chain, problem.start));
        let (mut found, mut candidates) = (vec![Vec::new(); chain.len()], vec![BinaryHeap::new(); chain.len()]);
        found[problem.start as usize].push(Prefix { cost: 0, from: MISS, rank: 0, edge: 0 });
        for from in problem.inner() {
            for (next, edge) in chain.row(from).iter().zip(0..).filter(|(next, _)| next.to != MISS) {
                let prefix = Prefix { cost: extend(tree.costs[from as usize], cost(chain, next)), from, rank: 0, edge };
                let to = next.to as usize;
                if found[to].is_empty() && (tree.parents[to], tree.costs[to]) == (from, prefix.cost) {
                    found[to].push(prefix);
                } else {
                    candidates[to].push(Reverse(prefix));
                }
            }
        }
        Enumeration { chain, found, candidates, is_exhausted: vec![false; chain.len()], size: 0 }
    }

    /// Finds one more path to the goal, if there is one.
    fn advance(&mut self) -> bool {
        let mut pending = vec![GOAL];
        while let Some(&Prefix { from, rank, .. }) = self.found[pending[pending.len() - 1] as usize].last()
            && self.found[from as usize].len() == rank as usize + 1
            && !self.is_exhausted[from as usize]
        {
            pending.push(from);
        }
        for node in pending.into_iter().rev().map(|node| node as usize) {
            if let Some(&last) = self.found[node].last()
                && let Some(next) = self.found[last.from as usize].get(last.rank as usize + 1)
            {
                let cost = extend(next.cost, cost(self.chain, self.edge(&last)));
                self.candidates[node].push(Reverse(Prefix { cost, rank: last.rank + 1, ..last }));
            }
            match self.candidates[node].pop() {
                Some(Reverse(prefix)) => self.found[node].push(prefix),
                None => self.is_exhausted[node] = true,
            }
            self.size += 1;
        }
        !self.is_exhausted[GOAL as usize]
    }

    fn edge(&self, prefix: &Prefix) -> &Edge {
        &self.chain.row(prefix.from)[prefix.edge as usize]
    }
}

/// The paths taken so far as a tree, with the probability of each branch.
struct Collection {
    paths: Paths,
    indices: FxHashMap<(State, u32), u32>,
    rounded: Vec<Wide>,
    /// The exact probabilities of the first branches, and the sum over the whole paths among them.
    exact: (Vec<Rational>, Rational),
}

impl Collection {
    fn take(&mut self, enumeration: &Enumeration) {
        let (mut fresh, mut at) = (Vec::new(), (GOAL, self.paths.count as u32));
        while !self.indices.contains_key(&at) {
            let prefix = enumeration.found[at.0 as usize][at.1 as usize];
            fresh.push((std::mem::replace(&mut at, (prefix.from, prefix.rank)), prefix));
        }
        let mut parent = self.indices[&at];
        for (key, prefix) in fresh.into_iter().rev() {
            self.rounded
                .push(self.rounded[parent as usize].times(&enumeration.chain.probability(enumeration.edge(&prefix))));
            self.paths.tree.push(Branch { parent, node: prefix.from, edge: prefix.edge as usize });
            parent = self.paths.tree.len() as u32;
            self.indices.insert(key, parent);
        }
        self.paths.probability.add(&self.rounded[parent as usize]);
        self.paths.count += 1;
    }

    fn is_enough(&mut self, problem: &Problem, threshold: Wide) -> bool {
        if self.paths.probability < threshold.stretched(1.0 - MARGIN) {
            return false;
        } else if self.paths.probability > threshold.stretched(1.0 + MARGIN) {
            return true;
        }
        let (exact, sum) = &mut self.exact;
        for branch in &self.paths.tree[exact.len() - 1..] {
            let edge = &problem.chain.row(branch.node)[branch.edge];
            exact.push(&exact[branch.parent as usize] * problem.chain.weights.exact(edge.weight));
            if edge.to == GOAL {
                sum.add(&exact[exact.len() - 1]);
            }
        }
        problem.demand.is_met((*sum).cmp(&problem.demand.threshold.exact))
    }
}

/// The most probable paths, until `is_enough` says so. The start must be an inner node.
fn collect(problem: &Problem, mut is_enough: impl FnMut(&mut Collection) -> bool, budget: &Budget) -> Result<Paths> {
    let mut enumeration = Enumeration::new(problem);
    let mut collection = Collection {
        paths: Paths { tree: Vec::new(), count: 0, probability: Wide::ZERO },
        indices: FxHashMap::from_iter([((problem.start, 0), 0)]),
        rounded: vec![Wide::ONE],
        exact: (vec![Rational::ONE], Rational::ZERO),
    };
    while !is_enough(&mut collection) {
        let Paths { count, probability, .. } = collection.paths;
        if count % 256 == 0 {
            budget.check()?;
        }
        if enumeration.size > MAX_PREFIXES {
            let cause = format!(
                "the {count} most probable paths have only {probability}, and pass the limit of {MAX_PREFIXES} prefixes"
            );
            return Err(Error::incomplete(cause));
        } else if count > 0 && !enumeration.advance() {
            return Err(Error::internal("all paths together do not break the bound"));
        }
        collection.take(&enumeration);
    }
    Ok(collection.paths)
}

pub(super) fn smallest_set(problem: &Problem, budget: &Budget) -> Result<Paths> {
    let has_loop = || problem.inner().any(|node| problem.chain.row(node).iter().any(|edge| edge.to >= node.max(INNER)));
    if !problem.demand.is_strict && has_loop() && problem.compare(&Vec::from_iter(problem.inner()), budget)?.is_eq() {
        return Err(Error::incomplete("it takes all of infinitely many paths to reach the bound"));
    }
    let threshold = Wide::from_rational(&problem.demand.threshold.exact);
    collect(problem, |collection| collection.is_enough(problem, threshold), budget)
}

/// The edges of the most probable path, each as a node and an index.
pub(super) fn most_probable(problem: &Problem) -> Vec<(State, usize)> {
    let tree = Tree::new(&problem.chain, problem.start);
    let mut nodes: Vec<State> = tree.way_back(tree.parents[GOAL as usize]).collect();
    nodes.reverse();
    let best_edge = |(&node, &next): (&State, &State)| {
        let edges = problem.chain.row(node).iter().enumerate().filter(|(_, edge)| edge.to == next);
        edges.min_by_key(|(_, edge)| cost(&problem.chain, edge)).map(|(index, _)| (node, index))
    };
    nodes.iter().zip(nodes.iter().skip(1).chain([&GOAL])).filter_map(best_edge).collect()
}
