//! The path operators. Their ends are given as graphs, and any node of such a graph will do.

use theta_core::{Budget, Error, Result};

use super::{Edge, Tuple, Value, View};

/// The most nodes that the paths of one set may have together.
const MAX_PATH_NODES: usize = 1_000_000;

/// How a breadth-first search came to a node.
#[derive(Clone, Copy)]
struct Visit<'v> {
    distance: usize,
    edge: Option<&'v Edge>,
}

impl View {
    fn indices<'a>(&'a self, nodes: &'a View) -> impl Iterator<Item = usize> + 'a {
        nodes.nodes().filter_map(|node| self.index_of(node))
    }

    fn edges_by(&self, end: fn(&Edge) -> usize) -> Vec<Vec<&Edge>> {
        let mut lists = vec![Vec::new(); self.nodes.len()];
        self.edges().for_each(|edge| lists[end(edge)].push(edge));
        lists
    }

    fn search(&self, from: &View, is_forward: bool) -> Vec<Option<Visit<'_>>> {
        let lists = self.edges_by(if is_forward { |edge| edge.from } else { |edge| edge.to });
        let mut visits = vec![None; self.nodes.len()];
        let mut queue: std::collections::VecDeque<_> = self.indices(from).map(|start| (start, 0)).collect();
        queue.iter().for_each(|&(start, _)| visits[start] = Some(Visit { distance: 0, edge: None }));
        while let Some((node, distance)) = queue.pop_front() {
            for &edge in &lists[node] {
                let next = if is_forward { edge.to } else { edge.from };
                if visits[next].is_none() {
                    visits[next] = Some(Visit { distance: distance + 1, edge: Some(edge) });
                    queue.push_back((next, distance + 1));
                }
            }
        }
        visits
    }

    /// For each node, by index, the fewest edges that lead to it.
    pub fn distances(&self, from: &View) -> Vec<Option<usize>> {
        self.search(from, true).into_iter().map(|visit| Some(visit?.distance)).collect()
    }

    /// The part that can be reached.
    pub fn reachable(&self, from: &View) -> View {
        let visits = self.search(from, true);
        self.select(|node| self.index_of(node).is_some_and(|index| visits[index].is_some()), |_, _, _| true)
    }

    /// A path as a node of a set of paths.
    fn path(&self, start: usize, edges: &[&Edge]) -> Tuple {
        let mut path: View = [self.node(start).clone()].into_iter().collect();
        for (index, edge) in edges.iter().enumerate() {
            let next = path.add_node(self.node(edge.to).clone());
            path.add_edge(index, edge.labels.clone(), next);
        }
        [("length", edges.len().into()), ("members", Value::Graph(path.into()))].into_iter().collect()
    }

    /// A node for each path that repeats no node, with its `length` and with the path itself as `members`.
    pub fn paths(&self, from: &View, to: &View, budget: &Budget) -> Result<View> {
        let (leaving, back) = (self.edges_by(|edge| edge.from), self.search(to, false));
        let (mut paths, mut is_on_path, mut size) = (View::default(), vec![false; self.nodes.len()], 0);
        for start in self.indices(from) {
            // Each node of the path so far, with how many of its edges have been tried.
            let (mut stack, mut edges) = (vec![(start, 0)], Vec::new());
            while let Some((node, tried)) = stack.pop() {
                budget.check()?;
                edges.truncate(stack.len());
                if tried == 0 && back[node].is_some_and(|visit| visit.distance == 0) {
                    paths.add_node(self.path(start, &edges));
                    size += edges.len() + 1;
                }
                if size > MAX_PATH_NODES {
                    return Err(Error::usage(format!("these paths have more than {MAX_PATH_NODES} nodes in all")));
                }
                is_on_path[node] = tried < leaving[node].len();
                if let Some(&edge) = leaving[node].get(tried) {
                    stack.push((node, tried + 1));
                    if !is_on_path[edge.to] && back[edge.to].is_some() {
                        stack.push((edge.to, 0));
                        edges.push(edge);
                    }
                }
            }
        }
        Ok(paths)
    }

    /// One of the [`paths`](Self::paths) of least length, found without listing the others.
    pub fn shortest_path(&self, from: &View, to: &View) -> View {
        let visits = self.search(from, true);
        let nearest = self.indices(to).filter_map(|end| Some((visits[end]?.distance, end))).min();
        let path = |(_, end): (usize, usize)| {
            let arrival = |node: usize| visits[node].and_then(|visit| visit.edge);
            let mut edges: Vec<_> = std::iter::successors(arrival(end), |edge| arrival(edge.from)).collect();
            edges.reverse();
            self.path(edges.first().map_or(end, |edge| edge.from), &edges)
        };
        nearest.map(path).into_iter().collect()
    }
}
