//! The hierarchy of abstract states (Ábrahám et al., QEST 2010).
//!
//! The outermost component is the whole problem. The components inside one are the SCCs that remain once its inputs,
//! the nodes by which it is entered, are taken away. From the inside out, each component gets one edge from each input
//! to each node by which it is left, with the probability of all the paths between them.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use theta_core::digraph::for_each_scc;
use theta_core::{Budget, Error, Result};

use super::problem::{GOAL, INNER, Problem};
use crate::chain::{Chain, Edge, Rows, State, Weights};
use crate::number::Number;
use crate::solve::{Elimination, Equation};

/// A component at this depth is not divided. A long queue nests as deeply as it is long.
const MAX_DEPTH: usize = 64;

pub(crate) struct Component {
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub inputs: Vec<State>,
    /// Its nodes, with those of the components inside it.
    pub members: Vec<State>,
    depth: usize,
}

pub(crate) struct Hierarchy<'a, N> {
    problem: &'a Problem,
    /// Each comes after its parent.
    pub components: Vec<Component>,
    /// The innermost component of each inner node.
    pub homes: Vec<usize>,
    /// The edges of each input while its component is closed.
    pub abstract_rows: FxHashMap<State, Vec<(State, N)>>,
}

impl<'a, N: Number> Hierarchy<'a, N> {
    /// The start must be an inner node. The result is `incomplete` if it takes more than `work` steps.
    pub fn new(problem: &'a Problem, mut work: usize, budget: &Budget) -> Result<Self> {
        let (inputs, members) = (vec![problem.start], problem.inner().collect());
        let components = vec![Component { parent: None, children: Vec::new(), inputs, members, depth: 0 }];
        let mut hierarchy =
            Hierarchy { problem, components, homes: vec![0; problem.chain.len()], abstract_rows: Default::default() };
        let (reversed, mut next) = (problem.chain.reversed(), 0);
        while next < hierarchy.components.len() {
            budget.check()?;
            hierarchy.divide(next, &reversed)?;
            next += 1;
        }
        (0..next).rev().try_for_each(|component| hierarchy.summarise(component, &mut work, budget))?;
        Ok(hierarchy)
    }

    fn divide(&mut self, parent: usize, reversed: &Chain) -> Result<()> {
        let Component { inputs, members, depth, .. } = &self.components[parent];
        if *depth == MAX_DEPTH {
            return Ok(());
        }
        let rest = members.iter().copied().filter(|node| inputs.binary_search(node).is_err());
        let (rest, depth): (IndexSet<State, FxBuildHasher>, _) = (rest.collect(), depth + 1);
        let (chain, rest) = (&self.problem.chain, &rest);
        let successors = |place: State| {
            chain
                .row(rest[place as usize])
                .iter()
                .filter_map(|edge| rest.get_index_of(&edge.to).map(|place| place as State))
        };
        let mut sccs = Vec::new();
        for_each_scc::<_, Error>(rest.len(), 0..rest.len() as State, successors, |places| {
            sccs.extend((places.len() > 1).then(|| Vec::from_iter(places.iter().map(|&place| rest[place as usize]))));
            Ok(())
        })?;
        for mut members in sccs.into_iter().rev() {
            let id = self.components.len();
            members.sort_unstable();
            members.iter().for_each(|&node| self.homes[node as usize] = id);
            let is_input = |node: &State| reversed.row(*node).iter().any(|edge| self.homes[edge.to as usize] != id);
            let inputs = members.iter().copied().filter(is_input).collect();
            self.components.push(Component { parent: Some(parent), children: Vec::new(), inputs, members, depth });
            self.components[parent].children.push(id);
        }
        Ok(())
    }

    /// Finds a component's abstract edges from its own nodes and the abstract edges of its children.
    fn summarise(&mut self, id: usize, work: &mut usize, budget: &Budget) -> Result<()> {
        budget.check()?;
        let (chain, Component { inputs, members, children, .. }) = (&self.problem.chain, &self.components[id]);
        let own = members.iter().filter(|&&node| self.homes[node as usize] == id);
        let entries = children.iter().flat_map(|&child| &self.components[child].inputs);
        let mut columns: IndexSet<State, FxBuildHasher> = inputs.iter().chain(own).chain(entries).copied().collect();
        let (size, mut equations) = (columns.len(), Vec::new());
        for place in 0..size {
            let node = columns[place];
            let row = match self.homes[node as usize] == id {
                true => chain.row(node).iter().map(|edge| (edge.to, chain.probability(edge))).collect(),
                false => self.abstract_rows[&node].clone(),
            };
            let terms = row.into_iter().filter(|(to, _)| *to != node);
            let terms = terms.map(|(to, weight)| (columns.insert_full(to).0 as u32, weight)).collect();
            equations.push(Equation { terms, exit: N::ZERO, gain: N::ZERO });
        }
        let too_dense = || Error::incomplete("the hierarchy has too many edges");
        let mut reduced = Elimination::new(equations, inputs.len());
        if !reduced.advance(work, budget)? {
            return Err(too_dense());
        }
        for &input in reduced.order.iter().rev().take(inputs.len()) {
            let mut row = BTreeMap::<State, N>::new();
            for (column, weight) in &reduced.equations[input as usize].terms {
                let node = columns[*column as usize];
                let direct = [(node, N::ONE)];
                let onwards = if (*column as usize) < size { &self.abstract_rows[&node][..] } else { &direct };
                *work = work.checked_sub(onwards.len()).ok_or_else(too_dense)?;
                onwards.iter().for_each(|(to, share)| row.entry(*to).or_insert(N::ZERO).add(&weight.times(share)));
            }
            self.abstract_rows.insert(columns[input as usize], row.into_iter().collect());
        }
        Ok(())
    }

    /// The abstract chain in which just the `open` components are concrete, on the `allowed` nodes.
    /// The parent of an open component must be open.
    pub fn view(&self, open: &FixedBitSet, allowed: &[State]) -> Result<Problem> {
        let (problem, allowed) = (self.problem, self.problem.set_of(allowed));
        let (mut rows, mut weights) = (Rows::default(), Weights::default());
        for node in problem.chain.states() {
            let mut edge = |to, weight| Edge { to, weight: weights.intern(weight) };
            if !allowed[node as usize] {
                rows.push([])?;
            } else if open.contains(self.homes[node as usize]) {
                rows.push(problem.chain.row(node).iter().map(|each| edge(each.to, problem.chain.probability(each))))?;
            } else {
                let row = self.abstract_rows.get(&node).into_iter().flatten();
                rows.push(row.map(|(to, weight)| edge(*to, weight.to_rational())))?;
            }
        }
        let outcome = |node| (node < INNER || !allowed[node as usize]).then_some(node == GOAL);
        Problem::carve(&Chain::new(rows, weights), problem.start, outcome, problem.demand.clone())
    }

    /// The closed components that some nodes of a view stand for.
    pub fn closed_among(&self, nodes: &[State], open: &FixedBitSet) -> IndexSet<usize> {
        nodes.iter().map(|&node| self.homes[node as usize]).filter(|&home| !open.contains(home)).collect()
    }

    /// All the nodes that some nodes of a view stand for.
    pub fn concretise(&self, nodes: &[State], open: &FixedBitSet) -> Vec<State> {
        let concrete = nodes.iter().filter(|&&node| open.contains(self.homes[node as usize]));
        let hidden = self.closed_among(nodes, open).into_iter().flat_map(|closed| &self.components[closed].members);
        concrete.chain(hidden).copied().collect()
    }
}
