//! Disjoint sets of indices.

/// A union-find forest with path halving.
#[derive(Default)]
pub(super) struct Partition(Vec<usize>);

impl Partition {
    pub fn with_size(size: usize) -> Self {
        Partition((0..size).collect())
    }

    /// Adds a set of one new index.
    pub fn add(&mut self) -> usize {
        self.0.push(self.0.len());
        self.0.len() - 1
    }

    pub fn find(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    /// Joins two sets under the representative of the second.
    pub fn merge(&mut self, index: usize, into: usize) {
        let (root, into) = (self.find(index), self.find(into));
        self.0[root] = into;
    }
}
