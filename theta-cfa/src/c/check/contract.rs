//! What a function of the C library needs of the pointers that it is given, and what it does to its own objects.

use std::sync::Arc;

use theta_core::Result;
use theta_core::syntax::Span;

use super::aggregate::uncast;
use super::conventions::{
    ALLOCATORS, ALLOCATORS_FOR_NULL, DATE_MEMBERS, EXTENTS, Extent, INPUTS, OPENERS, RELEASERS, SHALLOW, STATEFUL,
    UNOBTRUSIVE, VARIABLES, WIDE,
};
use super::format::take_while;
use super::{Checker, Symbol, library};
use crate::c::rules::Check;
use crate::c::tree::{Access, Expression, FunctionId, Handed, Kind, Operator, Release, Storage};
use crate::c::types::{Length, Member, Signature, Type};
use crate::words::is_listed;

const AF_INET: i128 = 2;
const PROT_WRITE: i128 = 2;

/// The size of an object whose type the library hides.
const HANDLE_BYTES: u64 = 4096;

impl Checker<'_> {
    /// The checks of the pointers that a function without a model is given, but for the one at `skipped`. The arguments
    /// must be ones that `keep` gave.
    pub(super) fn needed_memory(
        &mut self,
        id: FunctionId,
        arguments: &[Expression],
        skipped: Option<usize>,
        span: Span,
    ) -> Result<Vec<Expression>> {
        let (function, mut steps) = (self.program.functions[id.0].clone(), Vec::new());
        for (index, pointer) in arguments.iter().enumerate() {
            let parameter = function.signature.parameters.get(index).unwrap_or(&pointer.ty);
            let is_data = parameter.pointee().is_some_and(|ty| !matches!(ty, Type::Function(_)));
            let is_stream = self.is_stream(parameter);
            let is_checked_elsewhere = Some(index) == skipped || (is_stream && function.name != "fclose");
            if !is_data || is_checked_elsewhere || pointer.ty.pointee().is_none() {
                continue;
            }
            let is_given = self.convert(pointer.clone(), &Type::Bool)?;
            let used = match self.constant(pointer) {
                Some(0) => Vec::new(),
                _ => self.use_argument(id, index, arguments, span)?,
            };
            let is_needed = function.needed_pointers.contains(&index) || is_stream;
            let missing = Vec::from_iter(is_needed.then(|| self.violation(Check::Null, span)).flatten());
            let [used, missing] = [used, missing].map(|steps| self.sequence(steps, span));
            steps.push(self.conditional(is_given, used, missing, span)?);
        }
        steps.extend(self.untracked_allocation(&function.name, arguments, span));
        steps.extend(self.untracked_protection(&function.name, arguments, span));
        Ok(steps)
    }

    /// The use of what lies behind an argument that is not null.
    fn use_argument(
        &mut self,
        id: FunctionId,
        index: usize,
        arguments: &[Expression],
        span: Span,
    ) -> Result<Vec<Expression>> {
        let (function, mut pointer) = (self.program.functions[id.0].clone(), arguments[index].clone());
        let extent = self.extent(id, index, arguments);
        if let Extent::Text(most) = extent {
            let reader = if most.is_some() { "strnlen" } else { "strlen" };
            let is_literal = self.literal_text(&pointer).is_some();
            let operands = [pointer].into_iter().chain(most.map(|at| arguments[at].clone())).collect();
            return Ok(if is_literal { Vec::new() } else { vec![self.call_library(reader, operands, span)?] });
        }
        let declared = function.signature.parameters.get(index);
        let Some(size) = self.bytes(extent, declared, arguments, span)? else {
            let message = format!("`{}` is not supported, since it is not known what memory it uses", function.name);
            return Ok(vec![self.node(Kind::Refuse(message), Type::Void, span)]);
        };
        let mut steps = Vec::new();
        if pointer.ty.pointee().is_some_and(|ty| self.program.types.size(ty).is_none()) {
            // A block from outside holds one object of the first type that it is converted to.
            let typed =
                self.convert(pointer, &Type::Array(Type::Bool.into(), Length::Fixed(HANDLE_BYTES)).pointer())?;
            pointer = self.keep(typed, &mut steps);
        }
        let writes = declared.is_some_and(|ty| !ty.pointee_qualifiers().is_const);
        steps.extend(self.range(&pointer, &size, writes, span));
        if declared.is_some_and(|ty| !self.is_stream(ty)) {
            steps.extend(self.touch(&pointer, Some(&size), writes, span));
        }
        let Some(ty) = declared.and_then(Type::pointee) else { return Ok(steps) };
        let named = self.members_read(&function.name, index, arguments);
        // A struct with pointers, such as `struct tm`, is often filled only in part.
        if named.is_some() || (matches!(extent, Extent::Elements(1)) && !writes && !self.holds_pointers(ty)) {
            let (has_room, mut reads) = (self.convert(size, &Type::Bool)?, Vec::new());
            let typed = self.convert(pointer, &ty.clone().pointer())?;
            self.read_numbers(&typed, ty, named.as_deref(), &mut reads);
            steps.push(self.when(has_room, reads, span)?);
        }
        Ok(steps)
    }

    /// The names of the members that a function reads behind an argument, if it is known to pick some.
    fn members_read(&self, name: &str, index: usize, arguments: &[Expression]) -> Option<String> {
        if (name, index) != ("strftime", 3) {
            return INPUTS.iter().find(|entry| (entry.0, entry.1) == (name, index)).map(|entry| entry.2.into());
        }
        let (mut format, mut letters) = (self.literal_text(&arguments[2]).unwrap_or(b"%c"), Vec::new());
        while let Some(start) = format.iter().position(|&byte| byte == b'%') {
            format = &format[start + 1..];
            take_while(&mut format, b"_-^#EO0123456789");
            letters.extend(format.split_off_first());
        }
        let is_read = |entry: &&(&str, &str)| entry.1.bytes().any(|letter| letters.contains(&letter));
        Some(Vec::from_iter(DATE_MEMBERS.iter().filter(is_read).map(|entry| entry.0)).join(" "))
    }

    /// Reads the members of a struct, if `size` bytes take in all of it.
    pub(super) fn read_members(
        &mut self,
        pointer: &Expression,
        ty: &Type,
        size: Expression,
        span: Span,
    ) -> Result<Option<Expression>> {
        let Some(record) = self.program.types.record(ty).filter(|_| self.program.rules.counts(Check::Uninitialised))
        else {
            return Ok(None);
        };
        let (whole, mut reads) = (self.integer(record.size.into(), self.size_type(), span), Vec::new());
        let is_whole = self.binary(Operator::LessOrEqual, whole, size, span)?;
        self.read_numbers(uncast(pointer), ty, None, &mut reads);
        self.when(is_whole, reads, span).map(Some)
    }

    /// Reads a number, the first of an array, or the members of a struct, of which `names` may pick some.
    fn read_numbers(&mut self, pointer: &Expression, ty: &Type, names: Option<&str>, steps: &mut Vec<Expression>) {
        let is_read = |member: &Member| {
            member.bits.is_none()
                && member.name.as_ref().is_some_and(|name| names.is_none_or(|names| is_listed(names, name)))
        };
        match (ty, self.program.types.record(ty)) {
            (Type::Array(element, _), _) => self.read_numbers(pointer, element, None, steps),
            (_, Some(record)) if !record.is_union => {
                for member in Vec::from_iter(record.members.iter().filter(|member| is_read(member)).cloned()) {
                    let place = self.member_place(pointer.clone(), &member, false);
                    if let Kind::Dereference(address) = place.kind {
                        self.read_numbers(&address, &member.ty, None, steps);
                    }
                }
            }
            _ if ty.is_arithmetic() => steps.push(self.dereference(pointer.clone(), ty.clone())),
            _ => {}
        }
    }

    /// The size of what a function stores through an argument, if that is an output whose size is known.
    pub(super) fn output_size(
        &mut self,
        id: FunctionId,
        index: usize,
        arguments: &[Expression],
        span: Span,
    ) -> Result<Option<Expression>> {
        let (function, extent) = (self.program.functions[id.0].clone(), self.extent(id, index, arguments));
        let Some(parameter) = function.signature.parameters.get(index) else {
            return Ok(self.size_for_ioctl(&function.name, &arguments[index]));
        };
        let is_sized = match parameter.pointee() {
            None | Some(Type::Function(_)) => false,
            Some(Type::Void) => !matches!(extent, Extent::Elements(_)),
            Some(ty) => self.program.types.size(ty).is_some() && !self.is_stream(parameter),
        };
        let is_given = arguments[index].ty.pointee().is_some() && self.constant(&arguments[index]) != Some(0);
        let is_output = !parameter.pointee_qualifiers().is_const && self.filled_buffer(id, arguments) != Some(index);
        if is_sized && is_given && is_output { self.bytes(extent, Some(parameter), arguments, span) } else { Ok(None) }
    }

    /// `ioctl` may fill a variable that it is given. What it does behind any other pointer is not known.
    fn size_for_ioctl(&mut self, name: &str, pointer: &Expression) -> Option<Expression> {
        let (Kind::Address(id), "ioctl") = (&uncast(pointer).kind, name) else { return None };
        let size = self.program.types.size(&self.variable(*id).ty)?;
        Some(self.integer(size.into(), self.size_type(), pointer.span))
    }

    /// The size of an extent behind a parameter, unless it is a string or is not known.
    fn bytes(
        &mut self,
        extent: Extent,
        parameter: Option<&Type>,
        arguments: &[Expression],
        span: Span,
    ) -> Result<Option<Expression>> {
        let size_type = self.size_type();
        let element = parameter.and_then(Type::pointee).and_then(|ty| self.program.types.size(ty)).unwrap_or(1);
        let (count, unit) = match extent {
            Extent::Text(_) | Extent::Unknown => return Ok(None),
            Extent::Elements(count) => (self.integer(count, size_type.clone(), span), element),
            Extent::Counted(at) => (arguments[at].clone(), element),
            Extent::Bytes(at) => (arguments[at].clone(), 1),
            Extent::BytesAt(at) => (self.dereference(arguments[at].clone(), Type::integer(4, false)), 1),
            Extent::NetworkAddress => {
                let [inet, short, long] = [AF_INET, 4, 16].map(|number| self.integer(number, Type::INT, span));
                let is_short = self.binary(Operator::Equal, arguments[0].clone(), inet, span)?;
                (self.conditional(is_short, short, long, span)?, 1)
            }
        };
        let (count, unit) = (self.convert(count, &size_type)?, self.integer(unit.into(), size_type, span));
        self.binary(Operator::Multiply, count, unit, span).map(Some)
    }

    /// By the library's custom, the size of a buffer comes after it.
    fn extent(&self, id: FunctionId, index: usize, arguments: &[Expression]) -> Extent {
        let function = &self.program.functions[id.0];
        let (name, parameters) = (function.name.as_str(), &function.signature.parameters);
        let is_number = |at: &usize| arguments.get(*at).is_some_and(|argument| argument.ty.is_integer());
        match EXTENTS.iter().find(|entry| (entry.0, entry.1) == (name, index)).map(|entry| entry.2) {
            Some(Extent::Counted(at) | Extent::Bytes(at)) if !is_number(&at) => return Extent::Unknown,
            Some(Extent::BytesAt(at)) if arguments.get(at).is_none_or(|size| size.ty.pointee().is_none()) => {
                return Extent::Unknown;
            }
            Some(extent) => return extent,
            None => {}
        }
        let Some(parameter) = parameters.get(index) else { return Extent::Elements(1) };
        let is_size = |at: &usize| parameters.get(*at) == Some(&self.size_type()) && is_number(at);
        let next = Some(index + 1).filter(|at| parameters.get(*at).is_some_and(Type::is_integer) && is_number(at));
        let size = (index + 1..parameters.len()).find(is_size).or(next);
        let is_const = parameter.pointee_qualifiers().is_const;
        let is_shallow = self.is_stream(parameter) || is_listed(SHALLOW, name) || library::is_on_threads(name);
        match parameter.pointee() {
            _ if WIDE.split_whitespace().any(|start| name.starts_with(start)) => Extent::Unknown,
            Some(ty) if self.holds_pointers(ty) && !is_shallow => Extent::Unknown,
            Some(ty) if *ty == self.program.types.model.char() => match is_const {
                true => Extent::Text(next.filter(is_size)),
                false => size.map_or(Extent::Unknown, Extent::Counted),
            },
            Some(Type::Void) if is_const => next.filter(is_size).map_or(Extent::Elements(1), Extent::Bytes),
            Some(Type::Void) => size.map_or(Extent::Elements(1), Extent::Bytes),
            _ => Extent::Elements(1),
        }
    }

    /// With `_GNU_SOURCE`, glibc declares the address of a socket as a union of pointers, which is passed as its first.
    pub(super) fn without_transparent_unions(&self, signature: &Arc<Signature>, span: Span) -> Arc<Signature> {
        let first_pointer = |ty: &Type| {
            let record = self.program.types.record(ty).filter(|record| record.is_union)?;
            let are_pointers = record.members.iter().all(|member| member.ty.pointee().is_some());
            record.members.first().filter(|_| are_pointers).map(|member| member.ty.clone())
        };
        if !self.program.rules.is_open || !self.unit.text.is_from_c_library(span) {
            return signature.clone();
        }
        let parameters =
            signature.parameters.iter().map(|ty| first_pointer(ty).unwrap_or_else(|| ty.clone())).collect();
        Arc::new(Signature { parameters, ..Signature::clone(signature) })
    }

    fn holds_pointers(&self, ty: &Type) -> bool {
        match (ty, self.program.types.record(ty)) {
            (Type::Pointer(..), _) => true,
            (Type::Array(element, _), _) => self.holds_pointers(element),
            (_, record) => {
                record.is_some_and(|record| record.members.iter().any(|member| self.holds_pointers(&member.ty)))
            }
        }
    }

    /// The refusal of a call whose block the search for leaks would not know.
    fn untracked_allocation(&mut self, name: &str, arguments: &[Expression], span: Span) -> Option<Expression> {
        let is_named = |buffer: &Expression| matches!(uncast(buffer).kind, Kind::Address(_) | Kind::Offset { .. });
        let may_lack_buffer =
            |&(function, at): &(&str, usize)| function == name && !arguments.get(at).is_some_and(is_named);
        let allocates =
            is_listed(ALLOCATORS, name) || is_listed(OPENERS, name) || ALLOCATORS_FOR_NULL.iter().any(may_lack_buffer);
        let message = format!("the block that `{name}` may allocate is only supported with `--checks no-leak`");
        (allocates && self.program.rules.counts(Check::Leak))
            .then(|| self.node(Kind::Refuse(message), Type::Void, span))
    }

    /// The refusal of a call after which memory from outside may be read-only.
    fn untracked_protection(&mut self, name: &str, arguments: &[Expression], span: Span) -> Option<Expression> {
        let protection = arguments.get(2).filter(|_| is_listed("mmap mmap64 mprotect", name))?;
        let is_writable = self.constant(protection).is_some_and(|flags| flags & PROT_WRITE != 0);
        let message = format!("`{name}` without `PROT_WRITE` is only supported with `--checks no-readonly`");
        (!is_writable && self.program.rules.counts(Check::ReadOnly))
            .then(|| self.node(Kind::Refuse(message), Type::Void, span))
    }

    /// What a function does to the library's own objects: it ends the life of one, or changes the static ones.
    pub(super) fn library_effects(
        &mut self,
        name: &str,
        arguments: &[Expression],
        span: Span,
    ) -> Result<Vec<Expression>> {
        let mut steps = Vec::new();
        if let Some(block) =
            arguments.first().filter(|block| is_listed(RELEASERS, name) && block.ty.pointee().is_some())
        {
            let block = self.convert(block.clone(), &Type::Void.pointer())?;
            steps.push(self.node(Kind::Free(block.into(), Release::Close), Type::Void, span));
        } else if is_listed(STATEFUL, name) {
            let outside = self.node(Kind::Arbitrary(None), Type::Void.pointer(), span);
            let value = self.keep(outside, &mut steps);
            steps.extend(self.touch(&value, None, true, span));
            let arguments = vec![Handed { value, access: Access::Fills }];
            let change = self.node(Kind::Unknown { arguments, is_library: true }, Type::Void, span);
            let mut change = self.guess(change);
            if is_listed(UNOBTRUSIVE, name) {
                let is_changed = self.node(Kind::Arbitrary(None), Type::Bool, span);
                change = self.when(is_changed, vec![change], span)?;
            }
            steps.push(change);
            for name in VARIABLES.split_whitespace() {
                if let Some(&Symbol::Variable(id)) = self.scopes.find(name)
                    && self.variable(id).storage == Storage::Extern
                {
                    let place = self.place(id, span);
                    let any = self.node(Kind::Arbitrary(None), place.ty.clone(), span);
                    steps.push(self.store(place, any, span));
                }
            }
        }
        Ok(steps)
    }
}
