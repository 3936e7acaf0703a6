//! The operators of Table 1, and those derived from them.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use theta_core::{Error, Result};

use super::{Edge, Tuple, Value, View};

/// The most nodes, and the most edges, that a product or a join may have.
const MAX_PAIRS: usize = 2_000_000;

/// The shared part of two tuples, and the rest of each as `left` and `right`.
fn pair(left: &Tuple, right: &Tuple, shared: &[Arc<str>]) -> Tuple {
    let rests = [("left", left), ("right", right)].map(|(name, tuple)| (name, tuple.without(shared)));
    let rests = rests.into_iter().filter(|(_, rest)| !rest.is_empty()).map(|(name, rest)| (name, Value::Record(rest)));
    left.project(shared).merged(&rests.collect())
}

impl View {
    /// Adds the images of another graph's nodes and edges. What has none is left out, and so are a node's edges.
    fn add_image(
        &mut self,
        other: &View,
        node: impl Fn(&Tuple) -> Option<Tuple>,
        edge: impl Fn(&Tuple, &Tuple, &Tuple) -> Option<Tuple>,
    ) {
        let images: Vec<_> = other.nodes().map(|each| Some(self.add_node(node(each)?))).collect();
        for Edge { from, to, labels } in other.edges() {
            if let Some((start, end)) = images[*from].zip(images[*to])
                && let Some(labels) = edge(other.node(*from), labels, other.node(*to))
            {
                self.add_edge(start, labels, end);
            }
        }
    }

    pub(crate) fn add_all(&mut self, other: &View) {
        self.add_image(other, |node| Some(node.clone()), |_, labels, _| Some(labels.clone()));
    }

    /// The nodes and edges of either.
    pub fn union(&self, other: &View) -> View {
        let mut union = self.clone();
        union.add_all(other);
        union
    }

    /// The nodes and edges of both.
    pub fn intersection(&self, other: &View) -> View {
        self.select(|node| other.nodes.contains(node), |from, labels, to| other.has_edge(from, labels, to))
    }

    /// Without the nodes of the other, and without every edge that touches one.
    pub fn node_difference(&self, other: &View) -> View {
        self.select(|node| !other.nodes.contains(node), |_, _, _| true)
    }

    /// Without the edges of the other.
    pub fn edge_difference(&self, other: &View) -> View {
        self.select(|_| true, |from, labels, to| !other.has_edge(from, labels, to))
    }

    /// The nodes that meet a condition, and the edges between them that meet another.
    pub fn select(&self, node: impl Fn(&Tuple) -> bool, edge: impl Fn(&Tuple, &Tuple, &Tuple) -> bool) -> View {
        let mut part = View::default();
        part.add_image(self, |each| node(each).then(|| each.clone()), |a, e, b| edge(a, e, b).then(|| e.clone()));
        part
    }

    /// Keeps only some names. Nodes that become equal are one, and an edge that is left with no value goes.
    pub fn project(&self, node: &[Arc<str>], edge: &[Arc<str>]) -> View {
        self.map(|each| each.project(node), |_, labels, _| labels.project(edge))
    }

    /// Replaces each tuple. Nodes that become equal are one, and an edge that is left with no value goes.
    pub fn map(&self, node: impl Fn(&Tuple) -> Tuple, edge: impl Fn(&Tuple, &Tuple, &Tuple) -> Tuple) -> View {
        let mut image = View::default();
        image.add_image(self, |each| Some(node(each)), |a, e, b| Some(edge(a, e, b)).filter(|new| !new.is_empty()));
        image
    }

    /// Adds values to each tuple.
    pub fn extend(&self, node: impl Fn(&Tuple) -> Tuple, edge: impl Fn(&Tuple, &Tuple, &Tuple) -> Tuple) -> View {
        self.map(|each| each.merged(&node(each)), |from, labels, to| labels.merged(&edge(from, labels, to)))
    }

    /// Pairs of nodes, as `left` and `right`. An edge moves on one side or on both.
    pub fn product(&self, other: &View) -> Result<View> {
        self.join(other, &[], &[])
    }

    /// The part of the product whose sides agree on some names, which it then holds once. A side that stays where it
    /// is has no values on that edge.
    pub fn join(&self, other: &View, node: &[Arc<str>], edge: &[Arc<str>]) -> Result<View> {
        // An edge of the result is a pair of moves that agree, at both ends and in between.
        let moves = |view: &View| {
            let stays = (0..view.nodes.len()).map(|at| (Edge { from: at, to: at, labels: Tuple::default() }, true));
            let mut moves = IndexMap::<_, Vec<(Edge, bool)>, FxBuildHasher>::default();
            for (step, is_idle) in stays.chain(view.edges().map(|step| (step.clone(), false))) {
                let key =
                    [view.node(step.from).project(node), step.labels.project(edge), view.node(step.to).project(node)];
                moves.entry(key).or_default().push((step, is_idle));
            }
            moves
        };
        let (lefts, rights) = (moves(self), moves(other));
        let classes: Vec<_> = lefts.iter().filter_map(|(key, lefts)| Some((lefts, rights.get(key)?))).collect();
        if classes.iter().map(|(lefts, rights)| lefts.len() * rights.len()).sum::<usize>() > MAX_PAIRS {
            return Err(Error::usage(format!("a product or join may have at most {MAX_PAIRS} nodes and edges")));
        }
        let (mut joined, mut indices) = (View::default(), FxHashMap::default());
        for (lefts, rights) in classes {
            for ((left, left_idles), (right, right_idles)) in
                lefts.iter().flat_map(|l| rights.iter().map(move |r| (l, r)))
            {
                let [from, to] = [(left.from, right.from), (left.to, right.to)].map(|(l, r)| {
                    *indices.entry((l, r)).or_insert_with(|| joined.add_node(pair(self.node(l), other.node(r), node)))
                });
                if !(*left_idles && *right_idles) {
                    joined.add_edge(from, pair(&left.labels, &right.labels, edge), to);
                }
            }
        }
        Ok(joined)
    }

    /// One node for each key, which also has the `count` of the nodes with that key and their subgraph as `members`.
    pub fn group(&self, key: impl Fn(&Tuple) -> Tuple) -> View {
        let mut groups = IndexMap::<Tuple, View, FxBuildHasher>::default();
        let mut place = |node: &Tuple| {
            let entry = groups.entry(key(node));
            (entry.index(), entry.or_default().add_node(node.clone()))
        };
        let places: Vec<(usize, usize)> = self.nodes().map(&mut place).collect();
        for edge in self.edges().filter(|edge| places[edge.from].0 == places[edge.to].0) {
            groups[places[edge.from].0].add_edge(places[edge.from].1, edge.labels.clone(), places[edge.to].1);
        }
        let summary = |(key, members): (Tuple, View)| {
            let added = [("count", members.nodes.len().into()), ("members", Value::Graph(members.into()))];
            key.merged(&added.into_iter().collect())
        };
        let mut grouped: View = groups.into_iter().map(summary).collect();
        self.edges().for_each(|edge| grouped.add_edge(places[edge.from].0, edge.labels.clone(), places[edge.to].0));
        grouped
    }

    /// The union of the `members` of all nodes: the way back from groups and paths.
    pub fn members(&self) -> View {
        let mut all = View::default();
        for node in self.nodes() {
            if let Some(Value::Graph(members)) = node.get("members") {
                all.add_all(members);
            }
        }
        all
    }

    /// The first node of the least weight, for [`Ordering::Less`], or of the greatest. One without weight is not picked.
    pub fn pick(&self, best: Ordering, weight: impl Fn(&Tuple) -> Option<Value>) -> View {
        let weighed = self.nodes().filter_map(|node| Some((weight(node)?, node)));
        let picked = weighed.reduce(|kept, next| if next.0.compare(&kept.0) == best { next } else { kept });
        picked.map(|(_, node)| node.clone()).into_iter().collect()
    }
}
