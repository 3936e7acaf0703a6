//! What follows the result of a function of the C library: its outputs, `errno`, and the promises of `promises.c`.

use theta_core::Result;
use theta_core::syntax::Span;

use super::unknown::Power;
use super::{Checker, Symbol, library};
use crate::c::tree::{Expression, FunctionId, Kind};
use crate::c::types::Type;
use crate::words::is_listed;

/// An operand of a promise.
#[derive(Clone, Copy)]
enum Operand {
    Result,
    Argument(usize),
    /// What an argument points to.
    Behind(usize),
}

use Operand::{Argument, Behind};

/// The functions of the library, and the one of `promises.c` that follows each call.
const PROMISES: &[(&str, &str, &[Operand])] = &[
    ("localtime localtime_r gmtime gmtime_r ctime ctime_r", "__promise_success", &[Operand::Result, Behind(0)]),
    ("localtime localtime_r gmtime gmtime_r", "__promise_date", &[Operand::Result]),
    ("localtime localtime_r gmtime gmtime_r", "__promise_year", &[Operand::Result, Behind(0)]),
    ("getpwnam getpwuid getpwent", "__promise_user", &[Operand::Result]),
    ("getgrnam getgrgid getgrent", "__promise_group", &[Operand::Result]),
    ("gethostbyname gethostbyaddr", "__promise_host", &[Operand::Result]),
    ("localeconv", "__promise_locale", &[Operand::Result]),
    ("getcwd realpath", "__promise_path", &[Operand::Result]),
    ("uname", "__promise_system", &[Operand::Result, Argument(0)]),
    ("pipe pipe2", "__promise_pair", &[Operand::Result, Argument(0)]),
    ("socketpair", "__promise_pair", &[Operand::Result, Argument(3)]),
    ("putchar putc fputc ungetc", "__promise_letter", &[Operand::Result, Argument(0)]),
    ("poll ppoll", "__promise_events", &[Operand::Result, Argument(0), Argument(1)]),
    ("clock_gettime", "__promise_progress", &[Argument(0), Argument(1)]),
    ("readdir", "__promise_entry", &[Operand::Result]),
];

const ENVIRONMENT_WRITERS: &str = "setenv unsetenv putenv clearenv";

impl Checker<'_> {
    /// Declares the variables of `promises.c`.
    pub(super) fn declare_promises(&mut self) {
        let long = Type::integer(8, true);
        for (name, ty) in [
            ("__seconds", long.clone()),
            ("__nanoseconds", long),
            ("__variable", Type::INT),
            ("__value", Type::CHAR.pointer()),
            ("__has_pushed_back", Type::INT),
        ] {
            let id = self.add_thread_local(name, ty);
            self.scopes.declare(name, Symbol::Variable(id));
        }
    }

    /// The step that sets one of those.
    fn set_own(&mut self, name: &str, value: i128, span: Span) -> Option<Expression> {
        let &Symbol::Variable(id) = self.scopes.find(name)? else { return None };
        let (place, value) = (self.place(id, span), self.integer(value, Type::INT, span));
        Some(self.store(place, value, span))
    }

    /// The step after which `getenv` need not give what it gave last.
    pub(super) fn forget_environment(&mut self, name: &str, power: Power, span: Span) -> Option<Expression> {
        let may_write = power == Power::Unknown || is_listed(ENVIRONMENT_WRITERS, name);
        (may_write && self.unit.text.text.contains("getenv")).then(|| self.set_own("__variable", 0, span))?
    }

    /// The result that the program gets, after the steps that depend on it.
    pub(super) fn keep_promises(
        &mut self,
        id: FunctionId,
        mut result: Expression,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
    ) -> Result<Expression> {
        let (name, span) = (library::plain(&self.program.functions[id.0].name).to_owned(), result.span);
        if result.ty.is_scalar() {
            result = self.keep(result, steps);
        }
        let has_failed = self.reports_error(&name, &result)?;
        steps.extend(self.library_errno(has_failed, span)?);
        if self.power(id) == Power::Library {
            let outputs = self.stored_outputs(id, &result, arguments, span)?;
            let is_guess = !outputs.is_empty() && !self.stores_input(id, arguments);
            let outputs = self.sequence(outputs, span);
            steps.push(if is_guess { self.guess(outputs) } else { outputs });
            steps.extend(self.received_bytes(id, &result, arguments, span)?);
            result = self.with_handles(&name, result, arguments, steps, span)?;
        }
        result = match self.returned_buffer(&name, &result, arguments)? {
            Some(buffer) => buffer,
            None => self.or_an_argument(id, result, arguments)?,
        };
        if self.program.functions[id.0].is_from_c_library {
            steps.extend(self.promises(&name, &result, arguments)?);
        }
        result = self.after_earlier_calls(&name, result, arguments, steps)?;
        self.real_result(id, result, arguments, steps)
    }

    fn promises(&mut self, name: &str, result: &Expression, arguments: &[Expression]) -> Result<Vec<Expression>> {
        let mut steps = Vec::new();
        // With threads, each read of a date's member would be a step of its own.
        let skipped = if self.program.rules.threads.is_some() { "__promise_date __promise_year" } else { "" };
        let applies = |entry: &&(&str, &str, _)| is_listed(entry.0, name) && !is_listed(skipped, entry.1);
        for &(_, promise, operands) in PROMISES.iter().filter(applies) {
            let mut value = |operand: &Operand| match *operand {
                Operand::Result => Some(result.clone()),
                Argument(at) => arguments.get(at).cloned(),
                Behind(at) => {
                    let ty = arguments.get(at)?.ty.pointee()?.clone();
                    Some(self.dereference(arguments[at].clone(), ty))
                }
            };
            if let Some(operands) = operands.iter().map(&mut value).collect() {
                steps.push(self.call_library(promise, operands, result.span)?);
            }
        }
        Ok(steps)
    }

    /// A result that agrees with what the library has been told, or has said before.
    fn after_earlier_calls(
        &mut self,
        name: &str,
        result: Expression,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
    ) -> Result<Expression> {
        let (ty, span) = (result.ty.clone(), result.span);
        let known = match (name, arguments) {
            ("getenv", [variable]) if ty.pointee().is_some() && self.literal_text(variable).is_some() => {
                let text = self.literal_text(variable).unwrap_or_default().to_vec();
                let number = self.environment.insert_full(text).0 + 1;
                let number = self.integer(number as i128, Type::INT, span);
                self.call_library("__same_variable", vec![result, number], span)?
            }
            ("getchar" | "getc" | "fgetc", _) => self.call_library("__pushed_back", vec![result], span)?,
            ("ungetc", _) => {
                steps.extend(self.set_own("__has_pushed_back", 1, span));
                result
            }
            _ => result,
        };
        if matches!(known.kind, Kind::Sequence(_) | Kind::Call(..)) { self.convert(known, &ty) } else { Ok(known) }
    }
}
