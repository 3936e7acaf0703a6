//! `scanf` and its kin. They stop at the first conversion that fails, so their result says which arguments are set.

use std::ops::RangeInclusive;

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::format::{Amount, amount, take_while};
use crate::c::rules::Check;
use crate::c::tree::{Access, Expression, FunctionId, Handed, Kind, Operator};
use crate::c::types::{DataModel, Float, Type};

/// What a conversion stores through its argument.
#[derive(Clone)]
enum Target {
    /// A number, with the most digits that it has if it is decimal and signed.
    Number(Type, Option<u32>),
    /// `%n`, which the result does not count, and whether something before it can fail that is not counted either.
    Position(Type, bool),
    /// `%c`: this many characters.
    Characters(i32),
    /// `%s` or `%[`: at most this many characters, and a zero.
    Text(i32),
    /// Anything else, which may write all of the argument's object.
    Other,
}

/// The conversions of a format that take an argument, or `None` if it is malformed.
fn targets(mut format: &[u8], model: DataModel) -> Option<Vec<Target>> {
    let (mut targets, mut may_fail) = (Vec::new(), false);
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        may_fail |= !format[..start].iter().all(u8::is_ascii_whitespace);
        format = &format[start + 1..];
        let is_skipped = !take_while(&mut format, b"*").is_empty();
        let width = amount(&mut format)?;
        let size = take_while(&mut format, b"hljztLm");
        let letter = *format.split_off_first()?;
        if letter == b'[' {
            // A bracket that comes first is a member of the set.
            let members = format.strip_prefix(b"^").unwrap_or(format).get(1..)?;
            format = &members[members.iter().position(|&byte| byte == b']')?..];
        }
        if letter == b'%' || is_skipped {
            may_fail = true;
        } else {
            targets.push(target(letter, &size, width, may_fail, model));
            may_fail &= letter == b'n';
        }
    }
    Some(targets)
}

fn target(letter: u8, size: &[u8], width: Amount, may_fail: bool, model: DataModel) -> Target {
    let width_or = |absent| if let Amount::Given(width @ 1..) = width { width } else { absent };
    let bytes = match size {
        b"" => 4,
        b"hh" => 1,
        b"h" => 2,
        b"l" | b"z" | b"t" => model.word_bytes(),
        _ => 8,
    };
    let is_float = b"aefgAEFG".contains(&letter);
    match (letter, size) {
        (b'd', _) => Target::Number(Type::integer(bytes, true), Some(width_or(i32::MAX).unsigned_abs())),
        (b'i', _) => Target::Number(Type::integer(bytes, true), None),
        (b'u' | b'o' | b'x' | b'X', _) => Target::Number(Type::integer(bytes, false), None),
        (b'n', _) => Target::Position(Type::integer(bytes, true), may_fail),
        (b'c', b"") => Target::Characters(width_or(1)),
        (b's' | b'[', b"") => Target::Text(width_or(i32::MAX - 1)),
        (_, b"") if is_float => Target::Number(Type::Float(Float::Single), None),
        (_, b"l") if is_float => Target::Number(Type::Float(Float::Double), None),
        (_, b"L") if is_float => Target::Number(Type::Float(Float::Extended), None),
        _ => Target::Other,
    }
}

impl Checker<'_> {
    /// The meaning of a call of `scanf` or `fscanf`, if it is one. The arguments must be ones that `keep` gave.
    pub(super) fn scan(&mut self, id: FunctionId, arguments: &[Expression], span: Span) -> Result<Option<Expression>> {
        let function = &self.program.functions[id.0];
        let position = ["scanf", "fscanf"].iter().position(|name| *name == super::library::plain(&function.name));
        let Some([format, pointers @ ..]) = position.and_then(|position| arguments.get(position..)) else {
            return Ok(None);
        };
        let is_open = self.program.rules.is_open;
        let is_pointer = |pointer: &Expression| pointer.ty.pointee().is_some();
        if function.signature.result != Type::INT || !(is_open || pointers.iter().all(is_pointer)) {
            return Ok(None);
        }
        let targets = self.literal_text(format).and_then(|format| targets(format, self.program.types.model));
        if is_open && targets.as_ref().is_none_or(|all| all.iter().any(|target| matches!(target, Target::Other))) {
            let message =
                format!("`{}` is only supported with a literal format of numbers and narrow text", function.name);
            return Ok(Some(self.refused_call(message, span)));
        }
        let targets = targets.unwrap_or_else(|| vec![Target::Other; pointers.len()]);
        let counted = targets.iter().filter(|target| !matches!(target, Target::Position(..))).count();
        let mut steps = Vec::new();
        let any = self.node(Kind::Arbitrary(Some(id)), Type::INT, span);
        let most = self.integer(counted as i128, Type::INT, span);
        let result = self.between(any, -1, most, &mut steps)?;
        let mut assigned = 0;
        for (index, target) in targets.into_iter().enumerate() {
            assigned += i128::from(!matches!(target, Target::Position(..)));
            let mut needed = self.integer(assigned, Type::INT, span);
            if matches!(target, Target::Position(_, true)) {
                let has_failed = self.node(Kind::Arbitrary(None), Type::Bool, span);
                needed = self.binary(Operator::Add, needed, has_failed, span)?;
            }
            let is_stored = self.binary(Operator::GreaterOrEqual, result.clone(), needed, span)?;
            let store = match pointers.get(index).filter(|pointer| is_pointer(pointer)) {
                Some(pointer) => Some(self.store_scanned(target, pointer.clone(), span)?),
                None => self.violation(Check::Bounds, span),
            };
            steps.push(self.when(is_stored, Vec::from_iter(store), span)?);
        }
        steps.extend(self.library_errno(false, None, span)?);
        steps.push(result);
        Ok(Some(self.sequence(steps, span)))
    }

    fn store_scanned(&mut self, target: Target, pointer: Expression, span: Span) -> Result<Expression> {
        match target {
            Target::Number(ty, digits) => {
                let bound = digits.and_then(|digits| 10_i128.checked_pow(digits));
                self.store_any(pointer, ty, bound.map(|bound| 1 - bound / 10..=bound - 1), span)
            }
            Target::Position(ty, _) => {
                let range = (self.program.types.size(&ty) >= Some(4)).then_some(0..=i32::MAX.into());
                self.store_any(pointer, ty, range, span)
            }
            Target::Characters(1) => self.store_any(pointer, Type::CHAR, None, span),
            Target::Characters(count) => {
                let size = self.integer(count.into(), self.size_type(), span);
                let mut steps = Vec::from_iter(self.range(&pointer, &size, true, span));
                steps.push(self.receive(pointer, size, span)?);
                Ok(self.sequence(steps, span))
            }
            Target::Text(most) => {
                let room = self.integer(i128::from(most) + 1, self.size_type(), span);
                self.call_library("__any_text", vec![pointer, room], span)
            }
            Target::Other => {
                let mut steps = Vec::from_iter(self.touch(&pointer, None, true, span));
                let write = match self.program.rules.tracks_objects() {
                    true => Kind::Unknown {
                        arguments: vec![Handed { value: pointer, access: Access::Fills }],
                        is_library: true,
                    },
                    false => Kind::Clobber(pointer.into()),
                };
                steps.push(self.node(write, Type::Void, span));
                Ok(self.sequence(steps, span))
            }
        }
    }

    /// Stores any value of a type. It lies in a range, if one is given that the type holds.
    fn store_any(
        &mut self,
        pointer: Expression,
        ty: Type,
        range: Option<RangeInclusive<i128>>,
        span: Span,
    ) -> Result<Expression> {
        let (pointer, mut steps) = (self.convert(pointer, &ty.clone().pointer())?, Vec::new());
        let mut value = self.node(Kind::Arbitrary(None), ty.clone(), span);
        let bits = 8 * self.program.types.size(&ty).unwrap_or(1) - 1;
        if let Some(range) = range.filter(|range| range.end() >> bits == 0) {
            value = self.keep(value, &mut steps);
            steps.push(self.assume_in(&value, range)?);
        }
        let place = self.dereference(pointer, ty);
        steps.push(self.store(place, value, span));
        Ok(self.sequence(steps, span))
    }

    /// Input that arrives in `size` bytes. The operands must have no effects.
    pub(super) fn receive(&mut self, pointer: Expression, size: Expression, span: Span) -> Result<Expression> {
        let size = self.convert(size, &self.size_type())?;
        Ok(self.receive_partly(pointer, size.clone(), size, span))
    }

    /// The same, where only the first `set` bytes are sure to arrive.
    pub(super) fn receive_partly(
        &mut self,
        pointer: Expression,
        size: Expression,
        set: Expression,
        span: Span,
    ) -> Expression {
        let mut steps = Vec::from_iter(self.touch(&pointer, Some(&size), true, span));
        let input = Kind::Receive { pointer: pointer.into(), size: Some(size.into()), set: set.into() };
        steps.push(self.node(input, Type::Void, span));
        self.sequence(steps, span)
    }
}
