//! What a function without a body may write through its arguments.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::aggregate::{Content, uncast};
use super::unknown::Power;
use crate::c::tree::{Access, Expression, FunctionId, Handed, Kind, Reach};
use crate::c::types::{Record, Type};

impl Checker<'_> {
    /// Whether an argument is one that a function like `printf` only prints.
    pub(super) fn is_printed(&self, id: FunctionId, index: usize) -> bool {
        index > 0 && self.program.functions[id.0].name.ends_with("printf")
    }

    /// Hands the arguments to a function that may do with them what it can. The library's outputs are stored later.
    pub(super) fn hand_over(
        &mut self,
        id: FunctionId,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
        span: Span,
    ) -> Result<()> {
        let (signature, mut handed) = (self.program.functions[id.0].signature.clone(), Vec::new());
        let (buffer, is_library) = (self.filled_buffer(id, arguments), self.power(id) == Power::Library);
        for (index, argument) in arguments.iter().enumerate().filter(|(index, _)| Some(*index) != buffer) {
            let declared = signature.parameters.get(index).unwrap_or(&argument.ty);
            let is_output = is_library && self.output_size(id, index, arguments, span)?.is_some();
            let is_writable = !declared.pointee_qualifiers().is_const && !self.is_printed(id, index) && !is_output;
            let is_shown = !is_output && self.may_return(id, index);
            let mut access = match (is_writable, is_shown) {
                (true, _) => Access::Fills,
                (_, true) => Access::Shows,
                _ => Access::Reads,
            };
            if let Some(ty) = self.member_type(argument).filter(|_| is_writable) {
                self.write_object(argument, &ty, &Content::Arbitrary, false, steps)?;
                access = if is_library {
                    Access::Reads
                } else {
                    self.access_through_member(&ty, declared, &arguments[index..])
                };
            }
            let is_word = self.program.types.size(&argument.ty) >= Some(self.program.types.model.word_bytes().into());
            let is_number = is_library && index < signature.parameters.len() && declared.is_integer();
            if matches!(argument.ty, Type::Record(_)) {
                handed.push(Handed { value: self.address(argument.clone())?, access: Access::Reads });
            } else if declared.pointee().is_some() && !argument.ty.is_float() {
                handed.push(Handed { value: self.convert(argument.clone(), declared)?, access });
            } else if is_word && !is_number && !argument.ty.is_float() {
                handed.push(Handed { value: argument.clone(), access });
            }
        }
        steps.extend(self.register_callbacks(id, arguments)?);
        steps.push(self.node(Kind::Unknown { arguments: handed, is_library }, Type::Void, span));
        Ok(())
    }

    /// What a function may change through the first of some arguments, which points to a member. From a link of a list or
    /// from a first member, code often goes to the struct around it. A number after a `void *` is a size.
    fn access_through_member(&self, member: &Type, declared: &Type, arguments: &[Expression]) -> Access {
        let (types, size) = (&self.program.types, self.program.types.size(member));
        let is_first =
            matches!(&uncast(&arguments[0]).kind, Kind::Offset { index, .. } if self.constant(index) == Some(0));
        let is_link = |record: &Record| record.members.iter().any(|each| each.ty.pointee() == Some(member));
        let count = arguments.get(1).filter(|count| count.ty.is_integer() && declared.pointee() == Some(&Type::Void));
        match (types.record(member), count.map(|count| self.constant(count))) {
            // A race is on a whole object.
            _ if self.program.rules.threads.is_some() => Access::Fills,
            (Some(record), _) if is_first || is_link(&record) => Access::Changes(None),
            (_, Some(count)) => Access::Changes(count.and_then(|count| size.max(count.try_into().ok()))),
            _ => Access::Changes(size),
        }
    }

    /// The type of the member in `&s.member`, which is all of `s` that a function is taken to set.
    pub(super) fn member_type(&self, pointer: &Expression) -> Option<Type> {
        let typed = uncast(pointer);
        let is_member = matches!(typed.kind, Kind::Offset { reach: Reach::Member | Reach::LastMember, .. });
        typed.ty.pointee().filter(|ty| is_member && self.program.types.size(ty).is_some()).cloned()
    }

    /// In SV-COMP's world a function writes just what its arguments point to.
    pub(super) fn write_arguments(
        &mut self,
        id: FunctionId,
        arguments: &[Expression],
        power: Power,
        steps: &mut Vec<Expression>,
    ) -> Result<()> {
        let (signature, mut writes) = (self.program.functions[id.0].signature.clone(), Vec::new());
        for (index, argument) in arguments.iter().cloned().enumerate().rev() {
            let is_read_only =
                power == Power::Reads || self.is_printed(id, index) || signature.read_only.get(index) == Some(&true);
            if is_read_only || uncast(&argument).ty.pointee().is_none_or(|ty| matches!(ty, Type::Function(_))) {
                steps.push(argument);
                continue;
            }
            let (member, span) = (self.member_type(&argument), argument.span);
            let address = self.keep(argument, steps);
            match member {
                Some(ty) => self.write_object(&address, &ty, &Content::Arbitrary, false, &mut writes)?,
                None => writes.push(self.node(Kind::Clobber(address.into()), Type::Void, span)),
            }
        }
        steps.append(&mut writes);
        Ok(())
    }
}
