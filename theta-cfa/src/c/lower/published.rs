//! Blocks whose address the program has stored in outside memory.
//!
//! That memory cannot be searched for leaks. So a run remembers two places in it for each block, and the block is kept
//! until both are overwritten or freed. One of them must be in the watched outside block, which shows that the store
//! and the overwriting do not meet only because two pointers from outside happen to be equal.

use indexmap::{IndexMap, IndexSet};
use theta_core::automaton::Statement;
use theta_core::expr::Expr;

use super::Lowerer;
use super::access::Address;
use super::ghosts::{Block, Ghost};
use crate::c::memory::{Holder, Object};

/// What the ghosts of a block are known by. Those without a fixed address share the watched one's.
type Key = Option<Block>;

impl<'a> Lowerer<'a> {
    pub(super) fn outside_holders(&self) -> impl Iterator<Item = &'a Holder> + use<'a> {
        self.memory.tracking.holders.iter().filter(|holder| holder.object == Object::Outside)
    }

    fn publishable(&self) -> IndexMap<Key, Block> {
        let objects = self.outside_holders().flat_map(|holder| &holder.targets);
        objects.flat_map(|target| self.blocks(target.0)).map(|block| (block.base.map(|_| block), block)).collect()
    }

    /// The objects that outside memory may lead to.
    pub(super) fn objects_behind_outside(&self) -> IndexSet<Object> {
        self.reachable_from(self.outside_holders().flat_map(|holder| &holder.targets).map(|target| target.0))
    }

    /// Whether a store into a slot may keep a block in a way that no place shows. An address may be stored in pieces.
    /// And a block without a fixed one that is not watched may lead to the one that is.
    fn escapes_places(&self, holder: &Holder, value: Expr) -> Expr {
        let is_linked = |object: Object| {
            let holds_pointers = self.memory.tracking.holders.iter().any(|other| other.object == object);
            holds_pointers && self.memory.objects[&object].bases.is_empty()
        };
        if value.sort() != self.word(0).sort() {
            Expr::bool(holder.slot.width != self.model.word_bytes())
        } else {
            Expr::bool(holder.targets.iter().any(|target| is_linked(target.0))).and(self.has_no_fixed_address(value))
        }
    }

    /// A pointer from outside may have an address among ours, as a second name for a block that was handed out.
    fn goes_outside(&mut self, access: u32, pointer: Expr) -> Expr {
        let may_be_unwatched = |(block, _): &(Block, _)| block.base.is_none() && block.object != Object::Outside;
        let is_unwatched = Expr::bool(self.pointees(access).iter().any(may_be_unwatched));
        !self.stays_in_program(access, pointer).or(is_unwatched.and(self.has_no_fixed_address(pointer)))
    }

    /// The statements that note a store, if that may go to a part of outside memory that holds pointers.
    pub(super) fn note_publication(
        &mut self,
        access: u32,
        address: &Address,
        width: u64,
        value: Expr,
    ) -> Vec<Statement> {
        let region = self.memory.accesses[&access].region;
        let holders = Vec::from_iter(self.outside_holders().filter(|holder| holder.region == region));
        if !self.leads_outside(access) || holders.is_empty() {
            return Vec::new();
        }
        let (is_outside, at) = (self.goes_outside(access, address.origin), address.term());
        let (before, length) = (self.word(self.model.word_bytes() - 1), self.word(width));
        let mut statements = self.vacate(|place| is_outside.and((place + before - at).bv_lt(before + length, false)));
        let escapes = Expr::any(holders.iter().map(|holder| self.escapes_places(holder, value)));
        statements.push(self.raise(Ghost::IsUnplaced, is_outside.and(escapes)));
        if value.sort() == self.word(0).sort() {
            for (key, block) in self.publishable() {
                let is_stored = is_outside.and(self.belongs(value, block));
                statements.extend(self.add_place(key, address, is_stored));
            }
        }
        statements
    }

    fn add_place(&mut self, key: Key, address: &Address, is_stored: Expr) -> [Statement; 4] {
        let is_watched = Expr::bool(address.origin.value().is_some()).or(self.is_foreign(address.origin));
        let places = [0, 1].map(|index| self.get(Ghost::Place(key, index)));
        let is_free = places.map(|place| place.equals(self.word(0)));
        // The address of a member may wrap around to 0, which stands for no place.
        let at = address.term().equals(self.word(0)).ite(self.word(1), address.term());
        [
            self.raise(Ghost::HasWatchedPlace(key), is_stored.and(is_watched)),
            self.raise(Ghost::IsUnplaced, is_stored.and(!Expr::any(is_free))),
            self.set(Ghost::Place(key, 1), is_stored.and(!is_free[0]).ite(at, places[1])),
            self.set(Ghost::Place(key, 0), is_stored.and(is_free[0]).ite(at, places[0])),
        ]
    }

    /// The statements that forget the places that meet a condition. If outside code has changed one, it has the block.
    pub(super) fn vacate(&mut self, is_gone: impl Fn(Expr) -> Expr) -> Vec<Statement> {
        let regions = IndexSet::<_>::from_iter(self.outside_holders().map(|holder| holder.region));
        let mut statements = Vec::new();
        for (key, block) in self.publishable() {
            let counts = self.get(Ghost::HasWatchedPlace(key)).and(self.has_one_source());
            for ghost in [Ghost::Place(key, 0), Ghost::Place(key, 1)] {
                let place = self.get(ghost);
                let contents = Vec::from_iter(regions.iter().filter_map(|&region| self.peek_outside(region, place)));
                let is_intact = Expr::any(Vec::from_iter(contents.into_iter().map(|held| self.belongs(held, block))));
                let is_vacated = Expr::all([counts, is_gone(place), is_intact]);
                statements.push(self.set(ghost, is_vacated.ite(self.word(0), place)));
            }
        }
        statements
    }

    /// The statements that forget the places of the watched block, if another one is picked.
    pub(super) fn forget_watched_places(&mut self, is_picked: Expr) -> Vec<Statement> {
        if !self.publishable().contains_key(&None) {
            return Vec::new();
        }
        let forget = |ghost: Ghost| {
            let old = self.get(ghost);
            self.set(ghost, is_picked.ite(Expr::zero(old.sort()), old))
        };
        [Ghost::Place(None, 0), Ghost::Place(None, 1), Ghost::HasWatchedPlace(None)].map(forget).into()
    }

    /// That no block with a place is among those that the search for leaks takes to be lost.
    pub(super) fn keeps_published(&mut self) -> Expr {
        let is_lost_though_kept = self.publishable().into_keys().map(|key| {
            let is_lost = match key {
                Some(block) => self.get(Ghost::IsLost(block)),
                None => self.get(Ghost::AreLost).select(self.get(Ghost::WatchedBase)),
            };
            let places = [Ghost::Place(key, 0), Ghost::Place(key, 1)];
            is_lost.and(!Expr::all(places.map(|place| self.get(place).equals(self.word(0)))))
        });
        !Expr::any(Vec::from_iter(is_lost_though_kept))
    }
}
