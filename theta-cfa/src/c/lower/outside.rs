//! The world outside the program: functions without a body, hardware and handlers, and the pointers that they give.

use indexmap::IndexMap;
use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Op, Sort};
use theta_core::syntax::Span;

use super::access::Location;
use super::ghosts::{Block, Ghost};
use super::object::Fill;
use super::ranges::Usage;
use super::{Lowerer, Note};
use crate::c::check::keeps_its_result;
use crate::c::memory::{Loan, Object};
use crate::c::tree::{Expression, FunctionId, Kind, Storage, VariableId};

/// Blocks, each with the condition under which outside code can reach it.
type Reach = IndexMap<Block, Expr>;

impl Lowerer<'_> {
    fn is_reachable_by_name(&self, id: VariableId) -> bool {
        let variable = &self.program.variables[id.0];
        // A program with threads exports its `volatile` variables for them.
        let is_exported = variable.is_exported && self.program.threads.len() < 2;
        is_exported || variable.has_handler || variable.storage == Storage::Extern
    }

    /// Whether a place is `volatile` and hardware, a handler or another file can reach it.
    pub(super) fn may_change(&self, place: &Expression) -> bool {
        let can_be_reached = |object: Object| match object {
            Object::Variable(id) if self.is_reachable_by_name(id) => true,
            _ => object == Object::Outside || self.memory.exposure.contains(object),
        };
        let container = if let Kind::Bits(container, _) = &place.kind { container } else { place };
        self.program.rules.is_open
            && self.program.qualifiers(place).is_volatile
            && match container.kind {
                Kind::Variable(id) => can_be_reached(Object::Variable(id)),
                _ => self.memory.tracking.targets(container.id).iter().any(|target| can_be_reached(target.0)),
            }
    }

    /// Takes it that a pointer from outside leads only to those of the program's live objects that were given away.
    /// `source` is the function that has returned it.
    pub(super) fn receive_pointer(&mut self, pointer: Expr, source: Option<FunctionId>, span: Span) {
        let is_the_librarys = source.map(|id| &self.program.functions[id.0]).is_some_and(|function| {
            let takes_pointers = function.signature.parameters.iter().any(|ty| ty.pointee().is_some());
            self.program.rules.is_open
                && keeps_its_result(function)
                && !takes_pointers
                && !function.signature.is_variadic
        });
        let known = self.memory.exposure.known.iter().filter(|object| **object != Object::Outside && !is_the_librarys);
        let mut cases = vec![!self.is_own(pointer)];
        for block in known.flat_map(|&object| self.blocks(object)).collect::<Vec<_>>() {
            let (base, size) = self.extent_of(block);
            let is_allocated = matches!(block, Block { object: Object::Heap(_), base: Some(_) });
            let is_alive = if is_allocated { self.get(Ghost::Live(block)) } else { !self.is_dead(block) };
            let is_inside = Expr::all([base.bv_leq(pointer, false), pointer.bv_leq(base + size, false), is_alive]);
            cases.push(match block.base {
                Some(_) => is_inside,
                None => self.has_no_fixed_address(pointer).and(self.belongs(pointer, block).implies(is_inside)),
            });
        }
        self.grant(Expr::any(cases), span);
    }

    /// Whether an access is to one of the entries of `argv` below `argc`.
    pub(super) fn is_argument(&mut self, location: &Location) -> Expr {
        match (self.program.command_line, location) {
            (Some((count, list)), Location::Memory { access, address, ty })
                if ty.pointee().is_some() && self.leads_outside(*access) =>
            {
                let (count, list) = (self.register(count).expr(), self.register(list).expr());
                let position = (address.term() - list).binary(Op::BvLshr, self.word(self.model.word_bytes().ilog2()));
                position.bv_lt(count.resize(list.sort().width(), false), false)
            }
            _ => Expr::bool(false),
        }
    }

    /// Takes it that the entries of `argv` lead to strings outside the program, until it changes them.
    pub(super) fn receive_argument(&mut self, location: &Location, value: Expr, span: Span) {
        if !self.is_argument(location).is_false() {
            let is_original = self.is_argument(location).and(!self.get(Ghost::ArgumentsChanged));
            self.grant(is_original.implies((!value.equals(self.word(0))).and(!self.is_own(value))), span);
        }
    }

    pub(super) fn leads_outside(&self, access: u32) -> bool {
        self.memory.tracking.targets(access).iter().any(|target| target.0 == Object::Outside)
    }

    /// A pointer from another file may be a second name for what that file can reach. So a store through it may change
    /// those objects, and a store into one of them may change outside memory.
    pub(super) fn store_aliases(&mut self, location: &Location, span: Span) -> Result<()> {
        let (access, address) = match location {
            Location::Memory { access, address, .. } => (*access, address),
            Location::Bits { container, .. } => return self.store_aliases(container, span),
            _ => return Ok(()),
        };
        if !self.is_argument(location).is_false() {
            let is_changed = self.is_argument(location).or(self.get(Ghost::ArgumentsChanged));
            let statement = self.set(Ghost::ArgumentsChanged, is_changed);
            self.record(vec![statement], span);
        }
        let exposure = &self.memory.exposure;
        if self.leads_outside(access) && address.origin.value().is_none() {
            let mut reach = self.retained();
            reach.retain(|block, _| !matches!(block.object, Object::Outside | Object::Function(_)));
            for (block, is_reachable) in reach.iter_mut() {
                let is_hit = if block.base.is_some() {
                    self.belongs(address.origin, *block)
                } else {
                    self.is_own(address.origin)
                };
                *is_reachable = is_reachable.and(is_hit);
            }
            let own = self.memory.tracking.targets(access);
            reach.retain(|block, _| own.iter().all(|target| target.0 != block.object));
            self.overwrite(&reach, span)?;
            let is_other = |block: Block| own.iter().all(|target| target.0 != block.object);
            self.change_loans(
                |this, _, block| Expr::bool(is_other(block)).and(this.belongs(address.origin, block)),
                span,
            )?;
        } else if self.memory.tracking.targets(access).iter().any(|target| exposure.contains(target.0)) {
            self.overwrite_outside(true, span);
        }
        Ok(())
    }

    /// Changes what has been lent by now, in the blocks that meet a condition.
    fn change_loans(&mut self, is_hit: impl Fn(&mut Self, &Loan, Block) -> Expr, span: Span) -> Result<()> {
        for (index, loan) in self.memory.exposure.loans.iter().enumerate() {
            for block in self.blocks(loan.object) {
                let is_changed = self.get(Ghost::Lent(index)).and(is_hit(self, loan, block));
                self.when(is_changed, span, |this| this.change_bytes(block, &loan.bytes, span))?;
            }
        }
        Ok(())
    }

    /// What the functions of other files can reach by now, apart from their arguments.
    fn retained(&mut self) -> Reach {
        let (exposure, mut reach) = (&self.memory.exposure, Reach::new());
        for block in exposure.kept.iter().flat_map(|&object| self.blocks(object)).collect::<Vec<_>>() {
            reach.insert(block, self.get(Ghost::Handed(block)));
        }
        reach.extend(
            exposure.named.iter().flat_map(|&object| self.blocks(object)).map(|block| (block, Expr::bool(true))),
        );
        reach
    }

    /// Lowers what a function without a body may do, apart from giving a result.
    pub(super) fn unknown_call(&mut self, id: u32, arguments: &[Expr], span: Span) -> Result<()> {
        let Some(call) = self.memory.exposure.calls.get(&id) else { return Ok(()) };
        if self.threads.current != 0 && !call.callbacks.is_empty() {
            return Err(self
                .text
                .error(span, "a function without a body that can call back is only supported in the first thread"));
        }
        let (mut reach, mut statements) = (Reach::new(), Vec::new());
        for (&argument, objects) in arguments.iter().zip(&call.direct).filter(|(_, objects)| !objects.is_empty()) {
            let is_pointer = argument.sort() == self.word(0).sort();
            let pointer = if is_pointer { self.snapshot_quietly(argument, span) } else { argument };
            for block in objects.iter().flat_map(|&object| self.blocks(object)).collect::<Vec<_>>() {
                let is_this =
                    if is_pointer && block.base.is_some() { self.belongs(pointer, block) } else { Expr::bool(true) };
                if block.base.is_none() && block.object != Object::Outside && self.spares_watched_block() {
                    let is_watched = if is_pointer { self.belongs(pointer, block) } else { Expr::bool(true) };
                    statements.push(self.raise(Ghost::WatchedHanded, is_watched));
                }
                reach.entry(block).and_modify(|known| *known = known.or(is_this)).or_insert(is_this);
            }
        }
        reach.extend(call.deep.iter().flat_map(|&object| self.blocks(object)).map(|block| (block, Expr::bool(true))));
        for (&block, &is_handed) in
            reach.iter().filter(|(block, _)| self.memory.exposure.kept.contains(&block.object)).collect::<Vec<_>>()
        {
            let so_far = self.get(Ghost::Handed(block));
            statements.push(self.set(Ghost::Handed(block), so_far.or(is_handed)));
        }
        statements.extend(call.loans.iter().map(|&loan| self.set(Ghost::Lent(loan), Expr::bool(true))));
        self.record(statements, span);
        if !call.is_library {
            reach = self.retained();
            reach.insert(Block { object: Object::Outside, base: None }, Expr::bool(true));
        }

        for (&block, &is_reached) in reach.iter().filter(|_| self.program.rules.watches_races()) {
            let is_handed = call.deep.contains(&block.object);
            if !call.is_library || is_handed {
                // What the library's own blocks lead to is its own as well.
                let is_ordered = !is_handed || (call.is_library && block.object == Object::Outside);
                self.use_block(block, is_reached, Usage { writes: true, is_ordered }, span);
            }
        }

        let (head, end) = (self.graph.place(), self.graph.place());
        self.goto(head);
        self.at = self.graph.if_reached(head);
        self.overwrite(&reach, span)?;
        if !call.is_library {
            self.change_loans(|_, loan, _| Expr::bool(loan.is_written), span)?;
        }
        if !call.is_library && !self.memory.exposure.registers.is_empty() {
            let registers =
                self.memory.exposure.registers.iter().map(|&id| Statement::Havoc(self.register(id))).collect();
            self.notes.push(Note::Globals);
            self.emit(registers, span);
        }
        for &function in &call.callbacks {
            let is_known = self.blocks(Object::Function(function)).first().and_then(|block| reach.get(block)).copied();
            let is_called = self.choice(Sort::Bool, span).and(is_known.unwrap_or(Expr::bool(false)));
            self.when(is_called, span, |this| this.call_back(function, span).map(|()| this.goto(head)))?;
        }
        self.goto(end);
        self.at = self.graph.if_reached(end);
        Ok(())
    }

    pub(super) fn snapshot_quietly(&mut self, value: Expr, span: Span) -> Expr {
        self.notes.push(Note::Ghost);
        let value = self.snapshot(value, false, span);
        self.notes.clear();
        value
    }

    pub(super) fn change(&mut self, statements: Vec<Statement>, span: Span) {
        if !statements.is_empty() {
            self.notes.push(Note::Indeterminate);
            self.emit(statements, span);
        }
    }

    /// Makes regions arbitrary, which is exact if they hold nothing but one block of an object.
    pub(super) fn change_regions(&mut self, object: Object, regions: Vec<usize>, span: Span) -> Result<()> {
        let memory = self.memory;
        let is_one_block = memory.is_one_block(object);
        let is_exact = |region: &usize| {
            !self.program.rules.is_open || (is_one_block && memory.regions[*region].objects.len() == 1)
        };
        let (exact, shared): (Vec<_>, Vec<_>) = regions.into_iter().partition(is_exact);
        let havocs = exact.into_iter().map(|region| Statement::Havoc(self.array(region))).collect();
        self.change(havocs, span);
        if shared.is_empty() { Ok(()) } else { self.change_too_much(&shared, span) }
    }

    /// Makes the memory that the program did not create arbitrary.
    fn overwrite_outside(&mut self, is_ghost: bool, span: Span) {
        let regions = self.memory.objects[&Object::Outside].slots.keys();
        let havocs = regions.map(|&region| Statement::Havoc(self.outside_array(region))).collect();
        if is_ghost { self.record(havocs, span) } else { self.change(havocs, span) }
    }

    /// Makes blocks arbitrary. They count as set afterwards.
    pub(super) fn overwrite(&mut self, reach: &Reach, span: Span) -> Result<()> {
        for (&block, &condition) in reach {
            let placement = &self.memory.objects[&block.object];
            let is_read_only =
                matches!(block.object, Object::Variable(id) if self.program.variables[id.0].is_read_only());
            if placement.slots.is_empty() || is_read_only {
                continue;
            }
            self.when(condition, span, |this| {
                if block.object == Object::Outside {
                    this.overwrite_outside(false, span);
                } else if block.base.is_some() {
                    let (base, size) = this.extent_of(block);
                    this.note_fill(block.object, base, size, true, span);
                    this.notes.push(Note::Indeterminate);
                    this.fill(block.object, base, Some(size), Fill::Arbitrary, false, span)?;
                } else {
                    this.note_heap_fill(block.object, span);
                    this.change_regions(block.object, Vec::from_iter(placement.slots.keys().copied()), span)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
