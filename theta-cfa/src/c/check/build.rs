//! Constructors of typed expressions, which apply C's conversions.

use theta_core::Result;
use theta_core::syntax::Span;

use super::{Checker, Pending};
use crate::c::input::Violation;
use crate::c::operators;
use crate::c::tree::{Expression, FunctionId, Kind, Label, Operator, Reach, Storage, Unary, VariableId};
use crate::c::types::{Integer, Length, Qualified, Qualifiers, Type};

impl Checker<'_> {
    pub(super) fn node(&mut self, kind: Kind, ty: Type, span: Span) -> Expression {
        use Operator::{Add, Divide, Multiply, Remainder, ShiftLeft, Subtract};
        let can_overflow = self.specification.violation == Violation::Overflow && ty.is_signed();
        let own_effects = match &kind {
            Kind::Binary(Divide | Remainder, _, divisor) if ty.is_integer() => {
                can_overflow || !matches!(divisor.kind, Kind::Constant(1..))
            }
            Kind::Binary(Add | Subtract | Multiply | ShiftLeft, ..) | Kind::Unary(Unary::Negate, _) => can_overflow,
            Kind::Assign { .. } | Kind::Call(..) | Kind::Block(..) | Kind::Arbitrary(_) | Kind::Allocate { .. } => true,
            Kind::Reset { .. } | Kind::Clobber(_) | Kind::Assume(_) | Kind::Violate(_) | Kind::Refuse(_) => true,
            Kind::Halt | Kind::Free(..) | Kind::Range { .. } | Kind::FindLeaks(_) | Kind::Unknown { .. } => true,
            Kind::Receive { .. } | Kind::Spawn { .. } | Kind::Join(_) | Kind::ExitThread(_) | Kind::When { .. } => true,
            Kind::BeginAtomic | Kind::EndAtomic | Kind::Touch { .. } | Kind::Promise { .. } => true,
            Kind::PastLimit | Kind::Alive(_) | Kind::Set { .. } | Kind::Retire(_) | Kind::Guess(_) => true,
            Kind::Variable(id) => self.program.rules.is_open && self.variable(*id).qualifiers.is_volatile,
            Kind::Dereference(pointer) => self.program.rules.is_open && pointer.ty.pointee_qualifiers().is_volatile,
            _ => false,
        };
        let has_effects = own_effects || kind.operands().iter().any(|operand| operand.has_effects);
        self.expressions += 1;
        let computes =
            matches!(&kind, Kind::Binary(..)) || matches!(&kind, Kind::Unary(op, _) if !matches!(op, Unary::Narrow(_)));
        let node = Expression { kind, ty: ty.clone(), span, id: self.expressions, has_effects };
        match ty {
            Type::Integer(Integer { bytes, precision, .. }) if computes && precision < 8 * bytes => {
                self.unary(Unary::Narrow(precision), node, ty)
            }
            _ => node,
        }
    }

    pub(super) fn integer(&mut self, value: i128, ty: Type, span: Span) -> Expression {
        let unused = 128 - 8 * self.program.types.size(&ty).unwrap_or(16).min(16);
        self.node(Kind::Constant((value as u128) << unused >> unused), ty, span)
    }

    pub(super) fn size_type(&self) -> Type {
        self.program.types.model.long(false)
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    pub(super) fn sequence(&mut self, mut steps: Vec<Expression>, span: Span) -> Expression {
        if steps.len() == 1 {
            return steps.remove(0);
        }
        let ty = steps.last().map_or(Type::Void, |last| last.ty.clone());
        self.node(Kind::Sequence(steps), ty, span)
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: Expression, ty: Type) -> Expression {
        let span = operand.span;
        self.node(Kind::Unary(operator, Box::new(operand)), ty, span)
    }

    /// The place of a variable.
    pub(super) fn place(&mut self, id: VariableId, span: Span) -> Expression {
        let ty = self.variable(id).ty.clone();
        if let Some(&pointer) = self.array_pointers.get(&id) {
            let address = self.place(pointer, span);
            return self.dereference(address, ty);
        }
        if self.variable(id).storage == Storage::Extern && self.linkage.is_missing(&self.variable(id).name) {
            let null = self.integer(0, ty.pointer(), span);
            return self.dereference(null, ty);
        }
        if !std::mem::replace(&mut self.program.variables[id.0].is_used, true) {
            self.pending.push_back(Pending::Variable(id));
        }
        self.node(Kind::Variable(id), ty, span)
    }

    pub(super) fn function_address(&mut self, id: FunctionId, span: Span) -> Expression {
        let ty = Type::Function(self.program.functions[id.0].signature.clone());
        if self.linkage.is_missing(&self.program.functions[id.0].name) {
            return self.integer(0, ty.pointer(), span);
        }
        if self.requested.insert(id) {
            self.pending.push_back(Pending::Function(id, span));
        }
        self.node(Kind::Function(id), ty.pointer(), span)
    }

    pub(super) fn dereference(&mut self, address: Expression, ty: Type) -> Expression {
        let span = address.span;
        self.node(Kind::Dereference(Box::new(address)), ty, span)
    }

    pub(super) fn address(&mut self, place: Expression) -> Result<Expression> {
        let ty = Qualified { ty: place.ty.clone(), qualifiers: self.program.qualifiers(&place) }.pointer();
        match place.kind {
            Kind::Variable(id) => {
                self.program.variables[id.0].in_memory = true;
                Ok(self.node(Kind::Address(id), ty, place.span))
            }
            Kind::Dereference(address) => Ok(Expression { ty, ..*address }),
            _ => Err(self.error(place.span, "this has no address")),
        }
    }

    /// The value of an expression: arrays and functions become pointers, and bit-fields are promoted.
    pub(super) fn decay(&mut self, expression: Expression) -> Result<Expression> {
        match (&expression.ty, &expression.kind) {
            (Type::Array(element, _), _) => {
                let (qualifiers, natural) =
                    (self.program.qualifiers(&expression), self.program.types.alignment(element));
                let alignment = qualifiers.alignment.filter(|alignment| *alignment < natural);
                let ty = Type::Pointer(element.clone(), Qualifiers { alignment, ..qualifiers });
                let mut first = Expression { ty, ..self.address(expression)? };
                // It no longer points to a member, but into one.
                if let Kind::Offset { reach: reach @ (Reach::Member | Reach::LastMember), .. } = &mut first.kind {
                    *reach = Reach::Any;
                }
                Ok(first)
            }
            (Type::Function(_), _) => self.address(expression),
            (Type::Unsupported(name), _) => Err(self.error(expression.span, format!("{name} are not supported"))),
            (ty, Kind::Bits(_, field)) if field.width < 32 || ty.of_bit_field(field.width) != *ty => {
                let ty = ty.of_bit_field(field.width);
                Ok(self.unary(Unary::Convert, expression, ty))
            }
            _ => Ok(expression),
        }
    }

    /// Whether two types are one struct, as two files of the program know it.
    pub(super) fn are_one_struct(&self, one: &Type, other: &Type) -> bool {
        let types = &self.program.types;
        let layout = |ty| {
            Some((
                types.size(ty)?,
                Vec::from_iter(types.record(ty)?.members.iter().map(|member| (member.name.clone(), member.offset))),
            ))
        };
        self.unit.parts.len() > 1 && layout(one).is_some() && layout(one) == layout(other)
    }

    /// Converts a value as by assignment or a cast.
    pub(super) fn convert(&mut self, value: Expression, ty: &Type) -> Result<Expression> {
        let mixes = |a: &Type, b: &Type| a.is_float() && b.pointee().is_some();
        if value.ty == *ty {
            Ok(Expression { ty: ty.clone(), ..value })
        } else if self.are_one_struct(&value.ty, ty) {
            let address = self.address(value)?;
            Ok(self.dereference(address, ty.clone()))
        } else if *ty == Type::Void {
            let span = value.span;
            let nothing = self.sequence(Vec::new(), span);
            Ok(self.sequence(vec![value, nothing], span))
        } else if value.ty.is_scalar() && ty.is_scalar() && !mixes(&value.ty, ty) && !mixes(ty, &value.ty) {
            Ok(self.unary(Unary::Convert, value, ty.clone()))
        } else if let Type::Unsupported(name) = ty {
            Err(self.error(value.span, format!("{name} are not supported")))
        } else {
            Err(self.error(value.span, "this value cannot be converted to the type that is needed here"))
        }
    }

    /// The size of a type, which for a variable-length array is not a constant.
    pub(super) fn size_expression(&mut self, ty: &Type, span: Span) -> Result<Expression> {
        let Some((element, length)) = variable_dimension(ty) else {
            return Ok(self.integer(self.size_of(ty, span)?.into(), self.size_type(), span));
        };
        let count = match length {
            Length::Variable(length) => self.place(length, span),
            Length::Fixed(length) => self.integer(length.into(), self.size_type(), span),
            Length::Unknown => return Err(self.error(span, "this array has no known length")),
        };
        let element = self.size_expression(element, span)?;
        self.binary(Operator::Multiply, count, element, span)
    }

    /// A pointer moved by some elements, forwards if `sign` is 1 and backwards if it is -1.
    pub(super) fn advance(
        &mut self,
        pointer: Expression,
        index: Expression,
        sign: i64,
        reach: Reach,
    ) -> Result<Expression> {
        let (ty, span) = (pointer.ty.clone(), pointer.span.to(index.span));
        let Some(element) = ty.pointee().filter(|_| index.ty.is_integer()) else {
            return Err(self.error(span, "this needs a pointer or an array, and an integer"));
        };
        let long = self.program.types.model.long(true);
        let mut index = self.convert(index, &long)?;
        let (scale, reach) = if variable_dimension(element).is_some() {
            let mut row = element;
            while let Some((inner, length)) = variable_dimension(row) {
                let count = self.size_expression(&Type::Array(Type::CHAR.into(), length), span)?;
                (index, row) = (self.binary(Operator::Multiply, index, count, span)?, inner);
            }
            index = self.convert(index, &long)?;
            (self.size_of(row, span)?, Reach::Any)
        } else {
            (self.size_of(element, span)?, reach)
        };
        let kind = Kind::Offset { pointer: pointer.into(), index: index.into(), scale: sign * scale as i64, reach };
        Ok(self.node(kind, ty, span))
    }

    /// The place of type `ty` that lies `offset` bytes after an address.
    pub(super) fn at_offset(&mut self, address: Expression, offset: u64, ty: Type, reach: Reach) -> Expression {
        self.part_at(address, offset, ty.into(), reach)
    }

    /// Like [`at_offset`](Self::at_offset), for a part with qualifiers of its own.
    pub(super) fn part_at(&mut self, address: Expression, offset: u64, part: Qualified, reach: Reach) -> Expression {
        let (span, outer, ty) = (address.span, address.ty.pointee_qualifiers(), part.ty);
        let alignment = [outer.alignment, part.qualifiers.alignment].into_iter().flatten().min();
        let pointer = Type::Pointer(ty.clone().into(), Qualifiers { alignment, ..outer.with(part.qualifiers) });
        let index = self.integer(offset.into(), self.program.types.model.long(true), span);
        let kind = Kind::Offset { pointer: address.into(), index: index.into(), scale: 1, reach };
        let address = self.node(kind, pointer, span);
        self.dereference(address, ty)
    }

    /// Applies an operator to two values.
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: Expression,
        right: Expression,
        span: Span,
    ) -> Result<Expression> {
        use Operator::*;
        let compares = operator.is_comparison();
        let takes_floats = compares || matches!(operator, Add | Subtract | Multiply | Divide);
        let fits = |ty: &Type| if takes_floats { ty.is_arithmetic() } else { ty.is_integer() };
        let (left_type, right_type) = match (operator, left.ty.pointee(), right.ty.pointee()) {
            (Add, Some(_), None) => return Ok(Expression { span, ..self.advance(left, right, 1, Reach::Any)? }),
            (Add, None, Some(_)) => return Ok(Expression { span, ..self.advance(right, left, 1, Reach::Any)? }),
            (Subtract, Some(_), None) => return Ok(Expression { span, ..self.advance(left, right, -1, Reach::Any)? }),
            (Subtract, Some(element), Some(_)) => {
                let (size, long) = (self.size_expression(element, span)?, self.program.types.model.long(true));
                let bytes = self.node(Kind::Binary(Subtract, left.into(), right.into()), self.size_type(), span);
                let (bytes, size) = (self.convert(bytes, &long)?, self.convert(size, &long)?);
                return self.binary(Divide, bytes, size, span);
            }
            (_, Some(_), _) if compares => (left.ty.clone(), left.ty.clone()),
            (_, _, Some(_)) if compares => (right.ty.clone(), right.ty.clone()),
            _ if !fits(&left.ty) || !fits(&right.ty) => {
                return Err(self.error(span, "the operands have the wrong types for this operator"));
            }
            (ShiftLeft | ShiftRight, ..) => (left.ty.promoted(), right.ty.promoted()),
            _ => (left.ty.common(&right.ty), left.ty.common(&right.ty)),
        };
        let (left, mut right) = (self.convert(left, &left_type)?, self.convert(right, &right_type)?);
        if let Some(divisor) = matches!(operator, Divide | Remainder).then(|| self.constant(&right)).flatten()
            && !right.has_effects
        {
            right = self.integer(divisor, right_type, right.span);
        }
        let ty = if compares { Type::Bool } else { left_type };
        Ok(self.node(Kind::Binary(operator, left.into(), right.into()), ty, span))
    }

    /// Assigns a value to a place of any type.
    pub(super) fn assign(&mut self, place: Expression, value: Expression, span: Span) -> Result<Expression> {
        if matches!(place.ty, Type::Record(_)) && (place.ty == value.ty || self.are_one_struct(&place.ty, &value.ty)) {
            let value = self.convert(value, &place.ty)?;
            return self.copy_record(place, value, span);
        }
        let value = self.convert(value, &place.ty)?;
        if !place.ty.is_scalar() || !matches!(place.kind, Kind::Variable(_) | Kind::Dereference(_) | Kind::Bits(..)) {
            return Err(self.error(place.span, "this cannot be assigned to"));
        }
        Ok(self.store(place, value, span))
    }

    /// Assigns a scalar to a place of its own type.
    pub(super) fn store(&mut self, place: Expression, value: Expression, span: Span) -> Expression {
        if let Kind::Variable(id) = place.kind {
            self.program.variables[id.0].assignments += 1;
        }
        let ty = place.ty.clone();
        self.node(Kind::Assign { place: place.into(), value: value.into(), yields_old: false }, ty, span)
    }

    /// An expression that has a scalar's present value however often it is evaluated after `steps`.
    pub(super) fn keep(&mut self, value: Expression, steps: &mut Vec<Expression>) -> Expression {
        if is_fixed(&value) || (self.program.rules.is_open && is_set_of_flags(&value)) {
            return value;
        }
        let (temporary, span) = (self.temporary(value.ty.clone()), value.span);
        let place = self.place(temporary, span);
        steps.push(self.store(place, value, span));
        self.place(temporary, span)
    }

    /// Keeps the arguments of a call, in the order in which they are evaluated. A struct is kept by its address.
    pub(super) fn keep_all(&mut self, mut arguments: Vec<Expression>, steps: &mut Vec<Expression>) -> Vec<Expression> {
        let is_backwards = !self.program.types.model.is_arm();
        if is_backwards {
            arguments.reverse();
        }
        let keep = |argument: Expression| match argument.kind {
            _ if argument.ty.is_scalar() => self.keep(argument, steps),
            Kind::Dereference(address) => {
                let address = self.keep(*address, steps);
                self.dereference(address, argument.ty)
            }
            _ => argument,
        };
        let mut kept = Vec::from_iter(arguments.into_iter().map(keep));
        if is_backwards {
            kept.reverse();
        }
        kept
    }

    /// The value of an integer constant expression.
    pub(super) fn constant(&self, expression: &Expression) -> Option<i128> {
        operators::constant(expression, self.program.types.model, &|id| self.constants.get(&id).copied())
    }
}

/// The element and length of an array whose size is known only when the program runs.
pub(super) fn variable_dimension(ty: &Type) -> Option<(&Type, Length)> {
    let Type::Array(element, length) = ty else { return None };
    let varies = matches!(length, Length::Variable(_)) || variable_dimension(element).is_some();
    varies.then_some((element, *length))
}

fn is_set_of_flags(value: &Expression) -> bool {
    match &value.kind {
        Kind::Binary(Operator::BitOr, left, right) => is_set_of_flags(left) && is_set_of_flags(right),
        _ => is_fixed(value),
    }
}

fn is_fixed(value: &Expression) -> bool {
    match &value.kind {
        Kind::Constant(_) | Kind::Address(_) | Kind::Function(_) => true,
        Kind::Offset { pointer, index, .. } => is_fixed(pointer) && is_fixed(index),
        Kind::Unary(Unary::Convert, operand) => is_fixed(operand),
        _ => false,
    }
}
