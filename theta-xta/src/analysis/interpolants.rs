//! Labels made of zone interpolants, after Tóth and Majzik, "Lazy reachability checking for timed automata using
//! interpolants" (FORMATS 2017).
//!
//! A label is a conjunction of difference constraints, read within the invariant. This is sound with diagonal
//! constraints and with any assignment to clocks, since it needs no simulation.

use std::mem::take;

use theta_core::art::{NodeId, Status};
use theta_core::zone::{Constraint, Dbm, Interpolator, Width};
use theta_core::{Budget, Error, Result};

use super::abstraction::{Abstraction, Space, State, Tree};
use super::graph::ZoneGraph;
use super::observer::View;
use crate::evidence::Label;

/// The paper's two ways to strengthen a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scheme {
    /// BIN: interpolate at the node, and make the parent avoid the complement.
    Binary,
    /// SEQ: carry the bad zone up the path, and interpolate on the way back.
    Sequence,
}

type Conjunction = Vec<Constraint>;

pub(super) struct Interpolants {
    scheme: Scheme,
    labels: Vec<Conjunction>,
    interpolator: Interpolator,
    interpolant: Conjunction,
    /// Nodes, each with a conjunction that its label is yet to miss.
    pending: Vec<(NodeId, Conjunction)>,
    /// Used conjunctions, kept so that a step allocates nothing.
    spare: Vec<Conjunction>,
    budget: Budget,
}

impl Interpolants {
    pub fn new(scheme: Scheme, budget: &Budget) -> Self {
        let (interpolator, interpolant, pending, spare) = Default::default();
        Interpolants {
            scheme,
            labels: vec![Vec::new()],
            interpolator,
            interpolant,
            pending,
            spare,
            budget: budget.clone(),
        }
    }

    /// Asks that a node's label miss a conjunction, unless it does already. Says whether it had to ask.
    fn request<W: Width>(&mut self, space: &Space<W>, tree: &Tree, node: NodeId, bad: Conjunction) -> bool {
        let state = tree.state(node);
        let (label, invariant) = (&self.labels[state.label as usize], space.graph.frame(state.discrete).invariant);
        let is_missed = self.interpolator.is_empty([label, &bad, invariant]);
        if is_missed {
            self.spare.push(bad)
        } else {
            self.pending.push((node, bad))
        }
        !is_missed
    }

    /// Asks that the label of a node's parent not lead to `bad` in the node.
    fn request_above<W: Width>(&mut self, space: &Space<W>, tree: &Tree, node: NodeId, bad: &[Constraint]) -> bool {
        let Some((parent, step)) = space.arrival(tree, node) else { return false };
        let mut before = self.spare.pop().unwrap_or_default();
        if !step.preimage(bad, &mut before) {
            self.spare.push(before);
            return false;
        }
        self.request(space, tree, parent, before)
    }

    /// Meets the pending request.
    fn refine<W: Width>(&mut self, space: &Space<W>, tree: &mut Tree) -> Result<()> {
        while self.scheme == Scheme::Sequence
            && let Some((node, bad)) = self.pending.last_mut()
        {
            let (node, bad, place) = (*node, take(bad), self.pending.len() - 1);
            let goes_on = self.request_above(space, tree, node, &bad);
            self.pending[place].1 = bad;
            if !goes_on {
                break;
            }
        }
        let mut rounds = 0u32;
        while let Some((node, bad)) = self.pending.pop() {
            rounds += 1;
            if rounds.is_multiple_of(4096) {
                self.budget.check()?;
            }
            let (state, mut interpolant) = (*tree.state(node), take(&mut self.interpolant));
            let is_separated = match space.arrival(tree, node).filter(|_| self.scheme == Scheme::Sequence) {
                Some((parent, step)) => {
                    let before = &self.labels[tree.state(parent).label as usize];
                    self.interpolator.separate_image(before, &step, &bad, &mut interpolant)
                }
                None => {
                    self.interpolator.separate(space.graph.zone(state.discrete, state.zone), &bad, &mut interpolant)
                }
            };
            if !is_separated {
                return Err(Error::internal("a zone meets what it was found to miss"));
            }
            for &constraint in &interpolant {
                if self.strengthen(tree, node, constraint) && self.scheme == Scheme::Binary {
                    self.request_above(space, tree, node, &[constraint.negated()]);
                }
            }
            self.interpolant = interpolant;
            self.spare.push(bad);
        }
        Ok(())
    }

    /// Adds a constraint to a node's label, and says whether it is new.
    fn strengthen(&mut self, tree: &mut Tree, node: NodeId, new: Constraint) -> bool {
        let state = tree.state_mut(node);
        if state.label == 0 {
            state.label = self.labels.len() as u32;
            self.labels.push(Vec::new());
        }
        let label = &mut self.labels[state.label as usize];
        match label.iter_mut().find(|old| (old.left, old.right) == (new.left, new.right)) {
            Some(old) if old.bound <= new.bound => return false,
            Some(old) => *old = new,
            None => label.push(new),
        }
        tree.uncover_where(node, |_, _| true);
        true
    }
}

impl<W: Width> Abstraction<W> for Interpolants {
    const IS_LAZY: bool = true;

    fn covers(&self, graph: &ZoneGraph<W>, coverer: &State, state: &State) -> Result<bool> {
        let zone = graph.zone(state.discrete, state.zone);
        Ok(self.labels[coverer.label as usize].iter().all(|&constraint| zone.implies(constraint)))
    }

    fn label(&self, graph: &ZoneGraph<W>, state: &State) -> Label {
        let frame = graph.frame(state.discrete);
        Label::zone(self.labels[state.label as usize].iter().map(|&constraint| frame.global(constraint)))
    }

    fn block(&mut self, space: &Space<W>, tree: &mut Tree, node: NodeId, conjunction: &[Constraint]) -> Result<()> {
        let mut bad = self.spare.pop().unwrap_or_default();
        conjunction.clone_into(&mut bad);
        self.request(space, tree, node, bad);
        self.refine(space, tree)
    }

    fn avoid(&mut self, space: &Space<W>, tree: &mut Tree, node: NodeId, goal: &View) -> Result<()> {
        let frame = space.graph.frame(tree.state(node).discrete);
        let mut everything = Dbm::<W>::universe(frame.clocks.len());
        everything.constrain_all(frame.invariant)?;
        for part in goal.select(everything.zone())? {
            self.block(space, tree, node, &part.zone().constraints().collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn inherit(&mut self, space: &Space<W>, tree: &mut Tree, node: NodeId, coverer: NodeId) -> Result<()> {
        let label = tree.state(coverer).label as usize;
        for index in 0..self.labels[label].len() {
            // If the coverer's own label got stronger, the cover is undone, and the zone may not fit that label.
            if tree.status(node) == Status::Waiting {
                break;
            }
            self.request_above(space, tree, node, &[self.labels[label][index].negated()]);
            self.refine(space, tree)?;
        }
        Ok(())
    }
}
