//! Finds lost memory.
//!
//! A run guesses a set of live blocks, and then passes every pointer in the variables and the other blocks. If none
//! points into the set, the set is lost. Only what the pointer analysis cannot rule out is looked at.

use indexmap::IndexSet;
use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Op};
use theta_core::syntax::Span;

use super::ghosts::{Ghost, ON_HEAP};
use super::graph::{ERROR, Place, Wording};
use super::{Frame, Lowerer, Note};
use crate::c::doubt::Doubt;
use crate::c::memory::{Holder, Object, Offsets};
use crate::c::rules::Check;
use crate::c::tree::{Storage, VariableId};

/// The most pointers in one slot that are passed without a loop.
const MAX_UNROLLED: i64 = 64;

pub(super) type Targets<'a> = &'a [(Object, Offsets)];

/// A pointer in a variable, and where it may point.
pub(super) type Root<'a> = (Expr, Targets<'a>);

/// A call that allocates on the heap, with the number that its lost block is known by.
pub(super) struct Origin {
    pub number: u64,
    pub object: Object,
    pub call: Span,
}

impl<'a> Lowerer<'a> {
    /// Adds a side branch that ends in an error if memory is lost here.
    pub(super) fn find_leaks(&mut self, span: Span) -> Result<()> {
        let heap: Vec<Object> = self.memory.objects.keys().copied().filter(|&object| self.is_on_heap(object)).collect();
        if !self.counts(Check::Leak) || heap.is_empty() || self.at.is_none() {
            return Ok(());
        }
        let resume = self.graph.place();
        self.notes = vec![Note::Ghost];
        self.edge(resume, Vec::new(), span, Wording::Text);
        self.mark_section(true, span);
        if self.program.rules.must_free_all {
            self.guess(heap.into_iter(), span);
            self.goto(self.lost);
        } else {
            self.search(heap, span)?;
        }
        self.at = self.graph.if_reached(resume);
        Ok(())
    }

    fn search(&mut self, heap: Vec<Object>, span: Span) -> Result<()> {
        let holders = self.reachable_holders();
        self.guess(heap.into_iter(), span);
        let keeps_published = self.keeps_published();
        self.grant(keeps_published, span);
        for (pointer, targets) in self.roots() {
            self.pass_pointer(pointer, targets, span)?;
        }
        self.pass_holders(&holders, span)?;
        self.goto(self.rest_of_search());
        Ok(())
    }

    /// Where the search goes on: with the calls that wait on the innermost stack, if there is one.
    pub(super) fn rest_of_search(&self) -> Place {
        self.calls.search_of_stack().unwrap_or(self.lost)
    }

    /// Ends the side branches, each at the line of the allocation that it has found.
    pub(super) fn report_leaks(&mut self) -> Result<()> {
        let ends = std::mem::take(&mut self.threads.searches);
        if !ends.is_empty() {
            self.lost = self.graph.place();
        }
        for (thread, end) in ends {
            self.at = self.graph.if_reached(end);
            self.pass_other_threads(thread)?;
            self.goto(self.lost);
        }
        self.at = self.graph.if_reached(self.lost);
        let origins = if self.at.is_some() { std::mem::take(&mut self.origins) } else { Vec::new() };
        let unplaced = self.objects_behind_outside();
        for Origin { number, object, call } in origins {
            let is_this = self.get(Ghost::Lost).equals(self.word(number));
            let may_be_kept = if unplaced.contains(&object) { self.get(Ghost::IsUnplaced) } else { Expr::bool(false) };
            if self.program.rules.is_open {
                self.doubt_if(is_this.and(may_be_kept), Doubt::KeptOutside, call);
            }
            self.notes = vec![Note::Fails(Check::Leak)];
            self.edge(ERROR, vec![Statement::Assume(is_this.and(!may_be_kept))], call, Wording::Text);
        }
        self.notes.clear();
        Ok(())
    }

    /// Goes on with a thread's search for leaks, through all that the other threads may have in their variables.
    fn pass_other_threads(&mut self, searching: usize) -> Result<()> {
        if self.at.is_none() || self.program.rules.must_free_all {
            return Ok(());
        }
        let (span, anywhere) = (self.last_span(), &self.memory.tracking.heap[..]);
        self.frame =
            Frame::new(self.program.copy_of(self.program.threads[searching].routine, searching), u32::MAX, self.lost);
        for thread in 0..self.program.threads.len() {
            let result = self.get(Ghost::Result(thread));
            self.pass_pointer(result, anywhere, span)?;
            let is_running = Expr::bool(thread != searching).and(!self.get(Ghost::Done(thread)));
            let pointers = self.pointers_of_thread(thread);
            self.when(is_running, span, |this| {
                pointers.into_iter().try_for_each(|pointer| this.pass_pointer(pointer, anywhere, span))
            })?;
        }
        Ok(())
    }

    fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.callers.iter().chain([&self.frame])
    }

    /// Whether a call of the owner of some storage may be under way. On a stack, any function of its cycle may be.
    fn is_in_scope(&self, storage: &Storage) -> bool {
        let Storage::Automatic(owner) = *storage else { return true };
        if self.program.functions[owner.0].thread != self.threads.current {
            return true;
        }
        let cycle = self.memory.calls.cycle(owner);
        let shares_cycle = |frame: &Frame| cycle.is_some() && self.memory.calls.cycle(frame.function) == cycle;
        self.frames().any(|frame| frame.function == owner || shares_cycle(frame))
    }

    /// The variables of the program, without an address, that may point to the heap.
    fn pointer_variables(&self) -> impl Iterator<Item = (VariableId, &'a Storage, Targets<'a>)> {
        let word = self.word(0).sort();
        self.memory.tracking.held.iter().filter_map(move |(&id, targets)| {
            let variable = &self.program.variables[id.0];
            let is_register = !variable.in_memory && !variable.name.starts_with('$');
            (is_register && self.sort(&variable.ty) == word).then_some((id, &variable.storage, &targets[..]))
        })
    }

    /// The pointers in the globals, and in the calls that are inlined here.
    fn roots(&mut self) -> Vec<Root<'a>> {
        let is_global = |storage: &Storage| !matches!(storage, Storage::Automatic(_));
        let globals: Vec<_> = self.pointer_variables().filter(|(_, storage, _)| is_global(storage)).collect();
        let mut roots: Vec<_> = globals.into_iter().map(|(id, _, to)| (self.register(id).expr(), to)).collect();
        roots.extend(self.frames().flat_map(|frame| self.roots_of(frame)));
        roots
    }

    /// The pointers in the locals of a call, and in the operands that wait for another to be evaluated.
    pub(super) fn roots_of(&self, frame: &Frame) -> Vec<Root<'a>> {
        let locals = self.pointer_variables().filter(|(_, storage, _)| **storage == Storage::Automatic(frame.function));
        let value = |id: VariableId| {
            let register = || self.registers.get(&(id, frame.copy)).map(|var| var.expr());
            frame.bindings.get(&id).copied().or_else(register)
        };
        let anywhere = &self.memory.tracking.heap[..];
        let operands = frame.operands.iter().map(|&operand| (operand, anywhere));
        locals.filter_map(|(id, _, targets)| Some((value(id)?, targets))).chain(operands).collect()
    }

    pub(super) fn reachable_from(&self, start: impl Iterator<Item = Object>) -> IndexSet<Object> {
        let (mut reached, mut next): (IndexSet<_>, _) = (start.collect(), 0);
        while let Some(&object) = reached.get_index(next) {
            let holders = self.memory.tracking.holders.iter().filter(|holder| holder.object == object);
            reached.extend(holders.flat_map(|holder| &holder.targets).map(|target| target.0));
            next += 1;
        }
        reached
    }

    /// The slots of the variables in scope, and of the blocks that the variables may lead to.
    fn reachable_holders(&self) -> Vec<&'a Holder> {
        let is_root = |holder: &&Holder| match holder.object {
            Object::Variable(id) => self.is_in_scope(&self.program.variables[id.0].storage),
            Object::Heap(id) if !self.is_on_heap(holder.object) => {
                self.is_in_scope(&Storage::Automatic(self.memory.allocations[&id].site.function))
            }
            object => object == Object::Outside,
        };
        let holders = &self.memory.tracking.holders;
        let start = holders.iter().filter(is_root).map(|holder| &holder.targets[..]);
        let variables = self.pointer_variables().filter(|(_, storage, _)| self.is_in_scope(storage));
        let has_operands = self.calls.search_of_stack().is_some() || self.frames().any(|at| !at.operands.is_empty());
        let operands = has_operands.then_some(&self.memory.tracking.heap[..]);
        let reached = self.reachable_from(
            start.chain(variables.map(|(.., targets)| targets)).chain(operands).flatten().map(|to| to.0),
        );
        holders.iter().filter(|holder| is_root(holder) || reached.contains(&holder.object)).collect()
    }

    /// Guesses the lost blocks, and names a live one of them in [`Ghost::Lost`].
    fn guess(&mut self, objects: impl Iterator<Item = Object>, span: Span) {
        let named = self.get(Ghost::Lost);
        let mut guessed = IndexSet::from([Ghost::Lost]);
        let mut cases = Vec::new();
        for block in objects.flat_map(|object| self.blocks(object)).collect::<Vec<_>>() {
            cases.push(if let Some(base) = block.base {
                guessed.insert(Ghost::IsLost(block));
                Expr::all([named.equals(self.word(base)), self.get(Ghost::Live(block)), self.get(Ghost::IsLost(block))])
            } else {
                guessed.insert(Ghost::AreLost);
                Expr::all([
                    named.equals(self.get(Ghost::WatchedOrigin)),
                    self.get(Ghost::WatchedLive),
                    self.get(Ghost::WatchedSite).equals(self.word(ON_HEAP)),
                    self.get(Ghost::AreLost).select(self.get(Ghost::WatchedBase)),
                ])
            });
        }
        let mut statements: Vec<_> = guessed.into_iter().map(|ghost| Statement::Havoc(self.ghost(ghost))).collect();
        statements.push(Statement::Assume(Expr::any(cases).and(self.can_be_blamed(Check::Leak))));
        self.record(statements, span);
    }

    /// Lets only the runs go on in which a pointer does not point into a lost block.
    pub(super) fn pass_pointer(&mut self, pointer: Expr, targets: Targets, span: Span) -> Result<()> {
        let mut hits = Vec::new();
        let mut needs_search = false;
        for &(object, offsets) in targets {
            for block in self.blocks(object) {
                if block.base.is_some() {
                    hits.push(self.get(Ghost::IsLost(block)).and(self.belongs(pointer, block)));
                } else if offsets.stride == 0 {
                    hits.push(self.get(Ghost::AreLost).select(pointer - self.word(offsets.low)));
                } else {
                    needs_search = true;
                }
            }
        }
        self.grant(!Expr::any(hits), span);
        if !needs_search {
            return Ok(());
        }
        self.for_each_block(self.word(self.memory.heap_start), span, |this, base, size| {
            let is_inside = base.bv_leq(pointer, false).and(pointer.bv_leq(base + size, false));
            let is_lost = this.get(Ghost::AreLost).select(base);
            this.grant(!is_inside.and(is_lost), span);
            Ok(())
        })
    }

    fn pass_holders(&mut self, holders: &[&Holder], span: Span) -> Result<()> {
        let mut floating = Vec::new();
        for &holder in holders.iter().filter(|holder| holder.object != Object::Outside) {
            for block in self.blocks(holder.object) {
                if block.base.is_none() {
                    floating.push(holder);
                    continue;
                }
                let is_lost = Expr::bool(self.is_on_heap(block.object)).and(self.get(Ghost::IsLost(block)));
                let (is_kept, (base, size)) = (
                    Expr::all([!is_lost, !self.is_dead(block), !self.has_owner_ended(block.object)]),
                    self.extent_of(block),
                );
                self.when(is_kept, span, |this| this.pass_slot(holder, base, size, span))?;
            }
        }
        if floating.is_empty() {
            return Ok(());
        }
        // A block of another object has arbitrary contents in a holder's region, which a run can choose to be harmless.
        self.for_each_block(self.word(self.memory.heap_start), span, |this, base, size| {
            let is_gone = this.get(Ghost::Gone).select(base);
            let mut is_lost = this.get(Ghost::AreLost).select(base);
            if floating.iter().any(|holder| !this.is_on_heap(holder.object)) {
                is_lost = is_lost.and(this.get(Ghost::Sites).select(base).equals(this.word(ON_HEAP)));
            }
            this.when(!is_gone.or(is_lost), span, |this| {
                floating.iter().try_for_each(|holder| this.pass_slot(holder, base, size, span))
            })
        })
    }

    /// Passes the pointers in one slot of a block. If the slot is narrower than a pointer, they are the aligned ones.
    fn pass_slot(&mut self, holder: &Holder, base: Expr, size: Expr, span: Span) -> Result<()> {
        let (word, Offsets { low, high, stride, .. }) = (i64::from(self.model.word_bytes()), holder.slot.offsets);
        let width = i64::from(holder.slot.width).max(word);
        let (first, step) =
            if i64::from(holder.slot.width) < word { (low - low % word, word) } else { (low, stride.max(word)) };
        let pass = |this: &mut Self, offset: Expr| {
            let fits = (offset + this.word(width)).bv_leq(size, false);
            this.when(fits, span, |this| {
                let bits = this.peek(holder.region, holder.object, base, offset, width as u8);
                (0..width / word).try_for_each(|index| {
                    let (low, count) = (8 * (index * word) as u32, 8 * word as u32);
                    this.pass_pointer(bits.unary(Op::Extract(low + count - 1, low)), &holder.targets, span)
                })
            })
        };
        if !self.memory.regions[holder.region].is_array || (high - first) / step < MAX_UNROLLED {
            return (first..=high).step_by(step as usize).try_for_each(|offset| pass(self, self.word(offset)));
        }
        self.count_up(self.word(first), size, span, |this, offset| {
            pass(this, offset).map(|()| offset + this.word(step))
        })
    }

    /// Lowers `visit` for the address and size of each block that has no fixed address, from the one at `first`.
    pub(super) fn for_each_block(
        &mut self,
        first: Expr,
        span: Span,
        mut visit: impl FnMut(&mut Self, Expr, Expr) -> Result<()>,
    ) -> Result<()> {
        let end = self.heap_pointer().expr();
        self.count_up(first, end, span, |this, base| {
            let size = this.get(Ghost::Sizes).select(base);
            visit(this, base, size).map(|()| base + this.room_for(size))
        })
    }

    /// A loop from `first` to below `end`, whose body gives the next value.
    fn count_up(
        &mut self,
        first: Expr,
        end: Expr,
        span: Span,
        mut body: impl FnMut(&mut Self, Expr) -> Result<Expr>,
    ) -> Result<()> {
        let (counter, head) = (self.temporary(first.sort(), false), self.graph.place());
        self.record(vec![Statement::Assign(counter, first)], span);
        self.goto(head);
        self.at = self.graph.if_reached(head);
        self.when(counter.expr().bv_lt(end, false), span, |this| {
            let next = body(this, counter.expr())?;
            this.record(vec![Statement::Assign(counter, next)], span);
            this.goto(head);
            Ok(())
        })
    }
}
