//! The result of a function of the C library that has no model: what it can be, and which values a real run can get.

use std::ops::RangeInclusive;

use theta_core::Result;

use super::conventions::{NEVER_NULL, STATEFUL};
use super::unknown::Power;
use super::{Checker, library};
use crate::c::tree::{Expression, FunctionId, Kind, Operator};
use crate::c::types::Type;
use crate::words::is_listed;

const INT_MAX: i128 = i32::MAX as i128;

/// Linux counts time in 63 bits of nanoseconds.
pub(super) const LAST_SECOND: i128 = i64::MAX as i128 / 1_000_000_000;

/// The greatest value of Linux's `nr_open`, less one.
const LAST_DESCRIPTOR: i128 = 1_073_741_815;

/// The greatest value of Linux's `pid_max`.
const LAST_PROCESS: i128 = 1 << 22;

/// The flag with which `recv` gives the length of a datagram that does not fit.
const MSG_TRUNC: i128 = 0x20;

/// These give 0, or give -1 and set `errno`.
pub(super) const STATUS: &str = "access bind chdir chmod chown clock_getres clock_gettime close closedir connect fchmod fclose \
    fdatasync fflush flock fseek fseeko fstat fstatat fstatvfs fsync ftruncate gethostname getpeername getrlimit getrusage \
    getsockname getsockopt gettimeofday kill link listen lstat madvise mkdir mkfifo mlock mprotect msync munlock munmap \
    nanosleep pipe pipe2 remove rename rmdir sched_yield setenv setgid setrlimit setsockopt setuid shutdown socketpair stat \
    statvfs symlink tcdrain tcflush tcgetattr tcsetattr truncate uname unlink unsetenv usleep utime utimes epoll_ctl";

/// These give a descriptor, or give -1 and set `errno`.
pub(super) const OPEN: &str = "accept accept4 creat dup epoll_create epoll_create1 eventfd open openat shm_open socket";

/// These give the next byte of a stream.
pub(super) const LETTER_READERS: &str = "getchar getc fgetc getchar_unlocked getc_unlocked fgetc_unlocked";

/// For a result that follows from the arguments or from earlier calls.
const NONE: RangeInclusive<i128> = RangeInclusive::new(1, 0);

/// The results that functions can have, and those among them that any call can really get.
const RESULTS: &[(&str, RangeInclusive<i128>, RangeInclusive<i128>)] = &[
    ("clock_getres clock_gettime getrlimit getrusage gettimeofday uname", -1..=0, 0..=0),
    (STATUS, -1..=0, -1..=0),
    (OPEN, -1..=LAST_DESCRIPTOR, -1..=LAST_DESCRIPTOR),
    ("dup2 dup3", -1..=LAST_DESCRIPTOR, -1..=-1),
    ("rand random lrand48", 0..=INT_MAX, 0..=INT_MAX),
    ("rand_r nrand48", 0..=INT_MAX, NONE),
    ("mrand48", -INT_MAX - 1..=INT_MAX, -INT_MAX - 1..=INT_MAX),
    ("arc4random", 0..=u32::MAX as i128, 0..=u32::MAX as i128),
    (LETTER_READERS, -1..=255, -1..=255),
    ("putchar putc fputc ungetc", -1..=255, -1..=255),
    ("printf fprintf dprintf vprintf vfprintf puts fputs", -1..=INT_MAX, -1..=-1),
    ("isatty", 0..=1, 0..=1),
    ("feof ferror", 0..=1, NONE),
    ("ftell ftello lseek", -1..=i64::MAX as i128, -1..=-1),
    ("time", 0..=LAST_SECOND, 0..=LAST_SECOND),
    ("clock", -(1 << 62)..=(1 << 62) - 1, 0..=0),
    ("timespec_get", 0..=1, 1..=1),
    ("sleep alarm getuid geteuid getgid getegid", 0..=u32::MAX as i128, 0..=0),
    ("getpid gettid", 1..=LAST_PROCESS, 1000..=1000),
    ("getpagesize", 1 << 12..=1 << 18, 1 << 12..=1 << 12),
    ("wait wait3", -1..=LAST_PROCESS, -1..=LAST_PROCESS),
    ("waitpid wait4", -1..=LAST_PROCESS, -1..=0),
    ("poll ppoll select pselect", -1..=INT_MAX, -1..=1),
    ("system pclose", -1..=0xffff, -1..=0),
    ("ioctl fcntl", -INT_MAX - 1..=INT_MAX, -1..=0),
];

/// These give a block that the system provides or finds, or their buffer, or else fail.
const FINDERS: &str = "aligned_alloc ctime_r dlopen dlsym fdopen fdopendir fopen freopen getcwd \
    getenv getgrent getgrgid getgrnam gethostbyaddr gethostbyname getlogin getprotobyname getpwent getpwnam getpwuid \
    getservbyname getservbyport gmtime gmtime_r localtime localtime_r memalign mmap mmap64 opendir popen ptsname readdir realpath sbrk \
    secure_getenv setlocale tmpfile ttyname valloc";

/// What these store is computed from their arguments.
const CONVERTERS: &str = "asctime_r ctime_r gmtime_r localtime_r nrand48 rand_r";

/// These return the buffer at this position if they get one and succeed.
const BUFFERS: &[(&str, usize)] =
    &[("getcwd", 0), ("realpath asctime_r ctime_r gmtime_r localtime_r", 1), ("inet_ntop", 2)];

/// A row of [`RESULTS`].
pub(super) struct Ranges {
    possible: RangeInclusive<i128>,
    real: RangeInclusive<i128>,
}

pub(super) fn ranges_of(name: &str) -> Option<Ranges> {
    let (_, possible, real) = RESULTS.iter().find(|entry| is_listed(entry.0, name))?.clone();
    Some(Ranges { possible, real })
}

impl Checker<'_> {
    /// The name of a function, if it is one of the library's and is taken to keep its promises.
    pub(super) fn library_name(&self, id: FunctionId) -> Option<String> {
        let (function, power) = (&self.program.functions[id.0], self.power(id));
        let (name, result) = (library::plain(&function.name), &function.signature.result);
        let is_standard = power == Power::Library || (power == Power::Reads && ranges_of(name).is_some());
        // A program may have a `time` of its own, and declare that.
        let has_usual_result = !result.is_arithmetic() || (result.is_signed() && result.is_integer());
        (self.program.rules.is_open && is_standard && (function.is_from_c_library || has_usual_result))
            .then(|| name.into())
    }

    /// Whether what a function stores comes from the world, so that any value can be real.
    pub(super) fn stores_input(&self, id: FunctionId, arguments: &[Expression]) -> bool {
        let name = library::plain(&self.program.functions[id.0].name);
        let is_known = ranges_of(name).is_some() || is_listed(FINDERS, name) || self.transfer(id, arguments).is_some();
        is_known && !is_listed(CONVERTERS, name)
    }

    /// Whether a function stores no more than its prototype or [`EXTENTS`](super::conventions::EXTENTS) says.
    pub(super) fn knows_outputs(&self, id: FunctionId, arguments: &[Expression]) -> bool {
        let name = library::plain(&self.program.functions[id.0].name);
        (self.stores_input(id, arguments) || is_listed(CONVERTERS, name)) && !name.ends_with("select")
    }

    /// Stands for a value or for steps that the library computes in a way that we do not follow.
    pub(super) fn guess(&mut self, inner: Expression) -> Expression {
        let (ty, span) = (inner.ty.clone(), inner.span);
        if self.program.rules.is_open { self.node(Kind::Guess(inner.into()), ty, span) } else { inner }
    }

    /// An arbitrary result, within what the C library promises.
    pub(super) fn possible_result(
        &mut self,
        id: FunctionId,
        any: Expression,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
    ) -> Result<Expression> {
        let (ty, name) = (any.ty.clone(), self.library_name(id).unwrap_or_default());
        if is_listed(NEVER_NULL, &name) && ty.pointee().is_some() {
            return self.never_null(any, steps);
        } else if !self.program.rules.is_open || !ty.is_integer() {
            return Ok(any);
        } else if let Some((_, [.., count], _)) = self.transfer(id, arguments) {
            let most = self.most_transferred(&name, &arguments[*count..], &ty)?;
            return self.between(any, -i128::from(ty.is_signed()), most, steps);
        }
        let Some(ranges) = ranges_of(&name) else { return Ok(any) };
        let result = self.keep(any, steps);
        steps.push(self.assume_in(&result, ranges.possible)?);
        Ok(result)
    }

    /// The greatest result of a transfer, given its arguments from the count on.
    fn most_transferred(&mut self, name: &str, arguments: &[Expression], ty: &Type) -> Result<Expression> {
        let (count, span) = (self.convert(arguments[0].clone(), ty)?, arguments[0].span);
        let Some(flags) = arguments.get(1).filter(|flags| name.starts_with("recv") && flags.ty.is_integer()) else {
            return Ok(count);
        };
        let (mask, any) = (self.integer(MSG_TRUNC, Type::INT, span), self.integer(INT_MAX, ty.clone(), span));
        let truncates = self.binary(Operator::BitAnd, flags.clone(), mask, span)?;
        let truncates = self.convert(truncates, &Type::Bool)?;
        self.conditional(truncates, any, count, span)
    }

    /// The step that takes an integer without effects to lie in a range.
    pub(super) fn assume_in(&mut self, value: &Expression, range: RangeInclusive<i128>) -> Result<Expression> {
        let holds = self.is_in(value, range)?;
        Ok(self.node(Kind::Assume(holds.into()), Type::Void, value.span))
    }

    /// Whether it does, as far as its type holds that range.
    fn is_in(&mut self, value: &Expression, range: RangeInclusive<i128>) -> Result<Expression> {
        let (ty, span) = (&value.ty, value.span);
        let bits = 8 * self.program.types.size(ty).unwrap_or(8).min(8) - u64::from(ty.is_signed());
        let (least, most) = (if ty.is_signed() { -(1 << bits) } else { 0 }, (1 << bits) - 1);
        let [low, high] =
            [range.start(), range.end()].map(|end| self.integer(*end.clamp(&least, &most), ty.clone(), span));
        let above = self.binary(Operator::LessOrEqual, low, value.clone(), span)?;
        let below = self.binary(Operator::LessOrEqual, value.clone(), high, span)?;
        Ok(self.node(Kind::And(above.into(), below.into()), Type::Bool, span))
    }

    /// The buffer in place of a result that is not null, if the function returns that.
    pub(super) fn returned_buffer(
        &mut self,
        name: &str,
        result: &Expression,
        arguments: &[Expression],
    ) -> Result<Option<Expression>> {
        let buffer = BUFFERS.iter().find(|entry| is_listed(entry.0, name)).and_then(|entry| arguments.get(entry.1));
        let Some(buffer) = buffer.filter(|buffer| [*buffer, result].iter().all(|each| each.ty.pointee().is_some()))
        else {
            return Ok(None);
        };
        let (succeeds, is_given) =
            (self.convert(result.clone(), &Type::Bool)?, self.convert(buffer.clone(), &Type::Bool)?);
        let both = self.node(Kind::And(succeeds.into(), is_given.into()), Type::Bool, result.span);
        let buffer = self.convert(buffer.clone(), &result.ty)?;
        self.conditional(both, buffer, result.clone(), result.span).map(Some)
    }

    /// The result as the program gets it. It is a guess unless it is one that any call can really get.
    pub(super) fn real_result(
        &mut self,
        id: FunctionId,
        result: Expression,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
    ) -> Result<Expression> {
        let Some(name) = self.library_name(id).filter(|_| result.ty.is_scalar()) else { return Ok(result) };
        let ranges = ranges_of(&name).filter(|_| result.ty.is_integer());
        let is_input = is_listed(FINDERS, &name)
            || (is_listed(NEVER_NULL, &name) && is_listed(STATEFUL, &name))
            || self.transfer(id, arguments).is_some();
        if is_input || ranges.as_ref().is_some_and(|ranges| ranges.possible == ranges.real) {
            return Ok(result);
        }
        let result = self.keep(result, steps);
        let Some(Ranges { real, .. }) = ranges else { return Ok(self.guess(result)) };
        let is_real = self.is_in(&result, real)?;
        self.guess_unless(is_real, result)
    }

    /// A value without effects, which is a guess unless a condition holds.
    pub(super) fn guess_unless(&mut self, is_real: Expression, value: Expression) -> Result<Expression> {
        let (guess, span) = (self.guess(value.clone()), value.span);
        self.conditional(is_real, value, guess, span)
    }
}
