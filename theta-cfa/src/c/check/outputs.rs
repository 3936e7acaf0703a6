//! What a function of the C library stores through its arguments. Only what it is sure to store counts as set.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::aggregate::Content;
use super::conventions::{
    ALL_OR_NOTHING, ERROR_NUMBERS, FAIL_WITH_ZERO, INFALLIBLE, INTERRUPTED, OUTPUT_LIMITS, PARTIAL_WRITERS,
    TEXT_WRITERS, WAITERS,
};
use crate::c::tree::{Expression, FunctionId, Kind, Operator};
use crate::c::types::Type;
use crate::words::is_listed;

impl Checker<'_> {
    /// The steps that store the outputs of a call with this result. The operands must be ones that `keep` gave.
    pub(super) fn stored_outputs(
        &mut self,
        id: FunctionId,
        result: &Expression,
        arguments: &[Expression],
        span: Span,
    ) -> Result<Vec<Expression>> {
        let (name, mut steps) = (self.program.functions[id.0].name.clone(), Vec::new());
        let (has_failed, is_exact) = (self.has_failed(&name, result, arguments)?, self.knows_outputs(id, arguments));
        for (index, pointer) in arguments.iter().enumerate() {
            let Some(size) = self.output_size(id, index, arguments, span)? else { continue };
            let room = is_exact.then(|| size.clone());
            let mut output = match (name.as_str(), pointer.ty.pointee()) {
                // `promises.c` stores the members that change.
                ("poll" | "ppoll", _) => continue,
                ("time", Some(ty)) if *ty == result.ty => {
                    let place = self.dereference(pointer.clone(), ty.clone());
                    let store = self.store(place, result.clone(), span);
                    self.convert(store, &Type::Void)?
                }
                _ => self.stored_output(&name, pointer, room.clone(), size.clone(), span)?,
            };
            let limits = self.limits_of_output(&name, pointer, span)?;
            if !limits.is_empty() {
                let steps = self.sequence([vec![output], limits].concat(), span);
                output = self.convert(steps, &Type::Void)?;
            }
            if let Some(has_failed) = has_failed.clone() {
                let remains = self.left_by_failure(&name, pointer, room, span)?;
                output = self.conditional(has_failed, remains, output, span)?;
            }
            let is_given = self.convert(pointer.clone(), &Type::Bool)?;
            steps.push(self.when(is_given, vec![output], span)?);
        }
        Ok(steps)
    }

    /// Whether a result says that the outputs may not have been stored, if that can be.
    fn has_failed(&mut self, name: &str, result: &Expression, arguments: &[Expression]) -> Result<Option<Expression>> {
        let (ty, span) = (result.ty.clone(), result.span);
        let is_fixed = |argument: &Expression| !argument.ty.is_integer() || self.constant(argument).is_some();
        if !(ty.is_integer() || ty.pointee().is_some())
            || (is_listed(INFALLIBLE, name) && arguments.iter().all(is_fixed))
        {
            return Ok(None);
        }
        let may_not_wait = |&(waiter, options): &(&str, usize)| {
            waiter == name && arguments.get(options).is_some_and(|options| self.constant(options) != Some(0))
        };
        let fails_with_zero = is_listed(FAIL_WITH_ZERO, name) || WAITERS.iter().any(may_not_wait);
        if is_listed(PARTIAL_WRITERS, name) {
            return Ok(Some(self.integer(1, Type::Bool, span)));
        }
        let mut compare = |operator, value| {
            let value = self.integer(value, ty.clone(), span);
            self.binary(operator, result.clone(), value, span)
        };
        Ok(Some(if is_listed(ERROR_NUMBERS, name) {
            compare(Operator::NotEqual, 0)?
        } else if is_listed(INTERRUPTED, name) {
            compare(Operator::NotEqual, -1)?
        } else if ty.pointee().is_some() || (fails_with_zero && !ty.is_signed()) {
            compare(Operator::Equal, 0)?
        } else if fails_with_zero {
            let either = Kind::Or(compare(Operator::Equal, 0)?.into(), compare(Operator::Equal, -1)?.into());
            self.node(either, Type::Bool, span)
        } else {
            compare(Operator::Equal, -1)?
        }))
    }

    fn stored_output(
        &mut self,
        name: &str,
        pointer: &Expression,
        room: Option<Expression>,
        size: Expression,
        span: Span,
    ) -> Result<Expression> {
        if is_listed(TEXT_WRITERS, name) && pointer.ty.pointee() == Some(&self.program.types.model.char()) {
            let text = self.call_library("__any_text", vec![pointer.clone(), size], span)?;
            return self.convert(text, &Type::Void);
        }
        self.any_bytes(pointer, room, size, span)
    }

    /// Takes the members of a stored struct to lie in the ranges that the library promises.
    fn limits_of_output(&mut self, name: &str, pointer: &Expression, span: Span) -> Result<Vec<Expression>> {
        let record = pointer.ty.pointee().and_then(|ty| self.program.types.record(ty));
        let mut steps = Vec::new();
        for member in record.map(|record| record.members.clone()).unwrap_or_default() {
            let is_this =
                |entry: &&(&str, &str, i128)| is_listed(entry.0, name) && member.name.as_deref() == Some(entry.1);
            let Some(&(.., most)) = OUTPUT_LIMITS.iter().find(is_this) else { continue };
            let value = self.member_place(pointer.clone(), &member, false);
            steps.push(self.assume_in(&Expression { span, ..value }, 0..=most)?);
        }
        Ok(steps)
    }

    /// Gives any value to `room` bytes, or if that is not known, to the whole object. The first `set` count as set.
    fn any_bytes(
        &mut self,
        pointer: &Expression,
        room: Option<Expression>,
        set: Expression,
        span: Span,
    ) -> Result<Expression> {
        // The type of a member says where pointers may be.
        let is_all = |ty: &Type| self.program.types.size(ty).map(i128::from) == self.constant(&set);
        let Some(member) = self.member_type(pointer).filter(|ty| room.is_some() && is_all(ty)) else {
            let input = Kind::Receive { pointer: pointer.clone().into(), size: room.map(Box::new), set: set.into() };
            return Ok(self.node(input, Type::Void, span));
        };
        let mut steps = Vec::new();
        self.write_object(pointer, &member, &Content::Arbitrary, false, &mut steps)?;
        let writes = self.sequence(steps, span);
        self.convert(writes, &Type::Void)
    }

    /// A call that fails may have changed an output, but need not have set any of it.
    fn left_by_failure(
        &mut self,
        name: &str,
        pointer: &Expression,
        room: Option<Expression>,
        span: Span,
    ) -> Result<Expression> {
        if is_listed(ALL_OR_NOTHING, name) {
            return Ok(self.sequence(Vec::new(), span));
        }
        let (has_begun, nothing) =
            (self.node(Kind::Arbitrary(None), Type::Bool, span), self.integer(0, self.size_type(), span));
        let change = self.any_bytes(pointer, room, nothing, span)?;
        self.when(has_begun, vec![change], span)
    }
}
