//! Checks pointers: that they are not null, stay with their object, and are aligned; and that the object is alive.

use theta_core::expr::{Expr, Op};
use theta_core::syntax::Span;

use super::Lowerer;
use super::access::Address;
use super::ghosts::{Block, Ghost};
use crate::c::memory::{MAX_BLOCK_BYTES, Object, Offsets, alignment};
use crate::c::rules::Check;
use crate::c::tree::Storage;

impl Lowerer<'_> {
    /// The blocks that the pointer of a check may belong to, with its offsets in each.
    pub(super) fn pointees(&self, id: u32) -> Vec<(Block, Offsets)> {
        let targets = self.memory.tracking.targets(id).iter();
        targets.flat_map(|&(object, offsets)| self.blocks(object).into_iter().map(move |to| (to, offsets))).collect()
    }

    /// The address and size of a block. For one with no fixed address, they are those of the watched block.
    pub(super) fn extent_of(&mut self, block: Block) -> (Expr, Expr) {
        match (block.base, self.memory.objects[&block.object].size, block.object) {
            (None, ..) => (self.get(Ghost::WatchedBase), self.get(Ghost::WatchedSize)),
            (Some(base), Some(size), _) => (self.word(base), self.word(size)),
            (Some(base), None, Object::Heap(_)) => (self.word(base), self.get(Ghost::Size(block))),
            (Some(base), None, _) => (self.word(base), self.word(1 << 20)),
        }
    }

    /// The value of a [`Kind::OfLiteral`](crate::c::tree::Kind::OfLiteral).
    pub(super) fn measure_literal(&mut self, id: u32, pointer: Expr, measure: fn(&[u8]) -> Option<usize>) -> Expr {
        let mut result = Expr::bv(-1, 32);
        for (block, _) in self.pointees(id) {
            if let Object::Variable(id) = block.object
                && let Storage::Literal(text) = &self.program.variables[id.0].storage
                && let Some(value) = measure(text).and_then(|value| i32::try_from(value).ok())
            {
                result = pointer.equals(self.extent_of(block).0).ite(Expr::bv(value, 32), result);
            }
        }
        result
    }

    /// Whether a pointer belongs to a block: it is in it, or has strayed into its margin.
    pub(super) fn belongs(&mut self, pointer: Expr, block: Block) -> Expr {
        if block.object == Object::Outside {
            return !self.is_own(pointer);
        }
        let ((base, size), margin) = (self.extent_of(block), self.word(self.memory.margin));
        let room = if block.base.is_some() && size.value().is_none() { self.word(MAX_BLOCK_BYTES) } else { size };
        let is_near = (base - margin).bv_leq(pointer, false).and(pointer.bv_leq(base + room + margin, false));
        is_near.and(!base.equals(self.word(0)))
    }

    /// The first address of the program's objects, and the one after their last.
    pub(super) fn own_addresses(&self) -> (Expr, Expr) {
        let memory = self.memory;
        let has_heap = memory.objects.iter().any(|(object, at)| at.bases.is_empty() && *object != Object::Outside);
        let end = if has_heap { 1 << (8 * self.model.word_bytes() - 1) } else { memory.heap_start };
        (self.word(memory.start), self.word(end))
    }

    pub(super) fn is_own(&self, address: Expr) -> Expr {
        let (start, end) = self.own_addresses();
        start.bv_leq(address, false).and(address.bv_lt(end, false))
    }

    /// Whether a pointer belongs to one of the blocks that get their address while the program runs.
    pub(super) fn has_no_fixed_address(&self, pointer: Expr) -> Expr {
        self.word(self.memory.heap_start - self.memory.margin).bv_leq(pointer, false).and(self.is_own(pointer))
    }

    /// Whether `length` bytes at an address lie in a block.
    fn is_inside(&mut self, address: Expr, length: Expr, block: Block, offsets: Offsets) -> Expr {
        let (base, size) = self.extent_of(block);
        let fits = length.bv_leq(size, false);
        if offsets.stride == 0 && offsets.low >= 0 && block.base.is_some() {
            let offset = self.word(offsets.low);
            return Expr::all([address.equals(base + offset), fits, offset.bv_leq(size - length, false)]);
        }
        Expr::all([fits, base.bv_leq(address, false), address.bv_leq(base + (size - length), false)])
    }

    /// Whether the analysis has shown that an access cannot leave a block.
    pub(super) fn always_fits(&self, block: Block, offsets: Offsets, length: Expr) -> bool {
        let length = crate::c::operators::number(length, false).and_then(|length| u64::try_from(length).ok());
        match (self.memory.objects[&block.object].size, block.object) {
            (Some(size), _) => length.is_some_and(|length| offsets.fit(size, length)),
            // Only another file knows the size.
            (None, object) => !matches!(object, Object::Heap(_)),
        }
    }

    /// Checks an access to `length` bytes, for which `id` names the targets.
    pub(super) fn check_access(&mut self, id: u32, address: &Address, length: Expr, writes: bool, span: Span) {
        if self.memory.margin == 0 || self.is_in_range || self.at.is_none() {
            return;
        }
        let (origin, at, pointees) = (address.origin, address.term(), self.pointees(id));
        let outer = self.premise;
        self.premise = outer.and(!length.equals(self.word(0)));
        if !address.is_named {
            self.fail_if(origin.equals(self.word(0)).or(self.is_failed_mapping(id, origin)), Check::Null, span);
            let is_dead = self.any_pointee(&pointees, origin, |this, block, _| this.is_dead(block));
            self.fail_if(is_dead, Check::Lifetime, span);
        }
        let misses = self.misses(&pointees, address, at, length);
        self.fail_if(misses, Check::Bounds, span);
        self.check_open_array(&pointees, address, length, span);
        self.check_foreign_access(id, address, length, span);
        if writes && self.frame.function != self.program.start {
            let is_read_only = self.any_pointee(&pointees, origin, |this, block, _| {
                Expr::bool(matches!(block.object, Object::Variable(id) if this.program.variables[id.0].is_read_only()))
            });
            self.fail_if(is_read_only, Check::ReadOnly, span);
            self.check_foreign_writable(id, origin, span);
        }
        self.premise = outer;
    }

    /// Checks a pointer that outside code is given, and may follow.
    pub(super) fn check_alive(&mut self, id: u32, pointer: Expr, span: Span) {
        let is_dead = self.any_pointee(&self.pointees(id), pointer, |this, block, _| this.is_dead(block));
        self.fail_if(is_dead, Check::Lifetime, span);
        self.check_foreign_alive(id, pointer, span);
    }

    /// Whether the pointer of a check belongs to one of the program's own blocks.
    pub(super) fn stays_in_program(&mut self, id: u32, pointer: Expr) -> Expr {
        self.any_pointee(&self.pointees(id), pointer, |_, _, _| Expr::bool(true))
    }

    /// Whether a pointer belongs to a block of which something is true.
    pub(super) fn any_pointee(
        &mut self,
        pointees: &[(Block, Offsets)],
        pointer: Expr,
        mut is_so: impl FnMut(&mut Self, Block, Offsets) -> Expr,
    ) -> Expr {
        let mut cases = Vec::new();
        for &(block, offsets) in pointees.iter().filter(|(block, _)| block.object != Object::Outside) {
            let fact = is_so(self, block, offsets);
            if !fact.is_false() {
                cases.push(self.belongs(pointer, block).and(fact));
            }
        }
        Expr::any(cases)
    }

    fn misses(&mut self, pointees: &[(Block, Offsets)], address: &Address, at: Expr, length: Expr) -> Expr {
        let is_closed = pointees.iter().all(|(block, _)| block.base.is_some());
        let all_fit = pointees.iter().all(|&(block, offsets)| self.always_fits(block, offsets, length));
        if !is_closed || (address.is_named && all_fit) {
            return self.any_pointee(pointees, address.origin, |this, block, offsets| {
                match this.always_fits(block, offsets, length) {
                    true => Expr::bool(false),
                    false => !this.is_inside(at, length, block, offsets),
                }
            });
        }
        // All that the pointer may validly be is known, so any other value is an error too.
        let mut hits = Vec::new();
        for &(block, offsets) in pointees {
            let is_evident = pointees.len() == 1 || offsets.stride == 0;
            let is_own = if is_evident { Expr::bool(true) } else { self.belongs(address.origin, block) };
            hits.push(is_own.and(self.is_inside(at, length, block, offsets)));
        }
        !Expr::any(hits)
    }

    /// The result of pointer arithmetic, which must not start from null, nor leave the margin of its object.
    pub(super) fn check_arithmetic(&mut self, id: u32, address: &Address, span: Span) -> Expr {
        let (origin, result) = (address.origin, address.term());
        if self.memory.margin == 0 || self.is_in_range || origin == result {
            return result;
        }
        // `offsetof` is often written as the address of a member at null.
        let may_be_null = origin.value().is_none() && !address.is_named;
        if may_be_null && self.program.rules.is_open {
            self.fail_if(origin.equals(self.word(0)).and(!result.equals(origin)), Check::Null, span);
        }
        let strays = self.any_pointee(&self.pointees(id), origin, |this, block, offsets| {
            let margin = this.memory.margin as i64;
            let stays_near = offsets.low >= -margin && offsets.high <= margin;
            if stays_near || this.always_fits(block, offsets, this.word(0)) {
                Expr::bool(false)
            } else {
                !this.belongs(result, block)
            }
        });
        self.fail_if(strays, Check::Bounds, span);
        self.stay_in_foreign_block(id, origin, result, span);
        // SV-COMP objects only to the access, which must then still be seen to be through null.
        let stays_null = may_be_null && !self.program.rules.is_open && self.counts(Check::Null);
        if stays_null { origin.equals(self.word(0)).ite(origin, result) } else { result }
    }

    pub(super) fn check_alignment(&mut self, id: u32, pointer: Expr, unit: u64, span: Span) {
        let is_misaligned = self.any_pointee(&self.pointees(id), pointer, |this, block, offsets| {
            let is_enough = alignment(block.object, this.program) >= unit;
            if is_enough && offsets.are_multiples_of(unit) {
                return Expr::bool(false);
            }
            let real = if is_enough || block.base.is_none() { pointer } else { pointer + this.skew(block) };
            !real.binary(Op::BvUrem, this.word(unit)).equals(this.word(0))
        });
        self.fail_if(is_misaligned, Check::Alignment, span);
    }

    /// What the real value of a pointer has over ours, for the conversion with this id to or from an integer.
    pub(super) fn skew_of(&mut self, id: u32, pointer: Expr) -> Expr {
        let mut skew = self.word(0);
        let (fixed, others): (Vec<_>, Vec<_>) =
            self.pointees(id).into_iter().map(|(block, _)| block).partition(|block| block.base.is_some());
        let allocated = others.into_iter().find(|block| block.object != Object::Outside && self.program.rules.is_open);
        if let Some(block) = allocated {
            skew = self.has_no_fixed_address(pointer).ite(self.skew(block), skew);
        }
        for block in fixed {
            skew = self.belongs(pointer, block).ite(self.skew(block), skew);
        }
        skew
    }
}
