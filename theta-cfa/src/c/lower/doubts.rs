//! Adds the [doubtful](crate::c::doubt) edges.

use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Sort};
use theta_core::syntax::Span;
use theta_core::threads::Effect;

use super::access::Location;
use super::ghosts::Ghost;
use super::graph::{ERROR, Place, Wording};
use super::{Lowerer, Note};
use crate::c::doubt::Doubt;
use crate::c::rules::Check;
use crate::c::tree::Expression;
use crate::c::types::Type;

impl Lowerer<'_> {
    fn doubtful_edge(&mut self, to: Place, condition: Expr, doubt: Doubt, span: Span) {
        let mut notes = vec![Note::Ghost, Note::Doubt(doubt)];
        notes.extend((doubt == Doubt::KeptOutside).then_some(Note::Fails(Check::Leak)));
        // The searches for races and deadlocks ignore the error location, but not a run that has met a bound.
        let is_bound = to == ERROR && !self.program.threads.is_empty();
        notes.extend(is_bound.then_some(Note::Does(Effect::Overflow)));
        let to = if is_bound { self.graph.place() } else { to };
        let outer = std::mem::replace(&mut self.notes, notes);
        self.edge(to, vec![Statement::Assume(condition)], span, Wording::Text);
        self.notes = outer;
    }

    /// Lets no proof succeed if a run can meet a condition.
    pub(super) fn doubt_if(&mut self, condition: Expr, doubt: Doubt, span: Span) {
        self.doubtful_edge(ERROR, self.premise.and(condition), doubt, span);
    }

    /// Makes the paths that meet a condition doubtful from here on.
    fn go_on_in_doubt(&mut self, condition: Expr, doubt: Doubt, span: Span) {
        let is_doubtful = self.premise.and(condition);
        if !is_doubtful.is_false() {
            let here = self.at;
            self.record(vec![Statement::Assume(!is_doubtful)], span);
            let next = std::mem::replace(&mut self.at, here).unwrap_or_else(|| self.graph.place());
            self.doubtful_edge(next, is_doubtful, doubt, span);
            self.at = self.graph.if_reached(next);
        }
    }

    /// A value that covers the real machine's. A path on which it is not `ours` is doubtful from here on.
    pub(super) fn in_doubt(&mut self, ours: Expr, real: Expr, doubt: Doubt, span: Span) -> Expr {
        self.go_on_in_doubt(!real.equals(ours), doubt, span);
        real
    }

    /// A value that is `ours`, or if a condition holds, any other in doubt.
    pub(super) fn any_value_if(&mut self, condition: Expr, ours: Expr, doubt: Doubt, span: Span) -> Expr {
        if condition.is_false() {
            return ours;
        }
        let any = self.choice(ours.sort(), span);
        self.in_doubt(ours, condition.ite(any, ours), doubt, span)
    }

    /// Lowers something with every edge in doubt, and a last one that gives its value.
    pub(super) fn guessed(&mut self, inner: &Expression) -> theta_core::Result<Expr> {
        let outer = std::mem::replace(&mut self.is_guessing, true);
        let value = self.value(inner).map(|value| self.snapshot_quietly(value, inner.span));
        self.is_guessing = outer;
        value
    }

    /// How much of a block `realloc` copies. The size of one from outside is not known, so what is left unset is a guess.
    pub(super) fn size_to_keep(&mut self, id: u32, pointer: Expr, span: Span) -> theta_core::Result<Expr> {
        let size = self.block_size(id, pointer);
        if !self.program.rules.is_open || !self.leads_outside(id) {
            return Ok(size);
        }
        self.when(!self.is_own(pointer), span, |this| {
            let unset = this.ghost(Ghost::Unset);
            this.record_with(Note::Doubt(Doubt::Computed), vec![Statement::Assign(unset, unset.expr())], span);
            Ok(())
        })?;
        Ok(self.is_own(pointer).ite(size, self.word(0)))
    }

    /// Makes regions arbitrary of which outside code can write only a part. It can also really leave that as it is.
    pub(super) fn change_too_much(&mut self, regions: &[usize], span: Span) -> theta_core::Result<()> {
        let havocs = regions.iter().map(|&region| Statement::Havoc(self.array(region))).collect();
        let is_changed = self.choice(Sort::Bool, span);
        self.when(is_changed, span, |this| {
            this.go_on_in_doubt(Expr::bool(true), Doubt::OtherBlocks, span);
            this.change(havocs, span);
            Ok(())
        })
    }

    /// gcc takes the byte of a `_Bool` to be 0 or 1, and does anything with another.
    pub(super) fn doubt_boolean(&mut self, location: &Location, span: Span) -> theta_core::Result<()> {
        if let Location::Memory { access, address, ty: Type::Bool } = location
            && self.memory.may_read_raw_boolean(*access)
        {
            let as_byte = Location::Memory { access: *access, address: address.clone(), ty: Type::integer(1, false) };
            let byte = self.read(&as_byte, span)?;
            self.doubt_if(Expr::bv(1, 8).bv_lt(byte, false), Doubt::Boolean, span);
        }
        Ok(())
    }
}
