//! Starts, joins and ends threads, and lowers the code of each.

use rustc_hash::{FxHashMap, FxHashSet};
use theta_core::automaton::{LocationId, Statement};
use theta_core::expr::{Expr, Sort, Var};
use theta_core::syntax::Span;
use theta_core::threads::{Effect, Thread, ThreadId};
use theta_core::{Error, Result};

use super::access::Location;
use super::call::Call;
use super::ghosts::Ghost;
use super::graph::{Place, START};
use super::{Frame, Lowerer, Note};
use crate::c::doubt::Doubt;
use crate::c::memory::{Memory, Object};
use crate::c::rules::Check;
use crate::c::tree::{BlockId, Expression, Function, FunctionId, Kind, Program, Storage};
use crate::c::types::Type;

/// The handle of a thread for which there is no room. Those of a crowd are above it.
const OVERFLOWN: i128 = 100;

/// What is known of a thread before its code is lowered.
#[derive(Clone, Default)]
struct Start {
    /// The arguments of the steps that start it, each with its place in the text.
    arguments: Vec<(Expr, Span)>,
    entry: Option<Place>,
}

pub(super) struct Threading {
    /// The thread whose code is being lowered.
    pub current: ThreadId,
    starts: Vec<Start>,
    /// How many threads have been taken from each pool that is not used again and again.
    taken: FxHashMap<(u32, FunctionId), usize>,
    /// The handle of the current thread, if that is one of a crowd.
    own_handle: Option<Expr>,
    /// Whether the program can tell that a number is used again.
    compares_handles: bool,
    /// The ids of the accesses to `_Atomic` objects.
    pub atomic_accesses: FxHashSet<u32>,
    /// Whether what is being lowered is part of one step, so that a load takes none of its own.
    pub is_in_one_step: bool,
    /// For each thread, where its searches for leaks have passed its own variables and all memory.
    pub searches: Vec<(ThreadId, Place)>,
}

impl Threading {
    pub fn new(program: &Program, memory: &Memory) -> Self {
        let compares = |function: &Function| function.is_library && function.name.ends_with("pthread_equal");
        Threading {
            compares_handles: program.rules.is_open && program.functions.iter().any(compares)
                || !memory.tracking.thread_comparisons.is_empty(),
            current: 0,
            starts: vec![Start::default(); program.threads.len()],
            taken: FxHashMap::default(),
            own_handle: None,
            atomic_accesses: FxHashSet::default(),
            is_in_one_step: false,
            searches: Vec::new(),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn thread_operation(&mut self, expression: &Expression) -> Result<Expr> {
        let span = expression.span;
        match &expression.kind {
            Kind::Spawn { handle, routine, argument } => {
                let (pointer, argument, handle) = (self.value(routine)?, self.value(argument)?, self.locate(handle)?);
                self.spawn(expression.id, pointer, argument, &handle, span)?;
            }
            Kind::Join(handle) => return self.value(handle).and_then(|handle| self.join(handle, span)),
            Kind::Retire(handle) => self.value(handle).map(|handle| self.retire(handle, span))?,
            Kind::Predecessor(handle) => return self.value(handle).map(|handle| self.predecessor(handle)),
            Kind::PastLimit => {
                self.doubt_if(Expr::bool(true), Doubt::Keys, span);
                self.at = None;
            }
            Kind::ExitThread(result) => {
                let result = self.value(result)?;
                self.exit_thread(result, span)?;
            }
            _ => return Ok(self.threads.own_handle.unwrap_or(self.handle(self.threads.current))),
        }
        Ok(Expr::zero(self.sort(&expression.ty)))
    }

    fn handle(&self, thread: ThreadId) -> Expr {
        self.word(thread as i128 + 1)
    }

    fn handle_in_crowd(&mut self, span: Span) -> Expr {
        let handle = self.choice(self.word(0).sort(), span);
        self.grant(self.word(OVERFLOWN).bv_lt(handle, false), span);
        handle
    }

    fn spawn(&mut self, id: u32, pointer: Expr, argument: Expr, handle: &Location, span: Span) -> Result<()> {
        let end = self.graph.place();
        self.fail_if(pointer.equals(self.word(0)), Check::Null, span);
        for object in &self.memory.targets[&id] {
            let Object::Function(routine) = *object else {
                return Err(self
                    .text
                    .error(span, "a thread whose routine comes from outside the program is not supported"));
            };
            let is_this = pointer.equals(self.word(self.memory.objects[object].bases[0]));
            self.when(is_this, span, |this| {
                this.take_from_pool((id, routine), argument, handle, span).map(|()| this.goto(end))
            })?;
        }
        self.at = self.graph.if_reached(end);
        Ok(())
    }

    /// Starts the next thread of a pool. With a crowd, any start may be one of those that are followed exactly.
    fn take_from_pool(&mut self, key: (u32, FunctionId), argument: Expr, handle: &Location, span: Span) -> Result<()> {
        let pool = self.program.pools.get(&key).ok_or_else(|| Error::internal("a routine has no threads"))?;
        if !pool.repeats {
            let taken = self.threads.taken.entry(key).or_default();
            let thread = *pool.threads.get(*taken).ok_or_else(|| Error::internal("a thread is started too often"))?;
            *taken += 1;
            return self.start(thread, argument, handle, span);
        }
        let (end, has_crowd) = (self.graph.place(), pool.threads.iter().any(|&thread| self.program.is_crowd(thread)));
        for &thread in &pool.threads {
            let is_crowd = self.program.is_crowd(thread);
            let is_free = if is_crowd { Expr::bool(true) } else { !self.get(Ghost::Started(thread)) };
            let is_chosen = if has_crowd && !is_crowd { is_free.and(self.choice(Sort::Bool, span)) } else { is_free };
            self.when(is_chosen, span, |this| {
                let statements =
                    Vec::from_iter((!is_crowd).then(|| this.set(Ghost::Started(thread), Expr::bool(true))));
                this.record(statements, span);
                this.start(thread, argument, handle, span).map(|()| this.goto(end))
            })?;
        }
        self.store_handle(handle, self.word(OVERFLOWN), span)?;
        self.take_effect(Effect::Overflow, Vec::new(), span);
        self.goto(end);
        self.at = self.graph.if_reached(end);
        Ok(())
    }

    fn start(&mut self, thread: ThreadId, argument: Expr, handle: &Location, span: Span) -> Result<()> {
        let is_crowd = self.program.is_crowd(thread);
        let number = if is_crowd { self.handle_in_crowd(span) } else { self.handle(thread) };
        if !is_crowd && self.threads.compares_handles {
            self.choose_predecessor(thread, span);
        }
        self.store_handle(handle, number, span)?;
        self.threads.starts[thread].arguments.push((argument, self.frame.library_call.unwrap_or(span)));
        let statements = Vec::from_iter((!is_crowd).then(|| self.set(Ghost::Argument(thread), argument)));
        self.notes = vec![Note::Does(Effect::Spawn(thread))];
        self.emit(statements, span);
        Ok(())
    }

    /// A thread that has ended, and has been joined or detached, may leave its number to a new one.
    fn choose_predecessor(&mut self, thread: ThreadId, span: Span) {
        let number = self.choice(self.word(0).sort(), span);
        let mut cases = vec![number.equals(self.word(0))];
        for other in (1..self.program.threads.len()).filter(|&other| other != thread && !self.program.is_crowd(other)) {
            let is_gone = self.get(Ghost::Retired(other)).and(self.get(Ghost::Done(other)));
            cases.push(is_gone.and(number.equals(self.predecessor(self.handle(other)))));
        }
        let statements = vec![Statement::Assume(Expr::any(cases)), self.set(Ghost::Predecessor(thread), number)];
        self.record(statements, span);
    }

    pub(super) fn predecessor(&mut self, handle: Expr) -> Expr {
        (1..self.program.threads.len()).fold(handle, |otherwise, thread| {
            let number = self.get(Ghost::Predecessor(thread));
            handle.equals(self.handle(thread)).and(!number.equals(self.word(0))).ite(number, otherwise)
        })
    }

    fn store_handle(&mut self, place: &Location, handle: Expr, span: Span) -> Result<()> {
        self.check_place(place, true, span);
        let statements = [self.note_store(place, None, span), self.write(place, handle, span)?].concat();
        self.note_access(place, true);
        self.emit(statements, span);
        Ok(())
    }

    /// The life of a thread's number ends with a join, or may end at any time once the thread is detached.
    fn retire(&mut self, handle: Expr, span: Span) {
        self.fail_if(handle.equals(self.word(0)), Check::Null, span);
        if !self.counts(Check::Lifetime) {
            return;
        }
        let (mut is_retired, mut statements) = (Vec::new(), Vec::new());
        for thread in (0..self.program.threads.len()).filter(|&thread| !self.program.is_crowd(thread)) {
            let is_this = handle.equals(self.handle(thread));
            is_retired.push(is_this.and(self.get(Ghost::Retired(thread))));
            statements.push(self.raise(Ghost::Retired(thread), is_this));
        }
        self.mark_section(true, span);
        self.fail_if(Expr::any(is_retired), Check::Lifetime, span);
        self.record(statements, span);
        self.mark_section(false, span);
    }

    /// A thread of a crowd may have ended at any time, and one for which there is no room never ends.
    fn join(&mut self, handle: Expr, span: Span) -> Result<Expr> {
        let (result, end) = (self.temporary(handle.sort(), false), self.graph.place());
        for thread in (0..self.program.threads.len()).filter(|&thread| !self.program.is_crowd(thread)) {
            self.when(handle.equals(self.handle(thread)), span, |this| {
                let has_ended = this.get(Ghost::Done(thread));
                this.notes = vec![Note::Does(Effect::Waits(has_ended))];
                this.emit(vec![Statement::Assume(has_ended)], span);
                let taken = Statement::Assign(result, this.get(Ghost::Result(thread)));
                let forgotten = this.counts(Check::Leak).then(|| this.set(Ghost::Result(thread), this.word(0)));
                this.record([taken].into_iter().chain(forgotten).collect(), span);
                this.goto(end);
                Ok(())
            })?;
        }
        self.record(vec![Statement::Assume(!handle.equals(self.word(OVERFLOWN))), Statement::Havoc(result)], span);
        self.goto(end);
        self.at = self.graph.if_reached(end);
        Ok(result.expr())
    }

    fn exit_thread(&mut self, result: Expr, span: Span) -> Result<()> {
        for index in (0..self.callers.len()).rev() {
            std::mem::swap(&mut self.frame, &mut self.callers[index]);
            let outcome = self.leave_blocks(BlockId::FUNCTION, None, span);
            std::mem::swap(&mut self.frame, &mut self.callers[index]);
            outcome?;
        }
        let thread = self.threads.current;
        if !self.program.is_crowd(thread) {
            let statement = self.set(Ghost::Result(thread), result);
            self.record(vec![statement], span);
        }
        let statement = self.set(Ghost::Done(thread), Expr::bool(true));
        self.take_effect(Effect::Exit, vec![statement], span);
        self.at = None;
        Ok(())
    }

    /// Lowers the threads that are started. Each comes after the one that starts it.
    pub(super) fn lower_threads(&mut self) -> Result<()> {
        for thread in 0..self.program.threads.len() {
            self.ghost(Ghost::Done(thread));
            if let Some(&(first, span)) = self.threads.starts[thread].arguments.first() {
                let is_fixed =
                    first.value().is_some() && self.threads.starts[thread].arguments.iter().all(|each| each.0 == first);
                self.lower_thread(thread, is_fixed.then_some(first), span)?;
            }
            self.threads.searches.push((thread, self.lost));
            self.lost = self.graph.place();
        }
        Ok(())
    }

    fn lower_thread(&mut self, thread: ThreadId, argument: Option<Expr>, span: Span) -> Result<()> {
        let (entry, routine) = (self.graph.entry(), self.program.copy_of(self.program.threads[thread].routine, thread));
        (self.threads.current, self.threads.starts[thread].entry) = (thread, Some(entry));
        // The frame is only there to own the thread's first temporaries, apart from those of the routine.
        (self.at, self.frame) = (Some(entry), Frame::new(routine, u32::MAX - 1, entry));
        self.notes = vec![Note::Ghost];
        self.emit(Vec::new(), span);
        let (is_crowd, word) = (self.program.is_crowd(thread), self.word(0).sort());
        self.threads.own_handle = is_crowd.then(|| self.handle_in_crowd(span));
        let argument = argument
            .unwrap_or_else(|| if is_crowd { self.choice(word, span) } else { self.get(Ghost::Argument(thread)) });
        let (result, pointer) = (self.temporary(word, false), Type::Void.pointer());
        self.record(vec![Statement::Assign(result, self.word(0))], span);
        let is_returned = self.program.functions[routine.0].signature.result.is_scalar() && self.returns_value(routine);
        let call = Call {
            arguments: vec![(argument, pointer.clone())],
            result: is_returned.then_some((result, pointer)),
            span,
        };
        self.enter_maybe_atomic(routine, call)?;
        self.exit_thread(result.expr(), span)
    }

    /// Whether a routine has a `return` with a value. Many leave it out, and their result is then never used.
    fn returns_value(&self, routine: FunctionId) -> bool {
        self.body(routine)
            .code
            .iter()
            .any(|instruction| matches!(instruction, crate::c::tree::Instruction::Return(Some(_), _)))
    }

    /// The threads, each with the place at which it starts.
    pub(super) fn finish_threads(&mut self) -> Vec<(Place, Thread)> {
        let mut threads = Vec::new();
        let mut counts = FxHashMap::<FunctionId, u32>::default();
        for (thread, instance) in self.program.threads.iter().enumerate() {
            let name =
                &self.program.functions[if thread == 0 { self.program.entry.0 } else { instance.routine.0 }].name;
            let number = counts.entry(instance.routine).and_modify(|count| *count += 1).or_insert(1);
            let has_twin = self.program.threads.iter().filter(|other| other.routine == instance.routine).count() > 1;
            let name = if has_twin { format!("{name}#{number}") } else { name.clone() };
            let entry = if thread == 0 {
                START
            } else {
                self.threads.starts[thread].entry.unwrap_or_else(|| self.graph.place())
            };
            let (done, is_crowd) = (self.ghost(Ghost::Done(thread)), instance.is_crowd);
            threads.push((entry, Thread { name, entry: LocationId::INITIAL, done, is_crowd }));
        }
        threads
    }

    /// The search for leaks reads the variables of every thread, which a crowd does not have.
    pub(super) fn are_crowds_sound(&self) -> bool {
        self.memory.are_crowds_private && !self.ghosts.contains_key(&Ghost::Lost)
    }

    /// The variables without an address in which a thread may hold a pointer to the heap.
    pub(super) fn pointers_of_thread(&mut self, thread: ThreadId) -> Vec<Expr> {
        let is_own = |id: &crate::c::tree::VariableId| {
            self.program.variables[id.0].thread == thread && self.memory.tracking.held.contains_key(id)
        };
        let registers = self.registers.iter().filter(|((id, _), _)| is_own(id)).map(|(_, var)| *var);
        let is_of_thread =
            |function: FunctionId, copy: u32| self.program.functions[function.0].thread == thread && copy != u32::MAX;
        let temporaries = self
            .temporaries
            .iter()
            .filter(|((function, copy, ..), _)| is_of_thread(*function, *copy))
            .map(|(_, var)| *var);
        let mut vars: Vec<Var> = registers.chain(temporaries).filter(|var| var.sort() == self.word(0).sort()).collect();
        vars.sort_by(|one, other| one.name().cmp(other.name()));
        vars.push(self.ghost(Ghost::Argument(thread)));
        vars.into_iter().map(Var::expr).collect()
    }

    /// Whether an object is a local of another thread, and that has ended.
    pub(super) fn has_owner_ended(&mut self, object: Object) -> Expr {
        let Object::Variable(id) = object else { return Expr::bool(false) };
        let variable = &self.program.variables[id.0];
        let is_local = variable.is_thread_local || matches!(variable.storage, Storage::Automatic(_));
        if is_local && variable.thread != self.threads.current {
            self.get(Ghost::Done(variable.thread))
        } else {
            Expr::bool(false)
        }
    }
}
