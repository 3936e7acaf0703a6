//! Runs that the automaton does not follow exactly.
//!
//! From a doubtful edge on, the automaton does more than the program can, or goes straight to the error location. So a
//! proof covers the real runs, but a path through such an edge is no counterexample.

use theta_core::automaton::{Automaton, Edge, EdgeId, Statement, Trace};
use theta_core::expr::Expr;
use theta_core::first_order::Decision;
use theta_core::{Error, Reason, Result};

use super::guess;
use super::lower::{Lowered, Note};

/// Why an edge is doubtful.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Doubt {
    /// The automaton uses no address twice, and so has used them up.
    Addresses,
    Keys,
    Reuse,
    Layout,
    Boolean,
    KeptOutside,
    OtherBlocks,
    Precision,
    /// The edge is part of a [guess](super::guess), which stands in the way only if the error depends on it.
    Computed,
}

impl Doubt {
    fn cause(self) -> &'static str {
        match self {
            Doubt::Addresses => "a run may allocate more than 2 GiB in all, which is the limit with 32 bits",
            Doubt::Keys => "a run may create more than 8 keys for the data of threads",
            Doubt::Reuse => "a comparison may find the address of a freed block in a later one",
            Doubt::Layout => "a result depends on where objects are placed",
            Doubt::Boolean => "a `_Bool` may be read whose byte is neither 0 nor 1",
            Doubt::Computed => {
                "the answer depends on what the library computes here; give the function a body with `--stub`"
            }
            Doubt::KeptOutside => {
                "only outside memory may lead to this block; give a harness for that memory, or `--checks no-leak`"
            }
            Doubt::OtherBlocks => {
                "outside code may write a block here that is not told from others; give the function a body"
            }
            Doubt::Precision => {
                "the compiler may keep more bits of this float; compile with `-ffp-contract=off`, and for x86 with `-mfpmath=sse`"
            }
        }
    }
}

fn doubt_of(lowered: &Lowered, edge: EdgeId) -> Option<Doubt> {
    lowered.notes.get(&edge)?.iter().find_map(|note| if let Note::Doubt(doubt) = note { Some(*doubt) } else { None })
}

/// A doubtful edge that stands in the way of a proof.
pub(super) struct Obstacle {
    doubt: Doubt,
    /// Its cause, with its place in the program.
    sentence: String,
}

impl Obstacle {
    /// The first of some edges that is doubtful.
    pub fn among(lowered: &Lowered, mut edges: impl Iterator<Item = EdgeId>) -> Option<Self> {
        edges.find_map(|edge| {
            let doubt = doubt_of(lowered, edge)?;
            let place = lowered.automaton[edge].position.as_ref().map(|at| format!("{}:{}: ", at.file, at.line));
            Some(Obstacle { doubt, sentence: place.unwrap_or_default() + doubt.cause() })
        })
    }

    /// What keeps a path of a program without threads from being a counterexample. Its last doubt is nearest to the error.
    fn on(lowered: &Lowered, trace: &Trace) -> Option<Self> {
        let edges = || trace.steps().iter().map(|step| step.edge);
        let is_guess = |edge: &EdgeId| doubt_of(lowered, *edge) == Some(Doubt::Computed);
        let guess = || edges().any(|edge| is_guess(&edge)).then(|| guess::that_matters(lowered, edges())).flatten();
        Self::among(lowered, edges().rev().filter(|edge| !is_guess(edge)))
            .or_else(|| Self::among(lowered, guess().into_iter()))
    }

    /// The outcome, given that of a search [`without_doubts`] and how to tell that it has found a proof.
    pub fn after<T>(self, search: Result<T>, is_safe: impl FnOnce(&T) -> bool) -> Result<T> {
        match search {
            Ok(found) if !is_safe(&found) => Ok(found),
            // The shape analysis needs no addresses, and may still find a proof.
            Ok(_) if self.doubt != Doubt::Addresses => Err(Error::unmodelled(self.sentence)),
            Ok(_) | Err(Error::Unknown(Reason::Incomplete, _)) => Err(Error::incomplete(self.sentence)),
            failure => failure,
        }
    }
}

/// Fails unless a path into the error location is a run of the program.
pub(super) fn require_error(lowered: &Lowered, trace: &Trace) -> Result<()> {
    Obstacle::on(lowered, trace).map_or(Ok(()), |obstacle| Err(Error::incomplete(obstacle.sentence)))
}

/// Decides a program. If a doubtful path reaches the error location, there is no proof, but another may be a real error.
pub(super) fn decide(lowered: &Lowered, search: impl Fn(&Automaton) -> Result<Decision>) -> Result<Decision> {
    let decision = search(&lowered.automaton)?;
    let Decision::Unsafe(trace) = &decision else { return Ok(decision) };
    let Some(obstacle) = Obstacle::on(lowered, trace) else { return Ok(decision) };
    obstacle.after(search(&without_doubts(lowered)), |found| matches!(found, Decision::Safe(_)))
}

/// The edges keep their numbers.
pub(super) fn without_doubts(lowered: &Lowered) -> Automaton {
    let mut automaton = lowered.automaton.without_edges();
    lowered.automaton.vars().iter().for_each(|&var| automaton.add_var(var));
    for (id, edge) in lowered.automaton.edges() {
        let blocked = || Edge::new(edge.source, edge.target, vec![Statement::Assume(Expr::bool(false))]);
        automaton.add_edge(if doubt_of(lowered, id).is_some() { blocked() } else { edge.clone() });
    }
    automaton
}
