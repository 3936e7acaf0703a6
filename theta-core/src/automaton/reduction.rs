//! Making an automaton easier to check, with a way back for each kind of evidence.

use super::{Automaton, Certificate, Path, Trace};
use crate::{Result, Run};

/// A smaller or simpler automaton that reaches the error location whenever the original does.
pub trait Reduction {
    /// The reduced automaton.
    fn automaton(&self) -> &Automaton;

    /// A path of `original` for a trace of the reduced automaton. If the trace is spurious, the reduction makes its
    /// automaton more precise and gives `None`, and the check starts again.
    fn lift_trace(&mut self, original: &Automaton, trace: &Trace, run: &Run) -> Result<Option<Path>>;

    /// A certificate for `original` from one for the reduced automaton.
    fn lift_certificate(&self, original: &Automaton, certificate: Certificate) -> Certificate;
}

/// Reduces an automaton as the run's options say, or gives `None` if there is nothing to do.
pub type Reducer = fn(&Automaton, &Run) -> Result<Option<Box<dyn Reduction>>>;
