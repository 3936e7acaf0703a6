//! The functions of the C library that are known without a body: those written here in C, those that do nothing to
//! the program's state, and those that are refused because "returns anything" would misdescribe them.

use lang_c::ast::{ExternalDeclaration, FunctionDefinition};
use lang_c::driver::{Config, parse_preprocessed};

use crate::c::rules::{Rules, ThreadRules};
use crate::c::tree::Unary;
use crate::c::types::Float;

/// One function a paragraph.
const DEFINITIONS: &str = include_str!("library.c");

/// Those that evidence of the first format takes for functions without a body.
const CONVERSIONS: &str = include_str!("conversions.c");

/// Those that come before the others where objects are tracked.
const CHECKED: &str = include_str!("checked.c");

/// Those for a program that is not read under SV-COMP's rules.
const PRINTING: &str = include_str!("printing.c");
const CLASSES: &str = include_str!("classes.c");
const HANDLES: &str = include_str!("handles.c");
const PROMISES: &str = include_str!("promises.c");
const UNSPECIFIED: &str = include_str!("unspecified.c");

const SEARCHING: &str = include_str!("searching.c");

/// Those that have a meaning only with gcc's prefix.
const BITS: &str = include_str!("bits.c");

/// The functions on threads, and those that come before them if the [`ThreadRules`] ask for more.
const THREADS: &str = include_str!("threads.c");
const SLEEPERS: &str = include_str!("sleepers.c");
const DETACHED: &str = include_str!("detached.c");
const MUTEX_KINDS: &str = include_str!("mutex_kinds.c");
const DESTROYED: &str = include_str!("destroyed.c");
const MISUSE: &str = include_str!("misuse.c");

/// How the names of the functions on threads start.
const THREAD_PREFIXES: [&str; 7] = ["pthread_", "__pthread_", "sem_", "thrd_", "mtx_", "cnd_", "tss_"];

/// The functions that the usual `assert` macros call when they fail, apart from those in [`EXITS`].
pub(super) const ASSERTION_FAILURES: &[&str] =
    &["__assert_func", "__assert2", "__assert13", "__aeabi_assert", "_assert", "_wassert", "__builtin_trap"];

/// These end the run.
pub(super) const EXITS: &[&str] = &[
    "abort",
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "trap",
    "unreachable",
    "__assert_fail",
    "__assert_perror_fail",
    "__assert",
    "__assert_rtn",
    "__VERIFIER_error",
    "reach_error",
];

/// These only read their arguments.
pub(super) const READERS: &[&str] = &[
    "printf", "fprintf", "vprintf", "vfprintf", "wprintf", "puts", "fputs", "putchar", "putc", "fputc", "fflush",
    "fwrite", "perror", "printk", "free", "va_end", "prefetch",
];

/// These are given their meaning in `call.rs`.
const BUILT_IN: &[&str] =
    &["malloc", "calloc", "alloca", "memcpy", "memmove", "memset", "remainder", "remainderf", "remainderl"];

/// These give the address of `errno`, in glibc, newlib and the BSDs.
pub(super) const ERRNO: &[&str] = &["__errno_location", "__errno", "__error"];

/// These are given their meaning in `format.rs`.
pub(super) const FORMATTERS: &[&str] = &["sprintf", "snprintf", "vsprintf", "vsnprintf"];

const MATHEMATICS: &[&str] = &[
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "logb",
    "ilogb",
    "pow",
    "cbrt",
    "hypot",
    "erf",
    "erfc",
    "lgamma",
    "tgamma",
    "fmod",
    "remquo",
    "frexp",
    "ldexp",
    "scalbn",
    "scalbln",
    "nextafter",
    "nexttoward",
    "fma",
    "sincos",
    "modf",
    "fmin",
    "fmax",
    "fdim",
    "lround",
    "llround",
    "lrint",
    "llrint",
    "copysign",
];

const OTHERS: &[&str] = &[
    "stpcpy",
    "stpncpy",
    "mempcpy",
    "fesetround",
    "fesetenv",
    "fetestexcept",
    "feraiseexcept",
    "atexit",
    "at_quick_exit",
    "signal",
    "sigaction",
    "raise",
    "fork",
    "vfork",
    "strtok",
    "strtod",
    "strtof",
    "atof",
    "strspn",
    "strcspn",
    "strpbrk",
    "strncat",
    "strndup",
    "strcasecmp",
    "strncasecmp",
    "div",
    "ldiv",
    "sscanf",
    "posix_memalign",
    "__ctype_b_loc",
    "__ctype_tolower_loc",
    "__ctype_toupper_loc",
];

/// A function's name without gcc's prefix.
pub(super) fn plain(name: &str) -> &str {
    name.strip_prefix("__builtin_").or(name.strip_prefix("__isoc99_")).unwrap_or(name)
}

fn source(name: &str, rules: &Rules) -> Option<&'static str> {
    let (is_prefixed, name) = (name.starts_with("__builtin_"), plain(name));
    let defines =
        |text: &&str| text.split_once('(').is_some_and(|(head, _)| head.rsplit([' ', '*']).next() == Some(name));
    let with_threads = |wanted: fn(ThreadRules) -> bool| rules.threads.is_some_and(wanted);
    let files = [
        (CHECKED, rules.tracks_objects()),
        (PRINTING, rules.is_open),
        (CLASSES, rules.is_open),
        (HANDLES, rules.is_open),
        (PROMISES, rules.is_open),
        (UNSPECIFIED, rules.is_open),
        (DEFINITIONS, true),
        (CONVERSIONS, !rules.is_first),
        (SEARCHING, true),
        (BITS, is_prefixed),
        (SLEEPERS, with_threads(|threads| threads.knows_sleepers)),
        (MUTEX_KINDS, with_threads(|threads| threads.has_mutex_kinds)),
        (DETACHED, with_threads(|threads| threads.tracks_detached)),
        (DESTROYED, with_threads(|threads| threads.tracks_destroyed)),
        (MISUSE, rules.is_open && rules.threads.is_some()),
        (THREADS, rules.threads.is_some()),
    ];
    files.into_iter().filter(|(_, applies)| *applies).flat_map(|(text, _)| text.split("\n\n").skip(1)).find(defines)
}

/// Our definition of a library function.
pub(super) fn definition(name: &str, rules: &Rules) -> Option<FunctionDefinition> {
    let parsed = parse_preprocessed(&Config::with_gcc(), source(name, rules)?.into()).ok()?;
    match parsed.unit.0.into_iter().next()?.node {
        ExternalDeclaration::FunctionDefinition(definition) => Some(definition.node),
        _ => None,
    }
}

pub(super) fn has_definition(name: &str, rules: &Rules) -> bool {
    source(name, rules).is_some()
}

pub(super) fn is_on_threads(name: &str) -> bool {
    THREAD_PREFIXES.iter().any(|prefix| plain(name).starts_with(prefix)) || name == "call_once"
}

/// Whether a function is one that a harness must leave to the C library.
pub(crate) fn is_modelled(name: &str, rules: &Rules) -> bool {
    let is_listed = [EXITS, READERS, BUILT_IN, ERRNO, FORMATTERS].iter().any(|list| list.contains(&name));
    let is_standard = is_listed || has_definition(name, rules) || float_function(name, Float::Extended).is_some();
    name.starts_with("__builtin_") || (is_standard && !matches!(name, "reach_error" | "__VERIFIER_error" | "printk"))
}

/// A function of `math.h` that is an operation or a test on floats.
#[derive(Clone, Copy)]
pub(super) enum FloatFunction {
    Operation(Unary),
    Infinity,
    NotANumber,
    SignBit,
    /// The results for NaN, infinity, a normal number, a subnormal one and zero.
    Classify([i128; 5]),
    SignOfInfinity,
}

/// The meaning of a name, and the format that its suffix asks for.
pub(super) fn float_function(name: &str, long_double: Float) -> Option<(FloatFunction, Float)> {
    use FloatFunction::*;
    let find = |stem: &str| match stem {
        "fabs" => Some(Operation(Unary::Absolute)),
        "sqrt" => Some(Operation(Unary::SquareRoot)),
        "floor" => Some(Operation(Unary::Floor)),
        "ceil" => Some(Operation(Unary::Ceiling)),
        "trunc" => Some(Operation(Unary::Truncate)),
        "round" => Some(Operation(Unary::RoundAway)),
        "rint" | "nearbyint" => Some(Operation(Unary::RoundEven)),
        "inf" | "huge_val" if name.starts_with("__builtin_") => Some(Infinity),
        "nan" => Some(NotANumber),
        "signbit" => Some(SignBit),
        "isinf" | "isinf_sign" => Some(SignOfInfinity),
        "isnan" => Some(Classify([1, 0, 0, 0, 0])),
        "finite" | "isfinite" => Some(Classify([0, 0, 1, 1, 1])),
        "isnormal" => Some(Classify([0, 0, 1, 0, 0])),
        "fpclassify" => Some(Classify([0, 1, 4, 3, 2])),
        _ => None,
    };
    let bare = plain(name).trim_start_matches("__");
    let suffixed = |suffix, format| Some((find(bare.strip_suffix(suffix)?)?, format));
    suffixed("", Float::Double).or(suffixed("f", Float::Single)).or(suffixed("l", long_double))
}

/// Why a function that has no body, and no meaning here, cannot be taken to return anything.
pub(super) fn refusal(name: &str, rules: &Rules) -> Option<String> {
    let bare = plain(name);
    let is_mathematics =
        [Some(bare), bare.strip_suffix(['f', 'l'])].iter().flatten().any(|stem| MATHEMATICS.contains(stem));
    if ["pthread_create", "thrd_create", "clone"].contains(&bare) {
        Some(format!("starting a thread in this way is not supported (`{name}`)"))
    } else if rules.threads.is_some() && is_on_threads(name) {
        Some(format!("the library function `{name}` is not supported"))
    } else if bare.contains("setjmp") || bare.contains("longjmp") || bare.ends_with("context") && bare.len() <= 11 {
        Some(format!("`setjmp` and `longjmp` are not supported (`{name}`)"))
    } else {
        let is_built_in = ["__builtin_", "__sync_", "__atomic_"].iter().any(|prefix| name.starts_with(prefix));
        (is_mathematics || is_built_in || OTHERS.contains(&bare))
            .then(|| format!("the library function `{name}` is not supported"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_definition_parses() {
        let files = [
            (DEFINITIONS, false),
            (CONVERSIONS, false),
            (CHECKED, true),
            (PRINTING, true),
            (CLASSES, true),
            (THREADS, true),
            (SEARCHING, true),
            (BITS, true),
            (SLEEPERS, true),
            (MUTEX_KINDS, true),
            (DETACHED, true),
            (DESTROYED, true),
            (MISUSE, true),
            (HANDLES, true),
            (PROMISES, true),
            (UNSPECIFIED, true),
        ];
        for (text, is_open) in
            files.iter().flat_map(|(file, open)| file.split("\n\n").skip(1).map(|text| (text, *open)))
        {
            let threads = Some(ThreadRules {
                knows_sleepers: true,
                has_mutex_kinds: true,
                tracks_detached: true,
                tracks_destroyed: true,
                watches_races: false,
            });
            let rules = Rules {
                checks: Vec::new(),
                is_open,
                is_first: false,
                must_free_all: false,
                summarises: false,
                threads,
            };
            let name = text.split_once('(').and_then(|(head, _)| head.rsplit([' ', '*']).next()).unwrap();
            assert!(definition(&format!("__builtin_{name}"), &rules).is_some(), "{name}");
        }
    }
}
