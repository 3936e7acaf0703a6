//! The evidence for a broken bound: how it is stored, checked, exported and shown.

pub(crate) mod display;
pub(crate) mod export;
pub(crate) mod graph;
mod reference;
mod validate;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use theta_core::{Budget, Result};
pub(crate) use validate::{can_validate, validate};

use crate::chain::State;
use crate::counterexample::{Counterexample, Task};
use crate::number::{Number, Wide};

/// A critical subsystem. States have their numbers in the built chain, from 0.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Proof {
    pub initial: State,
    /// The states in which its runs end.
    pub targets: Vec<State>,
    /// Fractions, which the transitions name by index.
    pub weights: Vec<String>,
    pub transitions: Vec<(State, State, usize)>,
    pub probability: f64,
    /// A tree of paths in the subsystem that breaks the bound by itself. Entry n is path n + 1: an earlier path and one
    /// more state. Path 0 is the initial state alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<(u32, State)>>,
}

impl Proof {
    /// The proof, and its probability at any size.
    pub fn new(task: &Task, counterexample: &Counterexample, budget: &Budget) -> Result<(Self, Wide)> {
        let (transitions, targets) = task.project(&counterexample.nodes);
        let probability = task.probability(&transitions, budget)?.number;
        let mut weights = IndexSet::new();
        let transitions =
            transitions.into_iter().map(|(from, to, weight)| (from, to, weights.insert_full(weight).0)).collect();
        let weights = weights.into_iter().map(|weight| task.chain.weights.exact(weight).to_string()).collect();
        let paths = counterexample.paths.as_ref().map(|paths| {
            paths.tree.iter().map(|branch| (branch.parent, task.successor(branch.node, branch.edge))).collect()
        });
        let rounded = probability.to_float().min(1.0);
        Ok((Proof { initial: task.initial, targets, weights, transitions, probability: rounded, paths }, probability))
    }

    /// How many states it has, with all the targets counted as one.
    pub fn size(&self) -> usize {
        self.transitions.chunk_by(|a, b| a.0 == b.0).count() + 1
    }
}
