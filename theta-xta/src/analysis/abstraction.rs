//! What a clock abstraction must provide, and the two that need no refinement.

use theta_core::Result;
use theta_core::art::{Art, NodeId};
use theta_core::zone::{Assignment, Constraint, Pool, Step, Width};

use super::graph::ZoneGraph;
use super::observer::View;
use crate::evidence::Label;

/// A node of the tree. Every field is a number in a pool, so it is small and owns nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub discrete: u32,
    pub zone: u32,
    /// The label that the clock abstraction has given it, where 0 stands for all valuations.
    pub label: u32,
    /// The variables that it shows, if data are abstracted.
    pub visible: u32,
    /// The guard, assignments and accesses of the step that led to it, if a refiner needs them.
    pub guard: u32,
    pub assignments: u32,
    pub accesses: u32,
}

/// An action is the number of a move among those of its discrete state.
pub(super) type Tree = Art<State, u32>;

/// The zone graph, with the steps of the tree's edges.
pub(super) struct Space<'n, W> {
    pub graph: ZoneGraph<'n, W>,
    pub guards: Pool<Constraint>,
    pub assignments: Pool<Assignment>,
}

impl<W: Width> Space<'_, W> {
    /// A node's parent and the step from it.
    pub fn arrival(&self, tree: &Tree, node: NodeId) -> Option<(NodeId, Step<'_>)> {
        let ((parent, _), state) = (tree.parent(node)?, tree.state(node));
        let frame = self.graph.frame(state.discrete);
        let step = Step {
            source_invariant: self.graph.frame(tree.state(parent).discrete).invariant,
            guard: self.guards.get(state.guard),
            assignments: self.assignments.get(state.assignments),
            invariant: frame.invariant,
            can_delay: frame.can_delay,
        };
        Some((parent, step))
    }
}

/// A way to let a node stand for more valuations than those of its zone.
///
/// A lazy one starts each node with a label that holds everything. It strengthens labels, up the path to the root,
/// only as far as needed to keep a disabled edge disabled, a goal out of reach, and a cover true. A node whose label
/// gets stronger uncovers the nodes that it covered.
pub(super) trait Abstraction<W: Width> {
    /// Whether labels change.
    const IS_LAZY: bool = false;
    /// Whether zones are extrapolated, so that a path in the tree need not exist.
    const WIDENS: bool = false;

    /// Whether the label of `coverer` holds the zone of `state`.
    fn covers(&self, graph: &ZoneGraph<W>, coverer: &State, state: &State) -> Result<bool>;

    /// The label as evidence.
    fn label(&self, graph: &ZoneGraph<W>, state: &State) -> Label;

    /// Makes a node's label miss a conjunction that its zone misses.
    fn block(&mut self, _: &Space<W>, _: &mut Tree, _node: NodeId, _conjunction: &[Constraint]) -> Result<()> {
        Ok(())
    }

    /// Makes a node's label miss a goal that its zone misses.
    fn avoid(&mut self, _: &Space<W>, _: &mut Tree, _node: NodeId, _goal: &View) -> Result<()> {
        Ok(())
    }

    /// Makes the label of a node's parent lead only into the label of the node's coverer.
    fn inherit(&mut self, _: &Space<W>, _: &mut Tree, _node: NodeId, _coverer: NodeId) -> Result<()> {
        Ok(())
    }
}

fn zone_label<W: Width>(graph: &ZoneGraph<W>, state: &State) -> Label {
    let frame = graph.frame(state.discrete);
    Label::zone(graph.zone(state.discrete, state.zone).constraints().map(|constraint| frame.global(constraint)))
}

/// Exact zones, covered by aLU simulation under the bounds of the static analysis.
pub(super) struct StaticBounds;

impl<W: Width> Abstraction<W> for StaticBounds {
    #[inline]
    fn covers(&self, graph: &ZoneGraph<W>, coverer: &State, state: &State) -> Result<bool> {
        Ok(graph.simulates(state.discrete, coverer.zone, state.zone)?)
    }

    fn label(&self, graph: &ZoneGraph<W>, state: &State) -> Label {
        let frame = graph.frame(state.discrete);
        match graph.diagonals {
            Some(_) => Label::bounds(frame.bounds.constraints().map(|constraint| frame.global(constraint))),
            None => zone_label(graph, state),
        }
    }
}

/// Extrapolated zones, covered by inclusion. They hold every reachable valuation, so a condition that simulation does
/// not preserve, such as `deadlock`, can be ruled out on them.
pub(super) struct Extrapolation;

impl<W: Width> Abstraction<W> for Extrapolation {
    const WIDENS: bool = true;

    fn covers(&self, graph: &ZoneGraph<W>, coverer: &State, state: &State) -> Result<bool> {
        Ok(graph.zone(state.discrete, state.zone).is_subset(graph.zone(state.discrete, coverer.zone)))
    }

    fn label(&self, graph: &ZoneGraph<W>, state: &State) -> Label {
        zone_label(graph, state)
    }
}
