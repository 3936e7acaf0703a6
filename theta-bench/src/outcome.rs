//! What a cell shows: how a run ended, and whether its answer is the known one.

use crate::experiment::{Expected, Task};
use crate::store::{Ending, Record, Validation};

/// What became of a run. The order is from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// An answer within the limits that nothing contradicts.
    Solved,
    /// The tool gave up by itself.
    Unknown,
    /// The limit on CPU or wall time was reached.
    Timeout,
    /// The limit on memory was reached.
    Memory,
    /// The tool does not take the model or the options.
    Refused,
    /// The tool died, or said nothing that can be read.
    Crash,
    /// No answer is known, and another run gave a different one.
    Conflict,
    /// `theta validate` did not accept the answer's evidence.
    Rejected,
    /// The answer is not the known one.
    Wrong,
}

impl Outcome {
    /// Every outcome, from best to worst.
    pub const ALL: &[Outcome] = {
        use Outcome::*;
        &[Solved, Unknown, Timeout, Memory, Refused, Crash, Conflict, Rejected, Wrong]
    };

    /// The word for it in every report.
    pub fn name(self) -> &'static str {
        ["solved", "unknown", "timeout", "memory", "refused", "crash", "conflict", "rejected", "wrong"][self as usize]
    }

    /// Whether an answer was given that cannot be trusted.
    pub fn is_unsound(self) -> bool {
        self >= Outcome::Conflict
    }

    pub(crate) fn of(record: &Record, task: &Task) -> Self {
        match record.ending {
            // A wrong answer is wrong even if it came too late.
            _ if contradicts(record, task) => Outcome::Wrong,
            Ending::Answered if record.validation == Some(Validation::Rejected) => Outcome::Rejected,
            Ending::Answered => Outcome::Solved,
            Ending::Timeout => Outcome::Timeout,
            Ending::Memory => Outcome::Memory,
            Ending::Unknown => Outcome::Unknown,
            Ending::Refused => Outcome::Refused,
            Ending::Crash => Outcome::Crash,
        }
    }
}

/// Whether two numbers are the same, up to the precision that probabilistic checkers promise by default.
pub(crate) fn are_close(left: &str, right: &str) -> bool {
    let (Ok(left), Ok(right)) = (left.parse::<f64>(), right.parse::<f64>()) else { return false };
    let tolerance = (2e-6 * left.abs().max(right.abs())).max(1e-15);
    left == right || (tolerance.is_finite() && (left - right).abs() <= tolerance)
}

fn contradicts(record: &Record, task: &Task) -> bool {
    let Some(verdict) = &record.verdict else { return false };
    let counted = record.stats.get("discrete_states").and_then(|count| count.as_u64());
    let is_miscounted = counted.zip(task.discrete_states).is_some_and(|(counted, known)| counted != known);
    match &task.expected {
        Some(Expected::Verdict(known)) => known != verdict || is_miscounted,
        Some(Expected::Value(known)) => !record.value.as_ref().is_some_and(|value| are_close(value, known)),
        None => false,
    }
}
