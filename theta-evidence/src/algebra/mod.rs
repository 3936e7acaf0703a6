//! Relational graph algebra (section 4 of the paper): graphs whose nodes and edge labels are tuples.
//!
//! All graphs share one domain, in which a tuple may leave out any name, so any two are union-compatible.
//!
//! ```
//! use theta_evidence::algebra::{Tuple, View};
//!
//! let tuple = |name: &str, text: &str| Tuple::from_iter([(name, text.into())]);
//! let mut light = View::default();
//! let [off, on] = ["off", "on"].map(|state| light.add_node(tuple("state", state)));
//! light.add_edge(off, tuple("action", "press"), on);
//! // Either of two lights is pressed, or both are.
//! assert_eq!(light.product(&light)?.edges().len(), 5);
//! # Ok::<(), theta_core::Error>(())
//! ```

mod operators;
mod output;
mod paths;
mod value;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

pub use self::value::{Tuple, Value};

/// An edge, whose ends are indices of nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Edge {
    /// Where it starts.
    pub from: usize,
    /// Where it ends.
    pub to: usize,
    /// Its tuple.
    pub labels: Tuple,
}

/// A relational graph (Definition 3): a set of nodes, and a set of edges between them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct View {
    nodes: IndexSet<Tuple, FxBuildHasher>,
    edges: IndexSet<Edge, FxBuildHasher>,
}

impl View {
    /// Adds a node unless it is there, and gives its index.
    pub fn add_node(&mut self, node: Tuple) -> usize {
        self.nodes.insert_full(node).0
    }

    /// Adds an edge unless it is there.
    ///
    /// # Panics
    /// If an end is not the index of a node.
    pub fn add_edge(&mut self, from: usize, labels: Tuple, to: usize) {
        assert!(from.max(to) < self.nodes.len(), "an edge must join two nodes");
        self.edges.insert(Edge { from, to, labels });
    }

    /// The nodes, in the order of their indices.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &Tuple> + Clone {
        self.nodes.iter()
    }

    /// The edges.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = &Edge> + Clone {
        self.edges.iter()
    }

    /// The node at an index.
    ///
    /// # Panics
    /// If there is none.
    pub fn node(&self, index: usize) -> &Tuple {
        &self.nodes[index]
    }

    /// The index of a node.
    pub fn index_of(&self, node: &Tuple) -> Option<usize> {
        self.nodes.get_index_of(node)
    }

    fn has_edge(&self, from: &Tuple, labels: &Tuple, to: &Tuple) -> bool {
        let ends = self.index_of(from).zip(self.index_of(to));
        ends.is_some_and(|(from, to)| self.edges.contains(&Edge { from, to, labels: labels.clone() }))
    }
}

impl FromIterator<Tuple> for View {
    fn from_iter<I: IntoIterator<Item = Tuple>>(nodes: I) -> Self {
        View { nodes: nodes.into_iter().collect(), edges: IndexSet::default() }
    }
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        self.nodes == other.nodes
            && self.edges.len() == other.edges.len()
            && self.edges().all(|edge| other.has_edge(self.node(edge.from), &edge.labels, self.node(edge.to)))
    }
}
