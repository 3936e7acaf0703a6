//! Where the precedence of `not`, `and`, `or` and `imply` depends on the version of UPPAAL.
//!
//! Up to version 0.91 of its parser, utap, the words bind more loosely than every sign, assignments included. From 0.92 on
//! they are `!`, `&&` and `||`, which is how we read them.

use theta_core::Error;
use theta_core::syntax::{Source, Span};

/// What the operators so far within one pair of brackets mean for the next.
#[derive(Default)]
pub(super) struct Operators {
    /// Whether there was `and`, `or` or `imply`.
    has_word: bool,
    /// Whether there was `?` or an assignment.
    has_choice_or_assignment: bool,
    /// Whether there was `and` since the last `or` or `imply`.
    has_and: bool,
    /// Whether there was `||` since then.
    has_bars: bool,
    /// Whether there was `not` since the last other word.
    has_not: bool,
}

impl Operators {
    pub fn add_not(&mut self) {
        self.has_not = true;
    }

    /// Adds a binary operator, and tells whether the two grammars then differ in meaning.
    pub fn add_binary(&mut self, operator: &str) -> bool {
        match operator {
            "or" | "imply" | "xor" => {
                (self.has_word, self.has_and, self.has_bars, self.has_not) = (true, false, false, false);
                self.has_choice_or_assignment
            }
            "and" => {
                (self.has_word, self.has_and, self.has_not) = (true, true, false);
                self.has_choice_or_assignment || self.has_bars
            }
            "||" => {
                self.has_bars = true;
                self.has_not || self.has_and
            }
            _ => self.has_not,
        }
    }

    /// The same for `?` and the assignments.
    pub fn add_choice_or_assignment(&mut self) -> bool {
        self.has_choice_or_assignment = true;
        self.has_not || self.has_word
    }
}

/// The refusal of an operator at which the two grammars differ.
pub(crate) fn needs_brackets(source: &Source, operator: Span) -> Error {
    let message = "add brackets: this model has the syntax of UPPAAL 3, in which `not`, `and` and `or` bind more \
        loosely than in later versions";
    source.error(operator, message)
}
