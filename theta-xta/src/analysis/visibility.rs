//! Lazy abstraction of data, after Tóth and Majzik, "Lazy reachability checking for timed automata with discrete
//! variables" (SPIN 2018).
//!
//! A node keeps its exact values, and covers any node that agrees on its visible variables. All start hidden. The
//! interpolant between a valuation and what it must not do is here the set of variables that the code reads, so the
//! paper's forward and backward schemes coincide.

use theta_core::art::NodeId;
use theta_core::zone::{Pool, Width};

use super::abstraction::{State, Tree};
use super::graph::ZoneGraph;
use super::packing::Packer;
use crate::network::{Access, Network};
use crate::semantics::needed_before;

pub(super) struct Visibility {
    /// Sets of slots, of which the first has the locations only, and the bits of each in a packed state.
    sets: Pool<bool>,
    masks: Vec<Vec<u64>>,
    accesses: Pool<Access>,
    /// What the node being expanded has read so far.
    needed: Vec<bool>,
    /// The combinations of locations, which are the only nodes that can cover each other.
    controls: Pool<u64>,
}

impl Visibility {
    pub fn new(network: &Network, packer: &Packer) -> Self {
        let mut needed = vec![false; network.memory.state.len()];
        network.processes.iter().for_each(|process| needed[process.slot] = true);
        let mut sets = Pool::default();
        sets.intern(&needed);
        Visibility {
            sets,
            masks: vec![packer.mask(&needed)],
            accesses: Pool::default(),
            needed,
            controls: Pool::default(),
        }
    }

    /// A number for the locations of a packed state.
    pub fn control(&mut self, words: &[u64]) -> u32 {
        self.controls.intern(&words.iter().zip(&self.masks[0]).map(|(word, mask)| word & mask).collect::<Vec<_>>())
    }

    pub fn covers<W: Width>(&self, graph: &ZoneGraph<W>, coverer: &State, state: &State) -> bool {
        let pairs = graph.words(coverer.discrete).iter().zip(graph.words(state.discrete));
        pairs.zip(&self.masks[coverer.visible as usize]).all(|((one, other), mask)| (one ^ other) & mask == 0)
    }

    pub fn visible(&self, state: &State) -> Vec<u32> {
        (0..).zip(self.sets.get(state.visible)).filter(|(_, is_visible)| **is_visible).map(|(slot, _)| slot).collect()
    }

    /// Notes what the node being expanded has done, and gives a number for it.
    pub fn note(&mut self, accesses: &[Access]) -> u32 {
        let mut read = vec![false; self.needed.len()];
        needed_before(accesses, &mut read);
        self.needed.iter_mut().zip(read).for_each(|(needed, is_read)| *needed |= is_read);
        self.accesses.intern(accesses)
    }

    /// Shows, in a node that has just been expanded, what has been noted.
    pub fn show_noted(&mut self, packer: &Packer, tree: &mut Tree, node: NodeId) {
        let needed = std::mem::replace(&mut self.needed, self.sets.get(0).to_vec());
        self.show(packer, tree, node, needed);
    }

    /// Shows, in the parent of a covered node, what decides the variables that its coverer shows.
    pub fn inherit(&mut self, packer: &Packer, tree: &mut Tree, node: NodeId, coverer: NodeId) {
        if let Some((parent, _)) = tree.parent(node) {
            let mut needed = self.sets.get(tree.state(coverer).visible).to_vec();
            needed_before(self.accesses.get(tree.state(node).accesses), &mut needed);
            self.show(packer, tree, parent, needed);
        }
    }

    fn show(&mut self, packer: &Packer, tree: &mut Tree, mut node: NodeId, mut needed: Vec<bool>) {
        loop {
            let state = tree.state_mut(node);
            needed.iter_mut().zip(self.sets.get(state.visible)).for_each(|(needed, is_visible)| *needed |= is_visible);
            let set = self.sets.intern(&needed);
            if std::mem::replace(&mut state.visible, set) == set {
                return;
            }
            if set as usize == self.masks.len() {
                self.masks.push(packer.mask(&needed));
            }
            needed_before(self.accesses.get(state.accesses), &mut needed);
            tree.uncover_where(node, |_, _| true);
            let Some((parent, _)) = tree.parent(node) else { return };
            node = parent;
        }
    }
}
