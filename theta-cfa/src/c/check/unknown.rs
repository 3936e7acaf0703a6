//! Calls of functions that have no body and are not built in.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::aggregate::{Content, uncast};
use super::library::{self, ASSERTION_FAILURES, EXITS, READERS};
use crate::c::rules::Check;
use crate::c::tree::{Expression, FunctionId, Kind, Operator};
use crate::c::types::{Member, Type, Types};
use crate::words::is_listed;

/// Functions of the C library that programs often declare themselves.
const STANDARD: &[&str] = &[
    "rand", "random", "srand", "srandom", "getchar", "getc", "fgetc", "scanf", "fscanf", "time", "clock", "sleep",
    "usleep", "fopen", "fclose", "getenv", "fread", "dprintf",
];

/// Functions that read or write a buffer: its position among the arguments, those of the factors of its length, and
/// whether it is written. They return at most the last factor.
const TRANSFERS: &[(&str, usize, &[usize], bool)] = &[
    ("read", 1, &[2], true),
    ("pread", 1, &[2], true),
    ("recv", 1, &[2], true),
    ("recvfrom", 1, &[2], true),
    ("readlink", 1, &[2], true),
    ("getrandom", 0, &[1], true),
    ("epoll_wait", 1, &[2], true),
    ("getloadavg", 0, &[1], true),
    ("fread", 0, &[1, 2], true),
    ("fread_unlocked", 0, &[1, 2], true),
    ("fwrite_unlocked", 0, &[1, 2], false),
    ("write", 1, &[2], false),
    ("pwrite", 1, &[2], false),
    ("send", 1, &[2], false),
    ("sendto", 1, &[2], false),
    ("fwrite", 0, &[1, 2], false),
];

/// Those of the [`READERS`] that cannot fail.
const KEEP_ERRNO: &[&str] = &["free", "va_end", "prefetch", "printk"];

/// Functions that return a block, with the position of its size among their arguments.
const PROVIDERS: &[(&str, usize)] =
    &[("mmap", 1), ("mmap64", 1), ("aligned_alloc", 1), ("memalign", 1), ("valloc", 0), ("sbrk", 0)];

/// How much of the program a function without a body can use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Power {
    /// It changes nothing.
    Reads,
    /// It is part of the C library, and uses only its arguments.
    Library,
    /// It is defined in another file of the program.
    Unknown,
}

/// Whether every byte of a type belongs to a number.
fn is_numbers(ty: &Type, types: &Types) -> bool {
    match (ty, types.record(ty)) {
        (Type::Array(element, _), _) => is_numbers(element, types),
        (_, Some(record)) => {
            let is_plain = |member: &Member| member.bits.is_none() && is_numbers(&member.ty, types);
            let bytes: u64 = record.members.iter().filter_map(|member| types.size(&member.ty)).sum();
            !record.is_union && record.members.iter().all(is_plain) && bytes == record.size
        }
        _ => ty.is_arithmetic(),
    }
}

impl Checker<'_> {
    pub(super) fn power(&self, id: FunctionId) -> Power {
        let function = &self.program.functions[id.0];
        let bare = library::plain(&function.name);
        let is_input =
            self.program.rules.is_open && bare.starts_with("nondet_") && function.signature.parameters.is_empty();
        if READERS.contains(&bare) || bare.starts_with("__VERIFIER_") || is_input {
            Power::Reads
        } else if function.is_from_c_library || STANDARD.contains(&bare) {
            Power::Library
        } else {
            Power::Unknown
        }
    }

    /// What ends the run at a call of this function.
    fn ending(&mut self, id: FunctionId) -> Option<Kind> {
        let (name, never_returns) =
            (self.program.functions[id.0].name.clone(), self.program.functions[id.0].never_returns);
        let exits = EXITS.contains(&library::plain(&name))
            || (ASSERTION_FAILURES.contains(&name.as_str()) && !self.program.rules.is_first);
        if self.violates(&name) {
            Some(Kind::Violate(Check::Assertion))
        } else if let Some(message) =
            library::refusal(&name, &self.program.rules).filter(|_| self.power(id) != Power::Reads && !exits)
        {
            Some(Kind::Refuse(message))
        } else {
            (never_returns || exits).then_some(Kind::Halt)
        }
    }

    pub(super) fn call_without_body(
        &mut self,
        id: FunctionId,
        mut arguments: Vec<Expression>,
        span: Span,
    ) -> Result<Expression> {
        let name = self.program.functions[id.0].name.clone();
        let bare = library::plain(&name);
        if !self.violates(&name)
            && let Some(known) = self.built_in(&name, &mut arguments, span)?
        {
            return Ok(known);
        }
        let (ending, mut steps) = (self.ending(id), Vec::new());
        // A function that never returns, such as a scheduler, can still call back.
        let is_unknown_exit =
            matches!(ending, Some(Kind::Halt)) && !EXITS.contains(&bare) && self.program.rules.is_open;
        let power = if ending.is_none() || is_unknown_exit { self.power(id) } else { Power::Reads };
        let has_contract = self.program.rules.is_open && power == Power::Library;
        let may_free = self.program.rules.is_open && power == Power::Unknown;
        let freed = if may_free { self.freed_argument(id, &arguments) } else { None };
        if self.program.rules.tracks_objects() || self.program.rules.threads.is_some() {
            arguments = self.keep_all(arguments, &mut steps);
            if let Some(scan) = self.scan(id, &arguments, span)? {
                steps.push(scan);
                return Ok(self.sequence(steps, span));
            }
            steps.extend(self.printed_strings(id, &arguments, span)?);
            steps.extend(self.transferred_range(id, &arguments, span)?);
            steps.extend(self.touched_arguments(id, &arguments, power, span));
        }
        self.use_arguments(id, &arguments, power, &mut steps, span)?;
        if let Some((position, release)) = freed {
            steps.push(self.node(Kind::Free(arguments[position].clone().into(), release), Type::Void, span));
        }
        let does_output = ending.is_none() && READERS.contains(&bare) && !KEEP_ERRNO.contains(&bare);
        if power == Power::Unknown || (power == Power::Library && !has_contract) {
            steps.extend(self.change_errno(span));
        }
        // SV-COMP counts memory that was lost before the program aborts.
        if bare == "exit" || (matches!(ending, Some(Kind::Halt)) && !self.program.rules.is_open) {
            steps.extend(self.find_leaks(span));
        }
        let is_input = ending.is_none() && !READERS.contains(&bare);
        let is_the_librarys = has_contract || (does_output && self.program.rules.is_open);
        steps.extend(ending.map(|kind| self.node(kind, Type::Void, span)));
        let ty = self.program.functions[id.0].signature.result.clone();
        let mut fills = Vec::new();
        let mut result = self.any_result(ty, is_input.then_some(id), &mut fills, span)?;
        if has_contract && !fills.is_empty() {
            let members = self.sequence(fills, span);
            fills = vec![self.guess(members)];
        }
        steps.extend(fills);
        result = self.possible_result(id, result, &arguments, &mut steps)?;
        result = self.provided_block(id, result, &arguments, &mut steps)?;
        if is_the_librarys {
            result = self.keep_promises(id, result, &arguments, &mut steps)?;
        } else if may_free && (0..arguments.len()).any(|at| self.may_return(id, at)) {
            result = self.keep(result, &mut steps);
            result = self.or_an_argument(id, result, &arguments)?;
        }
        steps.push(result);
        self.after(steps, span)
    }

    /// What a function needs of its arguments and may do with them, whatever its result is.
    fn use_arguments(
        &mut self,
        id: FunctionId,
        arguments: &[Expression],
        power: Power,
        steps: &mut Vec<Expression>,
        span: Span,
    ) -> Result<()> {
        let function = self.program.functions[id.0].clone();
        match power {
            Power::Library if self.program.rules.is_open => {
                let buffer = self.transfer(id, arguments).map(|(buffer, ..)| buffer);
                steps.extend(self.needed_memory(id, arguments, buffer, span)?);
                self.hand_over(id, arguments, steps, span)?;
                steps.extend(self.library_effects(library::plain(&function.name), arguments, span)?);
                Ok(())
            }
            Power::Unknown if self.program.rules.is_open => {
                let named =
                    if function.signature.is_variadic { function.signature.parameters.len() } else { usize::MAX };
                for pointer in arguments.iter().take(named).filter(|argument| argument.ty.pointee().is_some()) {
                    steps.push(self.node(Kind::Alive(pointer.clone().into()), Type::Void, span));
                }
                self.hand_over(id, arguments, steps, span)
            }
            _ => self.write_arguments(id, arguments, power, steps),
        }
    }

    /// Any value of a type. If it is a scalar, a harness can make it the result of `input`.
    fn any_result(
        &mut self,
        ty: Type,
        input: Option<FunctionId>,
        steps: &mut Vec<Expression>,
        span: Span,
    ) -> Result<Expression> {
        if ty.is_scalar() || ty == Type::Void {
            return Ok(self.node(Kind::Arbitrary(input), ty, span));
        }
        self.size_of(&ty, span)?;
        let temporary = self.temporary(ty);
        let place = self.place(temporary, span);
        let address = self.address(place.clone())?;
        self.write_object(&address, &place.ty, &Content::Arbitrary, false, steps)?;
        Ok(place)
    }

    pub(super) fn transfer(&self, id: FunctionId, arguments: &[Expression]) -> Option<(usize, &'static [usize], bool)> {
        let name = library::plain(&self.program.functions[id.0].name);
        let &(_, buffer, factors, writes) = TRANSFERS.iter().find(|entry| entry.0 == name)?;
        let fits = factors.iter().all(|at| arguments.get(*at).is_some_and(|factor| factor.ty.is_integer()))
            && arguments[buffer].ty.pointee().is_some();
        (fits && self.power(id) != Power::Unknown).then_some((buffer, factors, writes))
    }

    /// The check of the buffer that `read`, `fwrite` and the like are given.
    fn transferred_range(&mut self, id: FunctionId, arguments: &[Expression], span: Span) -> Result<Vec<Expression>> {
        let Some((buffer, factors, writes)) = self.transfer(id, arguments) else { return Ok(Vec::new()) };
        let mut size = self.element_size(id, buffer, span);
        for &at in factors {
            let factor = self.convert(arguments[at].clone(), &self.size_type())?;
            size = self.binary(Operator::Multiply, size, factor, span)?;
        }
        let pointer = &arguments[buffer];
        let mut steps = Vec::from_iter(self.range(pointer, &size, writes, span));
        steps.extend(self.touch(pointer, Some(&size), writes, span));
        // The padding of a struct is never set, and need not be.
        let is_padded = uncast(pointer).ty.pointee().is_some_and(|ty| !is_numbers(ty, &self.program.types));
        if !writes && !is_padded && self.program.rules.counts(Check::Uninitialised) {
            steps.push(self.node(Kind::Set { pointer: pointer.clone().into(), size: size.into() }, Type::Void, span));
        } else if let Some(ty) = uncast(pointer).ty.pointee().filter(|_| !writes && self.program.rules.is_open) {
            steps.extend(self.read_members(pointer, ty, size, span)?);
        }
        Ok(steps)
    }

    /// The size of what a function counts in the buffer at a position.
    fn element_size(&mut self, id: FunctionId, buffer: usize, span: Span) -> Expression {
        let element = self.program.functions[id.0].signature.parameters.get(buffer).and_then(Type::pointee);
        let bytes = element.filter(|_| is_listed("epoll_wait getloadavg", &self.program.functions[id.0].name));
        self.integer(bytes.and_then(|ty| self.program.types.size(ty)).unwrap_or(1).into(), self.size_type(), span)
    }

    /// The uses that a function may make of what its other arguments point to.
    fn touched_arguments(
        &mut self,
        id: FunctionId,
        arguments: &[Expression],
        power: Power,
        span: Span,
    ) -> Vec<Expression> {
        let (signature, mut steps) = (self.program.functions[id.0].signature.clone(), Vec::new());
        let buffer = self.transfer(id, arguments).map(|(buffer, ..)| buffer);
        if power == Power::Reads || !self.program.rules.watches_races() {
            return steps;
        }
        for (index, argument) in arguments.iter().enumerate() {
            let is_shareable =
                self.literal_text(argument).is_some() || (power == Power::Library && self.is_stream(&argument.ty));
            // `needed_memory` knows how much of these is used.
            let is_sized = self.program.rules.is_open && power == Power::Library && index < signature.parameters.len();
            if argument.ty.pointee().is_none() || Some(index) == buffer || is_shareable || is_sized {
                continue;
            }
            let declared = signature.parameters.get(index).unwrap_or(&argument.ty);
            let writes = !declared.pointee_qualifiers().is_const && !self.is_printed(id, index);
            let size = self.member_type(argument).and_then(|ty| self.program.types.size(&ty));
            let size = size.map(|size| self.integer(size.into(), self.size_type(), span));
            steps.extend(self.touch(argument, size.as_ref(), writes, span));
        }
        steps
    }

    /// The position of the buffer that `read` and the like fill as far as their result says.
    pub(super) fn filled_buffer(&self, id: FunctionId, arguments: &[Expression]) -> Option<usize> {
        let counts = self.program.rules.is_open && self.program.functions[id.0].signature.result.is_integer();
        self.transfer(id, arguments).filter(|&(.., writes)| writes && counts).map(|(buffer, ..)| buffer)
    }

    /// The step that fills that buffer.
    pub(super) fn received_bytes(
        &mut self,
        id: FunctionId,
        result: &Expression,
        arguments: &[Expression],
        span: Span,
    ) -> Result<Option<Expression>> {
        let (Some(buffer), Some((_, factors, _))) = (self.filled_buffer(id, arguments), self.transfer(id, arguments))
        else {
            return Ok(None);
        };
        let (pointer, count) = (arguments[buffer].clone(), self.convert(result.clone(), &self.size_type())?);
        if let &[item, most] = factors {
            return self.received_items(pointer, count, [&arguments[item], &arguments[most]], span).map(Some);
        }
        let (zero, element) = (self.integer(0, result.ty.clone(), span), self.element_size(id, buffer, span));
        let has_read = self.binary(Operator::Greater, result.clone(), zero, span)?;
        let most = self.convert(arguments[factors[0]].clone(), &self.size_type())?;
        let count = match self.program.functions[id.0].name.starts_with("recv") {
            true => {
                let fits = self.binary(Operator::Less, count.clone(), most.clone(), span)?;
                self.conditional(fits, count, most, span)?
            }
            false => count,
        };
        let size = self.binary(Operator::Multiply, count, element, span)?;
        let input = self.receive(pointer, size, span)?;
        self.when(has_read, vec![input], span).map(Some)
    }

    /// `fread` stores `count` items, and where those are not the `most`, it may have stored a part of the next.
    fn received_items(
        &mut self,
        pointer: Expression,
        count: Expression,
        [item, most]: [&Expression; 2],
        span: Span,
    ) -> Result<Expression> {
        let (ty, is_byte) = (self.size_type(), self.constant(item) == Some(1));
        let (item, most) = (self.convert(item.clone(), &ty)?, self.convert(most.clone(), &ty)?);
        let set = self.binary(Operator::Multiply, count, item.clone(), span)?;
        if is_byte {
            return self.receive(pointer, set, span);
        }
        let (room, one) = (self.binary(Operator::Multiply, most, item.clone(), span)?, self.integer(1, ty, span));
        let is_short = self.binary(Operator::Less, set.clone(), room, span)?;
        let part = self.binary(Operator::Subtract, item, one, span)?;
        let with_part = self.binary(Operator::Add, set.clone(), part, span)?;
        let size = self.conditional(is_short, with_part, set.clone(), span)?;
        Ok(self.receive_partly(pointer, size, set, span))
    }

    /// The result of a function, with the size of its block if that is one of the arguments.
    fn provided_block(
        &mut self,
        id: FunctionId,
        result: Expression,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
    ) -> Result<Expression> {
        let provider = PROVIDERS.iter().find(|entry| entry.0 == self.program.functions[id.0].name);
        let size = provider.and_then(|&(_, position)| arguments.get(position)).filter(|size| size.ty.is_integer());
        let Some(size) = size.filter(|_| self.program.rules.counts(Check::Extent) && result.ty.pointee().is_some())
        else {
            return Ok(result);
        };
        let (size, span) = (self.convert(size.clone(), &self.size_type())?, result.span);
        let result = self.keep(result, steps);
        steps.push(self.node(Kind::Promise { pointer: result.clone().into(), size: size.into() }, Type::Void, span));
        Ok(result)
    }

    /// An arbitrary integer that is taken to lie in a range.
    pub(super) fn between(
        &mut self,
        any: Expression,
        least: i128,
        most: Expression,
        steps: &mut Vec<Expression>,
    ) -> Result<Expression> {
        let span = any.span;
        let least = self.integer(least, any.ty.clone(), span);
        let result = self.keep(any, steps);
        for (low, high) in [(least, result.clone()), (result.clone(), most)] {
            let holds = self.binary(Operator::LessOrEqual, low, high, span)?;
            steps.push(self.node(Kind::Assume(holds.into()), Type::Void, span));
        }
        Ok(result)
    }
}
