//! Allocates whole objects, and makes them zero or arbitrary.

use std::ops::Range;

use indexmap::IndexSet;
use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Op, Sort, Var};
use theta_core::syntax::Span;

use super::access::{Address, from_bits};
use super::ghosts::{Block, Ghost};
use super::{Lowerer, Note};
use crate::c::doubt::Doubt;
use crate::c::memory::{Object, Slot};
use crate::c::tree::{Storage, VariableId};

/// The most cells of an array that are filled without a loop.
const MAX_UNROLLED: u64 = 64;

/// Allocated blocks start at multiples of this.
const ALIGNMENT: u8 = 16;

/// What an object is filled with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fill<'a> {
    Zero,
    Arbitrary,
    Bytes(&'a [u8]),
}

impl Lowerer<'_> {
    /// The statements that give memory its state at the start.
    pub(super) fn clear_regions(&self) -> Vec<Statement> {
        let regions = &self.memory.regions;
        let arrays = (0..regions.len()).filter_map(|region| Some((region, *self.cells.arrays.get(&region)?)));
        let scalars = self
            .cells
            .scalars
            .iter()
            .filter(|((_, address), _)| *address != 0)
            .map(|((region, _), var)| (*region, *var));
        let cleared = arrays.chain(scalars).filter(|(region, _)| regions[*region].starts_zeroed);
        let heap = self.cells.heap.map(|heap| Statement::Assign(heap, self.word(self.memory.heap_start)));
        cleared.map(|(_, var)| Statement::Assign(var, Expr::zero(var.sort()))).chain(heap).collect()
    }

    pub(super) fn heap_pointer(&mut self) -> Var {
        let sort = self.word(0).sort();
        *self.cells.heap.get_or_insert_with(|| self.graph.variable("$heap".into(), sort, false))
    }

    /// Whether a real run can allocate more in all than there are addresses. With 64 bits that takes 2^38 blocks.
    pub(super) fn can_run_out_of_addresses(&self) -> bool {
        self.program.rules.is_open && self.model.word_bytes() == 4
    }

    /// The distance from a block of some size to the next.
    pub(super) fn room_for(&self, size: Expr) -> Expr {
        let gap = 1 + 2 * self.memory.margin / u64::from(ALIGNMENT);
        (size.binary(Op::BvUdiv, self.word(ALIGNMENT)) + self.word(gap)) * self.word(ALIGNMENT)
    }

    /// The address of a new block. No address is ever used twice, so the block holds what it held at the start.
    pub(super) fn fresh_block(&mut self, size: Expr, span: Span) -> Expr {
        let sort = size.sort();
        let heap = self.heap_pointer();
        let block = self.temporary(sort, false);
        let half = 1_i128 << (sort.width() - 1);
        // The lower bound always holds, and saying so spares the engines an invariant.
        let has_room = Expr::all([
            self.word(self.memory.heap_start).bv_leq(heap.expr(), false),
            heap.expr().bv_leq(self.word(half - 64), false),
            size.bv_lt(self.word(half), false),
        ]);
        let room = self.room_for(size);
        if self.program.rules.summarises {
            // Freed addresses are used again in fact, so running out of them must not end a run.
            self.notes = vec![Note::Ghost, Note::Overflows(!has_room)];
            self.emit(vec![Statement::Havoc(block)], span);
            let chosen = Statement::Assign(block, has_room.ite(heap.expr(), block.expr()));
            self.notes.push(Note::Allocation);
            self.emit(vec![chosen, Statement::Assign(heap, block.expr() + room)], span);
            return block.expr();
        }
        if self.can_run_out_of_addresses() {
            // A real allocation fails too if the memory is in use, but not if it is only that we use no address twice.
            let has_memory = self.get(Ghost::InUse).bv_lt(self.word(half / 2), false);
            self.doubt_if(has_memory.and(self.word(half - 64).bv_lt(heap.expr(), false)), Doubt::Addresses, span);
        }
        self.notes.push(if self.program.rules.is_open { Note::Ghost } else { Note::Allocation });
        let take = [Statement::Assign(block, heap.expr()), Statement::Assign(heap, heap.expr() + room)];
        self.emit([Statement::Assume(has_room)].into_iter().chain(take).collect(), span);
        block.expr()
    }

    pub(super) fn allocate(&mut self, site: u32, size: Expr, zeroed: bool, span: Span) -> Result<Expr> {
        let (object, bases) = (Object::Heap(site), &self.memory.objects[&Object::Heap(site)].bases);
        let size = if zeroed { self.snapshot(size, false, span) } else { size };
        let block = if bases.is_empty() {
            self.fresh_block(size, span)
        } else {
            let copy = self.allocated.entry(site).or_default();
            let base = *bases.get(*copy).ok_or_else(|| theta_core::Error::internal("an allocation ran too often"))?;
            *copy += 1;
            self.notes.extend((!self.program.rules.is_open).then_some(Note::Allocation));
            self.word(base)
        };
        self.begin_life(object, block, size, span);
        if zeroed {
            self.fill(object, block, Some(size), Fill::Zero, true, span)?;
        } else {
            self.note_fill(object, block, size, false, span);
        }
        Ok(block)
    }

    pub(super) fn reset(&mut self, id: VariableId, zeroed: bool, is_untouched: bool, span: Span) -> Result<()> {
        if self.program.variables[id.0].in_memory {
            let object = Object::Variable(id);
            let Some(placement) = self.memory.objects.get(&object) else { return Ok(()) };
            let (base, fill) = (self.address_of(id), if zeroed { Fill::Zero } else { Fill::Arbitrary });
            self.note_fill(object, base, self.word(placement.size.unwrap_or(0)), zeroed, span);
            let bases = if let [first, second] = placement.bases[..] {
                vec![self.word(first), self.word(second)]
            } else {
                vec![base]
            };
            return bases.into_iter().try_for_each(|base| self.fill(object, base, None, fill, is_untouched, span));
        }
        let var = self.register(id);
        let value = if zeroed { Statement::Assign(var, Expr::zero(var.sort())) } else { Statement::Havoc(var) };
        let statements = [vec![value], self.set_flag(var, zeroed)].concat();
        self.emit(statements, span);
        Ok(())
    }

    /// Makes arbitrary whichever object a pointer points into. For allocated blocks, whose bounds are not kept, that
    /// is every region in which they lie.
    pub(super) fn clobber(&mut self, site: u32, pointer: Expr, span: Span) -> Result<()> {
        if self.memory.margin > 0 {
            let blocks: Vec<_> = self.memory.targets[&site].iter().flat_map(|&object| self.blocks(object)).collect();
            let is_hit = |block: Block| (block, block.base.map_or(Expr::bool(true), |_| self.belongs(pointer, block)));
            let reach = blocks.into_iter().map(is_hit).collect();
            return self.overwrite(&reach, span);
        }
        for &object in &self.memory.targets[&site] {
            let placement = &self.memory.objects[&object];
            if matches!(object, Object::Variable(id) if matches!(self.program.variables[id.0].storage, Storage::Literal(_)))
            {
                continue;
            }
            if placement.bases.is_empty() && !placement.slots.is_empty() {
                let havocs = placement.slots.keys().map(|&region| Statement::Havoc(self.array(region))).collect();
                self.notes.push(Note::Indeterminate);
                self.emit(havocs, span);
            }
            for &base in placement.bases.iter().filter(|_| !placement.slots.is_empty()) {
                let (inside, end) = (self.graph.place(), self.graph.place());
                let is_inside = (pointer - self.word(base)).bv_leq(self.word(placement.size.unwrap_or(1 << 20)), false);
                self.fork(is_inside, inside, end, span);
                self.at = self.graph.if_reached(inside);
                self.notes.push(Note::Indeterminate);
                self.fill(object, self.word(base), None, Fill::Arbitrary, false, span)?;
                self.goto(end);
                self.at = self.graph.if_reached(end);
            }
        }
        Ok(())
    }

    /// Fills the cells of an object that the program can access. If it `is_untouched`, it holds what its regions held
    /// at the start. `size` is needed if the object's is not fixed.
    pub(super) fn fill(
        &mut self,
        object: Object,
        base: Expr,
        size: Option<Expr>,
        fill: Fill,
        is_untouched: bool,
        span: Span,
    ) -> Result<()> {
        let placement = &self.memory.objects[&object];
        let mut statements = Vec::new();
        for (&number, slots) in &placement.slots {
            self.budget.check()?;
            let region = &self.memory.regions[number];
            if is_untouched && fill == if region.starts_zeroed { Fill::Zero } else { Fill::Arbitrary } {
                continue;
            }
            if region.is_array && self.sole_base(number).is_some() && !matches!(fill, Fill::Bytes(_)) {
                let array = self.array(number);
                let zero = Statement::Assign(array, Expr::zero(array.sort()));
                statements.push(if fill == Fill::Zero { zero } else { Statement::Havoc(array) });
                continue;
            }
            let is_short = |slot: &&Slot| {
                !region.is_array
                    || matches!(fill, Fill::Bytes(_))
                    || (placement.size.is_some() && slot.offsets.count() <= MAX_UNROLLED)
            };
            let (short, long): (Vec<&Slot>, Vec<_>) = slots.iter().partition(is_short);
            let cells = |slot: &Slot| (0..i64::from(slot.width)).step_by(region.unit.into());
            let offsets = short
                .into_iter()
                .flat_map(|slot| slot.offsets.iter().flat_map(|at| cells(slot).map(move |cell| at + cell)));
            for offset in offsets.collect::<IndexSet<_>>() {
                let address = Address::from(base).plus(self.word(offset), 1);
                self.fill_cell(number, object, &address, offset, fill, &mut statements);
            }
            for slot in long {
                let position = self.temporary(base.sort(), false);
                self.emit(vec![Statement::Assign(position, self.word(slot.offsets.low))], span);
                let (head, body, end) = (self.graph.place(), self.graph.place(), self.graph.place());
                let limit = match placement.size {
                    Some(_) => self.word(slot.offsets.high + 1),
                    None => size.unwrap_or(self.word(1 << 20)),
                };
                self.goto(head);
                self.at = self.graph.if_reached(head);
                self.fork(position.expr().bv_lt(limit, false), body, end, span);
                self.at = self.graph.if_reached(body);
                let mut turn = Vec::new();
                for cell in cells(slot) {
                    let address = Address::from(base).plus(position.expr(), 1).plus(self.word(cell), 1);
                    self.fill_cell(number, object, &address, 0, fill, &mut turn);
                }
                let next =
                    if slot.offsets.stride == 0 { limit } else { position.expr() + self.word(slot.offsets.stride) };
                turn.push(Statement::Assign(position, next));
                self.emit(turn, span);
                self.goto(head);
                self.at = self.graph.if_reached(end);
            }
        }
        if !statements.is_empty() {
            self.emit(statements, span);
        }
        Ok(())
    }

    /// Makes arbitrary the cells of a block that may lie in some bytes.
    pub(super) fn change_bytes(&mut self, block: Block, bytes: &Range<i64>, span: Span) -> Result<()> {
        let (mut statements, mut whole) = (Vec::new(), IndexSet::new());
        for (&number, slots) in &self.memory.objects[&block.object].slots {
            let unit = self.memory.regions[number].unit;
            let overlaps =
                |low: i64, high: i64, width: u8| low < bytes.end && bytes.start < high.saturating_add(width.into());
            for slot in slots.iter().filter(|slot| overlaps(slot.offsets.low, slot.offsets.high, slot.width)) {
                let is_short = !self.memory.regions[number].is_array || slot.offsets.count() <= MAX_UNROLLED;
                let Some(base) = block.base.filter(|_| is_short) else {
                    whole.insert(number);
                    continue;
                };
                let cells = slot.offsets.iter().flat_map(|at| (at..at + i64::from(slot.width)).step_by(unit.into()));
                for offset in cells.filter(|&offset| overlaps(offset, offset, unit)) {
                    let address = Address::from(self.word(base)).plus(self.word(offset), 1);
                    self.fill_cell(number, block.object, &address, offset, Fill::Arbitrary, &mut statements);
                }
            }
        }
        self.change(statements, span);
        self.change_regions(block.object, Vec::from_iter(whole), span)
    }

    fn fill_cell(
        &mut self,
        number: usize,
        object: Object,
        address: &Address,
        offset: i64,
        fill: Fill,
        into: &mut Vec<Statement>,
    ) {
        let (region, sort) = (&self.memory.regions[number], self.cell_sort(number));
        let value = match fill {
            Fill::Zero => Some(Expr::zero(sort)),
            Fill::Arbitrary => None,
            Fill::Bytes(bytes) => {
                let own = bytes.iter().skip(offset as usize).take(region.unit.into());
                let bits = own.rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
                Some(from_bits(Expr::bv(bits, 8 * u32::from(region.unit)), sort))
            }
        };
        if !region.is_array {
            let at = crate::c::operators::number(address.term(), false).unwrap_or(0) as u64;
            let var = self.cell(number, at, object, offset);
            return into.push(value.map_or(Statement::Havoc(var), |value| Statement::Assign(var, value)));
        }
        let value = value.unwrap_or_else(|| {
            let any = self.temporary(sort, matches!(sort, Sort::BitVec(_)));
            into.push(Statement::Havoc(any));
            any.expr()
        });
        let array = self.array(number);
        into.push(Statement::Assign(array, array.expr().store(self.index(number, address), value)));
    }
}
