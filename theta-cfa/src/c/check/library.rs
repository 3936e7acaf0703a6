//! The functions of the C library that are known without a body: those written here in C, those that do nothing to
//! the program's state, and those that are refused because "returns anything" would misdescribe them.

use lang_c::ast::{ExternalDeclaration, FunctionDefinition};
use lang_c::driver::{Config, parse_preprocessed};

/// One function a paragraph.
const DEFINITIONS: &str = include_str!("library.c");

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
    "qsort",
    "bsearch",
    "atexit",
    "at_quick_exit",
    "signal",
    "sigaction",
    "raise",
    "fork",
    "vfork",
    "strtok",
    "strtol",
    "strtoul",
    "strtoll",
    "strtoull",
    "strtod",
    "strtof",
    "atof",
    "atol",
    "atoll",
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

fn source(name: &str) -> Option<&'static str> {
    let defines =
        |text: &&str| text.split_once('(').is_some_and(|(head, _)| head.rsplit([' ', '*']).next() == Some(name));
    DEFINITIONS.split("\n\n").skip(1).find(defines)
}

/// Our definition of a library function.
pub(super) fn definition(name: &str) -> Option<FunctionDefinition> {
    let parsed = parse_preprocessed(&Config::with_gcc(), source(plain(name))?.into()).ok()?;
    match parsed.unit.0.into_iter().next()?.node {
        ExternalDeclaration::FunctionDefinition(definition) => Some(definition.node),
        _ => None,
    }
}

pub(super) fn has_definition(name: &str) -> bool {
    source(plain(name)).is_some()
}

/// Whether a function is one that a harness must leave to the C library.
pub(crate) fn is_modelled(name: &str) -> bool {
    let is_listed = [EXITS, READERS, BUILT_IN].iter().any(|list| list.contains(&name));
    let is_standard = is_listed || has_definition(name) || super::call::float_function(name).is_some();
    name.starts_with("__builtin_") || (is_standard && !matches!(name, "reach_error" | "__VERIFIER_error" | "printk"))
}

/// Why a function that has no body, and no meaning here, cannot be taken to return anything.
pub(super) fn refusal(name: &str) -> Option<String> {
    let bare = plain(name);
    let is_mathematics =
        [Some(bare), bare.strip_suffix(['f', 'l'])].iter().flatten().any(|stem| MATHEMATICS.contains(stem));
    if ["pthread_create", "thrd_create", "clone"].contains(&bare) {
        Some(format!("threads are not supported (`{name}`)"))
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
        for text in DEFINITIONS.split("\n\n").skip(1) {
            let name = text.split_once('(').and_then(|(head, _)| head.rsplit([' ', '*']).next()).unwrap();
            assert!(definition(name).is_some(), "{name}");
        }
    }
}
