//! Lazy LU bounds, after Herbreteau, Srivathsan and Walukiewicz, "Lazy abstractions for timed automata" (CAV 2013).
//!
//! A label is aLU of the node's exact zone under bounds of the node's own, which come only from disabled edges. As in
//! Theta, a bound that travels back over an edge takes that edge's constants with it; unlike there, constraints that
//! the zone implies are left out, and one constraint that disables an edge stands for its whole guard.

use theta_core::Result;
use theta_core::art::NodeId;
use theta_core::zone::{Constraint, LuBounds, Width};

use super::abstraction::{Abstraction, Space, State, Tree};
use super::graph::ZoneGraph;
use super::observer::View;
use crate::evidence::Label;

/// It needs a network without diagonal constraints.
pub(super) struct LazyBounds<W> {
    /// The bounds of every label, which is the place where they start.
    codes: Vec<W>,
    /// The constraints that the node in hand must respect.
    pending: Vec<Constraint>,
}

impl<W: Width> LazyBounds<W> {
    pub fn new() -> Self {
        LazyBounds { codes: vec![W::ZERO], pending: Vec::new() }
    }

    fn bounds(codes: &[W], label: u32, size: usize) -> Option<LuBounds<'_, W>> {
        (label != 0).then(|| LuBounds::new(&codes[label as usize..][..2 * size]))
    }

    /// Raises the bounds of a node and its ancestors.
    fn propagate(&mut self, space: &Space<W>, tree: &mut Tree, mut node: NodeId) -> Result<()> {
        loop {
            let state = tree.state_mut(node);
            let size = space.graph.frame(state.discrete).clocks.len();
            let bounds = Self::bounds(&self.codes, state.label, size);
            self.pending.retain(|&new| bounds.map_or(new.truth().is_none(), |bounds| !bounds.respects(new)));
            if self.pending.is_empty() {
                return Ok(());
            }
            if state.label == 0 {
                state.label = u32::try_from(self.codes.len()).map_err(|_| super::too_large())?;
                LuBounds::append_empty(&mut self.codes, size);
            }
            for &constraint in &self.pending {
                LuBounds::raise(&mut self.codes[state.label as usize..][..2 * size], constraint)?;
            }
            tree.uncover_where(node, |_, _| true);
            let Some(parent) = self.pull_back(space, tree, node) else { return Ok(()) };
            node = parent;
        }
    }

    /// Turns what a node must respect into what its parent must, and gives the parent.
    fn pull_back(&mut self, space: &Space<W>, tree: &Tree, node: NodeId) -> Option<NodeId> {
        let (parent, step) = space.arrival(tree, node)?;
        let zone = space.graph.zone(tree.state(parent).discrete, tree.state(parent).zone);
        self.pending.extend_from_slice(step.invariant);
        self.pending.iter_mut().for_each(|bound| *bound = bound.before(|clock| step.assignments[clock as usize]));
        self.pending.extend(step.guard.iter().filter(|&&constraint| !zone.implies(constraint)));
        Some(parent)
    }
}

impl<W: Width> Abstraction<W> for LazyBounds<W> {
    const IS_LAZY: bool = true;

    #[inline]
    fn covers(&self, graph: &ZoneGraph<W>, coverer: &State, state: &State) -> Result<bool> {
        if coverer.label == 0 || coverer.zone == state.zone {
            return Ok(true);
        }
        let (large, small) = (graph.zone(state.discrete, coverer.zone), graph.zone(state.discrete, state.zone));
        Ok(Self::bounds(&self.codes, coverer.label, large.size()).is_none_or(|bounds| bounds.simulates(large, small)))
    }

    fn label(&self, graph: &ZoneGraph<W>, state: &State) -> Label {
        let frame = graph.frame(state.discrete);
        let bounds = Self::bounds(&self.codes, state.label, frame.clocks.len());
        Label::bounds(bounds.into_iter().flat_map(LuBounds::constraints).map(|constraint| frame.global(constraint)))
    }

    fn block(&mut self, space: &Space<W>, tree: &mut Tree, node: NodeId, conjunction: &[Constraint]) -> Result<()> {
        let state = tree.state(node);
        let zone = space.graph.zone(state.discrete, state.zone);
        let bounds = Self::bounds(&self.codes, state.label, zone.size());
        let excluded = || conjunction.iter().copied().filter(|&constraint| zone.excludes(constraint));
        if bounds.is_some_and(|bounds| excluded().any(|constraint| bounds.respects(constraint))) {
            return Ok(());
        }
        self.pending.clear();
        match excluded().next() {
            Some(enough) => self.pending.push(enough),
            None => self.pending.extend(conjunction.iter().filter(|&&constraint| !zone.implies(constraint))),
        }
        self.propagate(space, tree, node)
    }

    fn avoid(&mut self, space: &Space<W>, tree: &mut Tree, node: NodeId, goal: &View) -> Result<()> {
        self.pending.clear();
        goal.region.atoms(&mut self.pending);
        // A valuation is a deadlock because guards fail, so here both ways of each constraint count.
        if let Some(exits) = &goal.exits {
            let invariant = space.graph.frame(tree.state(node).discrete).invariant;
            self.pending.extend(exits.iter().flatten().chain(invariant).flat_map(|&bound| [bound, bound.negated()]));
        }
        self.propagate(space, tree, node)
    }

    fn inherit(&mut self, space: &Space<W>, tree: &mut Tree, node: NodeId, coverer: NodeId) -> Result<()> {
        let State { discrete, label, .. } = *tree.state(coverer);
        let Some(bounds) = Self::bounds(&self.codes, label, space.graph.frame(discrete).clocks.len()) else {
            return Ok(());
        };
        self.pending.clear();
        self.pending.extend(bounds.constraints());
        self.pull_back(space, tree, node).map_or(Ok(()), |parent| self.propagate(space, tree, parent))
    }
}
