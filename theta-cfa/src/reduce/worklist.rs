//! The order in which a data flow analysis visits locations.

use std::collections::BTreeSet;

use theta_core::automaton::{EdgeId, Flow, LocationId};

/// The locations that wait for a visit. One loop is swept until it is stable before anything after it is visited, so
/// what follows a loop sees its final result, and sees it once.
pub(super) struct Worklist {
    /// By location: the position of its strongly connected component, and its own.
    keys: Vec<(usize, usize, LocationId)>,
    waiting: BTreeSet<(usize, usize, LocationId)>,
    last: (usize, usize, LocationId),
}

impl Worklist {
    /// An empty list for an analysis along the edges, or against them.
    pub fn new(flow: &Flow<EdgeId>, locations: usize, forwards: bool) -> Self {
        let first = (0, 0, LocationId::INITIAL);
        let (mut keys, directed) =
            (vec![first; locations], |position: usize| if forwards { position } else { !position });
        for (position, component) in flow.components(|_| true).into_iter().enumerate() {
            for location in component {
                keys[location.index()] = (directed(position), directed(flow.rank(location)), location);
            }
        }
        Worklist { keys, waiting: BTreeSet::new(), last: first }
    }

    pub fn push(&mut self, location: LocationId) {
        self.waiting.insert(self.keys[location.index()]);
    }

    pub fn pop(&mut self) -> Option<LocationId> {
        let first = *self.waiting.first()?;
        let further = self.waiting.range(self.last..).find(|key| **key != self.last).filter(|key| key.0 == first.0);
        self.last = further.copied().unwrap_or(first);
        self.waiting.remove(&self.last);
        Some(self.last.2)
    }
}
