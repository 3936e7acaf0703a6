//! Checks calls, and gives a meaning to those of built-in functions.

use std::sync::Arc;

use lang_c::ast;
use theta_core::Result;
use theta_core::syntax::Span;

use super::library::{self, ASSERTION_FAILURES, ERRNO, EXITS, FORMATTERS, FloatFunction, float_function};
use super::{Checker, Symbol};
use crate::c::input::Violation;
use crate::c::operators;
use crate::c::rules::Check;
use crate::c::tree::{BlockId, Expression, FunctionId, Kind, Operator, Release, Unary};
use crate::c::types::{Float, Signature, Type};
use crate::words::is_listed;

const ENOMEM: i128 = 12;

impl Checker<'_> {
    pub(super) fn violates(&self, name: &str) -> bool {
        let is_current = !self.program.rules.is_first;
        match &self.specification.violation {
            Violation::Assertion => {
                matches!(name, "reach_error" | "__VERIFIER_error")
                    || (name.starts_with("__assert") && EXITS.contains(&name))
                    || (is_current && ASSERTION_FAILURES.contains(&name))
            }
            Violation::Call(function) => {
                function == name || (is_current && self.specification.is_word && name == "__VERIFIER_error")
            }
            _ => false,
        }
    }

    pub(super) fn call(&mut self, call: &ast::CallExpression, span: Span) -> Result<Expression> {
        let named = match &call.callee.node {
            ast::Expression::Identifier(name) => self.named_function(&name.node.name),
            _ => None,
        };
        let arguments = call.arguments.iter().map(|argument| self.value(argument)).collect::<Result<_>>()?;
        self.watch_call(arguments, span, |checker, arguments| checker.call_with(call, named, arguments, span))
    }

    fn call_with(
        &mut self,
        call: &ast::CallExpression,
        named: Option<FunctionId>,
        mut arguments: Vec<Expression>,
        span: Span,
    ) -> Result<Expression> {
        let callee = match named {
            None => self.value(&call.callee)?,
            Some(id) => {
                arguments = self.with_live_handles(id, arguments)?;
                let function = &self.program.functions[id.0];
                let has_body = function.is_defined
                    || library::has_definition(&function.name, &self.program.rules)
                    || self.linkage.is_missing(&function.name);
                if !has_body || self.violates(&function.name) || self.is_section_mark(&function.name) {
                    self.use_up_list(id, &mut arguments);
                    return self.call_without_body(id, arguments, span);
                }
                let id = self.for_use_of_result(id, span);
                let id = self.copy_for_call(id);
                let callee = self.function_address(id, span);
                if let Some(error) = self.failure_to_start(id, span) {
                    return self.call_or_fail(callee, arguments, error, span);
                } else if self.compares_literals(id, &arguments) {
                    let difference = self.call_through(callee, arguments, span)?;
                    return self.call_library("__difference_or_sign", vec![difference], span);
                }
                callee
            }
        };
        self.call_through(callee, arguments, span)
    }

    /// Whether a call is one of `strcmp` or its kin that gcc may compute itself.
    fn compares_literals(&self, id: FunctionId, arguments: &[Expression]) -> bool {
        let function = &self.program.functions[id.0];
        let compares = !function.is_defined && is_listed("strcmp strncmp memcmp", library::plain(&function.name));
        compares && self.program.rules.is_open && arguments.iter().take(2).all(|text| self.literal_text(text).is_some())
    }

    /// Calls a function of our library.
    pub(super) fn call_library(&mut self, name: &str, arguments: Vec<Expression>, span: Span) -> Result<Expression> {
        let id = self.named_function(&format!("__builtin_{name}"));
        let callee = self.function_address(id.ok_or_else(|| self.error(span, "this is not a function"))?, span);
        self.call_through(callee, arguments, span)
    }

    /// The function that a called name stands for. A name that is not declared is a function, as in C89.
    pub(super) fn named_function(&mut self, name: &str) -> Option<FunctionId> {
        match self.scopes.find(name).or(self.linked.get(name)) {
            Some(Symbol::Function(id)) => Some(*id),
            Some(_) => None,
            None => {
                let signature = Signature::returning(self.implicit_result(name));
                Some(self.declare_function(name, Arc::new(signature), false))
            }
        }
    }

    /// `int`, but for the library functions that gcc knows without a declaration.
    fn implicit_result(&mut self, name: &str) -> Type {
        let ours = library::definition(name, &self.program.rules).and_then(|definition| {
            let specifiers = super::declarator::Specifiers::of_declaration(&definition.specifiers);
            let base = self.base_type(&specifiers).ok()?;
            self.declarator(base, &specifiers, Some(&definition.declarator), false).ok().map(|declared| declared.ty)
        });
        if let Some(Type::Function(signature)) = ours { signature.result.clone() } else { Type::INT }
    }

    pub(super) fn call_through(
        &mut self,
        callee: Expression,
        mut arguments: Vec<Expression>,
        span: Span,
    ) -> Result<Expression> {
        let Some(Type::Function(signature)) = callee.ty.pointee().cloned() else {
            return Err(self.error(callee.span, "this is not a function"));
        };
        if arguments.len() < signature.parameters.len() {
            return Err(self.error(span, "this call has too few arguments"));
        }
        let mut passed = Vec::new();
        let result = matches!(signature.result, Type::Record(_)).then(|| self.temporary(signature.result.clone()));
        if let Some(result) = result {
            self.size_of(&signature.result, span)?;
            let place = self.place(result, span);
            passed.push(self.address(place)?);
        }
        let further = signature.is_variadic.then(|| arguments.split_off(signature.parameters.len()));
        for (index, argument) in arguments.into_iter().enumerate() {
            let argument = match signature.parameters.get(index) {
                Some(ty) => self.convert(argument, ty)?,
                None if argument.ty == Type::Void => return Err(self.error(argument.span, "this has no value")),
                None => argument,
            };
            passed.push(if argument.ty.is_scalar() { argument } else { self.address(argument)? });
        }
        passed.extend(further.map(|further| self.pack_arguments(further, span)).transpose()?);
        let ty = if result.is_some() { Type::Void } else { signature.result.clone() };
        let mut steps = vec![self.node(Kind::Call(callee.into(), passed), ty, span)];
        steps.extend(result.map(|result| self.place(result, span)));
        self.after(steps, span)
    }

    /// The meaning of a call that is an operation of its own. It takes the arguments if there is one.
    pub(super) fn built_in(
        &mut self,
        name: &str,
        arguments: &mut Vec<Expression>,
        span: Span,
    ) -> Result<Option<Expression>> {
        if let Some((function, format)) = float_function(name, self.program.types.model.long_double()) {
            return self.float_call(function, format, std::mem::take(arguments), span).map(Some);
        }
        let bare = library::plain(name);
        let (is_prefixed, rules) = (bare != name, self.program.rules.clone());
        if FORMATTERS.contains(&bare) && !rules.is_first {
            return self.format_into(bare, arguments, span);
        }
        if let Some(known) = self.thread_operation(bare, arguments, span)? {
            return Ok(Some(known));
        }
        if let Some(known) = self.atomic_operation(bare, arguments, span)? {
            return Ok(Some(known));
        }
        if let Some(known) = self.memory_operation(bare, arguments, span)? {
            return Ok(Some(known));
        }
        Ok(Some(match (bare, arguments.len()) {
            ("__VERIFIER_assume" | "__CPROVER_assume", 1) => {
                let condition = self.convert(arguments.remove(0), &Type::Bool)?;
                self.node(Kind::Assume(condition.into()), Type::Void, span)
            }
            ("assert", 1) => self.assertion(arguments.remove(0), span)?,
            ("__CPROVER_assert" | "__ESBMC_assert", 2) | ("__VERIFIER_assert", 1) if rules.is_open => {
                self.assertion(arguments.remove(0), span)?
            }
            ("__ESBMC_assume", 1) if rules.is_open => return self.built_in("__VERIFIER_assume", arguments, span),
            ("unreachable", 0) if is_prefixed && rules.counts(Check::Unreachable) => {
                self.node(Kind::Violate(Check::Unreachable), Type::Void, span)
            }
            (_, 0) if ERRNO.contains(&name) => {
                let Some(errno) = self.errno else { return Ok(None) };
                let place = self.place(errno, span);
                self.address(place)?
            }
            ("set_errno", 1) if self.library_use.is_some() => match self.errno.map(|errno| self.place(errno, span)) {
                Some(place) => self.assign(place, arguments.remove(0), span)?,
                None => self.sequence(Vec::new(), span),
            },
            ("change_errno", 0) if self.library_use.is_some() => {
                let change = self.library_errno(false, None, span)?;
                self.sequence(Vec::from_iter(change), span)
            }
            ("out_of_bounds" | "has_ended", 0) if self.library_use.is_some() => {
                let error = self.violation(if bare == "has_ended" { Check::Lifetime } else { Check::Bounds }, span);
                self.sequence(Vec::from_iter(error), span)
            }
            ("of_zero", 0) if self.library_use.is_some() => {
                let error = self.violation(Check::Builtin, span);
                let any = self.node(Kind::Arbitrary(None), Type::INT, span);
                self.sequence(error.into_iter().chain([any]).collect(), span)
            }
            (_, 3) if is_prefixed && bare.ends_with("_overflow") => {
                return self.checked_arithmetic(bare, arguments, span);
            }
            ("sscanf", 2..) => return self.scan_string(arguments, span),
            ("any_int", 0) if is_prefixed => self.node(Kind::Arbitrary(None), Type::INT, span),
            ("malloc" | "alloca", 1) | ("calloc", 2) => self.allocation(bare, std::mem::take(arguments), span)?,
            ("memcpy" | "memmove" | "memset", 3) => {
                let (size, source, to) = (arguments.remove(2), arguments.remove(1), arguments.remove(0));
                let source = match (bare, source.ty.pointee()) {
                    ("memset", _) => self.convert(source, &Type::INT)?,
                    (_, None) => self.convert(source, &Type::Void.pointer())?,
                    _ => source,
                };
                self.write_memory([to, source, size], bare == "memmove", span)?
            }
            ("remainder" | "remainderf" | "remainderl", 2) => {
                let format = [("f", Float::Single), ("l", self.program.types.model.long_double())]
                    .into_iter()
                    .find(|(end, _)| bare.ends_with(end));
                let ty = Type::Float(format.map_or(Float::Double, |(_, format)| format));
                let (left, right) = (self.convert(arguments.remove(0), &ty)?, self.convert(arguments.remove(0), &ty)?);
                let result = self.node(Kind::Binary(Operator::Remainder, left.into(), right.into()), ty, span);
                self.with_domain_error(result)?
            }
            ("va_start" | "va_copy", 2) if is_prefixed => {
                self.start_arguments(std::mem::take(arguments), bare == "va_copy", span)?
            }
            ("expect", 2) if is_prefixed => self.convert(arguments.remove(0), &self.program.types.model.long(true))?,
            ("constant_p", 1) if is_prefixed => {
                self.integer(self.constant(&arguments[0]).is_some().into(), Type::INT, span)
            }
            ("isgreater" | "isgreaterequal" | "isless" | "islessequal" | "islessgreater" | "isunordered", 2) => {
                let mut steps = Vec::new();
                let (left, right) =
                    (self.keep(arguments.remove(0), &mut steps), self.keep(arguments.remove(0), &mut steps));
                let (first, second) = match bare {
                    "isgreater" => (Operator::Greater, Operator::Greater),
                    "isgreaterequal" => (Operator::GreaterOrEqual, Operator::GreaterOrEqual),
                    "isless" => (Operator::Less, Operator::Less),
                    "islessequal" => (Operator::LessOrEqual, Operator::LessOrEqual),
                    "islessgreater" => (Operator::Less, Operator::Greater),
                    _ => (Operator::Less, Operator::GreaterOrEqual),
                };
                let first = self.binary(first, left.clone(), right.clone(), span)?;
                let second = self.binary(second, left, right, span)?;
                let either = self.node(Kind::Or(first.into(), second.into()), Type::Bool, span);
                steps.push(if bare == "isunordered" { self.unary(Unary::Not, either, Type::Bool) } else { either });
                self.sequence(steps, span)
            }
            _ => return Ok(None),
        }))
    }

    fn assertion(&mut self, condition: Expression, span: Span) -> Result<Expression> {
        let condition = self.convert(condition, &Type::Bool)?;
        let stop = Kind::Halt;
        let failure = if self.violates("__assert_fail") { Kind::Violate(Check::Assertion) } else { stop };
        let (failure, nothing) = (self.node(failure, Type::Void, span), self.sequence(Vec::new(), span));
        self.conditional(condition, nothing, failure, span)
    }

    /// `malloc`, `calloc` or `alloca`.
    fn allocation(&mut self, name: &str, mut arguments: Vec<Expression>, span: Span) -> Result<Expression> {
        let (size_type, mut steps) = (self.size_type(), Vec::new());
        let mut size = self.convert(arguments.remove(0), &size_type)?;
        if let Some(count) = arguments.pop() {
            let count = self.convert(count, &size_type)?;
            size = if self.program.rules.is_open {
                self.saturating_product([size, count], &mut steps, span)?
            } else {
                self.binary(Operator::Multiply, size, count, span)?
            };
        }
        if let Some(bytes) = self.constant(&size).filter(|_| !size.has_effects) {
            size = self.integer(bytes, size_type, span);
        }
        let dies_with = (name == "alloca").then_some(BlockId::FUNCTION);
        let allocation = Kind::Allocate { size: size.into(), zeroed: name == "calloc", dies_with };
        let mut block = self.node(allocation, Type::Void.pointer(), span);
        if let Some(errno) = self.errno.filter(|_| self.program.rules.is_open && dies_with.is_none()) {
            block = self.keep(block, &mut steps);
            let (succeeds, nothing) = (self.convert(block.clone(), &Type::Bool)?, self.sequence(Vec::new(), span));
            let (place, reason) = (self.place(errno, span), self.integer(ENOMEM, Type::INT, span));
            let reason = self.store(place, reason, span);
            let reason = self.convert(reason, &Type::Void)?;
            steps.push(self.conditional(succeeds, nothing, reason, span)?);
        }
        steps.push(block);
        Ok(self.sequence(steps, span))
    }

    /// The product of two sizes, or the largest size if it is more than that.
    fn saturating_product(
        &mut self,
        factors: [Expression; 2],
        steps: &mut Vec<Expression>,
        span: Span,
    ) -> Result<Expression> {
        let [left, right] = factors.map(|factor| match self.constant(&factor) {
            Some(value) if !factor.has_effects => self.integer(value, factor.ty, span),
            _ => self.keep(factor, steps),
        });
        let (left, right) = if self.constant(&left).is_some() { (right, left) } else { (left, right) };
        let (most, one) = (self.integer(-1, self.size_type(), span), self.integer(1, self.size_type(), span));
        let is_positive = self.convert(right.clone(), &Type::Bool)?;
        let divisor = self.conditional(is_positive, right.clone(), one, span)?;
        let limit = self.binary(Operator::Divide, most.clone(), divisor, span)?;
        let fits = self.binary(Operator::LessOrEqual, left.clone(), limit, span)?;
        let product = self.binary(Operator::Multiply, left, right, span)?;
        self.conditional(fits, product, most, span)
    }

    /// Whether every allocated block has this alignment.
    fn is_usual_alignment(&self, alignment: &Expression) -> bool {
        self.constant(alignment).is_some_and(|bytes| bytes <= self.program.types.model.largest_alignment().into())
    }

    /// `free`, and the operations on objects with which our library is written.
    fn memory_operation(
        &mut self,
        name: &str,
        arguments: &mut Vec<Expression>,
        span: Span,
    ) -> Result<Option<Expression>> {
        let (is_ours, mut steps) = (self.library_use.is_some(), Vec::new());
        let last = match (name, arguments.len()) {
            ("free", 1) if self.frees_stream(&arguments[0]) => {
                let is_stream = self.convert(arguments.remove(0), &Type::Bool)?;
                self.fail_if(is_stream, Check::Free, span)?
            }
            ("free", 1) if self.program.rules.tracks_objects() => {
                let block = self.convert(arguments.remove(0), &Type::Void.pointer())?;
                if !self.program.rules.watches_races() {
                    return Ok(Some(self.node(Kind::Free(block.into(), Release::Free), Type::Void, span)));
                }
                let block = self.keep(block, &mut steps);
                steps.extend(self.touch(&block, None, true, span));
                self.node(Kind::Free(block.into(), Release::Free), Type::Void, span)
            }
            ("aligned_alloc" | "memalign", 2)
                if self.program.rules.is_open && self.is_usual_alignment(&arguments[0]) =>
            {
                arguments.remove(0);
                return self.built_in("malloc", arguments, span);
            }
            ("end_life", 1) if is_ours => {
                self.node(Kind::Free(arguments.remove(0).into(), Release::Close), Type::Void, span)
            }
            ("block_size", 1) if is_ours => {
                self.node(Kind::BlockSize(arguments.remove(0).into()), self.size_type(), span)
            }
            (_, 1) if is_ours && name.starts_with("literal_") => return Ok(self.of_literal(name, arguments, span)),
            ("receive", 2) if is_ours => self.receive(arguments.remove(0), arguments.remove(0), span)?,
            ("readable", 2) if is_ours => return Ok(self.range(&arguments[0], &arguments[1], false, span)),
            ("apart", 4) if is_ours => {
                let kept = self.keep_all(std::mem::take(arguments), &mut steps);
                self.apart([(&kept[0], &kept[1]), (&kept[2], &kept[3])], span)?
            }
            _ => return Ok(None),
        };
        steps.push(last);
        Ok(Some(self.sequence(steps, span)))
    }

    /// The result of a function of `math.h`, which may set `errno` if that is NaN.
    fn with_domain_error(&mut self, result: Expression) -> Result<Expression> {
        let (span, mut steps) = (result.span, Vec::new());
        let reason = if self.program.rules.is_open { self.library_errno(false, None, span)? } else { None };
        let Some(reason) = reason else { return Ok(result) };
        let result = self.keep(result, &mut steps);
        let is_nan = self.binary(Operator::NotEqual, result.clone(), result.clone(), span)?;
        steps.extend([self.when(is_nan, vec![reason], span)?, result]);
        Ok(self.sequence(steps, span))
    }

    /// C promises only that `signbit` is not zero for a negative number. gcc leaves the bit where it finds it.
    fn sign_bit(&mut self, number: Expression, format: Float) -> Result<Expression> {
        let (model, span) = (self.program.types.model, number.span);
        let bit = match format {
            _ if !self.program.rules.is_open || operators::is_constant(&number, model) => None,
            Float::Single => Some(i32::MIN),
            Float::Double => (model.is_arm() && model.word_bytes() == 4).then_some(i32::MIN),
            Float::Extended => Some(0x200),
            Float::Quadruple => None,
        };
        let is_negative = self.unary(Unary::SignBit, number, Type::Bool);
        let Some(bit) = bit else { return Ok(is_negative) };
        let [bit, zero] = [bit, 0].map(|value| self.integer(value.into(), Type::INT, span));
        self.conditional(is_negative, bit, zero, span)
    }

    fn float_call(
        &mut self,
        function: FloatFunction,
        format: Float,
        mut arguments: Vec<Expression>,
        span: Span,
    ) -> Result<Expression> {
        let fields = |format: Float, exponent: u128| exponent << (format.widths().1 - 1);
        let infinity = |format: Float| fields(format, (1 << format.widths().0) - 1);
        let ty = Type::Float(format);
        let argument = match function {
            FloatFunction::Infinity => return Ok(self.node(Kind::Constant(infinity(format)), ty, span)),
            FloatFunction::NotANumber => {
                return Ok(self.node(Kind::Constant(infinity(format) | fields(format, 1) >> 1), ty, span));
            }
            _ => arguments.pop().ok_or_else(|| self.error(span, "this call has too few arguments"))?,
        };
        // The tests take a float of any format.
        let format = match (function, &argument.ty) {
            (FloatFunction::Operation(_), _) => format,
            (_, Type::Float(own)) => *own,
            _ => format,
        };
        let (ty, mut steps) = (Type::Float(format), Vec::new());
        let argument = self.convert(argument, &ty)?;
        let mut results = match function {
            FloatFunction::Operation(Unary::SquareRoot) => {
                let root = self.unary(Unary::SquareRoot, argument, ty);
                return self.with_domain_error(root);
            }
            FloatFunction::Operation(operation) => return Ok(self.unary(operation, argument, ty)),
            FloatFunction::Classify(results) => results,
            FloatFunction::SignOfInfinity => [0, 1, 0, 0, 0],
            _ => return self.sign_bit(argument, format),
        };
        // `__builtin_fpclassify` is told its results.
        for (result, given) in results.iter_mut().zip(&arguments) {
            *result = self.constant(given).ok_or_else(|| self.error(given.span, "this is not an integer constant"))?;
        }
        let value = self.keep(argument, &mut steps);
        let magnitude = self.unary(Unary::Absolute, value.clone(), ty.clone());
        let mut result = self.integer(results[0], Type::INT, span);
        let classes =
            [(0, results[4]), (1, results[3]), (fields(format, 1), results[2]), (infinity(format), results[1])];
        for (least, outcome) in classes {
            let (least, outcome) =
                (self.node(Kind::Constant(least), ty.clone(), span), self.integer(outcome, Type::INT, span));
            let reaches = self.binary(Operator::GreaterOrEqual, magnitude.clone(), least, span)?;
            result = self.conditional(reaches, outcome, result, span)?;
        }
        if let FloatFunction::SignOfInfinity = function {
            let (is_negative, negated) =
                (self.unary(Unary::SignBit, value, Type::Bool), self.unary(Unary::Negate, result.clone(), Type::INT));
            result = self.conditional(is_negative, negated, result, span)?;
        }
        steps.push(result);
        Ok(self.sequence(steps, span))
    }
}
