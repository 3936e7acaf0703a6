//! Proofs that the error location is unreachable.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::LocationId;
use crate::expr::Expr;

/// Why the formulas of a [`Layer`] always hold. A step leads from one of the layer's locations to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Induction {
    /// They hold in the first k states of every run, and after any k states in a row in which they hold.
    Depth(u32),
    /// They hold in every run of fewer than this many steps, and there is no longer run.
    Exhaustive(u32),
}

/// Formulas that hold whenever a run is at their location.
///
/// Locations need no formula. A loop that passes none is summarised: any of its locations may follow any other,
/// with any values in the variables that the loop writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layer {
    /// The formulas.
    pub invariants: IndexMap<LocationId, Expr>,
    /// Why they hold, given the earlier layers.
    pub induction: Induction,
}

impl Layer {
    /// Formulas that every step preserves.
    pub fn inductive(invariants: impl IntoIterator<Item = (LocationId, Expr)>) -> Self {
        Layer { invariants: invariants.into_iter().collect(), induction: Induction::Depth(1) }
    }

    /// The same formulas, for another reason.
    pub fn by(self, induction: Induction) -> Self {
        Layer { induction, ..self }
    }
}

/// Layers of invariants, each of which may assume the earlier ones. The last has `false` at the error location,
/// whether it says so or not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Certificate {
    /// The layers, of which there is at least one.
    pub layers: Vec<Layer>,
}

impl From<Layer> for Certificate {
    fn from(layer: Layer) -> Self {
        Certificate { layers: vec![layer] }
    }
}

impl Certificate {
    /// The certificate with one more layer in front, such as the facts that a reduction relied on.
    pub fn assuming(mut self, facts: Layer) -> Self {
        if facts.invariants.values().any(|fact| !fact.is_true()) {
            self.layers.insert(0, facts);
        }
        self
    }

    /// The certificate with each formula replaced.
    pub fn map(mut self, mut image: impl FnMut(Expr) -> Expr) -> Self {
        self.layers.iter_mut().flat_map(|layer| layer.invariants.values_mut()).for_each(|each| *each = image(*each));
        self
    }

    /// The certificate with each location replaced, or left out. No two may become one.
    pub(crate) fn relocate(mut self, image: impl Fn(LocationId) -> Option<LocationId>) -> Self {
        for layer in &mut self.layers {
            layer.invariants = layer.invariants.iter().filter_map(|(&at, &each)| Some((image(at)?, each))).collect();
        }
        self
    }

    /// All that the layers say of each location.
    pub fn invariants(&self) -> IndexMap<LocationId, Expr> {
        let mut all = IndexMap::new();
        for (&location, &invariant) in self.layers.iter().flat_map(|layer| &layer.invariants) {
            all.entry(location).and_modify(|known: &mut Expr| *known = known.and(invariant)).or_insert(invariant);
        }
        all
    }
}
