//! Input from the library, which makes a range of bytes arbitrary and leaves the rest of its object alone.

use indexmap::IndexSet;
use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Op, Sort, Var};
use theta_core::syntax::Span;

use super::Lowerer;
use super::access::{Address, Location};
use crate::c::memory::{Object, Offsets, Slot};
use crate::c::operators;
use crate::c::types::Type;

/// The most cells that get input without a loop. A buffer of 1,024 bytes is often indexed by some constants too.
const MAX_CELLS: u64 = 1100;

/// Some bytes of memory.
#[derive(Clone, Copy)]
struct Bytes {
    start: Expr,
    size: Expr,
}

impl Bytes {
    fn contain(self, address: Expr) -> Expr {
        (address - self.start).bv_lt(self.size, false)
    }

    fn overlap(self, other: Bytes) -> Expr {
        let is_empty = self.size.equals(Expr::zero(self.size.sort()));
        self.contain(other.start).or(other.contain(self.start).and(!is_empty))
    }

    fn cover(self, other: Bytes) -> Expr {
        let last = other.start + other.size - Expr::bv(1, self.size.sort().width());
        self.contain(other.start).and(self.contain(last))
    }
}

/// What the program accesses of one object in one region, as far as input can get there.
struct Part {
    object: Object,
    region: usize,
    slots: Vec<Slot>,
}

impl Part {
    /// The offsets of its cells, unless all copies of the object together have many.
    fn cells(&self, unit: u8, copies: usize) -> Option<IndexSet<i64>> {
        let cells = |slot: &Slot| {
            let width = i64::from(slot.width);
            slot.offsets.iter().flat_map(move |at| (at..at + width).step_by(unit.into()))
        };
        let count = self.slots.iter().map(|slot| slot.offsets.count()).fold(0, u64::saturating_add);
        let is_short = self.object != Object::Outside && count.saturating_mul(copies as u64) <= MAX_CELLS;
        is_short.then(|| self.slots.iter().flat_map(cells).collect())
    }
}

impl Lowerer<'_> {
    /// Lowers a [`Kind::Receive`](crate::c::tree::Kind::Receive).
    pub(super) fn receive(&mut self, site: u32, start: Expr, size: Option<Expr>, set: Expr, span: Span) -> Result<()> {
        if !self.program.rules.tracks_objects() {
            // Nothing then keeps the input inside its object.
            return self.clobber(site, start, span);
        }
        // The terms may read the memory that is about to change.
        let start = self.snapshot_quietly(start, span);
        self.setting_only(start, set, span, |this| match size {
            Some(size) => {
                let size = this.snapshot_quietly(size, span);
                this.receive_exactly(site, Bytes { start, size }, span)
            }
            None => this.clobber(site, start, span),
        })?;
        self.store_aliases(&Location::Memory { access: site, address: start.into(), ty: Type::BYTE }, span)
    }

    fn receive_exactly(&mut self, site: u32, input: Bytes, span: Span) -> Result<()> {
        for &(object, offsets) in self.memory.tracking.targets(site) {
            for part in self.parts_from(object, offsets) {
                self.budget.check()?;
                self.receive_in(&part, offsets, input, span)?;
            }
        }
        Ok(())
    }

    /// The parts of an object that input to one of some offsets can change.
    fn parts_from(&self, object: Object, offsets: Offsets) -> Vec<Part> {
        let is_read_only = matches!(object, Object::Variable(id) if self.program.variables[id.0].is_read_only());
        let is_ahead =
            |slot: &&Slot| object == Object::Outside || offsets.low < slot.offsets.high + i64::from(slot.width);
        let regions = self.memory.objects.get(&object).filter(|_| !is_read_only).into_iter().flat_map(|at| &at.slots);
        let part = |(&region, slots): (_, &Vec<Slot>)| Part {
            object,
            region,
            slots: slots.iter().filter(is_ahead).copied().collect(),
        };
        regions.map(part).filter(|part| !part.slots.is_empty()).collect()
    }

    fn receive_in(&mut self, part: &Part, offsets: Offsets, input: Bytes, span: Span) -> Result<()> {
        let mut bases = Vec::from_iter(self.memory.objects[&part.object].bases.iter().map(|&base| self.word(base)));
        if bases.is_empty() && offsets.stride == 0 && part.object != Object::Outside {
            bases.push(input.start - self.word(offsets.low));
        }
        if let Some(cells) =
            part.cells(self.memory.regions[part.region].unit, bases.len()).filter(|_| !bases.is_empty())
        {
            let mut statements = Vec::new();
            for &base in &bases {
                cells.iter().for_each(|&offset| self.receive_cell(part, base, offset, input, &mut statements));
            }
            self.change(statements, span);
            return Ok(());
        }
        let is_hit = match part.object {
            Object::Outside => !self.is_own(input.start),
            _ if self.memory.objects[&part.object].bases.is_empty() => self.has_no_fixed_address(input.start),
            _ => Expr::any(bases.iter().map(|&base| input.overlap(self.span_of(&part.slots, base)))),
        };
        let Some(base) = self.sole_base(part.region) else {
            return self.when(is_hit, span, |this| this.receive_in_turns(part, input, span));
        };
        let all = &self.memory.objects[&part.object].slots[&part.region];
        let is_whole = input.cover(self.span_of(all, self.word(base)));
        self.when(is_whole, span, |this| {
            let array = this.array(part.region);
            this.change(vec![Statement::Havoc(array)], span);
            Ok(())
        })?;
        self.when(is_hit.and(!is_whole), span, |this| this.receive_in_turns(part, input, span))
    }

    /// The bytes from the first that some slots touch to the last.
    fn span_of(&self, slots: &[Slot], base: Expr) -> Bytes {
        let low = slots.iter().map(|slot| slot.offsets.low).min().unwrap_or(0);
        let end = slots.iter().map(|slot| slot.offsets.high + i64::from(slot.width)).max().unwrap_or(0);
        Bytes { start: base + self.word(low), size: self.word(end - low) }
    }

    /// A loop over the input's cells. It may end early, since input can be what was there, and so a counterexample
    /// needs turns only up to the last byte that matters.
    fn receive_in_turns(&mut self, part: &Part, input: Bytes, span: Span) -> Result<()> {
        let unit = self.memory.regions[part.region].unit;
        let is_aligned =
            unit.is_power_of_two() && part.slots.iter().all(|slot| slot.offsets.are_multiples_of(unit.into()));
        let (first, step) = match is_aligned {
            true => (input.start.binary(Op::BvAnd, self.word(-i64::from(unit))), unit),
            false => (input.start - self.word(unit - 1), 1),
        };
        let position = self.temporary(first.sort(), false);
        self.record(vec![Statement::Assign(position, first)], span);
        let head = self.graph.place();
        self.goto(head);
        self.at = self.graph.if_reached(head);
        let is_left = input.overlap(Bytes { start: position.expr(), size: self.word(unit) });
        let goes_on = self.choice(Sort::Bool, span).and(is_left);
        self.when(goes_on, span, |this| {
            let mut turn = Vec::new();
            this.receive_cell(part, position.expr(), 0, input, &mut turn);
            turn.push(Statement::Assign(position, position.expr() + this.word(step)));
            this.change(turn, span);
            this.goto(head);
            Ok(())
        })
    }

    /// Adds the statements that make one cell arbitrary where the input lies in it.
    fn receive_cell(&mut self, part: &Part, base: Expr, offset: i64, input: Bytes, into: &mut Vec<Statement>) {
        let (region, address) = (&self.memory.regions[part.region], Address::from(base).plus(self.word(offset), 1));
        let hits = Vec::from_iter((0..region.unit).map(|byte| input.contain(address.term() + self.word(byte))));
        if hits.iter().all(|is_hit| is_hit.is_false()) {
            return;
        }
        if !region.is_array {
            let at = operators::number(address.term(), false).unwrap_or(0) as u64;
            let var = self.cell(part.region, at, part.object, offset);
            let value = self.with_any_bytes(var.expr(), &hits, into);
            return into.push(Statement::Assign(var, value));
        }
        let array: Var =
            if part.object == Object::Outside { self.outside_array(part.region) } else { self.array(part.region) };
        let index = self.index(part.region, &address);
        let value = self.with_any_bytes(array.expr().select(index), &hits, into);
        into.push(Statement::Assign(array, array.expr().store(index, value)));
    }

    /// A value in which each byte that is hit is arbitrary. A float changes as a whole.
    fn with_any_bytes(&mut self, old: Expr, hits: &[Expr], into: &mut Vec<Statement>) -> Expr {
        let is_bits = matches!(old.sort(), Sort::BitVec(_));
        let any = self.temporary(old.sort(), is_bits);
        into.push(Statement::Havoc(any));
        if !is_bits || hits.iter().all(|&is_hit| is_hit == hits[0]) {
            return Expr::any(hits.iter().copied()).ite(any.expr(), old);
        }
        let byte = |(index, is_hit): (u32, &Expr)| {
            let [new, old] = [any.expr(), old].map(|value| value.unary(Op::Extract(8 * index + 7, 8 * index)));
            is_hit.ite(new, old)
        };
        (0..).zip(hits).map(byte).reduce(|low, high| high.binary(Op::Concat, low)).unwrap_or(old)
    }
}
