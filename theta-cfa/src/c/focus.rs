//! `--property each`: one result for each assertion and for each kind of run-time error.

use std::sync::Arc;

use indexmap::IndexSet;
use theta_core::automaton::LocationId;
use theta_core::syntax::Position;

use super::lower::{Lowered, Note};
use super::rules::Check;

/// The errors that one result is about. A run still ends at any other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Focus {
    Assertion { file: Arc<str>, line: u32 },
    Kind(Check),
}

impl Focus {
    /// That of a step into the error location. A doubtful one counts for all, unless it names a kind.
    pub(super) fn of(notes: &[Note], position: &Position) -> Option<Self> {
        let kind = notes.iter().find_map(|note| if let Note::Fails(check) = note { Some(*check) } else { None });
        match kind {
            None if notes.iter().any(|note| matches!(note, Note::Doubt(_))) => None,
            None | Some(Check::Assertion) => {
                // The name must not depend on the folder from which the evidence is validated.
                let file = position.file.rsplit('/').next().unwrap_or_default();
                Some(Focus::Assertion { file: file.into(), line: position.line })
            }
            Some(check) => Some(Focus::Kind(check)),
        }
    }

    /// All that a program has: the assertions in the order of the text, and then the kinds.
    pub(super) fn all(lowered: &Lowered) -> IndexSet<Self> {
        let errors = lowered.automaton.edges().filter(|(_, edge)| edge.target == LocationId::ERROR);
        let notes = |edge| lowered.notes.get(&edge).map_or(&[][..], Vec::as_slice);
        let mut all: IndexSet<Self> =
            errors.filter_map(|(id, edge)| Focus::of(notes(id), edge.position.as_ref()?)).collect();
        all.sort_by_cached_key(|focus| match focus {
            Focus::Assertion { file, line } => (None, Some((file.clone(), *line))),
            Focus::Kind(check) => (Some(*check as u8), None),
        });
        all
    }

    pub fn name(&self) -> String {
        match self {
            Focus::Assertion { file, line } => format!("assertion at {file}:{line}"),
            Focus::Kind(check) => check.name().into(),
        }
    }
}
