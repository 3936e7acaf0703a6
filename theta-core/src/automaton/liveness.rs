//! Which variables can still influence whether the error location is reached: the cone of influence.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Automaton, Edge, LocationId, Statement};
use crate::expr::{Expr, Var, VarSet};

/// For each location, the variables whose values may reach an `assume` on the way to the error location.
pub struct Liveness<'a> {
    vars: &'a VarSet,
    live: Vec<FixedBitSet>,
}

/// What one edge is known to read so far. It only grows, so each term is walked once.
#[derive(Default)]
struct Reads {
    /// By variable, the statements that write it, in order. A term is taken out once its value is needed.
    writes: FxHashMap<usize, Vec<(usize, Option<Expr>)>>,
    /// Variables whose values are needed before a statement, and are yet to be traced back.
    needed: Vec<(usize, usize)>,
    seen: FxHashSet<(usize, Expr)>,
    /// The variables whose values are needed before the edge.
    read: Vec<usize>,
}

/// The place after an edge's last statement.
const END: usize = usize::MAX;

impl Reads {
    fn new(edge: &Edge, vars: &VarSet) -> Self {
        let mut reads = Reads::default();
        for (place, statement) in edge.statements.iter().enumerate() {
            for (var, term) in statement.assignments() {
                reads.writes.entry(vars.get_index_of(&var).unwrap_or_default()).or_default().push((place, term));
            }
            if let Statement::Assume(formula) = statement {
                reads.need(*formula, place, vars);
            }
        }
        reads
    }

    fn need(&mut self, term: Expr, place: usize, vars: &VarSet) {
        let new = Expr::subterms_where([term], |term| self.seen.insert((place, term)));
        self.needed.extend(new.into_iter().filter_map(|term| Some((vars.get_index_of(&term.as_var()?)?, place))));
    }

    /// An edge that is a loop is followed round at once, since a shift register would take a sweep for each stage.
    fn step_back(&mut self, live: &mut FixedBitSet, is_loop: bool, vars: &VarSet) {
        for &index in self.writes.keys() {
            self.needed.extend(live.contains(index).then_some((index, END)));
            live.remove(index);
        }
        while let Some((index, place)) = self.needed.pop() {
            let writes = self.writes.get_mut(&index).map_or(&mut [][..], Vec::as_mut_slice);
            let earlier = writes.partition_point(|&(writer, _)| writer < place);
            if let Some((writer, term)) = writes[..earlier].last_mut() {
                if let (writer, Some(term)) = (*writer, term.take()) {
                    self.need(term, writer, vars);
                }
            } else {
                self.read.push(index);
                self.needed.extend((is_loop && !writes.is_empty()).then_some((index, END)));
            }
        }
        live.extend(self.read.iter().copied());
    }
}

impl<'a> Liveness<'a> {
    /// Analyses an automaton.
    pub fn of(automaton: &'a Automaton) -> Self {
        let (vars, flow) = (automaton.vars(), automaton.flow());
        let mut reads: Vec<Reads> = automaton.edges().map(|(_, edge)| Reads::new(edge, vars)).collect();
        let mut live = vec![FixedBitSet::new(); automaton.locations().len()];
        let mut visited = FixedBitSet::with_capacity(live.len());
        let mut pending = BTreeSet::from([(0, LocationId::ERROR)]);
        while let Some((_, target)) = pending.pop_last() {
            for &(edge, source) in flow.incoming(target) {
                let mut before = live[target.index()].clone();
                before.grow(vars.len());
                reads[edge.index()].step_back(&mut before, source == target, vars);
                if !visited.put(source.index()) || !before.is_subset(&live[source.index()]) {
                    live[source.index()].union_with(&before);
                    pending.insert((flow.rank(source), source));
                }
            }
        }
        Liveness { vars, live }
    }

    /// Whether a variable is live at a location.
    pub fn is_live(&self, location: LocationId, var: Var) -> bool {
        self.vars.get_index_of(&var).is_some_and(|index| self.live[location.index()].contains(index))
    }

    /// The variables that are live at a location.
    pub fn at(&self, location: LocationId) -> impl Iterator<Item = Var> {
        self.live[location.index()].ones().map(|index| self.vars[index])
    }
}
