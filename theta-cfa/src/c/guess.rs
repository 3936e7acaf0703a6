//! Tells whether a path into the error location depends on a value that the library computes and the automaton guesses.
//!
//! This is taint analysis along one path. A branch inside the library taints what the library writes after it, and a
//! branch of the program on a tainted value makes the path no counterexample.

use rustc_hash::FxHashMap;
use theta_core::automaton::{EdgeId, Flow, LocationId, Statement};
use theta_core::expr::{Expr, Var, VarSet};
use theta_core::syntax::Span;

use super::doubt::Doubt;
use super::lower::{Lowered, Note};

/// What depends on a guess so far, each with the edge that has made the guess.
struct Taint<'a> {
    lowered: &'a Lowered,
    flow: Flow<EdgeId>,
    vars: FxHashMap<Var, EdgeId>,
    /// What each call of the library may write. If a guess steers it, it is also a guess what it leaves alone.
    writes: FxHashMap<Span, VarSet>,
    /// Where the library is because of a guess.
    location: Option<(LocationId, EdgeId)>,
}

/// The guess on which a path depends, if there is one.
pub(super) fn that_matters(lowered: &Lowered, path: impl IntoIterator<Item = EdgeId>) -> Option<EdgeId> {
    let (flow, writes) = (lowered.automaton.flow(), writes_by_call(lowered));
    let mut taint = Taint { lowered, flow, vars: FxHashMap::default(), writes, location: None };
    path.into_iter().find_map(|edge| taint.follow(edge).err())
}

fn writes_by_call(lowered: &Lowered) -> FxHashMap<Span, VarSet> {
    let is_of_library = |note: &Note| matches!(note, Note::Doubt(Doubt::Computed) | Note::Library);
    let mut writes: FxHashMap<Span, VarSet> = FxHashMap::default();
    for (&id, _) in lowered.notes.iter().filter(|(_, notes)| notes.iter().any(is_of_library)) {
        let written = lowered.automaton[id].statements.iter().flat_map(Statement::assignments);
        writes.entry(lowered.spans[id.index()]).or_default().extend(written.map(|(var, _)| var));
    }
    writes
}

impl Taint<'_> {
    fn of(&self, term: Expr) -> Option<EdgeId> {
        let vars = if self.vars.is_empty() { Default::default() } else { term.vars() };
        vars.iter().find_map(|var| self.vars.get(var)).copied()
    }

    /// Whether a run that does not take an edge can go on. If it fails there, the program is unsafe in any case.
    fn has_alternative(&self, id: EdgeId) -> bool {
        let goes_on = |&(other, target): &(EdgeId, LocationId)| other != id && target != LocationId::ERROR;
        self.flow.outgoing(self.lowered.automaton[id].source).iter().any(goes_on)
    }

    /// Fails with the guess that decides whether the program takes an edge.
    fn follow(&mut self, id: EdgeId) -> Result<(), EdgeId> {
        let (edge, notes) = (&self.lowered.automaton[id], self.lowered.notes.get(&id).map_or(&[][..], Vec::as_slice));
        let is_guess = notes.contains(&Note::Doubt(Doubt::Computed));
        let is_ours = is_guess || notes.iter().any(|note| matches!(note, Note::Library | Note::Ghost));
        let inherited = self.location.take().filter(|&(at, _)| is_ours && at == edge.source).map(|(_, guess)| guess);
        let mut cause = is_guess.then_some(id).or(inherited);
        let fails = edge.target == LocationId::ERROR;
        for statement in &edge.statements {
            if let Statement::Assume(formula) = statement
                && let Some(guess) = self.of(*formula)
            {
                if fails || !is_ours {
                    return Err(guess);
                }
                cause = cause.or(self.has_alternative(id).then_some(guess));
            }
            let origin = |(var, value): (Var, Option<Expr>)| (var, cause.or(value.and_then(|value| self.of(value))));
            for (var, guess) in Vec::from_iter(statement.assignments().map(origin)) {
                match guess {
                    Some(guess) => self.vars.insert(var, guess),
                    None => self.vars.remove(&var),
                };
            }
        }
        if let Some(guess) = cause.filter(|_| is_guess || notes.contains(&Note::Library)) {
            self.vars.extend(self.writes[&self.lowered.spans[id.index()]].iter().map(|&var| (var, guess)));
        }
        // A guess has an end of its own, and what follows does not depend on it for that.
        self.location = cause.filter(|_| !is_guess).map(|guess| (edge.target, guess));
        cause.filter(|_| fails).map_or(Ok(()), Err)
    }
}
