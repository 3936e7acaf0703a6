//! Finds uses of values that were never set.
//!
//! A variable without an address has a flag. For memory, a run follows one unset bit of its own choice: a store into it
//! ends the search, a copy may take it along, and any other load of it is the error.

use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Sort, Var};
use theta_core::syntax::Span;

use super::Lowerer;
use super::access::Location;
use super::ghosts::Ghost;
use crate::c::memory::Object;
use crate::c::rules::Check;
use crate::c::tree::VariableId;

impl Lowerer<'_> {
    /// Gives the register of a variable a flag that says whether it is set, if it may not be.
    pub(super) fn add_flag(&mut self, id: VariableId, register: Var) {
        if self.memory.tracking.unset_variables.contains(&id) && !self.program.variables[id.0].in_memory {
            let graph = &mut self.graph;
            let new = || graph.variable(format!("$set({})", register.name()), Sort::Bool, false);
            self.frame.variables.insert(*self.flags.entry(register).or_insert_with(new));
        }
    }

    pub(super) fn set_flag(&mut self, register: Var, is_set: bool) -> Vec<Statement> {
        self.flags.get(&register).map(|&flag| Statement::Assign(flag, Expr::bool(is_set))).into_iter().collect()
    }

    fn is_among(&mut self, start: Expr, length: Expr) -> Expr {
        let unset = self.get(Ghost::Unset);
        start.bv_leq(unset, false).and(unset.bv_lt(start + length, false))
    }

    /// Whether a bit is followed, and is in some bytes. An outside pointer may be null, as the mark for no bit is.
    fn has_unset_byte(&mut self, start: Expr, length: Expr) -> Expr {
        let is_followed = !self.get(Ghost::Unset).equals(self.word(0));
        self.is_among(start, length).and(is_followed)
    }

    /// Whether the followed bit is in a place.
    fn holds_unset(&mut self, location: &Location) -> Expr {
        match location {
            Location::Register(var) => self.flags.get(var).map_or(Expr::bool(false), |flag| !flag.expr()),
            Location::Memory { access, address, ty } => {
                let tracking = &self.memory.tracking;
                if !tracking.targets(*access).iter().any(|(object, _)| tracking.unset.contains(object)) {
                    return Expr::bool(false);
                }
                self.has_unset_byte(address.term(), self.word(self.program.types.size(ty).unwrap_or(1)))
            }
            Location::Bits { container, field, .. } => {
                let (is_inside, Location::Memory { address, .. }) = (self.holds_unset(container), &**container) else {
                    return Expr::bool(false);
                };
                if is_inside.is_false() {
                    return is_inside;
                }
                let bit = self.get(Ghost::UnsetBit).resize(address.origin.sort().width(), false);
                let position = (self.get(Ghost::Unset) - address.term()) * self.word(8) + bit;
                let (first, end) = (self.word(field.shift), self.word(field.shift + field.width));
                Expr::all([is_inside, first.bv_leq(position, false), position.bv_lt(end, false)])
            }
            Location::Bound(_) => Expr::bool(false),
        }
    }

    pub(super) fn check_set(&mut self, location: &Location, span: Span) {
        let is_unset = self.holds_unset(location);
        self.fail_if(is_unset, Check::Uninitialised, span);
    }

    pub(super) fn check_all_set(&mut self, start: Expr, size: Expr, span: Span) {
        if !self.memory.tracking.unset.is_empty() {
            let is_unset = self.has_unset_byte(start, size);
            self.fail_if(is_unset, Check::Uninitialised, span);
        }
    }

    /// The statements that note a store into memory, which copies from `source` if that is given.
    pub(super) fn note_store(&mut self, target: &Location, source: Option<&Location>, span: Span) -> Vec<Statement> {
        let is_overwritten = self.holds_unset(target);
        let is_copied = source.map_or(Expr::bool(false), |source| self.holds_unset(source));
        if is_overwritten.is_false() && is_copied.is_false() {
            return Vec::new();
        }
        let old = self.get(Ghost::Unset);
        let mut new = is_overwritten.ite(self.word(0), old);
        if let (Location::Memory { address: to, .. }, Some(Location::Memory { address: from, .. })) = (target, source)
            && !is_copied.is_false()
        {
            new = is_copied.and(self.choice(Sort::Bool, span)).ite(to.term() + (old - from.term()), new);
        }
        vec![self.set(Ghost::Unset, new)]
    }

    /// Notes that a whole object has been given values, or has none.
    pub(super) fn note_fill(&mut self, object: Object, base: Expr, size: Expr, is_set: bool, span: Span) {
        if !self.memory.tracking.unset.contains(&object) {
            return;
        }
        let (old, is_inside) = (self.get(Ghost::Unset), self.is_among(base, size));
        let new = if is_set {
            is_inside.ite(self.word(0), old)
        } else {
            let pick = self.choice(base.sort(), span);
            base.bv_leq(pick, false).and(pick.bv_lt(base + size, false)).ite(pick, old)
        };
        let statement = self.set(Ghost::Unset, new);
        self.record(vec![statement], span);
    }

    /// Whether it matters which of the blocks without a fixed address a function without a body has been given.
    pub(super) fn spares_watched_block(&self) -> bool {
        !self.memory.tracking.unset.is_empty() && !self.memory.exposure.calls.is_empty()
    }

    /// Notes that outside code has filled the blocks without a fixed address, but for the watched one if it never got that.
    pub(super) fn note_heap_fill(&mut self, object: Object, span: Span) {
        if !self.memory.tracking.unset.contains(&object) {
            return;
        }
        let (old, start) = (self.get(Ghost::Unset), self.word(self.memory.heap_start));
        let (base, size) = (self.get(Ghost::WatchedBase), self.get(Ghost::WatchedSize));
        let is_spared = self.is_among(base, size).and(!self.get(Ghost::WatchedHanded));
        let statement = self.set(Ghost::Unset, start.bv_leq(old, false).and(!is_spared).ite(self.word(0), old));
        self.record(vec![statement], span);
    }

    /// Lowers a change of memory after which some bytes count as set, and no others that were not.
    pub(super) fn setting_only(
        &mut self,
        start: Expr,
        size: Expr,
        span: Span,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.memory.tracking.unset.is_empty() {
            return change(self);
        }
        // Another thread must not move the followed bit while it is put aside.
        self.mark_section(true, span);
        let followed = self.get(Ghost::Unset);
        let remaining = self.is_among(start, size).ite(self.word(0), followed);
        let remaining = self.snapshot_quietly(remaining, span);
        change(self)?;
        let statement = self.set(Ghost::Unset, remaining);
        self.record(vec![statement], span);
        self.mark_section(false, span);
        Ok(())
    }
}
