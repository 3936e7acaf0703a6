//! Checks that a subsystem is part of the chain, and that its probability breaks the bound.

use std::cmp::Ordering;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use theta_core::evidence::{Answer, Validity, Verdict};
use theta_core::expr::Rational;
use theta_core::{Budget, Error, Result};

use super::Proof;
use super::reference::{Enclosure, Interval, Rules};
use crate::chain::{Chain, Edge, State};
use crate::pctl::{Bound, Labelling, Measure, Query, Question};
use crate::prism::Comparison;
use crate::space::Space;

/// The share by which a stated probability may be off.
const TOLERANCE: f64 = 2e-6;

/// Why checking stopped.
enum Stop {
    Rejected(String),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Stop> {
    if holds { Ok(()) } else { Err(Stop::Rejected(otherwise())) }
}

/// The validator computes probabilities, and no rewards.
pub(crate) fn can_validate(query: &Query) -> bool {
    query.nested.iter().all(|(measure, _)| matches!(measure, Measure::Probability(_)))
}

pub(crate) fn validate(space: &Space, query: &Query, answer: &Answer, budget: &Budget) -> Result<Validity> {
    match check(space, query, answer, budget) {
        Ok(()) => Ok(Validity::Accepted),
        Err(Stop::Rejected(reason)) => Ok(Validity::Rejected(reason)),
        Err(Stop::Error(error)) => Err(error),
    }
}

fn check(space: &Space, query: &Query, answer: &Answer, budget: &Budget) -> Result<(), Stop> {
    let proof: Proof = answer.proof().map_err(Stop::Rejected)?;
    let (Question::Bounded(Measure::Probability(path), bound), Verdict::Fails) = (&query.question, answer.verdict)
    else {
        return Err(Stop::Rejected("a subsystem can only show that a probability bound fails".into()));
    };
    let labelling = label(space, query, budget)?;
    require(labelling.asked()?.contains(&proof.initial), || "the subsystem does not start in an initial state".into())?;
    let kept = transitions(&space.chain, &proof)?;

    // A lower bound is broken by the runs that do not satisfy the path formula.
    let mut objective = labelling.objective(path)?;
    objective.is_negated ^= bound.is_lower();
    let threshold =
        if bound.is_lower() { Rational::ONE - &bound.threshold.exact } else { bound.threshold.exact.clone() };
    let is_enough = |order: Ordering| {
        order.is_gt() || order.is_eq() && matches!(bound.comparison, Comparison::Below | Comparison::Above)
    };
    let rules = Rules::new(&space.chain, &objective);
    for &state in &proof.targets {
        require((state as usize) < space.chain.len() && rules.is_target(state), || {
            format!("state {state} is no target")
        })?;
    }

    let (order, probability) = match measure::<Interval>(&rules, &kept, proof.initial, &threshold, budget)? {
        Some(known) => known,
        None => measure::<Rational>(&rules, &kept, proof.initial, &threshold, budget)?.ok_or_else(undecided)?,
    };
    require(is_enough(order), || format!("the subsystem's probability, {probability}, does not break the bound"))?;
    require((proof.probability - probability).abs() <= TOLERANCE * probability + f64::MIN_POSITIVE, || {
        format!("the subsystem's probability is {probability}, not {}", proof.probability)
    })?;

    let Some(paths) = &proof.paths else { return Ok(()) };
    let order = match add_paths::<Interval>(&rules, &kept, proof.initial, paths)?.compare(&Interval::of(&threshold)) {
        Some(order) => order,
        None => add_paths::<Rational>(&rules, &kept, proof.initial, paths)?.cmp(&threshold),
    };
    require(is_enough(order), || "the paths do not break the bound".into())
}

fn undecided() -> Error {
    Error::internal("exact arithmetic left a question open")
}

/// Finds the states that satisfy each nested operator.
fn label<'a>(space: &'a Space, query: &'a Query, budget: &Budget) -> Result<Labelling<'a>, Stop> {
    let mut labelling = Labelling::new(space, query);
    for (measure, bound) in &query.nested {
        let Measure::Probability(path) = measure else {
            return Err(Error::incomplete("a nested reward cannot be validated").into());
        };
        let objective = labelling.objective(path)?;
        let rules = Rules::new(&space.chain, &objective);
        labelling.sets.push(match meeting::<Interval>(&rules, bound, budget)? {
            Some(set) => set,
            None => meeting::<Rational>(&rules, bound, budget)?.ok_or_else(undecided)?,
        });
    }
    Ok(labelling)
}

fn meeting<E: Enclosure>(rules: &Rules, bound: &Bound, budget: &Budget) -> Result<Option<FixedBitSet>> {
    let (threshold, mut set) = (E::of(&bound.threshold.exact), FixedBitSet::with_capacity(rules.chain.len()));
    for (state, value) in rules.probabilities::<E>(|_, _| true, budget)?.iter().enumerate() {
        let Some(order) = value.compare(&threshold) else { return Ok(None) };
        set.set(state, bound.comparison.admits(order));
    }
    Ok(Some(set))
}

type Transitions = FxHashSet<(State, State)>;

fn edge(chain: &Chain, from: State, to: State) -> Option<&Edge> {
    let row = ((from as usize) < chain.len()).then(|| chain.row(from))?;
    row.binary_search_by_key(&to, |edge| edge.to).ok().map(|index| &row[index])
}

/// The subsystem's transitions, each of which the chain must have with the same probability.
fn transitions(chain: &Chain, proof: &Proof) -> Result<Transitions, Stop> {
    let weights: Vec<Option<Rational>> = proof.weights.iter().map(|text| text.parse().ok()).collect();
    for &(from, to, weight) in &proof.transitions {
        let actual = edge(chain, from, to).map(|edge| chain.weights.exact(edge.weight));
        require(actual.is_some() && actual == weights.get(weight).and_then(Option::as_ref), || {
            format!("the chain has no transition from state {from} to state {to} with that probability")
        })?;
    }
    Ok(proof.transitions.iter().map(|&(from, to, _)| (from, to)).collect())
}

/// How the subsystem's probability lies to the threshold, and what it is.
fn measure<E: Enclosure>(
    rules: &Rules,
    kept: &Transitions,
    initial: State,
    threshold: &Rational,
    budget: &Budget,
) -> Result<Option<(Ordering, f64)>> {
    let values = rules.probabilities::<E>(|from, edge| kept.contains(&(from, edge.to)), budget)?;
    let value = &values[initial as usize];
    Ok(value.compare(&E::of(threshold)).zip(value.estimate()))
}

/// The probability of the paths of a tree that have won. No path may be there twice, or go on once it is settled.
fn add_paths<E: Enclosure>(
    rules: &Rules,
    kept: &Transitions,
    initial: State,
    tree: &[(u32, State)],
) -> Result<E, Stop> {
    let (mut paths, mut seen) = (vec![(initial, 0u64, E::truth(true))], FxHashSet::default());
    let mut weights = rustc_hash::FxHashMap::default();
    for &(parent, state) in tree {
        let fault = |cause: &str| Stop::Rejected(format!("path {} {cause}", paths.len()));
        let (from, step, before) = paths.get(parent as usize).ok_or_else(|| fault("extends no earlier path"))?;
        if !seen.insert((parent, state)) || rules.outcome(*from, *step).is_some() {
            return Err(fault("is there twice, or goes on past its end"));
        }
        let taken = edge(rules.chain, *from, state).filter(|_| kept.contains(&(*from, state)));
        let weight = taken.ok_or_else(|| fault("leaves the subsystem"))?.weight;
        let mut probability = E::truth(false);
        probability
            .accumulate(weights.entry(weight).or_insert_with(|| E::of(rules.chain.weights.exact(weight))), before);
        paths.push((state, step + 1, probability));
    }
    let mut sum = E::truth(false);
    for (_, _, probability) in paths.iter().filter(|(state, step, _)| rules.outcome(*state, *step) == Some(true)) {
        sum.accumulate(&E::truth(true), probability);
    }
    Ok(sum)
}
