//! Memory that threads share: each load and store of it is a step of its own, unless it is in an atomic section.

use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::Expr;
use theta_core::syntax::Span;
use theta_core::threads::{Access, Effect};

use super::access::Location;
use super::call::Call;
use super::{Lowerer, Note};
use crate::c::tree::{Expression, FunctionId};

impl Lowerer<'_> {
    /// Whether a load matters even if its value is not used: it may fail, or race.
    pub(super) fn sees_loads(&self) -> bool {
        self.has_checks() || !self.program.threads.is_empty()
    }

    /// The access to a place, if another thread may use that too.
    fn shared_access(&self, location: &Location, writes: bool) -> Option<Access> {
        match location {
            Location::Memory { access, address, ty }
                if self.memory.regions[self.memory.accesses[access].region].is_shared =>
            {
                Some(Access {
                    address: address.term(),
                    size: self.word(self.program.types.size(ty).unwrap_or(1)),
                    writes,
                    is_atomic: self.threads.atomic_accesses.contains(access),
                    guard: self.premise,
                })
            }
            Location::Bits { container, .. } => self.shared_access(container, writes),
            _ => None,
        }
    }

    /// Says of the next step that it reads or writes a place.
    pub(super) fn note_access(&mut self, location: &Location, writes: bool) {
        let Some(access) = self.shared_access(location, writes) else { return };
        self.notes.push(Note::Does(Effect::Access(access)));
        let place = if let Location::Bits { container, .. } = location { container } else { location };
        if let Location::Memory { access, .. } = place {
            let region = &self.memory.regions[self.memory.accesses[access].region];
            self.notes.extend(region.objects.iter().filter_map(|&object| self.within(object)).collect::<Vec<_>>());
        }
    }

    /// A term that keeps the value that has been read from a place, whatever other threads store there.
    pub(super) fn fetch(&mut self, location: &Location, value: Expr, span: Span) -> Expr {
        if self.shared_access(location, false).is_none() {
            return value;
        }
        let copy = self.temporary(value.sort(), !matches!(location, Location::Memory { ty, .. } if !ty.is_signed()));
        self.note_access(location, false);
        self.emit(vec![Statement::Assign(copy, value)], span);
        copy.expr()
    }

    /// Begins or ends an atomic section.
    pub(super) fn mark_section(&mut self, begins: bool, span: Span) {
        if !self.program.threads.is_empty() {
            self.take_effect(if begins { Effect::BeginAtomic } else { Effect::EndAtomic }, Vec::new(), span);
        }
    }

    /// Adds a step with an effect on the threads, which traces leave out.
    pub(super) fn take_effect(&mut self, effect: Effect, statements: Vec<Statement>, span: Span) {
        self.record_with(Note::Does(effect), statements, span);
    }

    /// Lowers a call. By SV-COMP's rules, the name of a function can make it an atomic section.
    pub(super) fn enter_maybe_atomic(&mut self, function: FunctionId, call: Call) -> Result<Option<Expr>> {
        let (span, name) = (call.span, &self.program.functions[function.0].name);
        if !name.starts_with("__VERIFIER_atomic_") || name.ends_with("_atomic_begin") || name.ends_with("_atomic_end") {
            return self.enter(function, call);
        }
        self.mark_section(true, span);
        let result = self.enter(function, call)?;
        self.mark_section(false, span);
        Ok(result)
    }

    /// Lowers [`Kind::When`](crate::c::tree::Kind::When).
    pub(super) fn store_when(
        &mut self,
        place: &Expression,
        [condition, value]: [&Expression; 2],
        blocks: bool,
        span: Span,
    ) -> Result<()> {
        let location = self.locate(place)?;
        self.check_place(&location, true, span);
        let statements = self.note_store(&location, None, span);
        self.record(statements, span);
        self.threads.is_in_one_step = true;
        let terms = self.in_range(|this| Ok::<_, theta_core::Error>((this.value(condition)?, this.value(value)?)));
        self.threads.is_in_one_step = false;
        let (condition, value) = terms?;
        let wait = (blocks && !condition.is_true()).then_some(Statement::Assume(condition));
        let statements = wait.into_iter().chain(self.write(&location, value, span)?).collect();
        self.notes = Vec::from_iter((!condition.is_true()).then_some(Note::Does(Effect::Waits(condition))));
        self.emit(statements, span);
        Ok(())
    }
}
