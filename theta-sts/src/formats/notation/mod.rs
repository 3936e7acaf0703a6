//! Theta's `.system` language.

mod parser;
mod writer;

use std::path::PathBuf;

use theta_core::automaton::{Automaton, Reducer, Statement};
use theta_core::evidence::{Answer, Semantics};
use theta_core::expr::{Expr, ExprMap, Integer, Kind, Op, Sort, Substitution, Undefined, Value, Var, VarSet};
use theta_core::first_order::{Decision, FirstOrder, FirstOrderModel, Premise};
use theta_core::syntax::{Source, Span};
use theta_core::{Error, FrontEnd, Model, Property, Result, Run, Setting, StateSpace};

use self::parser::Claim;
pub(crate) use self::writer::write;
use theta_engines::model::system::System;

pub(crate) struct Specification;

impl FrontEnd for Specification {
    fn name(&self) -> &'static str {
        "system"
    }

    fn about(&self) -> &'static str {
        "Theta's symbolic transition systems"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["system"]
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let source = Source::read(&paths[0])?;
        let undefined = (run.semantics != Semantics::FIRST).then(Undefined::default);
        let mut claims = parser::parse(&source, undefined.as_ref())?;
        if let Some(wanted) = run.config.text(&Setting::PROPERTY) {
            let is_wanted = |(claim, number): (&Claim, usize)| claim.name == wanted || wanted.parse() == Ok(number);
            claims = match claims.iter().zip(1..).position(is_wanted) {
                Some(position) => vec![claims.swap_remove(position)],
                None => vec![parser::restate(claims, &Source::from_option("property", wanted)?, undefined.as_ref())?],
            };
        }
        undefined.iter().for_each(|undefined| claims.iter_mut().for_each(|claim| pin_unused(claim, undefined)));
        Ok(Box::new(FirstOrder(Systems { source, claims: claims.into_iter().map(lower).collect() })))
    }
}

/// Gives the variable of an undefined result one value in the states that do not need it, so that they stay finitely many.
fn pin_unused(claim: &mut Claim, undefined: &Undefined) {
    let state: VarSet = claim.vars.iter().copied().collect();
    for &var in &state {
        let condition = undefined.condition(var).filter(|used| used.vars().is_subset(&state));
        claim.clauses[0].extend(condition.map(|is_used| is_used.or(var.expr().equals(Expr::zero(var.sort())))));
    }
}

/// The integers that the invariants bound on both sides, as ranged variables. That makes the system finite.
fn ranged(invariants: Expr) -> ExprMap<Var> {
    let mut bounds: ExprMap<[Option<Integer>; 2]> = ExprMap::default();
    for (atom, positive) in invariants.conjuncts().into_iter().map(Expr::without_sign) {
        if let Kind::Operation(Op::Leq, &[var, bound]) = atom.kind()
            && let (Some(_), Some(Value::Int(bound))) = (var.as_var(), bound.value())
        {
            bounds.entry(var).or_default()[usize::from(positive)] = Some(bound + u8::from(!positive));
        }
    }
    let declare = |(var, [low, high]): (Expr, [Option<Integer>; 2])| {
        let (low, high) = low.zip(high).filter(|(low, high)| low <= high && var.sort() == Sort::Int)?;
        Some((var, Var::ranged(var.as_var()?.name(), low, high)))
    };
    bounds.into_iter().filter_map(declare).collect()
}

fn lower(claim: Claim) -> (String, System, Automaton) {
    let [invariant, initial, transition] = claim.clauses.map(Expr::all);
    let ranged = ranged(invariant);
    let current = |var: Var| ranged.get(&var.expr()).copied().unwrap_or(var);
    let primed = |var: Var| var.renamed(format!("{}'", var.name()));
    let image = |var: Var| if var.version() == 0 { current(var) } else { primed(current(var.at(0))) };
    let mut declared = Substitution::new(|var| Some(image(var).expr()));
    let state: Vec<Var> = claim.vars.into_iter().map(current).collect();
    let system = System {
        auxiliary: state.iter().copied().map(primed).collect(),
        start: vec![Statement::Assume(declared.apply(initial.and(invariant)))],
        constraints: vec![declared.apply(invariant)],
        guards: vec![declared.apply(transition), declared.apply(invariant.at(1))],
        updates: state.iter().map(|&var| (var, primed(var).expr())).collect(),
        state,
        inputs: Vec::new(),
    };
    let automaton = system.automaton(!declared.apply(claim.always));
    (claim.name, system, automaton)
}

struct Systems {
    source: Source,
    claims: Vec<(String, System, Automaton)>,
}

impl FirstOrderModel for Systems {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn properties(&self) -> Vec<Property> {
        self.claims.iter().map(|(name, ..)| Property::safety(name)).collect()
    }

    fn automaton(&self, property: usize) -> &Automaton {
        &self.claims[property].2
    }

    fn reducers(&self) -> Vec<Reducer> {
        vec![crate::reduce::functions::reduce, crate::reduce::constants::reduce]
    }

    fn premises(&self, property: usize, _: &Run) -> Result<Vec<Premise>> {
        Ok(self.claims[property].1.premises())
    }

    fn describe(&self, property: usize, decision: &Decision, answer: &mut Answer, run: &Run) -> Result<()> {
        self.claims[property].1.describe(self.automaton(property), decision, answer, run)
    }

    fn state_space(&self, propositions: &[(Source, Span)], run: &Run) -> Result<StateSpace<'_>> {
        let behaviour = |(_, system, _): &(_, System, _)| (system.start.clone(), system.guards.clone());
        match self.claims.split_first() {
            Some((first, others)) if others.iter().all(|other| behaviour(other) == behaviour(first)) => {
                first.1.state_space(propositions, run)
            }
            _ => Err(Error::usage("a mu-calculus formula is about one system, and this file does not have just one")),
        }
    }

    fn witness_endings(&self) -> &'static [&'static str] {
        &["vcd"]
    }

    fn witness(&self, property: usize, decision: &Decision, _: &str) -> Result<Option<String>> {
        let Decision::Unsafe(trace) = decision else { return Ok(None) };
        Ok(Some(self.claims[property].1.waveform(trace, |_| true).to_vcd()))
    }
}
