//! A pool in which equal slices are stored once.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Slices, such as the cells of zones, end to end in one allocation. Equal slices have equal numbers, from 0.
pub struct Pool<T> {
    items: Vec<T>,
    /// Where each slice starts, and where the last one ends.
    starts: Vec<usize>,
    /// Each slice's number beside its hash, so that growing the table reads no slice.
    table: HashTable<(u32, u32)>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), starts: vec![0], table: HashTable::new() }
    }
}

impl<T: Copy + Eq + Hash> Pool<T> {
    /// The number of a slice, which is stored if it is new.
    pub fn intern(&mut self, slice: &[T]) -> u32 {
        let hash = FxBuildHasher.hash_one(slice) as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        match self.table.find(spread(hash), |&(number, other)| other == hash && self.get(number) == slice) {
            Some(&(number, _)) => number,
            None => {
                let number = self.count() as u32;
                self.items.extend_from_slice(slice);
                self.starts.push(self.items.len());
                self.table.insert_unique(spread(hash), (number, hash), |&(_, hash)| spread(hash));
                number
            }
        }
    }

    /// The slice with a number.
    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        &self.items[self.starts[number as usize]..self.starts[number as usize + 1]]
    }

    /// How many slices there are.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }
}
