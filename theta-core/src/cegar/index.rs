//! Finds the remembered nodes whose facts are among a state's, without looking at the others.

use rustc_hash::FxHashMap;

use crate::art::NodeId;
use crate::expr::Expr;

#[derive(Default)]
struct Branch {
    /// The terms that the next fact can be about.
    terms: Vec<Expr>,
    nodes: Vec<NodeId>,
}

/// A trie of sorted facts, with one root for each location.
pub(super) struct FactIndex {
    branches: Vec<Branch>,
    children: FxHashMap<(usize, Expr, Expr), usize>,
}

impl FactIndex {
    pub fn new(roots: usize) -> Self {
        FactIndex { branches: (0..roots).map(|_| Branch::default()).collect(), children: FxHashMap::default() }
    }

    pub fn insert(&mut self, mut branch: usize, facts: &[(Expr, Expr)], node: NodeId) {
        for &(term, value) in facts {
            branch = *self.children.entry((branch, term, value)).or_insert_with(|| {
                if !self.branches[branch].terms.contains(&term) {
                    self.branches[branch].terms.push(term);
                }
                self.branches.push(Branch::default());
                self.branches.len() - 1
            });
        }
        self.branches[branch].nodes.push(node);
    }

    pub fn subsets(&self, root: usize, facts: &[(Expr, Expr)], out: &mut Vec<NodeId>) {
        let mut stack = vec![(root, facts)];
        while let Some((branch, facts)) = stack.pop() {
            out.extend(self.branches[branch].nodes.iter().rev());
            for term in &self.branches[branch].terms {
                let first = facts.first().filter(|fact| fact.0 == *term).map(|_| 0);
                if let Some(at) = first.or_else(|| facts.binary_search_by_key(term, |fact| fact.0).ok()) {
                    stack.extend(
                        self.children.get(&(branch, *term, facts[at].1)).map(|&child| (child, &facts[at + 1..])),
                    );
                }
            }
        }
    }
}
