//! Arithmetic on addresses.
//!
//! The skew of a block covers the low bits of its real address. The upper bits matter only where a result is neither an
//! address in the same block nor independent of them, as in a hash, a truncation or the distance between two objects.

use theta_core::expr::Expr;
use theta_core::syntax::Span;

use super::Lowerer;
use super::ghosts::{Block, Ghost};
use crate::c::doubt::Doubt;
use crate::c::memory::{MAX_BLOCK_BYTES, Object, alignment};
use crate::c::operators;
use crate::c::rules::Check;
use crate::c::tree::{Expression, Operator, Unary};
use crate::c::types::Type;

/// No object lies this near to either end of the address space.
const UNMAPPED_BYTES: i128 = 1 << 16;

impl Lowerer<'_> {
    /// The result of the binary operation with this id, whose left operand has a type.
    pub(super) fn compute(&mut self, id: u32, operator: Operator, sides: [Expr; 2], ty: &Type, span: Span) -> Expr {
        let apply = |[left, right]: [Expr; 2]| operators::binary(operator, left, right, ty.is_signed());
        let (ours, blocks) = (apply(sides), self.numbered_blocks(id, ty));
        if blocks.is_empty() {
            return ours;
        } else if operator == Operator::Subtract && ty.pointee().is_some() {
            return self.distance(&blocks, sides, ours, span);
        }
        // The count of a shift may be narrower, and is no address.
        let is_count = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
        let right = if is_count { Expr::zero(sides[1].sort()) } else { self.shift_of(&blocks, sides[1]) };
        let shifts = [self.shift_of(&blocks, sides[0]), right];
        let real = apply([sides[0] + shifts[0], sides[1] + shifts[1]]);
        if ty.is_signed() && matches!(operator, Operator::Multiply | Operator::ShiftLeft) {
            let overflows = operators::overflows(operator, sides[0] + shifts[0], sides[1] + shifts[1]);
            self.doubt_if(overflows.and(Expr::bool(self.counts(Check::Overflow))), Doubt::Layout, span);
        }
        let is_exact = if operator.is_comparison() {
            // Their ranks order two objects.
            self.is_own(sides[0]).and(self.is_own(sides[1]))
        } else {
            let keeps_block = |(&side, shift): (&Expr, Expr)| {
                let has_both = blocks.iter().map(|&block| self.belongs(side, block).and(self.belongs(ours, block)));
                Expr::any(Vec::from_iter(has_both)).and(real.equals(ours + shift))
            };
            Expr::any(Vec::from_iter(sides.iter().zip(shifts).take(if is_count { 1 } else { 2 }).map(keeps_block)))
        };
        // A distance from an address from outside is arbitrary, as that is.
        let is_arbitrary = match operator {
            Operator::Subtract if self.memory.tracking.numbers[&id].contains(&Object::Outside) => {
                Expr::any(sides.map(|side| Expr::bool(side.value().is_none()).and(!self.is_own(side))))
            }
            _ => Expr::bool(false),
        };
        self.in_doubt(ours, is_exact.or(is_arbitrary).ite(ours, real), Doubt::Layout, span)
    }

    /// The difference of two pointers, which is any number if they belong to different objects.
    fn distance(&mut self, blocks: &[Block], [left, right]: [Expr; 2], ours: Expr, span: Span) -> Expr {
        if matches!(blocks, [Block { base: Some(_), .. }]) {
            return ours;
        }
        let has_one = blocks.iter().map(|&block| self.belongs(left, block).xor(self.belongs(right, block)));
        let are_apart = Expr::all([Expr::any(Vec::from_iter(has_one)), self.is_own(left), self.is_own(right)]);
        self.any_value_if(are_apart, ours, Doubt::Layout, span)
    }

    /// The result of a unary operation, such as a conversion, on a value that may be an address.
    pub(super) fn compute_unary(
        &mut self,
        operator: Unary,
        operation: &Expression,
        operand: &Expression,
        value: Expr,
        span: Span,
    ) -> Expr {
        let model = self.model;
        let apply = |value: Expr| operators::unary(operator, value, &operand.ty, &operation.ty, model);
        let blocks = self.numbered_blocks(operation.id, &operand.ty);
        if blocks.is_empty() {
            return apply(value);
        }
        let real = apply(value + self.shift_of(&blocks, value));
        self.in_doubt(apply(value), real, Doubt::Layout, span)
    }

    /// The blocks whose addresses may be operands of an operation. Our own code depends on no pointer's address.
    fn numbered_blocks(&self, id: u32, operand: &Type) -> Vec<Block> {
        let is_exempt = self.is_in_range || (self.is_in_our_code() && !operand.is_integer());
        let objects = self.memory.tracking.numbers.get(&id).filter(|_| !is_exempt).into_iter().flatten();
        objects.filter(|object| **object != Object::Outside).flat_map(|&object| self.blocks(object)).collect()
    }

    /// What the upper bits of a real address have over ours, or 0 for a number that is in none of the blocks.
    fn shift_of(&mut self, blocks: &[Block], number: Expr) -> Expr {
        let mut shift = self.word(0);
        if let Some(&block) = blocks.iter().find(|block| block.base.is_none()) {
            let shared = self.shift(Ghost::HeapShift, block, self.word(self.memory.heap_start));
            shift = self.has_no_fixed_address(number).ite(shared, shift);
        }
        for &block in blocks {
            let (base, _) = self.extent_of(block);
            let ghost = if block.base.is_some() { Ghost::Shift(block) } else { Ghost::WatchedShift };
            shift = self.belongs(number, block).ite(self.shift(ghost, block, base), shift);
        }
        shift
    }

    /// A distance that keeps a block aligned, and among the addresses of a process.
    fn shift(&mut self, ghost: Ghost, block: Block, base: Expr) -> Expr {
        let unit = match block.object {
            // A function has no skew, and its address is odd in Thumb code.
            Object::Function(_) => 1,
            object => alignment(object, self.program).max(self.skew_limit()),
        };
        let shift = operators::binary(Operator::BitAnd, self.get(ghost), self.word(-i128::from(unit)), false);
        let end = i128::from(MAX_BLOCK_BYTES).min(1 << (8 * self.model.word_bytes()));
        let room = self.memory.objects[&block.object].size.map_or(0, i128::from) + self.skew_limit() as i128;
        let (first, last) = (self.word(UNMAPPED_BYTES), self.word(end - UNMAPPED_BYTES - room));
        first.bv_leq(base + shift, false).and((base + shift).bv_lt(last, false)).ite(shift, self.word(0))
    }
}
