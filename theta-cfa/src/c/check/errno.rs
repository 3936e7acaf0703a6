//! `errno`, and what calls do to it.

use theta_core::Result;
use theta_core::syntax::Span;

use super::Checker;
use super::library::ERRNO;
use super::results::{OPEN, STATUS, ranges_of};
use crate::c::tree::{Expression, Kind, Operator};
use crate::c::types::Type;
use crate::words::is_listed;

/// The greatest number of an error that Linux can give.
const LAST_ERROR: i128 = 4095;

/// These set `errno` if they give -1 or a null pointer, as do [`STATUS`] and [`OPEN`].
const FAILURES: &str = "fcntl fdopen fdopendir fopen freopen ftell ftello getcwd ioctl lseek opendir poll popen pread \
    pwrite read readlink realpath recv recvfrom select send sendto tmpfile wait waitpid write";

/// Whether a function is known never to set `errno` to 0.
pub(super) fn keeps_errors(name: &str) -> bool {
    ranges_of(name).is_some() || is_listed(FAILURES, name) || is_listed("perror fread fwrite strerror getenv", name)
}

impl Checker<'_> {
    pub(super) fn declare_errno(&mut self) {
        let is_mentioned = ERRNO.iter().any(|name| self.unit.text.text.contains(name));
        if is_mentioned && !self.program.rules.is_first {
            self.errno = Some(self.add_thread_local("errno", Type::INT));
        }
    }

    /// Gives `errno` any value, if the program can see it.
    pub(super) fn change_errno(&mut self, span: Span) -> Option<Expression> {
        let (place, any) = (self.place(self.errno?, span), self.node(Kind::Arbitrary(None), Type::INT, span));
        Some(self.store(place, any, span))
    }

    /// The library may set `errno`, also when it succeeds. It must if `has_failed`. glibc's lookups can store 0.
    pub(super) fn library_errno(
        &mut self,
        may_clear: bool,
        has_failed: Option<Expression>,
        span: Span,
    ) -> Result<Option<Expression>> {
        let Some(errno) = self.errno.filter(|_| self.program.rules.is_open) else { return Ok(self.change_errno(span)) };
        let (any, most) =
            (self.node(Kind::Arbitrary(None), Type::INT, span), self.integer(LAST_ERROR, Type::INT, span));
        let mut steps = Vec::new();
        let (number, place) = (self.between(any, (!may_clear).into(), most, &mut steps)?, self.place(errno, span));
        let mut is_set = self.node(Kind::Arbitrary(None), Type::Bool, span);
        is_set = self.keep(is_set, &mut steps);
        if let Some(has_failed) = has_failed {
            is_set = self.node(Kind::Or(has_failed.into(), is_set.into()), Type::Bool, span);
        }
        let new = self.conditional(is_set, number, place.clone(), span)?;
        steps.push(self.store(place, new, span));
        let steps = self.sequence(steps, span);
        self.convert(steps, &Type::Void).map(Some)
    }

    /// Whether a result without effects says that a function has set `errno`.
    pub(super) fn reports_error(&mut self, name: &str, result: &Expression) -> Result<Option<Expression>> {
        let is_pointer = result.ty.pointee().is_some();
        if !(is_pointer || result.ty.is_integer()) || ![STATUS, OPEN, FAILURES].iter().any(|all| is_listed(all, name)) {
            return Ok(None);
        }
        let failure = self.integer(if is_pointer { 0 } else { -1 }, result.ty.clone(), result.span);
        let has_failed = self.binary(Operator::Equal, result.clone(), failure, result.span)?;
        self.convert(has_failed, &Type::Bool).map(Some)
    }
}
