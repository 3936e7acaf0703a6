//! Results of the C library that depend on earlier calls. One that may not agree with those is a guess.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::results::LETTER_READERS;
use crate::c::tree::{Expression, Kind, Operator, Unary};
use crate::c::types::Type;
use crate::words::is_listed;

const ENVIRONMENT_WRITERS: &str = "setenv unsetenv putenv clearenv";

impl Checker<'_> {
    /// The variable, zero at the start, in which a fact about earlier calls is kept.
    fn remembered(&mut self, fact: &str, ty: Type, span: Span) -> Expression {
        let known = self.history.get(fact).copied();
        let id = known.unwrap_or_else(|| self.add_thread_local(&format!("$history{}", self.history.len()), ty));
        self.history.insert(fact.into(), id);
        self.place(id, span)
    }

    fn note(&mut self, fact: &str, span: Span) -> Expression {
        let (flag, yes) = (self.remembered(fact, Type::Bool, span), self.integer(1, Type::Bool, span));
        self.store(flag, yes, span)
    }

    fn is_not_noted(&mut self, fact: &str, span: Span) -> Expression {
        let flag = self.remembered(fact, Type::Bool, span);
        self.unary(Unary::Not, flag, Type::Bool)
    }

    /// The result of a call, which must have no effects, in the light of the earlier ones.
    pub(super) fn after_earlier_calls(
        &mut self,
        name: &str,
        result: Expression,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
    ) -> Result<Expression> {
        let span = result.span;
        if name == "ungetc" {
            steps.push(self.note("pushed back", span));
        } else if is_listed(ENVIRONMENT_WRITERS, name) {
            steps.push(self.note("environment changed", span));
        } else if is_listed(LETTER_READERS, name) && result.ty.is_integer() {
            let is_input = self.is_not_noted("pushed back", span);
            return self.guess_unless(is_input, result);
        } else if let ("getenv", [variable], Some(_)) = (name, arguments, result.ty.pointee())
            && let Some(variable) = self.literal_text(variable).map(|text| text.escape_ascii().to_string())
        {
            let is_real = self.is_as_before(&variable, &result, steps)?;
            return self.guess_unless(is_real, result);
        }
        Ok(result)
    }

    /// Whether `getenv` gives what it gave for that variable last time, if it was asked, in an unchanged environment.
    fn is_as_before(&mut self, variable: &str, result: &Expression, steps: &mut Vec<Expression>) -> Result<Expression> {
        let (span, asked) = (result.span, format!("asked for {variable}"));
        let last = self.remembered(&format!("value of {variable}"), result.ty.clone(), span);
        let is_same = self.binary(Operator::Equal, last.clone(), result.clone(), span)?;
        let (is_first, is_unchanged) =
            (self.is_not_noted(&asked, span), self.is_not_noted("environment changed", span));
        let agrees = self.node(Kind::Or(is_first.into(), is_same.into()), Type::Bool, span);
        let is_real = self.node(Kind::And(is_unchanged.into(), agrees.into()), Type::Bool, span);
        let is_real = self.keep(is_real, steps);
        steps.extend([self.store(last, result.clone(), span), self.note(&asked, span)]);
        Ok(is_real)
    }
}
