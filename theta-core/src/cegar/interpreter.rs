//! The interpreter for block graphs: a domain's state beside a location.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::index::FactIndex;
use super::precision::View;
use super::{AbstractPath, Domain, Precisions};
use crate::Result;
use crate::art::{ArtOf, Interpreter, NodeId, Status};
use crate::automaton::{Certificate, Layer, LocationId};
use crate::blocks::{BlockGraph, BlockId};
use crate::evidence::{Graph, Labels};
use crate::expr::{Expr, ExprMap, Op};

/// An abstract state at a location.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Located<S> {
    /// The location.
    pub location: LocationId,
    /// What is known of the variables.
    pub state: S,
}

/// Lets the abstractor run a [`Domain`] on a [`BlockGraph`].
pub(crate) struct GraphInterpreter<'g, D: Domain> {
    graph: &'g BlockGraph<'g>,
    domain: D,
    index: FactIndex,
    views: Vec<View>,
    distances: Vec<Option<u32>>,
    buffer: Vec<D::State>,
}

impl<'g, D: Domain> GraphInterpreter<'g, D> {
    /// An interpreter that remembers no node yet.
    pub fn new(graph: &'g BlockGraph<'g>, domain: D) -> Self {
        let distances = graph.flow().distances();
        let (index, views) = (FactIndex::new(distances.len()), vec![View::default(); distances.len()]);
        GraphInterpreter { graph, domain, index, views, distances, buffer: Vec::new() }
    }

    /// The domain.
    pub fn domain(&mut self) -> &mut D {
        &mut self.domain
    }

    /// The path from the root to a node, as refiners take it.
    pub fn path(&self, art: &ArtOf<Self>, node: NodeId) -> AbstractPath<'g> {
        let nodes = art.path(node);
        let blocks = nodes.iter().filter_map(|&node| art.parent(node)).map(|(_, block)| &self.graph[block]).collect();
        AbstractPath::new(
            self.graph,
            blocks,
            nodes.iter().map(|&node| self.domain.formula(&art.state(node).state)).collect(),
        )
    }

    /// The invariant that a complete tree with no target shows.
    pub fn certificate(&self, art: &ArtOf<Self>) -> Certificate {
        let mut states: IndexMap<LocationId, Vec<Expr>> =
            self.graph.locations().map(|location| (location, Vec::new())).collect();
        for Located { location, state } in
            art.nodes().filter(|&node| art.status(node) == Status::Expanded).map(|node| art.state(node))
        {
            states.entry(*location).or_default().push(self.domain.formula(state));
        }
        Layer::inductive(states.into_iter().map(|(location, states)| (location, union(states)))).into()
    }

    /// The tree as a labelled graph.
    pub fn to_graph(&self, art: &ArtOf<Self>) -> Graph {
        let (mut graph, numbers): (_, IndexMap<NodeId, usize>) = (Graph::new("art"), art.nodes().zip(0..).collect());
        for (&node, &number) in &numbers {
            let Located { location, state } = art.state(node);
            graph.add_node(
                self.graph.automaton().location_labels(*location).with("state", self.domain.formula(state).to_string()),
            );
            if let Some((parent, block)) = art.parent(node) {
                let mut labels = Labels::default().with("action", self.graph[block].action.to_string());
                if let Some(position) = self.graph.position(block) {
                    labels = labels.with("file", &*position.file).with("line", position.line);
                }
                graph.add_edge(numbers[&parent], number, labels);
            }
            if let Status::Covered(coverer) = art.status(node) {
                graph.add_edge(number, numbers[&coverer], Labels::default().with("covers", true));
            }
        }
        graph
    }
}

impl<D: Domain> Interpreter for GraphInterpreter<'_, D> {
    type State = Located<D::State>;
    type Action = BlockId;
    type Precision = Precisions;

    fn initial(&mut self, _: &Precisions, out: &mut Vec<Self::State>) -> Result<()> {
        out.push(Located { location: LocationId::INITIAL, state: self.domain.top() });
        Ok(())
    }

    fn actions(&mut self, state: &Self::State, out: &mut Vec<BlockId>) -> Result<()> {
        out.extend(self.graph.flow().outgoing(state.location).iter().map(|&(block, _)| block));
        Ok(())
    }

    fn successors(
        &mut self,
        state: &Self::State,
        block: BlockId,
        precisions: &Precisions,
        out: &mut Vec<Self::State>,
    ) -> Result<()> {
        let (block, location) = (&self.graph[block], self.graph[block].target);
        let precision = self.views[location.index()].update(precisions.at(location), self.graph.live(location));
        self.domain.successors(&state.state, block, precision, &mut self.buffer)?;
        out.extend(self.buffer.drain(..).map(|state| Located { location, state }));
        Ok(())
    }

    fn is_target(&mut self, state: &Self::State) -> bool {
        state.location == LocationId::ERROR
    }

    fn is_leq(&mut self, state: &Self::State, other: &Self::State) -> Result<bool> {
        Ok(state.location == other.location && self.domain.is_leq(&state.state, &other.state)?)
    }

    fn remember(&mut self, node: NodeId, state: &Self::State) {
        self.index.insert(state.location.index(), self.domain.facts(&state.state), node);
    }

    fn candidates(&mut self, state: &Self::State, out: &mut Vec<NodeId>) {
        self.index.subsets(state.location.index(), self.domain.facts(&state.state), out);
    }

    fn forget_all(&mut self) {
        self.index = FactIndex::new(self.distances.len());
    }

    fn distance(&self, state: &Self::State) -> u32 {
        self.distances[state.location.index()].unwrap_or(u32::MAX)
    }
}

/// The disjunction of states. That of many is factored into a decision diagram, which is far smaller to store and far
/// easier for a solver to check.
fn union(states: Vec<Expr>) -> Expr {
    /// Up to this many states, factoring would only make the formula harder to read.
    const FEW: usize = 8;
    /// Bounds the recursion.
    const MAX_DEPTH: usize = 1000;
    fn factor(cubes: &[Vec<Expr>], depth: usize) -> Expr {
        if cubes.len() == 1 || depth == MAX_DEPTH || cubes[0].len() == depth {
            return Expr::any(cubes.iter().map(|cube| Expr::all(cube[depth..].iter().copied())));
        }
        Expr::any(
            cubes.chunk_by(|a, b| a[depth] == b[depth]).map(|group| group[0][depth].and(factor(group, depth + 1))),
        )
    }
    if states.len() <= FEW {
        return Expr::any(states);
    }
    let subject = |literal: Expr| match literal.without_sign().0 {
        atom if atom.op() == Some(Op::Eq) && atom.operands()[1].value().is_some() => atom.operands()[0],
        atom => atom,
    };
    let mut cubes: Vec<Vec<Expr>> = states.into_iter().map(Expr::conjuncts).collect();
    // What most states speak of, and in most ways, comes first: that is where the control state is.
    let mut spread: ExprMap<(usize, FxHashSet<Expr>)> = ExprMap::default();
    for &literal in cubes.iter().flatten() {
        let (count, values) = spread.entry(subject(literal)).or_default();
        *count += 1;
        values.insert(literal);
    }
    let rank = |subject: Expr| (Reverse(spread[&subject].0), Reverse(spread[&subject].1.len()), subject);
    cubes.iter_mut().for_each(|cube| cube.sort_by_cached_key(|&literal| rank(subject(literal))));
    cubes.sort_unstable();
    factor(&cubes, 0)
}
