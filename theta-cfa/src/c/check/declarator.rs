//! Reads the types that specifiers and declarators spell.

use std::sync::Arc;

use lang_c::ast::{self, DeclarationSpecifier, DerivedDeclarator, SpecifierQualifier, TypeSpecifier};
use lang_c::span::Node;
use theta_core::Result;
use theta_core::syntax::Span;

use super::{Checker, Symbol};
use crate::c::tree::{Instruction, Kind, Unary};
use crate::c::types::{Float, Integer, Length, MAX_OBJECT_BYTES, MemberDeclaration, Record, Signature, Type};

/// The most pointers, arrays and functions that a type is derived through.
const MAX_DERIVATIONS: usize = 200;

/// The specifiers of a declaration, sorted by kind.
#[derive(Default)]
pub(super) struct Specifiers<'n> {
    types: Vec<&'n Node<TypeSpecifier>>,
    pub storage: Option<&'n ast::StorageClassSpecifier>,
    pub attributes: Vec<&'n ast::Attribute>,
    /// The attributes after the body of a struct, union or enumeration, which belong to that type.
    type_attributes: Vec<&'n ast::Attribute>,
    pub is_const: bool,
    pub never_returns: bool,
}

impl<'n> Specifiers<'n> {
    pub fn of_declaration(specifiers: &'n [Node<DeclarationSpecifier>]) -> Self {
        let mut sorted = Self::default();
        for specifier in specifiers {
            match &specifier.node {
                DeclarationSpecifier::StorageClass(class) if class.node == ast::StorageClassSpecifier::ThreadLocal => {}
                DeclarationSpecifier::StorageClass(class) => sorted.storage = Some(&class.node),
                DeclarationSpecifier::TypeSpecifier(ty) => sorted.types.push(ty),
                DeclarationSpecifier::TypeQualifier(q) => sorted.is_const |= q.node == ast::TypeQualifier::Const,
                DeclarationSpecifier::Function(f) => sorted.never_returns |= f.node == ast::FunctionSpecifier::Noreturn,
                DeclarationSpecifier::Alignment(_) => {}
                DeclarationSpecifier::Extension(extensions) => sorted.add_attributes(extensions),
            }
        }
        sorted
    }

    fn of_type(specifiers: &'n [Node<SpecifierQualifier>]) -> Self {
        let mut sorted = Self::default();
        for specifier in specifiers {
            match &specifier.node {
                SpecifierQualifier::TypeSpecifier(ty) => sorted.types.push(ty),
                SpecifierQualifier::TypeQualifier(_) => {}
                SpecifierQualifier::Extension(extensions) => sorted.add_attributes(extensions),
            }
        }
        sorted
    }

    fn add_attributes(&mut self, extensions: &'n [Node<ast::Extension>]) {
        let follows_body = self.types.last().is_some_and(|ty| match &ty.node {
            TypeSpecifier::Struct(record) => record.node.declarations.is_some(),
            TypeSpecifier::Enum(enumeration) => !enumeration.node.enumerators.is_empty(),
            _ => false,
        });
        if follows_body { &mut self.type_attributes } else { &mut self.attributes }.extend(attributes(extensions));
    }
}

fn attributes(extensions: &[Node<ast::Extension>]) -> impl Iterator<Item = &ast::Attribute> {
    extensions
        .iter()
        .filter_map(|node| if let ast::Extension::Attribute(found) = &node.node { Some(found) } else { None })
}

pub(super) fn find_attribute<'n>(attributes: &[&'n ast::Attribute], name: &str) -> Option<&'n ast::Attribute> {
    attributes.iter().copied().find(|attribute| attribute.name.node.trim_matches('_') == name)
}

/// What a declarator declares.
pub(super) struct Declared<'n> {
    pub name: Option<&'n str>,
    pub ty: Type,
    pub attributes: Vec<&'n ast::Attribute>,
    /// The parameter list next to the name.
    pub parameters: Option<&'n DerivedDeclarator>,
}

/// The type that a parameter declared with `ty` has.
pub(super) fn adjusted(ty: Type) -> Type {
    match &ty {
        Type::Array(element, _) => element.pointer(),
        Type::Function(_) => ty.pointer(),
        _ => ty,
    }
}

impl Checker<'_> {
    pub(super) fn type_name(&mut self, name: &Node<ast::TypeName>) -> Result<Type> {
        let specifiers = Specifiers::of_type(&name.node.specifiers);
        let base = self.base_type(&specifiers)?;
        Ok(self.declarator(base, &specifiers, name.node.declarator.as_ref(), true)?.ty)
    }

    /// The type of an expression that is not evaluated.
    pub(super) fn type_of(&mut self, expression: &Node<ast::Expression>) -> Result<Type> {
        let checked = self.expression(expression)?;
        let mut last = &checked;
        while let Kind::Sequence(items) = &last.kind
            && let Some(item) = items.last()
        {
            last = item;
        }
        let is_truth_value =
            matches!(last.kind, Kind::Binary(..) | Kind::And(..) | Kind::Or(..) | Kind::Unary(Unary::Not, _));
        Ok(if checked.ty == Type::Bool && is_truth_value { Type::INT } else { checked.ty })
    }

    pub(super) fn base_type(&mut self, specifiers: &Specifiers) -> Result<Type> {
        let count = |word: TypeSpecifier| specifiers.types.iter().filter(|ty| ty.node == word).count();
        let (longs, signed) = (count(TypeSpecifier::Long), count(TypeSpecifier::Unsigned) == 0);
        if count(TypeSpecifier::Complex) > 0 {
            return Ok(Type::Unsupported("complex numbers"));
        }
        for specifier in &specifiers.types {
            let span = self.span(specifier);
            return Ok(match &specifier.node {
                TypeSpecifier::Int | TypeSpecifier::Long | TypeSpecifier::Signed | TypeSpecifier::Unsigned => continue,
                TypeSpecifier::Complex => continue,
                TypeSpecifier::Void => Type::Void,
                TypeSpecifier::Bool => Type::Bool,
                TypeSpecifier::Char => Type::integer(1, signed),
                TypeSpecifier::Short => Type::integer(2, signed),
                TypeSpecifier::Float => Type::Float(Float::Single),
                TypeSpecifier::Double => Type::Float(if longs > 0 { Float::Extended } else { Float::Double }),
                TypeSpecifier::TS18661Float(format) => interchange_type(format, signed),
                TypeSpecifier::Atomic(name) => self.type_name(name)?,
                TypeSpecifier::Struct(record) => self.record_type(&record.node, &specifiers.type_attributes, span)?,
                TypeSpecifier::Enum(enumeration) => self.enumeration(&enumeration.node, &specifiers.type_attributes)?,
                TypeSpecifier::TypeOf(of) => match &of.node {
                    ast::TypeOf::Expression(expression) => self.type_of(expression)?,
                    ast::TypeOf::Type(name) => self.type_name(name)?,
                },
                TypeSpecifier::TypedefName(name) => match self.scopes.find(&name.node.name) {
                    Some(Symbol::Type(ty)) => ty.clone(),
                    _ => return Err(self.error(span, format!("`{}` is not a type", name.node.name))),
                },
            });
        }
        Ok(match longs {
            0 => Type::integer(4, signed),
            1 => self.program.types.model.long(signed),
            _ => Type::integer(8, signed),
        })
    }

    /// Applies a declarator to a base type. The lengths of variable-length arrays are computed if `runs`.
    pub(super) fn declarator<'n>(
        &mut self,
        ty: Type,
        specifiers: &Specifiers<'n>,
        mut declarator: Option<&'n Node<ast::Declarator>>,
        runs: bool,
    ) -> Result<Declared<'n>> {
        let mut declared = Declared { name: None, ty, attributes: specifiers.attributes.clone(), parameters: None };
        while let Some(current) = declarator.take() {
            declared.attributes.extend(attributes(&current.node.extensions));
            // Stars apply from the left, and then brackets from the right.
            let is_star = |derived: &&Node<_>| matches!(derived.node, DerivedDeclarator::Pointer(_));
            let all = || current.node.derived.iter();
            for derived in all().filter(is_star).chain(all().rev().filter(|derived| !is_star(derived))) {
                declared.ty = self.derive(declared.ty, derived, runs)?;
                declared.parameters = Some(&derived.node);
            }
            match &current.node.kind.node {
                ast::DeclaratorKind::Abstract => {}
                ast::DeclaratorKind::Identifier(name) => declared.name = Some(&name.node.name),
                ast::DeclaratorKind::Declarator(inner) => declarator = Some(inner),
            }
        }
        if let Some(mode) = find_attribute(&declared.attributes, "mode") {
            declared.ty = self.with_mode(&declared.ty, mode);
        }
        if find_attribute(&declared.attributes, "vector_size").is_some() {
            declared.ty = Type::Unsupported("vector types");
        }
        Ok(declared)
    }

    fn with_mode(&self, ty: &Type, mode: &ast::Attribute) -> Type {
        let name = match mode.arguments.first().map(|argument| &argument.node) {
            Some(ast::Expression::Identifier(name)) => name.node.name.trim_matches('_'),
            _ => "",
        };
        let bytes = match name {
            "QI" | "byte" => 1,
            "HI" => 2,
            "SI" => 4,
            "DI" => 8,
            "TI" => 16,
            "word" | "pointer" => self.program.types.model.word_bytes(),
            _ => return Type::Unsupported("types with this `mode` attribute"),
        };
        Type::integer(bytes, ty.is_signed())
    }

    fn derive(&mut self, ty: Type, derived: &Node<DerivedDeclarator>, runs: bool) -> Result<Type> {
        let inner = std::iter::successors(Some(&ty), |ty| match ty {
            Type::Pointer(inner) | Type::Array(inner, _) => Some(&**inner),
            Type::Function(signature) => Some(&signature.result),
            _ => None,
        });
        if inner.count() > MAX_DERIVATIONS {
            let message = format!("this type is derived more often than the limit of {MAX_DERIVATIONS} times");
            return Err(self.error(self.span(derived), message));
        }
        let mut signature = Signature::returning(ty.clone());
        match &derived.node {
            DerivedDeclarator::Pointer(_) | DerivedDeclarator::Block(_) => return Ok(ty.pointer()),
            DerivedDeclarator::Array(array) => return Ok(Type::Array(ty.into(), self.length(&array.node.size, runs)?)),
            DerivedDeclarator::KRFunction(_) => {}
            DerivedDeclarator::Function(function) => {
                signature.is_variadic = function.node.ellipsis == ast::Ellipsis::Some;
                self.scopes.enter();
                for parameter in &function.node.parameters {
                    let specifiers = Specifiers::of_declaration(&parameter.node.specifiers);
                    let base = self.base_type(&specifiers)?;
                    let is_direct = base.pointee().is_none();
                    let declared = self.declarator(base, &specifiers, parameter.node.declarator.as_ref(), false)?;
                    let ty = adjusted(declared.ty);
                    if ty != Type::Void {
                        let has_one_star = is_direct && ty.pointee().is_some_and(|inner| inner.pointee().is_none());
                        signature.read_only.push(specifiers.is_const && has_one_star);
                        signature.parameters.push(ty);
                    }
                }
                self.scopes.leave();
            }
        }
        Ok(Type::Function(Arc::new(signature)))
    }

    fn length(&mut self, size: &ast::ArraySize, runs: bool) -> Result<Length> {
        let (ast::ArraySize::VariableExpression(node) | ast::ArraySize::StaticExpression(node)) = size else {
            return Ok(Length::Unknown);
        };
        // The lengths in a prototype may name its parameters, and matter only in the definition.
        let length = match self.value(node) {
            Err(_) if !runs => return Ok(Length::Unknown),
            checked => checked?,
        };
        let span = length.span;
        match self.constant(&length) {
            Some(length) => {
                u64::try_from(length).map(Length::Fixed).map_err(|_| self.error(span, "this length is negative"))
            }
            None if !runs => Ok(Length::Unknown),
            None if self.scopes.at_file_level() => Err(self.error(span, "this length is not a constant")),
            None => {
                let variable = self.temporary(self.size_type());
                let place = self.place(variable, span);
                let assignment = self.assign(place, length, span)?;
                self.function.body.code.push(Instruction::Evaluate(assignment));
                Ok(Length::Variable(variable))
            }
        }
    }

    pub(super) fn constant_expression(&mut self, node: &Node<ast::Expression>) -> Result<i128> {
        let value = self.value(node)?;
        self.constant(&value).ok_or_else(|| self.error(value.span, "this is not an integer constant"))
    }

    /// The alignment that `aligned` attributes ask for, or 1.
    fn requested_alignment(&mut self, attributes: &[&ast::Attribute], span: Span) -> Result<u64> {
        let alignment = match find_attribute(attributes, "aligned").map(|attribute| attribute.arguments.first()) {
            None => 1,
            Some(None) => 16,
            Some(Some(argument)) => self.constant_expression(argument)?,
        };
        let valid =
            u64::try_from(alignment).ok().filter(|alignment| alignment.is_power_of_two() && *alignment < 1 << 28);
        valid.ok_or_else(|| self.error(span, "an alignment must be a power of two"))
    }

    /// Refuses to give an alignment to a name for a type, since types here do not carry one.
    pub(super) fn aligned_alias(&mut self, declared: &Declared, span: Span) -> Result<Type> {
        let requested = self.requested_alignment(&declared.attributes, span)?;
        let is_plain = requested <= self.program.types.alignment(&declared.ty);
        Ok(if is_plain { declared.ty.clone() } else { Type::Unsupported("typedefs with an `aligned` attribute") })
    }

    fn record_type(&mut self, record: &ast::StructType, attributes: &[&ast::Attribute], span: Span) -> Result<Type> {
        let tag = record.identifier.as_ref().map(|name| format!(" {}", name.node.name));
        let find = if record.declarations.is_some() { super::Scopes::find_innermost } else { super::Scopes::find };
        let index = match tag.as_ref().and_then(|tag| find(&self.scopes, tag)) {
            Some(Symbol::Type(Type::Record(index))) => *index,
            _ => {
                self.program.types.records.push(None);
                let index = self.program.types.records.len() - 1;
                tag.iter().for_each(|tag| self.scopes.declare(tag, Symbol::Type(Type::Record(index))));
                index
            }
        };
        let Some(declarations) = &record.declarations else { return Ok(Type::Record(index)) };
        // Such a record stays incomplete, so it is refused where it is used and not where a header declares it.
        if ["scalar_storage_order", "ms_struct"].iter().any(|name| find_attribute(attributes, name).is_some()) {
            return Ok(Type::Record(index));
        }
        let packing = &self.unit.packing;
        let limit = packing[..packing.partition_point(|(start, _)| *start <= span.start)].last().and_then(|(_, n)| *n);
        let mut members = Vec::new();
        for declaration in declarations {
            if let ast::StructDeclaration::Field(field) = &declaration.node {
                self.members(field, find_attribute(attributes, "packed").is_some(), limit, &mut members)?;
            }
        }
        if self.program.types.records[index].is_some() {
            return Err(self.error(span, "this struct or union is defined twice"));
        }
        if members.iter().fold(0_u64, |sum, member| sum.saturating_add(member.size)) > 1024 * MAX_OBJECT_BYTES {
            return Err(self.error(span, "this type is larger than the limit of 1 TiB"));
        }
        let alignment = self.requested_alignment(attributes, span)?;
        // A record with a member of unknown size stays incomplete, and so is refused when it is used.
        if members.iter().all(|member| !matches!(member.ty, Type::Unsupported(_))) {
            let record = Record::lay_out(record.kind.node == ast::StructKind::Union, members, alignment);
            self.program.types.records[index] = Some(record.into());
        }
        Ok(Type::Record(index))
    }

    fn members(
        &mut self,
        field: &Node<ast::StructField>,
        in_packed: bool,
        limit: Option<u64>,
        members: &mut Vec<MemberDeclaration>,
    ) -> Result<()> {
        let (specifiers, span) = (Specifiers::of_type(&field.node.specifiers), self.span(field));
        let base = self.base_type(&specifiers)?;
        let is_untagged = |ty: &&Node<_>| matches!(&ty.node, TypeSpecifier::Struct(s) if s.node.identifier.is_none());
        let anonymous = field.node.declarators.is_empty() && specifiers.types.iter().any(is_untagged);
        let declarators =
            field.node.declarators.iter().map(|d| (d.node.declarator.as_ref(), d.node.bit_width.as_ref()));
        for (declarator, width) in declarators.chain(anonymous.then_some((None, None))) {
            let Declared { name, mut ty, attributes, .. } =
                self.declarator(base.clone(), &specifiers, declarator, false)?;
            let size = self.program.types.size(&ty);
            if size.is_none() && !matches!(ty, Type::Array(_, Length::Unknown)) {
                ty = Type::Unsupported("members of incomplete type");
            }
            let size = size.unwrap_or(0);
            let width = width.map(|width| self.constant_expression(width)).transpose()?;
            if width.is_some_and(|width| !ty.is_integer() || !(0..=8 * i128::from(size.min(8))).contains(&width)) {
                return Err(self.error(span, "a bit-field must be an integer of at most 64 bits and fit its type"));
            }
            let is_packed = width != Some(0) && (in_packed || find_attribute(&attributes, "packed").is_some());
            let natural = if is_packed { 1 } else { self.program.types.alignment(&ty) };
            let most = limit.filter(|_| width != Some(0)).unwrap_or(u64::MAX);
            let alignment = natural.max(self.requested_alignment(&attributes, span)?).min(most);
            let (name, width) = (name.map(String::from), width.map(|width| width as u32));
            if width.is_some() && alignment > 8 {
                return Err(self.error(span, "bit-fields aligned to more than 8 bytes are not supported"));
            }
            members.push(MemberDeclaration {
                name,
                ty,
                size,
                width,
                alignment,
                is_packed: is_packed || limit.is_some(),
            });
        }
        Ok(())
    }

    fn enumeration(&mut self, enumeration: &ast::EnumType, attributes: &[&ast::Attribute]) -> Result<Type> {
        let tag = enumeration.identifier.as_ref().map(|name| format!(" {}", name.node.name));
        if enumeration.enumerators.is_empty() {
            let known = tag.and_then(|tag| self.scopes.find(&tag));
            return Ok(if let Some(Symbol::Type(ty)) = known { ty.clone() } else { Type::integer(4, false) });
        }
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        for enumerator in &enumeration.enumerators {
            let given = enumerator.node.expression.as_ref().map(|value| self.constant_expression(value));
            let value = given.transpose()?.unwrap_or(next);
            let ty = if i32::try_from(value).is_ok() { Type::INT } else { holding(value, value, 4) };
            self.scopes.declare(&enumerator.node.identifier.node.name, Symbol::Enumerator(value, ty));
            (next, least, greatest) = (value.wrapping_add(1), least.min(value), greatest.max(value));
        }
        let ty = holding(least, greatest, if find_attribute(attributes, "packed").is_some() { 1 } else { 4 });
        tag.iter().for_each(|tag| self.scopes.declare(tag, Symbol::Type(ty.clone())));
        Ok(ty)
    }
}

/// The type that gcc gives to an enumeration of these values.
fn holding(least: i128, greatest: i128, smallest: u8) -> Type {
    let signed = least < 0;
    let fits = |bytes: &u8| least >= -1 << (8 * bytes - 1) && greatest < 1 << (8 * bytes - u8::from(signed));
    let bytes = [1, 2, 4].into_iter().filter(|&bytes| bytes >= smallest).find(fits).unwrap_or(8);
    Type::Integer(Integer { bytes, signed, is_long: false })
}

pub(super) fn interchange_type(format: &ast::TS18661FloatType, signed: bool) -> Type {
    use ast::TS18661FloatFormat::{BinaryExtended, BinaryInterchange, DecimalExtended};
    match (&format.format, format.width) {
        (BinaryInterchange, 32) => Type::Float(Float::Single),
        (BinaryInterchange, 64) | (BinaryExtended, 32) => Type::DOUBLE,
        (BinaryExtended, 64) => Type::Float(Float::Extended),
        (BinaryInterchange, 128) => Type::Float(Float::Quadruple),
        // How `__int128` is spelt for the parser.
        (DecimalExtended, 128) => Type::integer(16, signed),
        _ => Type::Unsupported("decimal and half-precision floats"),
    }
}
