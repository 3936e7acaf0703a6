//! Checks expressions.

use lang_c::ast::{self, BinaryOperator, UnaryOperator};
use lang_c::span::Node;
use theta_core::Result;
use theta_core::syntax::Span;

use super::{Checker, Symbol};
use crate::c::input::OMITTED;
use crate::c::tree::{Expression, Kind, Operator, Reach, Unary};
use crate::c::types::{Length, Member, Type};

fn is_omitted(operand: &ast::Expression) -> bool {
    matches!(operand, ast::Expression::Identifier(name) if name.node.name == OMITTED)
}

impl Checker<'_> {
    /// Checks an expression whose value is used.
    pub(super) fn value(&mut self, node: &Node<ast::Expression>) -> Result<Expression> {
        let expression = self.expression(node)?;
        self.decay(expression)
    }

    pub(super) fn condition(&mut self, node: &Node<ast::Expression>) -> Result<Expression> {
        let value = self.value(node)?;
        self.convert(value, &Type::Bool)
    }

    /// Checks an expression, and leaves arrays and functions as they are.
    pub(super) fn expression(&mut self, node: &Node<ast::Expression>) -> Result<Expression> {
        let span = self.span(node);
        let checked = match &node.node {
            ast::Expression::Identifier(name) => self.identifier(&name.node.name, span)?,
            ast::Expression::Constant(constant) => self.literal(&constant.node, span)?,
            ast::Expression::StringLiteral(parts) => self.string(&parts.node, span)?,
            ast::Expression::GenericSelection(selection) => self.generic_selection(&selection.node, span)?,
            ast::Expression::Member(member) => {
                let address = if member.node.operator.node == ast::MemberOperator::Indirect {
                    self.value(&member.node.expression)?
                } else {
                    let record = self.expression(&member.node.expression)?;
                    self.address(record)?
                };
                self.member(address, &member.node.identifier)?
            }
            ast::Expression::Call(call) => self.call(&call.node, span)?,
            ast::Expression::CompoundLiteral(literal) => self.compound_literal(literal)?,
            ast::Expression::SizeOfTy(size) => {
                let ty = self.type_name(&size.node.0)?;
                self.size_expression(&ty, span)?
            }
            ast::Expression::SizeOfVal(size) => {
                let ty = self.type_of(&size.node.0)?;
                self.size_expression(&ty, span)?
            }
            ast::Expression::AlignOf(alignment) => {
                let ty = self.type_name(&alignment.node.0)?;
                self.integer(self.program.types.alignment(&ty).into(), self.size_type(), span)
            }
            ast::Expression::UnaryOperator(unary) => self.unary_expression(&unary.node, span)?,
            ast::Expression::Cast(cast) => {
                let (ty, value) = (self.type_name(&cast.node.type_name)?, self.value(&cast.node.expression)?);
                if ty == Type::Bool && value.ty == ty {
                    self.unary(Unary::Convert, value, ty)
                } else {
                    self.convert(value, &ty)?
                }
            }
            ast::Expression::BinaryOperator(binary) => self.binary_expression(&binary.node, span)?,
            ast::Expression::Conditional(conditional) if is_omitted(&conditional.node.then_expression.node) => {
                let (first, mut steps) = (self.value(&conditional.node.condition)?, Vec::new());
                let first = self.keep(first, &mut steps);
                let (condition, otherwise) =
                    (self.convert(first.clone(), &Type::Bool)?, self.value(&conditional.node.else_expression)?);
                steps.push(self.conditional(condition, first, otherwise, span)?);
                self.sequence(steps, span)
            }
            ast::Expression::Conditional(conditional) => {
                let condition = self.condition(&conditional.node.condition)?;
                let then = self.value(&conditional.node.then_expression)?;
                let otherwise = self.value(&conditional.node.else_expression)?;
                self.conditional(condition, then, otherwise, span)?
            }
            ast::Expression::Comma(items) => {
                let steps = items.iter().map(|item| self.value(item)).collect::<Result<_>>()?;
                self.after(steps, span)?
            }
            ast::Expression::OffsetOf(offset) => self.offset_of(&offset.node, span)?,
            ast::Expression::VaArg(argument) => {
                let ty = self.type_name(&argument.node.type_name)?;
                let list = self.value(&argument.node.va_list)?;
                self.next_argument(list, ty, span)?
            }
            ast::Expression::Statement(block) => self.statement_expression(block)?,
        };
        Ok(Expression { span, ..checked })
    }

    /// Steps with the value of the last. A struct stays a place.
    pub(super) fn after(&mut self, mut steps: Vec<Expression>, span: Span) -> Result<Expression> {
        let Some(last) = steps.pop_if(|last| matches!(last.ty, Type::Record(_))) else {
            return Ok(self.sequence(steps, span));
        };
        let ty = last.ty.clone();
        steps.push(self.address(last)?);
        let address = self.sequence(steps, span);
        Ok(self.dereference(address, ty))
    }

    fn identifier(&mut self, name: &str, span: Span) -> Result<Expression> {
        match self.scopes.find(name).cloned() {
            Some(Symbol::Variable(id)) => Ok(self.place(id, span)),
            Some(Symbol::Enumerator(value, ty)) => Ok(self.integer(value, ty, span)),
            Some(Symbol::Function(id)) => {
                let address = self.function_address(id, span);
                Ok(self.dereference(address, Type::Function(self.program.functions[id.0].signature.clone())))
            }
            None if matches!(name, "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                self.string(&[format!("\"{}\"", self.program.functions[self.function.id.0].name)], span)
            }
            _ => Err(self.error(span, format!("`{name}` is not declared"))),
        }
    }

    fn generic_selection(&mut self, selection: &ast::GenericSelection, span: Span) -> Result<Expression> {
        let ty = super::declarator::adjusted(self.type_of(&selection.expression)?);
        let (mut chosen, mut fitting) = (None, 0);
        for association in &selection.associations {
            match &association.node {
                ast::GenericAssociation::Default(value) => chosen = chosen.or(Some(value)),
                ast::GenericAssociation::Type(case) if self.type_name(&case.node.type_name)? == ty => {
                    (chosen, fitting) = (Some(&case.node.expression), fitting + 1);
                }
                ast::GenericAssociation::Type(_) => {}
            }
        }
        if fitting > 1 {
            return Err(self.error(
                span,
                "a `_Generic` whose cases differ only in qualifiers, or as `char` and `signed char`, is not supported",
            ));
        }
        self.expression(chosen.ok_or_else(|| self.error(span, "no case of this `_Generic` fits"))?)
    }

    /// The indices that lead to a member, through anonymous structs and unions.
    pub(super) fn member_path(&self, ty: &Type, name: &str) -> Option<Vec<usize>> {
        self.program.types.record(ty)?.members.iter().enumerate().find_map(|(index, member)| match &member.name {
            Some(own) => (own == name).then(|| vec![index]),
            None => self.member_path(&member.ty, name).map(|inner| [vec![index], inner].concat()),
        })
    }

    /// A member with its offset from the start of `ty`, and whether it comes last in its struct.
    fn find_member(&self, ty: &Type, name: &Node<ast::Identifier>) -> Result<(Member, bool)> {
        let search = || {
            let mut found = (Member { name: None, ty: ty.clone(), offset: 0, bits: None }, false);
            for index in self.member_path(ty, &name.node.name)? {
                let record = self.program.types.record(&found.0.ty)?;
                let member = record.members[index].clone();
                let is_last = record.is_union || index + 1 == record.members.len();
                found = (Member { offset: found.0.offset + member.offset, ..member }, is_last);
            }
            Some(found)
        };
        search().ok_or_else(|| self.error(self.span(name), format!("there is no member `{}` here", name.node.name)))
    }

    fn member(&mut self, address: Expression, name: &Node<ast::Identifier>) -> Result<Expression> {
        let (member, is_last) = self.find_member(address.ty.pointee().unwrap_or(&Type::Void), name)?;
        Ok(self.member_place(address, &member, is_last))
    }

    pub(super) fn member_place(&mut self, address: Expression, member: &Member, is_last: bool) -> Expression {
        let Some(field) = member.bits else {
            let reach = if is_last { Reach::LastMember } else { Reach::Member };
            return self.at_offset(address, member.offset, member.ty.clone(), reach);
        };
        let span = address.span;
        let container = self.at_offset(address, member.offset, Type::integer(field.container_bytes, false), Reach::Any);
        self.node(Kind::Bits(container.into(), field), member.ty.clone(), span)
    }

    fn offset_of(&mut self, offset: &ast::OffsetOfExpression, span: Span) -> Result<Expression> {
        let ty = self.type_name(&offset.type_name)?;
        let null = self.integer(0, ty.pointer(), span);
        let mut place = self.member(null, &offset.designator.node.base)?;
        for step in &offset.designator.node.members {
            place = match &step.node {
                ast::OffsetMember::Index(index) => {
                    let index = self.value(index)?;
                    self.index(place, index)?
                }
                ast::OffsetMember::Member(name) | ast::OffsetMember::IndirectMember(name) => {
                    let address = self.address(place)?;
                    self.member(address, name)?
                }
            };
        }
        let address = self.address(place)?;
        self.convert(address, &self.size_type())
    }

    fn index(&mut self, array: Expression, index: Expression) -> Result<Expression> {
        let is_last = matches!(&array.kind, Kind::Dereference(a) if matches!(a.kind, Kind::Offset { reach: Reach::LastMember, .. }));
        let reach = match &array.ty {
            // The element past the end is never read, but the address of a part of it may be taken.
            Type::Array(element, Length::Fixed(length @ 1..)) if !is_last => {
                Reach::UpTo(length - u64::from(element.is_scalar()))
            }
            Type::Array(..) if is_last => Reach::UpTo(u32::MAX.into()),
            _ => Reach::Any,
        };
        let (array, index) = (self.decay(array)?, self.decay(index)?);
        let (pointer, index) = if index.ty.pointee().is_some() { (index, array) } else { (array, index) };
        let address = self.advance(pointer, index, 1, reach)?;
        let ty = address.ty.pointee().cloned().unwrap_or(Type::Void);
        Ok(self.dereference(address, ty))
    }

    fn unary_expression(&mut self, unary: &ast::UnaryOperatorExpression, span: Span) -> Result<Expression> {
        use UnaryOperator::*;
        let (operator, operand) = (&unary.operator.node, self.expression(&unary.operand)?);
        if let PreIncrement | PostIncrement | PreDecrement | PostDecrement = operator {
            let step =
                if matches!(operator, PreIncrement | PostIncrement) { Operator::Add } else { Operator::Subtract };
            let one = self.integer(1, Type::INT, span);
            let mut update = self.update(step, operand, one, span)?;
            if let Kind::Assign { yields_old, .. } = &mut update.kind {
                *yields_old = matches!(operator, PostIncrement | PostDecrement);
            }
            return self.promote_assigned(update);
        }
        if *operator == Address {
            let mut address = self.address(operand)?;
            // An address, unlike an element, may lie just past its array.
            if let Kind::Offset { reach: Reach::UpTo(last), .. } = &mut address.kind {
                *last += 1;
            }
            return Ok(address);
        }
        let value = self.decay(operand)?;
        let (kind, ty) = match (operator, value.ty.pointee()) {
            (Indirection, Some(ty)) => {
                let ty = ty.clone();
                return Ok(self.dereference(value, ty));
            }
            (Negate, _) => (Unary::Not, Type::Bool),
            (Plus, _) if value.ty.is_arithmetic() => (Unary::Convert, value.ty.promoted()),
            (Minus, _) if value.ty.is_arithmetic() => (Unary::Negate, value.ty.promoted()),
            (Complement, _) if value.ty.is_integer() => (Unary::Complement, value.ty.promoted()),
            _ => return Err(self.error(span, "the operand has the wrong type for this operator")),
        };
        let value = self.convert(value, &ty)?;
        Ok(self.unary(kind, value, ty))
    }

    /// The value of an assignment to a narrow bit-field is an `int`, as the field's own is.
    fn promote_assigned(&mut self, assignment: Expression) -> Result<Expression> {
        let is_narrow = |place: &Expression| matches!(place.kind, Kind::Bits(_, field) if field.width < 32);
        let promotes = matches!(&assignment.kind, Kind::Assign { place, .. } if is_narrow(place));
        if promotes { self.convert(assignment, &Type::INT) } else { Ok(assignment) }
    }

    pub(super) fn update(
        &mut self,
        operator: Operator,
        place: Expression,
        operand: Expression,
        span: Span,
    ) -> Result<Expression> {
        let mut old = self.node(Kind::Old, place.ty.clone(), place.span);
        if matches!(place.kind, Kind::Bits(_, field) if field.width < 32) {
            old = self.convert(old, &Type::INT)?;
        }
        let value = self.binary(operator, old, operand, span)?;
        self.assign(place, value, span)
    }

    fn binary_expression(&mut self, binary: &ast::BinaryOperatorExpression, span: Span) -> Result<Expression> {
        use BinaryOperator as B;
        let (operator, assigns) = match &binary.operator.node {
            B::Index => {
                let (array, index) = (self.expression(&binary.lhs)?, self.expression(&binary.rhs)?);
                return self.index(array, index);
            }
            logical @ (B::LogicalAnd | B::LogicalOr) => {
                let (left, right) = (self.condition(&binary.lhs)?.into(), self.condition(&binary.rhs)?.into());
                let kind = if *logical == B::LogicalAnd { Kind::And(left, right) } else { Kind::Or(left, right) };
                return Ok(self.node(kind, Type::Bool, span));
            }
            B::Assign => {
                let (place, value) = (self.expression(&binary.lhs)?, self.value(&binary.rhs)?);
                let assignment = self.assign(place, value, span)?;
                return self.promote_assigned(assignment);
            }
            B::Less => (Operator::Less, false),
            B::Greater => (Operator::Greater, false),
            B::LessOrEqual => (Operator::LessOrEqual, false),
            B::GreaterOrEqual => (Operator::GreaterOrEqual, false),
            B::Equals => (Operator::Equal, false),
            B::NotEquals => (Operator::NotEqual, false),
            op @ (B::Multiply | B::AssignMultiply) => (Operator::Multiply, *op != B::Multiply),
            op @ (B::Divide | B::AssignDivide) => (Operator::Divide, *op != B::Divide),
            op @ (B::Modulo | B::AssignModulo) => (Operator::Remainder, *op != B::Modulo),
            op @ (B::Plus | B::AssignPlus) => (Operator::Add, *op != B::Plus),
            op @ (B::Minus | B::AssignMinus) => (Operator::Subtract, *op != B::Minus),
            op @ (B::ShiftLeft | B::AssignShiftLeft) => (Operator::ShiftLeft, *op != B::ShiftLeft),
            op @ (B::ShiftRight | B::AssignShiftRight) => (Operator::ShiftRight, *op != B::ShiftRight),
            op @ (B::BitwiseAnd | B::AssignBitwiseAnd) => (Operator::BitAnd, *op != B::BitwiseAnd),
            op @ (B::BitwiseXor | B::AssignBitwiseXor) => (Operator::BitXor, *op != B::BitwiseXor),
            op @ (B::BitwiseOr | B::AssignBitwiseOr) => (Operator::BitOr, *op != B::BitwiseOr),
        };
        let left = if assigns { self.expression(&binary.lhs)? } else { self.value(&binary.lhs)? };
        let right = self.value(&binary.rhs)?;
        if !assigns {
            return self.binary(operator, left, right, span);
        }
        let update = self.update(operator, left, right, span)?;
        self.promote_assigned(update)
    }

    pub(super) fn conditional(
        &mut self,
        condition: Expression,
        then: Expression,
        otherwise: Expression,
        span: Span,
    ) -> Result<Expression> {
        let is_null = |value: &Expression| self.constant(value) == Some(0);
        let ty = match (&then.ty, &otherwise.ty) {
            (record @ Type::Record(_), other) if record == other => {
                let (ty, then, otherwise) = (record.clone(), self.address(then)?, self.address(otherwise)?);
                let address = self.conditional(condition, then, otherwise, span)?;
                return Ok(self.dereference(address, ty));
            }
            (left, right) if left.is_arithmetic() && right.is_arithmetic() => left.common(right),
            (Type::Void, _) | (_, Type::Void) => Type::Void,
            (Type::Pointer(_), Type::Pointer(right))
                if is_null(&then) || (**right == Type::Void && !is_null(&otherwise)) =>
            {
                otherwise.ty.clone()
            }
            (pointer @ Type::Pointer(_), _) | (_, pointer @ Type::Pointer(_)) => pointer.clone(),
            _ => return Err(self.error(span, "the two results have different types")),
        };
        let (then, otherwise) = (self.convert(then, &ty)?, self.convert(otherwise, &ty)?);
        Ok(self.node(Kind::Conditional(condition.into(), then.into(), otherwise.into()), ty, span))
    }
}
