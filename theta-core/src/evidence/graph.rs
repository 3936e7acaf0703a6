//! Evidence as a labelled graph, which can be read with neither the model nor its crate.

use std::fmt::{self, Write};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::syntax::dot_string;

/// The value of a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Attribute {
    /// A mark.
    Flag(bool),
    /// A count or a line number.
    Integer(i64),
    /// A probability or other real number.
    Number(f64),
    /// Text from the model, or about it.
    Text(String),
    /// Named parts, such as the values of variables.
    Record(Labels),
}

/// Named attributes of a node or an edge. `docs/evidence.md` lists the names that have a common meaning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Labels(IndexMap<String, Attribute, rustc_hash::FxBuildHasher>);

impl Labels {
    /// The same labels and one more.
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Attribute>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    /// Whether there is no label.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The attribute of that name.
    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.0.get(name)
    }

    /// Every label, in the order of insertion.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attribute)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

impl<N: Into<String>, V: Into<Attribute>> FromIterator<(N, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Labels(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

macro_rules! attribute_from {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Attribute {
            fn from(value: $from) -> Self {
                Attribute::$variant(value.into())
            }
        }
    )*};
}
attribute_from!(bool => Flag, i64 => Integer, u32 => Integer, f64 => Number, String => Text, &str => Text, Labels => Record);

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Record(labels) => f.write_str(
                &labels.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", "),
            ),
        }
    }
}

/// An edge between two nodes, given by their indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GraphEdge {
    /// Where it starts.
    pub from: usize,
    /// Where it ends.
    pub to: usize,
    /// Its attributes.
    pub labels: Labels,
}

/// A labelled graph, whose first node is where a reader starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Graph {
    /// What it shows: `trace`, `lasso`, `art`, `invariant` and so on.
    pub kind: String,
    /// The attributes of each node.
    pub nodes: Vec<Labels>,
    /// The edges.
    pub edges: Vec<GraphEdge>,
}

impl Graph {
    /// An empty graph of a kind.
    pub fn new(kind: impl Into<String>) -> Self {
        Graph { kind: kind.into(), nodes: Vec::new(), edges: Vec::new() }
    }

    /// Adds a node and returns its index.
    pub fn add_node(&mut self, labels: Labels) -> usize {
        self.nodes.push(labels);
        self.nodes.len() - 1
    }

    /// Adds an edge.
    pub fn add_edge(&mut self, from: usize, to: usize, labels: Labels) {
        self.edges.push(GraphEdge { from, to, labels });
    }

    /// The graph for Graphviz. The flags `initial`, `target` and `covers` become styles, other labels text.
    pub fn to_dot(&self) -> String {
        let attributes = |labels: &Labels| {
            let (mut lines, mut style) = (Vec::new(), String::new());
            for (name, value) in labels.iter() {
                match (name, value) {
                    (_, Attribute::Flag(false)) | ("file" | "column", _) => {}
                    ("initial", Attribute::Flag(_)) => style += ", penwidth=2",
                    ("target", Attribute::Flag(_)) => style += ", color=red",
                    ("covers", Attribute::Flag(_)) => style += ", style=dashed, constraint=false",
                    (_, Attribute::Flag(_)) => lines.push(name.to_owned()),
                    (_, Attribute::Text(_) | Attribute::Record(_)) => lines.push(value.to_string()),
                    _ => lines.push(format!("{name} {value}")),
                }
            }
            format!("[label={}{style}]", dot_string(&lines.join("\n")))
        };
        let mut dot = format!("digraph {} {{\n  node [shape=box];\n", dot_string(&self.kind));
        for (index, labels) in self.nodes.iter().enumerate() {
            let _ = writeln!(dot, "  n{index} {};", attributes(labels));
        }
        for edge in &self.edges {
            let _ = writeln!(dot, "  n{} -> n{} {};", edge.from, edge.to, attributes(&edge.labels));
        }
        dot + "}\n"
    }
}
