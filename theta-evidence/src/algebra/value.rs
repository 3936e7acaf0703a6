//! Tuples, which label nodes and edges, and the values in them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};
use theta_core::evidence::{Attribute, Labels};

use super::View;

/// A component of a [`Tuple`].
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A mark.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Number(f64),
    /// Text.
    Text(Arc<str>),
    /// Named parts.
    Record(Tuple),
    /// A group or a path.
    Graph(Arc<View>),
}

impl Value {
    /// Orders as numbers what reads as a number, since models give their values as text, and all else as text.
    pub fn compare(&self, other: &Value) -> Ordering {
        let (one, other) = match (self, other) {
            (Value::Integer(one), Value::Integer(other)) => return one.cmp(other),
            _ => (self.to_string(), other.to_string()),
        };
        if let (Ok(one), Ok(other)) = (one.parse::<i128>(), other.parse::<i128>()) {
            return one.cmp(&other);
        }
        match (one.parse::<f64>(), other.parse::<f64>()) {
            (Ok(one), Ok(other)) => one.total_cmp(&other),
            _ => one.cmp(&other),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Value::Flag(one), Value::Flag(other)) => one == other,
            (Value::Integer(one), Value::Integer(other)) => one == other,
            (Value::Number(one), Value::Number(other)) => one.to_bits() == other.to_bits(),
            (Value::Text(one), Value::Text(other)) => one == other,
            (Value::Record(one), Value::Record(other)) => one == other,
            (Value::Graph(one), Value::Graph(other)) => Arc::ptr_eq(one, other) || one == other,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Flag(flag) => flag.hash(state),
            Value::Integer(integer) => integer.hash(state),
            Value::Number(number) => number.to_bits().hash(state),
            Value::Text(text) => text.hash(state),
            Value::Record(tuple) => tuple.hash(state),
            Value::Graph(view) => view.nodes().fold(0u64, |sum, node| sum.wrapping_add(node.hash)).hash(state),
        }
    }
}

impl From<&Attribute> for Value {
    fn from(attribute: &Attribute) -> Self {
        match attribute {
            Attribute::Flag(flag) => Value::Flag(*flag),
            Attribute::Integer(integer) => Value::Integer(*integer),
            Attribute::Number(number) => Value::Number(*number),
            Attribute::Record(labels) => Value::Record(labels.into()),
            text => Value::Text(text.to_string().into()),
        }
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Value::Integer(number as i64)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::Text(text.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Flag(flag) => flag.fmt(f),
            Value::Integer(integer) => integer.fmt(f),
            Value::Number(number) => number.fmt(f),
            Value::Text(text) => text.fmt(f),
            Value::Record(tuple) => tuple.fmt(f),
            Value::Graph(view) => write!(f, "{} nodes, {} edges", view.nodes().len(), view.edges().len()),
        }
    }
}

/// Values with distinct names, equal in any order. A name that is left out has the paper's null value. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Tuple {
    hash: u64,
    fields: Arc<[(Arc<str>, Value)]>,
}

impl Tuple {
    /// The value of a name. `values.x` is the part `x` of the record `values`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.own(name).or_else(|| {
            self.fields.iter().find_map(|(head, value)| match value {
                Value::Record(record) => record.get(name.strip_prefix(&**head)?.strip_prefix('.')?),
                _ => None,
            })
        })
    }

    fn own(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(each, _)| &**each == name).map(|(_, value)| value)
    }

    /// Whether a name has the value `true`.
    pub fn has_flag(&self, name: &str) -> bool {
        self.get(name) == Some(&Value::Flag(true))
    }

    /// The names and their values.
    pub fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &Value)> + Clone {
        self.fields.iter().map(|(name, value)| (name, value))
    }

    /// Whether it is the null tuple.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Only these names.
    pub fn project(&self, names: &[Arc<str>]) -> Tuple {
        names.iter().filter_map(|name| Some((name.clone(), self.get(name)?.clone()))).collect()
    }

    /// All but these names.
    pub fn without(&self, names: &[Arc<str>]) -> Tuple {
        self.fields.iter().filter(|(name, _)| !names.contains(name)).cloned().collect()
    }

    /// The values of both, and that of `other` where both have one.
    pub fn merged(&self, other: &Tuple) -> Tuple {
        self.fields.iter().filter(|(name, _)| other.own(name).is_none()).chain(&*other.fields).cloned().collect()
    }
}

impl<N: Into<Arc<str>>> FromIterator<(N, Value)> for Tuple {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(pairs: I) -> Self {
        let fields: Arc<[_]> = pairs.into_iter().map(|(name, value)| (name.into(), value)).collect();
        // The sum does not depend on the order. Mixing each term keeps it from being linear in the values.
        let mixed = |hash: u64| (hash ^ (hash >> 29)).wrapping_mul(hash | 1);
        Tuple {
            hash: fields.iter().fold(0, |sum, field| sum.wrapping_add(mixed(FxBuildHasher.hash_one(field)))),
            fields,
        }
    }
}

impl From<&Labels> for Tuple {
    fn from(labels: &Labels) -> Self {
        labels.iter().map(|(name, value)| (name, value.into())).collect()
    }
}

impl PartialEq for Tuple {
    fn eq(&self, other: &Self) -> bool {
        let agrees = || self.iter().all(|(name, value)| other.own(name) == Some(value));
        self.hash == other.hash && self.fields.len() == other.fields.len() && (self.fields == other.fields || agrees())
    }
}

impl Eq for Tuple {}

impl Hash for Tuple {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl Serialize for Tuple {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl fmt::Display for Tuple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(index, (name, value))| {
            write!(f, "{}{name} = ", if index == 0 { "" } else { ", " })?;
            if let Value::Record(record) = value { write!(f, "({record})") } else { write!(f, "{value}") }
        })
    }
}
