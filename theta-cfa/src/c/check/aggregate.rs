//! Copies and fills memory one scalar at a time, following the types that the program gives it, so that `memcpy`,
//! `memset` and the assignment of structs do not force memory down to bytes.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use crate::c::rules::Check;
use crate::c::tree::{Expression, Instruction, Kind, Operator, Reach, Unary};
use crate::c::types::{Length, Type};

/// Arrays up to this length are handled without a loop.
const MAX_UNROLLED: u64 = 16;

/// The most scalars and loops that the writing of one object becomes.
const MAX_PARTS: usize = 100_000;

/// The most expressions in a checked program.
const MAX_EXPRESSIONS: u32 = 20_000_000;

/// What each scalar of a destination receives.
#[derive(Clone)]
pub(super) enum Content {
    /// The scalar at the same offset from this address.
    From(Expression),
    /// This `unsigned char` in each byte.
    Bytes(Expression),
    Arbitrary,
}

/// A pointer as it was before any conversion to `void *` or `char *`.
pub(super) fn uncast(pointer: &Expression) -> &Expression {
    let is_untyped = pointer.ty.pointee().is_some_and(|ty| [Type::Void, Type::CHAR, Type::BYTE].contains(ty));
    match &pointer.kind {
        Kind::Unary(Unary::Convert, inner) if is_untyped && inner.ty.pointee().is_some() => uncast(inner),
        _ => pointer,
    }
}

impl Checker<'_> {
    pub(super) fn copy_record(&mut self, place: Expression, value: Expression, span: Span) -> Result<Expression> {
        let (ty, mut steps) = (place.ty.clone(), Vec::new());
        self.size_of(&ty, span)?;
        let (to, from) = (self.address(place)?, self.address(value)?);
        let from = self.keep(from, &mut steps);
        let to = self.keep(to, &mut steps);
        self.write_object(&to, &ty, &Content::From(from), false, &mut steps)?;
        steps.push(self.dereference(to, ty));
        self.after(steps, span)
    }

    /// Writes an object of type `ty`. The addresses must be ones that [`keep`](Self::keep) gave.
    pub(super) fn write_object(
        &mut self,
        to: &Expression,
        ty: &Type,
        content: &Content,
        with_padding: bool,
        steps: &mut Vec<Expression>,
    ) -> Result<()> {
        let span = to.span;
        if self.expressions > MAX_EXPRESSIONS {
            return Err(
                self.error(span, format!("the program expands past the limit of {MAX_EXPRESSIONS} expressions"))
            );
        }
        let mut parts = Vec::new();
        match (ty, self.program.types.record(ty)) {
            (_, Some(record)) if record.is_union => {
                let unit = record.alignment.min(8);
                parts
                    .push((0, Type::Array(Type::integer(unit as u8, false).into(), Length::Fixed(record.size / unit))));
            }
            (_, Some(record)) => {
                let mut covered = 0;
                let gap = |from: u64, to: u64| {
                    (with_padding && to > from)
                        .then(|| (from, Type::Array(Type::BYTE.into(), Length::Fixed(to - from))))
                };
                for member in &record.members {
                    let ty = member.bits.map_or(member.ty.clone(), |field| Type::integer(field.container_bytes, false));
                    let end = member.offset + self.program.types.size(&ty).unwrap_or(0);
                    parts.extend(gap(covered, member.offset));
                    parts.extend((end > covered).then_some((member.offset, ty)));
                    covered = covered.max(end);
                }
                parts.extend(gap(covered, record.size));
            }
            (Type::Array(element, Length::Fixed(length @ ..=MAX_UNROLLED)), _) => {
                let size = self.size_of(element, span)?;
                parts.extend((0..*length).map(|index| (index * size, (**element).clone())));
            }
            (Type::Array(element, Length::Fixed(length)), _) => {
                let count = self.integer((*length).into(), self.size_type(), span);
                steps.push(self.write_elements(to, element, count, content, with_padding, false)?);
            }
            _ if ty.is_scalar() => steps.push(self.write_scalar(to, ty, content)?),
            _ => drop(self.size_of(ty, span)?),
        }
        let before = steps.len();
        for (offset, ty) in parts {
            let mut shifted = |address: &Expression| {
                let place = self.at_offset(address.clone(), offset, ty.clone(), Reach::Any);
                self.address(place)
            };
            let content =
                if let Content::From(from) = content { Content::From(shifted(from)?) } else { content.clone() };
            let to = shifted(to)?;
            self.write_object(&to, &ty, &content, with_padding, steps)?;
            if steps.len() - before > MAX_PARTS {
                return Err(self.error(span, format!("this writes more than {MAX_PARTS} members, which is the limit")));
            }
        }
        Ok(())
    }

    fn write_scalar(&mut self, to: &Expression, ty: &Type, content: &Content) -> Result<Expression> {
        let span = to.span;
        let is_spoiling = matches!(content, Content::Bytes(byte) if !matches!(self.constant(byte), Some(0 | 1)));
        let may_spoil_boolean = *ty == Type::Bool && is_spoiling && self.program.rules.is_open;
        // A `_Bool` would keep only one bit of its byte.
        let mut ty = if *ty == Type::Bool && !matches!(content, Content::Arbitrary) { Type::BYTE } else { ty.clone() };
        let value = match content {
            Content::From(from) => self.dereference(from.clone(), ty.clone()),
            Content::Arbitrary => self.node(Kind::Arbitrary(None), ty.clone(), span),
            Content::Bytes(byte) if self.constant(byte) == Some(0) => self.integer(0, ty.clone(), span),
            Content::Bytes(byte) => {
                ty = Type::integer(self.size_of(&ty, span)? as u8, false);
                let (byte, ones) =
                    (self.convert(byte.clone(), &ty)?, self.integer((u128::MAX / 255) as i128, ty.clone(), span));
                self.node(Kind::Binary(Operator::Multiply, byte.into(), ones.into()), ty.clone(), span)
            }
        };
        let place = self.dereference(to.clone(), ty);
        let store = self.store(place, value, span);
        if !may_spoil_boolean {
            return Ok(store);
        }
        // Input of no length marks the byte as one that need not be 0 or 1.
        let nothing = self.integer(0, self.size_type(), span);
        let steps = vec![self.receive(to.clone(), nothing, span)?, store];
        Ok(self.sequence(steps, span))
    }

    /// A loop that writes `count` elements.
    fn write_elements(
        &mut self,
        to: &Expression,
        element: &Type,
        count: Expression,
        content: &Content,
        with_padding: bool,
        backwards: bool,
    ) -> Result<Expression> {
        let span = to.span;
        let reach = self.constant(&count).map_or(Reach::Any, |count| Reach::UpTo((count as u64).saturating_sub(1)));
        let counter = self.temporary(self.size_type());
        let counter = self.place(counter, span);
        let (zero, one) = (self.integer(0, self.size_type(), span), self.integer(1, self.size_type(), span));
        let next = self.binary(Operator::Add, counter.clone(), one, span)?;
        let index = if backwards {
            self.binary(Operator::Subtract, count.clone(), next.clone(), span)?
        } else {
            counter.clone()
        };
        let mut indexed = |address: &Expression| {
            let ty = Type::Pointer(element.clone().into(), address.ty.pointee_qualifiers());
            self.advance(Expression { ty, ..address.clone() }, index.clone(), 1, reach)
        };
        let content = if let Content::From(from) = content { Content::From(indexed(from)?) } else { content.clone() };
        let (to, mut steps) = (indexed(to)?, Vec::new());
        self.write_object(&to, element, &content, with_padding, &mut steps)?;
        steps.push(self.store(counter.clone(), next, span));
        let (test, body, end) = (self.label(), self.label(), self.label());
        let code = vec![
            Instruction::Evaluate(self.store(counter.clone(), zero, span)),
            Instruction::Label(test),
            Instruction::Branch(self.binary(Operator::Less, counter, count, span)?, body, end),
            Instruction::Label(body),
            Instruction::Evaluate(self.sequence(steps, span)),
            Instruction::Goto(test),
            Instruction::Label(end),
        ];
        Ok(self.node(Kind::Block(code, None), Type::Void, span))
    }

    /// Whether a size is a multiple of `unit` whatever its variables hold, short of wrapping around.
    fn is_multiple(&self, size: &Expression, unit: u64) -> bool {
        match (&size.kind, self.constant(size)) {
            (_, Some(size)) => size % i128::from(unit) == 0,
            (Kind::Binary(Operator::Multiply, left, right), _) => {
                self.is_multiple(left, unit) || self.is_multiple(right, unit)
            }
            (Kind::Unary(Unary::Convert, inner), _) => {
                inner.ty.is_integer() && size.ty == size.ty.promoted() && self.is_multiple(inner, unit)
            }
            _ => unit == 1,
        }
    }

    /// `memcpy` and `memmove` if the second argument is a pointer, and otherwise `memset`.
    pub(super) fn write_memory(
        &mut self,
        [to, source, size]: [Expression; 3],
        may_overlap: bool,
        span: Span,
    ) -> Result<Expression> {
        let typed = [&to, &source].into_iter().filter_map(|pointer| uncast(pointer).ty.pointee());
        let layers = typed.flat_map(|ty| {
            std::iter::successors(Some(ty), |ty| if let Type::Array(inner, _) = ty { Some(&**inner) } else { None })
        });
        let sized =
            layers.filter(|ty| !matches!(ty, Type::Void | Type::Function(_)) && (!may_overlap || ty.is_scalar()));
        let fits =
            |ty: &&Type| self.program.types.size(ty).is_some_and(|unit| unit > 0 && self.is_multiple(&size, unit));
        let element = { sized }.find(fits).cloned().unwrap_or(Type::BYTE);
        let bytes = self.constant(&size).filter(|_| !size.has_effects).and_then(|bytes| u64::try_from(bytes).ok());
        let mut steps = Vec::new();
        let size = self.convert(size, &self.size_type())?;
        let size = if bytes.is_some() { size } else { self.keep(size, &mut steps) };
        let content = if source.ty.pointee().is_some() {
            Content::From(self.keep(source, &mut steps))
        } else {
            let byte = self.convert(source, &Type::BYTE)?;
            Content::Bytes(self.keep(byte, &mut steps))
        };
        let whole = match uncast(&to).kind {
            Kind::Address(id) if bytes.is_some() && bytes == self.program.types.size(&self.variable(id).ty) => Some(id),
            _ => None,
        };
        let to = self.convert(to, &Type::Void.pointer())?;
        let to = Expression { span, ..self.keep(to, &mut steps) };
        steps.extend(self.range(&to, &size, true, span));
        if let Content::From(from) = &content {
            steps.extend(self.range(from, &size, false, span));
            if !may_overlap && self.program.rules.counts(Check::Overlap) {
                steps.push(self.apart([(&to, &size), (from, &size)], span)?);
            }
        }
        let checked = steps.len();
        let unit = self.size_of(&element, span)?;
        let divisor = self.integer(unit.into(), self.size_type(), span);
        let count = self.binary(Operator::Divide, size, divisor, span)?;
        match (&content, bytes, whole) {
            (Content::Bytes(byte), _, Some(variable))
                if self.constant(byte) == Some(0) && self.program.rules.threads.is_none() =>
            {
                steps.push(self.node(Kind::Reset { variable, zeroed: true }, Type::Void, span));
            }
            (Content::From(from), ..) if may_overlap => {
                let is_lower = self.binary(Operator::Less, to.clone(), from.clone(), span)?;
                let forwards = self.write_elements(&to, &element, count.clone(), &content, true, false)?;
                let backwards = self.write_elements(&to, &element, count, &content, true, true)?;
                steps.push(self.conditional(is_lower, forwards, backwards, span)?);
            }
            (_, Some(bytes), _) => {
                self.write_object(
                    &to,
                    &Type::Array(element.into(), Length::Fixed(bytes / unit)),
                    &content,
                    true,
                    &mut steps,
                )?;
            }
            _ => steps.push(self.write_elements(&to, &element, count, &content, true, false)?),
        }
        if self.program.rules.tracks_objects() {
            let writes = self.sequence(steps.split_off(checked), span);
            steps.push(self.node(Kind::InRange(writes.into()), Type::Void, span));
        }
        steps.push(to);
        Ok(self.sequence(steps, span))
    }
}
