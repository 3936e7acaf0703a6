//! Run-time errors as edges to the error location, and the checks on arithmetic.

use theta_core::Result;
use theta_core::automaton::Statement;
use theta_core::expr::Expr;
use theta_core::syntax::Span;

use super::graph::{ERROR, Wording};
use super::{Lowerer, Note};
use crate::c::focus::Focus;
use crate::c::input::Witness;
use crate::c::operators;
use crate::c::rules::Check;
use crate::c::tree::{Expression, Operator};

impl Lowerer<'_> {
    pub(super) fn counts(&self, check: Check) -> bool {
        self.program.rules.counts(check)
    }

    pub(super) fn has_checks(&self) -> bool {
        !self.program.rules.checks.is_empty()
    }

    /// Ends the runs in which a condition holds with an error, if that kind counts.
    pub(super) fn fail_if(&mut self, condition: Expr, check: Check, span: Span) {
        let fails = self.premise.and(condition);
        if self.counts(check) && !fails.is_false() && !self.is_total {
            let notes = std::mem::replace(&mut self.notes, vec![Note::Fails(check)]);
            let counts = self.can_be_blamed(check);
            self.edge(ERROR, vec![Statement::Assume(fails.and(counts))], span, Wording::Text);
            self.notes = notes;
            self.record(vec![Statement::Assume(!fails)], span);
        }
    }

    /// For a violation witness, lets only the errors count that are at its target, after all its other waypoints.
    pub(super) fn keep_errors_at_target(&mut self, witness: &Witness) {
        let Some(((last, target), segment)) = witness.target.zip(self.program.segment) else { return };
        let is_due = self.register(segment).expr().equals(self.word(last));
        let ends = |span: Span| {
            [span.start, span.end.saturating_sub(1)]
                .map(|at| self.text.position(Span { start: at, end: at }))
                .map(|at| (at.line, at.column))
        };
        let holds_line = |span: Span| (ends(span)[0].0..=ends(span)[1].0).contains(&target.line);
        let holds_column = |span: Span| {
            target.column.is_some_and(|column| (ends(span)[0]..=ends(span)[1]).contains(&(target.line, column)))
        };
        let is_exact = self.graph.steps.iter().any(|step| step.to == ERROR && holds_column(step.statement));
        for step in self.graph.steps.iter_mut().filter(|step| step.to == ERROR) {
            let is_here = if is_exact { holds_column(step.statement) } else { holds_line(step.statement) };
            step.statements.insert(0, Statement::Assume(is_due.and(Expr::bool(is_here))));
        }
    }

    /// Lets only the errors count that one result is about.
    pub(super) fn keep_errors_in(&mut self, focus: &Focus) {
        for step in self.graph.steps.iter_mut().filter(|step| step.to == ERROR) {
            if Focus::of(&step.notes, &self.text.position(step.span)).is_some_and(|own| own != *focus) {
                step.statements.insert(0, Statement::Assume(Expr::bool(false)));
            }
        }
    }

    /// Takes something for granted about the world outside the program.
    pub(super) fn grant(&mut self, fact: Expr, span: Span) {
        if !fact.is_true() {
            self.record(vec![Statement::Assume(self.premise.implies(fact))], span);
        }
    }

    /// The value of an operand without effects that C evaluates only if a condition holds. Only then can it fail.
    pub(super) fn value_if(&mut self, condition: Expr, operand: &Expression) -> Result<Expr> {
        let outer = self.premise;
        self.premise = outer.and(condition);
        let value = self.value(operand);
        self.premise = outer;
        value
    }

    /// The result of a signed operation. Where the rules summarise, it is any value if that overflows.
    pub(super) fn unless_overflow(
        &mut self,
        operator: Operator,
        [left, right]: [Expr; 2],
        result: Expr,
        span: Span,
    ) -> Expr {
        use Operator::{Add, Multiply, ShiftLeft, Subtract};
        let can_overflow = self.program.rules.summarises && matches!(operator, Add | Subtract | Multiply | ShiftLeft);
        let overflows = if can_overflow { operators::overflows(operator, left, right) } else { Expr::bool(false) };
        if overflows.is_false() {
            return result;
        }
        let any = self.temporary(result.sort(), true);
        self.record_with(Note::Overflows(self.premise.and(overflows)), vec![Statement::Havoc(any)], span);
        overflows.ite(any.expr(), result)
    }

    /// Deals with the operands for which C does not define an integer operation.
    pub(super) fn guard(&mut self, operator: Operator, left: Expr, right: Expr, signed: bool, span: Span) {
        use Operator::{Add, Divide, Multiply, Remainder, ShiftLeft, ShiftRight, Subtract};
        if self.is_total {
            return;
        }
        if matches!(operator, Divide | Remainder) {
            let is_defined = !right.equals(Expr::zero(right.sort()));
            if self.counts(Check::Division) {
                self.fail_if(!is_defined, Check::Division, span);
            } else {
                self.notes.extend((!is_defined.is_true()).then_some(Note::Division));
                self.assume(is_defined, span);
            }
        }
        if matches!(operator, ShiftLeft | ShiftRight) {
            let is_in_range = right.bv_lt(Expr::bv(left.sort().width(), right.sort().width()), false);
            if self.counts(Check::Shift) {
                let loses_bits =
                    || left.bv_lt(Expr::zero(left.sort()), true).or(operators::overflows(operator, left, right));
                let is_undefined =
                    if signed && operator == ShiftLeft { (!is_in_range).or(loses_bits()) } else { !is_in_range };
                return self.fail_if(is_undefined, Check::Shift, span);
            }
            self.notes.extend((!is_in_range.is_true()).then_some(Note::Shift));
        }
        if !signed || !matches!(operator, Add | Subtract | Multiply | Divide | Remainder | ShiftLeft) {
            return;
        }
        if self.checks_overflow {
            let overflows = operators::overflows(operator, left, right);
            self.edge(ERROR, vec![Statement::Assume(overflows)], span, Wording::Overflow);
            self.assume(!overflows, span);
        } else if self.counts(Check::Overflow) {
            self.fail_if(operators::overflows(operator, left, right), Check::Overflow, span);
        } else {
            self.notes.push(Note::Wraps(operator, left, right));
        }
    }
}
