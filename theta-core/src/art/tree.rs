//! The abstract reachability tree.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

/// A node of an [`Art`]. Ids are not reused until the tree is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    /// The node's number, from 0 in the order of creation.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    fn new(index: usize) -> Self {
        NodeId(NonZeroU32::MIN.saturating_add(index as u32))
    }
}

/// What has been done with a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Nothing yet.
    Waiting,
    /// Its successors were added.
    Expanded,
    /// Another node stands for it.
    Covered(NodeId),
    /// It was pruned.
    Removed,
}

struct Node<S, A> {
    state: S,
    origin: Option<(NodeId, A)>,
    depth: u32,
    status: Status,
    first_child: Option<NodeId>,
    next_sibling: Option<NodeId>,
    first_covered: Option<NodeId>,
    next_covered: Option<NodeId>,
}

/// An abstract reachability tree with states `S` and actions `A`.
pub struct Art<S, A> {
    nodes: Vec<Node<S, A>>,
    /// Nodes that need the abstractor again, because they were uncovered or lost a child.
    pub(super) reopened: Vec<NodeId>,
    /// For expanded nodes, the actions whose successors were pruned.
    pub(super) missing: FxHashMap<NodeId, Vec<A>>,
    pub(super) expanded: usize,
    pub(super) covered: usize,
    /// States that were covered before they became nodes.
    pub(super) dropped: usize,
    pub(super) pruned: usize,
    pub(super) live: usize,
}

impl<S, A> Default for Art<S, A> {
    fn default() -> Self {
        let missing = FxHashMap::default();
        Art {
            nodes: Vec::new(),
            reopened: Vec::new(),
            missing,
            expanded: 0,
            covered: 0,
            dropped: 0,
            pruned: 0,
            live: 0,
        }
    }
}

impl<S, A: Copy + PartialEq> Art<S, A> {
    /// Whether the tree has no node.
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// The nodes that have not been pruned, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len()).map(NodeId::new).filter(|&node| self.status(node) != Status::Removed)
    }

    /// A node's label.
    pub fn state(&self, node: NodeId) -> &S {
        &self.nodes[node.index()].state
    }

    /// A node's label, to strengthen it. The caller must [uncover](Self::uncover_where) what it no longer covers.
    pub fn state_mut(&mut self, node: NodeId) -> &mut S {
        &mut self.nodes[node.index()].state
    }

    /// What has been done with a node.
    pub fn status(&self, node: NodeId) -> Status {
        self.nodes[node.index()].status
    }

    /// A node's parent and the action from it. A root has none.
    pub fn parent(&self, node: NodeId) -> Option<(NodeId, A)> {
        self.nodes[node.index()].origin
    }

    /// The number of edges from the root.
    pub fn depth(&self, node: NodeId) -> u32 {
        self.nodes[node.index()].depth
    }

    /// A node's children, newest first.
    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.nodes[node.index()].first_child, |child| self.nodes[child.index()].next_sibling)
            .filter(|&child| self.status(child) != Status::Removed)
    }

    /// The nodes from the root to `node`.
    pub fn path(&self, node: NodeId) -> Vec<NodeId> {
        let mut path: Vec<_> = std::iter::successors(Some(node), |&node| Some(self.parent(node)?.0)).collect();
        path.reverse();
        path
    }

    /// Makes those nodes wait again that `coverer` covers and `chosen` picks.
    pub fn uncover_where(&mut self, coverer: NodeId, mut chosen: impl FnMut(&Self, NodeId) -> bool) {
        let mut next = self.nodes[coverer.index()].first_covered.take();
        while let Some(node) = next {
            next = self.nodes[node.index()].next_covered.take();
            if self.status(node) == Status::Removed {
                continue;
            }
            if chosen(self, node) {
                self.set_status(node, Status::Waiting);
                self.reopened.push(node);
            } else {
                self.link_covered(node, coverer);
            }
        }
    }

    /// Removes a subtree, so that the abstractor computes it again. Pruning a root clears the tree.
    pub fn prune(&mut self, node: NodeId) {
        if self.status(node) == Status::Removed {
            return;
        }
        let Some((parent, action)) = self.parent(node) else { return self.clear() };
        self.discard(node);
        let missing = self.missing.entry(parent).or_default();
        if !missing.contains(&action) {
            missing.push(action);
            self.reopened.push(parent);
        }
    }

    /// Removes a subtree for good, since no state of the model is in it. What it covered waits again.
    pub fn discard(&mut self, node: NodeId) {
        let mut stack = vec![node];
        while let Some(node) = stack.pop() {
            stack.extend(self.children(node));
            self.uncover_where(node, |_, _| true);
            self.missing.remove(&node);
            self.set_status(node, Status::Removed);
        }
    }

    /// Makes an expanded node wait again, without its subtree, so that it can be covered.
    pub fn reopen(&mut self, node: NodeId) {
        self.children(node).collect::<Vec<_>>().into_iter().for_each(|child| self.discard(child));
        self.uncover_where(node, |_, _| true);
        self.missing.remove(&node);
        self.set_status(node, Status::Waiting);
        self.reopened.push(node);
    }

    /// Removes every node.
    pub fn clear(&mut self) {
        *self = Art { pruned: self.pruned + self.live, ..Art::default() };
    }

    pub(super) fn add(&mut self, state: S, origin: Option<(NodeId, A)>) -> NodeId {
        let node = NodeId::new(self.nodes.len());
        let (depth, next_sibling) = origin.map_or((0, None), |(parent, _)| {
            let parent = &mut self.nodes[parent.index()];
            (parent.depth + 1, parent.first_child.replace(node))
        });
        let status = Status::Waiting;
        let (first_child, first_covered, next_covered) = (None, None, None);
        self.nodes.push(Node { state, origin, depth, status, first_child, next_sibling, first_covered, next_covered });
        self.live += 1;
        node
    }

    pub(super) fn cover(&mut self, node: NodeId, coverer: NodeId) {
        self.set_status(node, Status::Covered(coverer));
        self.link_covered(node, coverer);
    }

    fn link_covered(&mut self, node: NodeId, coverer: NodeId) {
        self.nodes[node.index()].next_covered = self.nodes[coverer.index()].first_covered.replace(node);
    }

    pub(super) fn set_status(&mut self, node: NodeId, status: Status) {
        match std::mem::replace(&mut self.nodes[node.index()].status, status) {
            Status::Expanded => self.expanded -= 1,
            Status::Covered(_) => self.covered -= 1,
            Status::Removed => return,
            Status::Waiting => {}
        }
        match status {
            Status::Expanded => self.expanded += 1,
            Status::Covered(_) => self.covered += 1,
            Status::Removed => (self.pruned, self.live) = (self.pruned + 1, self.live - 1),
            Status::Waiting => {}
        }
    }
}
