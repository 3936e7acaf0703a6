//! When objects come to life and die: allocation, `free`, and the end of a block.

use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Sort};
use theta_core::syntax::Span;

use super::ghosts::{Block, Ghost, ON_HEAP};
use super::leak::Origin;
use super::{Event, Lowerer, Note};
use crate::c::memory::{Allocation, MAX_BLOCK_BYTES, Object};
use crate::c::rules::Check;
use crate::c::tree::{BlockId, Release, Storage, VariableId};

impl Lowerer<'_> {
    pub(super) fn is_on_heap(&self, object: Object) -> bool {
        matches!(object, Object::Heap(id) if self.memory.allocations[&id].dies_with.is_none())
    }

    pub(super) fn is_dead(&mut self, block: Block) -> Expr {
        let (tracking, bases) = (&self.memory.tracking, &self.memory.objects[&block.object].bases);
        let can_die = match block.object {
            // Of a local's two addresses, the first stands for all the lifetimes that are not watched.
            Object::Variable(id) => tracking.escaping.contains_key(&id) && block.base == bases.last().copied(),
            Object::Heap(_) => !self.is_on_heap(block.object) || tracking.freed.contains(&block.object),
            _ => false,
        };
        match (can_die, block.base) {
            (false, _) => Expr::bool(false),
            (true, Some(_)) => !self.get(Ghost::Live(block)),
            (true, None) => !self.get(Ghost::WatchedLive),
        }
    }

    /// An allocation as the rules have it: on the heap of a real machine, it may fail.
    pub(super) fn allocate_or_fail(&mut self, site: u32, size: Expr, zeroed: bool, span: Span) -> Result<Expr> {
        if self.memory.margin == 0 {
            return self.allocate(site, size, zeroed, span);
        }
        let size = self.snapshot(size, false, span);
        let largest = MAX_BLOCK_BYTES.min(1 << (size.sort().width() - 1));
        let fits = size.bv_lt(self.word(largest), false);
        if !self.program.rules.is_open || !self.is_on_heap(Object::Heap(site)) {
            if self.program.rules.is_open {
                self.fail_if(!fits, Check::Bounds, span);
            }
            self.grant(fits, span);
            return self.allocate(site, size, zeroed, span);
        }
        let (result, succeeds) = (self.temporary(size.sort(), false), fits.and(!self.choice(Sort::Bool, span)));
        self.record(vec![Statement::Assign(result, self.word(0))], span);
        self.when(succeeds, span, |this| {
            let block = this.allocate(site, size, zeroed, span)?;
            this.record(vec![Statement::Assign(result, block)], span);
            Ok(())
        })?;
        Ok(result.expr())
    }

    /// Notes that a block has come to life at `base`.
    pub(super) fn begin_life(&mut self, object: Object, base: Expr, size: Expr, span: Span) {
        let local = if let Object::Variable(id) = object { Some(id) } else { None };
        self.graph.announce(self.at, Event::Birth { base, size, local });
        if self.memory.margin == 0 && !self.memory.touched.contains_key(&object) {
            return;
        }
        let is_on_heap = self.is_on_heap(object);
        if is_on_heap && !self.memory.tracking.reusable.is_empty() {
            self.note_heir(base, span);
        }
        let fixed = crate::c::operators::number(base, false).map(|base| base as u64);
        let origin = fixed.unwrap_or(self.origins.len() as u64 + 1);
        let call = self.frame.library_call.unwrap_or(span);
        self.origins.extend(is_on_heap.then_some(Origin { number: origin, object, call }));
        if fixed.is_some() {
            let block = Block { object, base: fixed };
            let mut statements = vec![self.set(Ghost::Live(block), Expr::bool(true))];
            statements.extend(self.memory.objects[&object].size.is_none().then(|| self.set(Ghost::Size(block), size)));
            return self.record(statements, span);
        }
        let site = match object {
            Object::Heap(id) => {
                if is_on_heap {
                    ON_HEAP
                } else {
                    id
                }
            }
            _ => u32::MAX,
        };
        let is_picked = self.choice(Sort::Bool, span);
        let mut statements = self.rank_watched_block(is_picked, span);
        for (ghost, value) in [
            (Ghost::WatchedBase, base),
            (Ghost::WatchedSize, size),
            (Ghost::WatchedLive, Expr::bool(true)),
            (Ghost::WatchedSite, self.word(site)),
            (Ghost::WatchedOrigin, self.word(origin)),
        ] {
            let old = self.get(ghost);
            statements.push(self.set(ghost, is_picked.ite(value, old)));
        }
        if is_on_heap && self.can_run_out_of_addresses() {
            let in_use = self.get(Ghost::InUse) + size;
            statements.push(self.set(Ghost::InUse, in_use));
        }
        statements.extend(self.forget_watched_places(is_picked));
        if self.spares_watched_block() {
            let is_handed =
                is_picked.ite(Expr::bool(self.memory.exposure.is_indirect(object)), self.get(Ghost::WatchedHanded));
            statements.push(self.set(Ghost::WatchedHanded, is_handed));
        }
        for (ghost, value) in [(Ghost::Sizes, size), (Ghost::Gone, Expr::bool(false)), (Ghost::Sites, self.word(site))]
        {
            let old = self.get(ghost);
            statements.push(self.set(ghost, old.store(base, value)));
        }
        self.record(statements, span);
    }

    /// Checks and notes that a block is given back. `fclose` and its kin cannot take one of the program's own.
    pub(super) fn release(&mut self, id: u32, mut pointer: Expr, release: Release, span: Span) {
        match release {
            Release::Free => self.check_free(id, pointer, span),
            Release::Close => {
                let is_own = self.stays_in_program(id, pointer);
                self.fail_if(is_own, Check::Free, span);
            }
            Release::Possible { .. } => pointer = self.choice(Sort::Bool, span).ite(pointer, self.word(0)),
        }
        self.free_foreign(id, pointer, release, span);
        if matches!(release, Release::Free | Release::Possible { takes_own: true }) {
            self.end_life_on_heap(id, pointer, span);
        }
    }

    fn check_free(&mut self, id: u32, pointer: Expr, span: Span) {
        let pointees = self.pointees(id);
        let is_valid = |this: &mut Self, block: Block| match (this.is_on_heap(block.object), block.base) {
            (false, _) => Expr::bool(false),
            (true, Some(_)) => pointer.equals(this.extent_of(block).0).and(!this.is_dead(block)),
            (true, None) => {
                let is_on_heap = this.get(Ghost::WatchedSite).equals(this.word(ON_HEAP));
                Expr::all([pointer.equals(this.extent_of(block).0), !this.is_dead(block), is_on_heap])
            }
        };
        let is_bad = if pointees.iter().all(|(block, _)| block.base.is_some()) {
            let valid: Vec<_> = pointees.iter().map(|&(block, _)| is_valid(self, block)).collect();
            !Expr::any(valid).or(pointer.equals(self.word(0)))
        } else {
            let mut ordered = pointees.clone();
            // All blocks without a fixed address share the watched one, for which one of the heap speaks if any does.
            if ordered.iter().any(|(block, _)| block.base.is_none() && self.is_on_heap(block.object)) {
                ordered.retain(|(block, _)| block.base.is_some() || self.is_on_heap(block.object));
            }
            self.any_pointee(&ordered, pointer, |this, block, _| !is_valid(this, block))
        };
        self.fail_if(is_bad, Check::Free, span);
    }

    fn end_life_on_heap(&mut self, id: u32, pointer: Expr, span: Span) {
        let (pointees, mut updates) = (self.pointees(id), indexmap::IndexMap::new());
        if pointees.iter().any(|(block, _)| self.memory.tracking.reusable.contains(&block.object)) {
            self.note_vacancy(pointer, span);
        }
        for (block, _) in pointees.into_iter().filter(|(block, _)| self.is_on_heap(block.object)).collect::<Vec<_>>() {
            let live = self.ghost(if block.base.is_some() { Ghost::Live(block) } else { Ghost::WatchedLive });
            updates.insert(live, live.expr().and(!pointer.equals(self.extent_of(block).0)));
            if block.base.is_none() {
                let gone = self.ghost(Ghost::Gone);
                if self.can_run_out_of_addresses() {
                    let size =
                        self.has_no_fixed_address(pointer).ite(self.get(Ghost::Sizes).select(pointer), self.word(0));
                    let in_use = self.ghost(Ghost::InUse);
                    updates.insert(in_use, in_use.expr() - size);
                }
                updates.insert(gone, gone.expr().store(pointer, Expr::bool(true)));
            }
        }
        self.notes.clear();
        self.emit(super::assignments(updates.into_iter().collect()), span);
    }

    pub(super) fn block_size(&mut self, id: u32, pointer: Expr) -> Expr {
        let (fixed, others): (Vec<_>, Vec<_>) =
            self.pointees(id).into_iter().partition(|(block, _)| block.base.is_some());
        let mut size = if others.is_empty() { self.word(0) } else { self.get(Ghost::Sizes).select(pointer) };
        for (block, _) in fixed {
            let (base, own) = self.extent_of(block);
            size = pointer.equals(base).ite(own, size);
        }
        size
    }

    /// Gives a local of a recursive function a new block, if it is in memory.
    pub(super) fn allocate_local(&mut self, id: VariableId, span: Span) {
        let Some(placement) = self.memory.objects.get(&Object::Variable(id)) else { return };
        let size = self.word(placement.size.unwrap_or(0));
        let block = self.fresh_block(size, span);
        let address = self.register(id);
        self.begin_life(Object::Variable(id), block, size, span);
        self.emit(vec![Statement::Assign(address, block)], span);
    }

    /// At the start of a recursive call, notes which blocks on the stack will be its own.
    pub(super) fn note_first_block(&mut self, span: Span) {
        let is_own =
            |allocation: &Allocation| allocation.site.function == self.frame.function && allocation.dies_with.is_some();
        if self.memory.margin > 0 && self.memory.allocations.values().any(is_own) {
            let first = self.heap_pointer().expr();
            self.frame.first_block = Some(self.snapshot_quietly(first, span));
        }
    }

    /// Ends the lives of the current function's objects in the blocks that a jump leaves. With no `to`, it returns.
    pub(super) fn leave_blocks(&mut self, from: BlockId, to: Option<BlockId>, span: Span) -> Result<()> {
        let (function, memory) = (self.frame.function, self.memory);
        if memory.margin == 0 || self.at.is_none() {
            return Ok(());
        }
        let body = self.body(function);
        let is_left = |block: BlockId| to.is_none_or(|to| body.encloses(block, from) && !body.encloses(block, to));
        for &id in body.locals.iter().filter(|id| is_left(self.program.variables[id.0].block)).collect::<Vec<_>>() {
            self.end_local(id, span);
            if to.is_none() {
                continue;
            }
            if memory.calls.cycle(function).is_some() && self.is_end_noted(id) {
                // The block may be entered again, and the local is then another object.
                self.allocate_local(id, span);
            }
            self.forget_pointers(id, span)?;
        }
        for (&id, allocation) in &memory.allocations {
            if allocation.site.function == function && allocation.dies_with.is_some_and(is_left) {
                self.end_allocations(id, span)?;
            }
        }
        Ok(())
    }

    fn holds_heap_pointers(&self, object: Object) -> bool {
        self.memory.tracking.holders.iter().any(|holder| holder.object == object)
    }

    fn is_end_noted(&self, id: VariableId) -> bool {
        self.memory.tracking.escaping.contains_key(&id) || self.holds_heap_pointers(Object::Variable(id))
    }

    /// Ends the lives of the blocks that an allocation on the stack has given in the current call.
    fn end_allocations(&mut self, id: u32, span: Span) -> Result<()> {
        for block in self.blocks(Object::Heap(id)) {
            if block.base.is_some() {
                let statement = self.set(Ghost::Live(block), Expr::bool(false));
                self.record(vec![statement], span);
                continue;
            }
            let site = self.word(id);
            let first = self.frame.first_block.unwrap_or(self.word(self.memory.heap_start));
            let is_of_call = self.frame.first_block.map(|_| first.bv_leq(self.get(Ghost::WatchedBase), false));
            let dies = self.get(Ghost::WatchedSite).equals(site).and(Expr::all(is_of_call));
            let stays = self.get(Ghost::WatchedLive).and(!dies);
            let statement = self.set(Ghost::WatchedLive, stays);
            self.record(vec![statement], span);
            if self.holds_heap_pointers(block.object) {
                self.for_each_block(first, span, |this, base, _| {
                    let gone = this.get(Ghost::Gone);
                    let is_gone = gone.select(base).or(this.get(Ghost::Sites).select(base).equals(site));
                    let statement = this.set(Ghost::Gone, gone.store(base, is_gone));
                    this.record(vec![statement], span);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// Clears a local that has gone out of scope, so that it keeps no block from being lost.
    fn forget_pointers(&mut self, id: VariableId, span: Span) -> Result<()> {
        let (tracking, variable) = (&self.memory.tracking, &self.program.variables[id.0]);
        if variable.in_memory && self.holds_heap_pointers(Object::Variable(id)) {
            self.notes.push(Note::Ghost);
            self.reset(id, true, false, span)?;
            self.notes.clear();
        } else if !variable.in_memory && !variable.name.starts_with('$') && tracking.held.contains_key(&id) {
            let register = self.register(id);
            self.record(vec![Statement::Assign(register, Expr::zero(register.sort()))], span);
        }
        Ok(())
    }

    fn end_local(&mut self, id: VariableId, span: Span) {
        let (object, exposure) = (Object::Variable(id), &self.memory.exposure);
        if !matches!(self.program.variables[id.0].storage, Storage::Automatic(_)) {
            return;
        }
        let mut statements = Vec::new();
        if exposure.kept.contains(&object) && !exposure.indirect.contains(&object) {
            for block in self.blocks(object).into_iter().filter(|block| block.base.is_some()) {
                statements.push(self.set(Ghost::Handed(block), Expr::bool(false)));
            }
        }
        let has_one_life = self.memory.objects.get(&object).is_some_and(|placement| !placement.bases.is_empty());
        for (index, _) in exposure.loans.iter().enumerate().filter(|(_, loan)| loan.object == object && has_one_life) {
            statements.push(self.set(Ghost::Lent(index), Expr::bool(false)));
        }
        if self.holds_heap_pointers(object) && self.memory.objects[&object].bases.is_empty() {
            let gone = self.get(Ghost::Gone).store(self.address_of(id), Expr::bool(true));
            statements.push(self.set(Ghost::Gone, gone));
        }
        match self.memory.tracking.escaping.contains_key(&id).then(|| self.blocks(object)).as_deref() {
            Some(&[Block { base: None, .. }]) => {
                let is_other = !self.get(Ghost::WatchedBase).equals(self.address_of(id));
                let stays = self.get(Ghost::WatchedLive).and(is_other);
                statements.push(self.set(Ghost::WatchedLive, stays));
            }
            Some(&[only]) => statements.push(self.set(Ghost::Live(only), Expr::bool(false))),
            Some(&[usual, watched]) => {
                let (first, second) = (self.extent_of(usual).0, self.extent_of(watched).0);
                let (live, is_picked) = (self.get(Ghost::Live(watched)), self.choice(Sort::Bool, span));
                let stays = live.and(self.get(Ghost::Address(id)).equals(first));
                statements.push(self.set(Ghost::Live(watched), stays));
                statements.push(self.set(Ghost::Address(id), live.and(is_picked).ite(second, first)));
            }
            _ => {}
        }
        self.record(statements, span);
    }
}
