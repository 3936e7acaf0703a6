//! What follows the result of a function of the C library: its outputs, `errno`, and the promises of `promises.c`.

use theta_core::Result;

use super::errno::keeps_errors;
use super::unknown::Power;
use super::{Checker, library};
use crate::c::tree::{Expression, Function, FunctionId};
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
    // `getpwent` and `getgrent` also give the entries `+` and `-`, whose members are null.
    ("getpwnam getpwuid", "__promise_user", &[Operand::Result]),
    ("getgrnam getgrgid", "__promise_group", &[Operand::Result]),
    ("gethostbyname gethostbyaddr", "__promise_host", &[Operand::Result]),
    ("localeconv", "__promise_locale", &[Operand::Result]),
    ("getcwd realpath", "__promise_path", &[Operand::Result]),
    ("uname", "__promise_system", &[Operand::Result, Argument(0)]),
    ("pipe pipe2", "__promise_pair", &[Operand::Result, Argument(0)]),
    ("socketpair", "__promise_pair", &[Operand::Result, Argument(3)]),
    ("waitpid wait4", "__promise_child", &[Operand::Result, Argument(2)]),
    ("putchar putc fputc ungetc", "__promise_letter", &[Operand::Result, Argument(0)]),
    ("poll ppoll", "__promise_events", &[Operand::Result, Argument(0), Argument(1)]),
    ("poll", "__promise_patience", &[Operand::Result, Argument(2)]),
    ("clock_gettime", "__promise_progress", &[Operand::Result, Argument(0), Argument(1)]),
    ("readdir", "__promise_entry", &[Operand::Result]),
];

impl Checker<'_> {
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
        steps.extend(self.library_errno(!keeps_errors(&name), has_failed, span)?);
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
            steps.extend(self.promises(id, &result, arguments)?);
        }
        result = self.after_earlier_calls(&name, result, arguments, steps)?;
        self.real_result(id, result, arguments, steps)
    }

    fn promises(&mut self, id: FunctionId, result: &Expression, arguments: &[Expression]) -> Result<Vec<Expression>> {
        let (Function { name, signature, .. }, mut steps) = (self.program.functions[id.0].clone(), Vec::new());
        // With threads, each read of a date's member would be a step of its own.
        let skipped = if self.program.rules.threads.is_some() { "__promise_date __promise_year" } else { "" };
        let applies = |entry: &&(&str, &str, _)| is_listed(entry.0, &name) && !is_listed(skipped, entry.1);
        for &(_, promise, operands) in PROMISES.iter().filter(applies) {
            let mut value = |operand: &Operand| match *operand {
                Operand::Result => Some(result.clone()),
                Argument(at) => arguments.get(at).cloned(),
                Behind(at) => {
                    let declared = signature.parameters.get(at)?;
                    let pointer = self.convert(arguments.get(at)?.clone(), declared).ok()?;
                    Some(self.dereference(pointer, declared.pointee()?.clone()))
                }
            };
            if let Some(operands) = operands.iter().map(&mut value).collect() {
                steps.push(self.call_library(promise, operands, result.span)?);
            }
        }
        Ok(steps)
    }
}
