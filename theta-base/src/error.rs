//! The three ways in which work ends without a verdict.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::syntax::Diagnostic;

/// How the detail of [`Error::unmodelled`] starts.
const UNMODELLED: &str = "not modelled: ";

/// The result of anything that can end without a verdict.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// Bad usage, bad input or an unsupported construct.
    Input(Box<Diagnostic>),
    /// The question stays open, for a reason and with a sentence about it.
    Unknown(Reason, String),
    /// A fault of ours, such as a counterexample that does not replay.
    Internal(String),
}

/// Why a question stays open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The time ran out.
    Timeout,
    /// The memory ran out.
    Memory,
    /// The user stopped the run.
    Interrupted,
    /// Refinement keeps meeting the same spurious counterexample.
    NoProgress,
    /// The method cannot decide this question.
    Incomplete,
    /// The property holds only because the model lacks the runs that could violate it.
    Vacuous,
}

impl Error {
    /// Bad usage, which has no place in a file.
    pub fn usage(message: impl Into<String>) -> Self {
        Diagnostic::new(message).into()
    }

    /// The method cannot decide the question.
    pub fn incomplete(detail: impl Into<String>) -> Self {
        Self::Unknown(Reason::Incomplete, detail.into())
    }

    /// The property holds only because runs are missing, for this cause.
    pub fn vacuous(cause: impl Into<String>) -> Self {
        Self::Unknown(Reason::Vacuous, cause.into())
    }

    /// No counterexample exists, but a run does something that the front end does not follow, so no proof does either.
    pub fn unmodelled(cause: impl fmt::Display) -> Self {
        Self::incomplete(format!("{UNMODELLED}{cause}"))
    }

    /// Whether this is a fact about the model, which no other engine can change.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Unknown(reason, detail) if *reason == Reason::Vacuous || detail.starts_with(UNMODELLED))
    }

    /// A fault of ours.
    pub fn internal(detail: impl Into<String>) -> Self {
        Self::Internal(detail.into())
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(Box::new(diagnostic))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Timeout => "timeout",
            Self::Memory => "memory",
            Self::Interrupted => "interrupted",
            Self::NoProgress => "no-progress",
            Self::Incomplete => "incomplete",
            Self::Vacuous => "vacuous",
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(diagnostic) => diagnostic.fmt(f),
            Self::Unknown(reason, detail) => write!(f, "{reason}: {detail}"),
            Self::Internal(detail) => write!(f, "internal error: {detail}"),
        }
    }
}

impl std::error::Error for Error {}
