//! Which variables can still influence whether the error location is reached: the cone of influence.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::{Automaton, LocationId, Statement};
use crate::expr::{Expr, Var, VarSet};

/// For each location, the variables whose values may reach an `assume` on the way to the error location.
pub struct Liveness<'a> {
    vars: &'a VarSet,
    live: Vec<FixedBitSet>,
}

/// What one statement is known to read so far. It only grows, so each term is walked once.
struct Reads {
    written: Vec<usize>,
    /// Assignments whose variable has not been live yet.
    dormant: Vec<(usize, Expr)>,
    seen: FxHashSet<Expr>,
    read: Vec<usize>,
}

impl Reads {
    fn new(statement: &Statement, vars: &VarSet) -> Self {
        let mut reads =
            Reads { written: Vec::new(), dormant: Vec::new(), seen: FxHashSet::default(), read: Vec::new() };
        for (var, term) in statement.assignments() {
            let index = vars.get_index_of(&var).unwrap_or_default();
            reads.written.push(index);
            reads.dormant.extend(term.map(|term| (index, term)));
        }
        if let Statement::Assume(formula) = statement {
            reads.add(vec![*formula], vars);
        }
        reads
    }

    fn add(&mut self, terms: Vec<Expr>, vars: &VarSet) {
        let new = Expr::subterms_where(terms, |term| self.seen.insert(term));
        self.read.extend(new.into_iter().filter_map(|term| vars.get_index_of(&term.as_var()?)));
    }

    fn step_back(&mut self, live: &mut FixedBitSet, vars: &VarSet) {
        let woken = self.dormant.extract_if(.., |(index, _)| live.contains(*index)).map(|(_, term)| term).collect();
        self.add(woken, vars);
        self.written.iter().for_each(|&index| live.remove(index));
        live.extend(self.read.iter().copied());
    }
}

impl<'a> Liveness<'a> {
    /// Analyses an automaton.
    pub fn of(automaton: &'a Automaton) -> Self {
        let (vars, flow) = (automaton.vars(), automaton.flow());
        let reads_of =
            |(_, edge): (_, &super::Edge)| edge.statements.iter().map(|each| Reads::new(each, vars)).collect();
        let mut reads: Vec<Vec<Reads>> = automaton.edges().map(reads_of).collect();
        let mut live = vec![FixedBitSet::new(); automaton.locations().len()];
        let mut visited = FixedBitSet::with_capacity(live.len());
        let mut pending = BTreeSet::from([(0, LocationId::ERROR)]);
        while let Some((_, target)) = pending.pop_last() {
            for &(edge, source) in flow.incoming(target) {
                let mut before = live[target.index()].clone();
                before.grow(vars.len());
                reads[edge.index()].iter_mut().rev().for_each(|each| each.step_back(&mut before, vars));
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
