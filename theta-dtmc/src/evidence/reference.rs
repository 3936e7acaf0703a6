//! The validator's own arithmetic, which shares nothing with the solvers: iteration from both sides with outward
//! rounding, and where that does not decide, Gaussian elimination on rationals.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use theta_core::expr::Rational;
use theta_core::{Budget, Result};

use crate::chain::{Chain, Edge, State};
use crate::pctl::Objective;

const MAX_SWEEPS: usize = 20_000;
const PRECISION: f64 = 1e-8;

/// Something that is known to hold a probability.
pub(super) trait Enclosure: Clone {
    fn of(value: &Rational) -> Self;
    fn truth(truth: bool) -> Self;
    /// Adds `weight` times `value`.
    fn accumulate(&mut self, weight: &Self, value: &Self);
    /// Solves for the `open` states, each of which can reach another state.
    fn solve(system: &System<Self>, open: &[State], values: &mut [Self], budget: &Budget) -> Result<()>;
    fn compare(&self, other: &Self) -> Option<Ordering>;
    /// The value to seven digits, if that many are known.
    fn estimate(&self) -> Option<f64>;
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Interval(f64, f64);

impl Enclosure for Interval {
    fn of(value: &Rational) -> Self {
        let nearest = value.to_f64().value();
        let is_exact = Rational::try_from(nearest).is_ok_and(|back| back == *value);
        if is_exact { Interval(nearest, nearest) } else { Interval(nearest.next_down().max(0.0), nearest.next_up()) }
    }

    fn truth(truth: bool) -> Self {
        Interval(truth.into(), truth.into())
    }

    fn accumulate(&mut self, weight: &Self, value: &Self) {
        if value.1 > 0.0 {
            self.0 = (self.0 + (weight.0 * value.0).next_down()).next_down().max(0.0);
            self.1 = (self.1 + (weight.1 * value.1).next_up()).next_up().min(1.0);
        }
    }

    fn solve(system: &System<Self>, open: &[State], values: &mut [Self], budget: &Budget) -> Result<()> {
        open.iter().for_each(|&state| values[state as usize] = Interval(0.0, 1.0));
        for _ in 0..MAX_SWEEPS {
            budget.check()?;
            let mut is_settled = true;
            for &state in open {
                let value = system.average(state, values);
                is_settled &= value.estimate().is_some() || value == values[state as usize];
                values[state as usize] = value;
            }
            if is_settled {
                break;
            }
        }
        Ok(())
    }

    fn compare(&self, other: &Self) -> Option<Ordering> {
        match () {
            () if self.0 > other.1 => Some(Ordering::Greater),
            () if self.1 < other.0 => Some(Ordering::Less),
            () => (self.0 == self.1 && self == other).then_some(Ordering::Equal),
        }
    }

    fn estimate(&self) -> Option<f64> {
        (self.1 - self.0 <= PRECISION * self.0).then_some(self.0)
    }
}

impl Enclosure for Rational {
    fn of(value: &Rational) -> Self {
        value.clone()
    }

    fn truth(truth: bool) -> Self {
        u8::from(truth).into()
    }

    fn accumulate(&mut self, weight: &Self, value: &Self) {
        *self += weight * value;
    }

    /// Each state's equation is rewritten until it names only states that come later, and then solved backwards.
    fn solve(system: &System<Self>, open: &[State], values: &mut [Self], budget: &Budget) -> Result<()> {
        let places: BTreeMap<State, usize> = open.iter().copied().zip(0..).collect();
        let mut solved: Vec<(Rational, BTreeMap<usize, Rational>)> = Vec::new();
        for (own, &state) in open.iter().enumerate() {
            budget.check()?;
            let (mut constant, mut terms) = (Rational::ZERO, BTreeMap::<usize, Rational>::new());
            for (to, weight) in &system.rows[state as usize] {
                match places.get(to) {
                    Some(&place) => *terms.entry(place).or_default() += weight,
                    None => constant += weight * &values[*to as usize],
                }
            }
            while let Some(entry) = terms.first_entry().filter(|entry| *entry.key() < own) {
                let (earlier, weight) = entry.remove_entry();
                constant += &weight * &solved[earlier].0;
                solved[earlier]
                    .1
                    .iter()
                    .for_each(|(&place, share)| *terms.entry(place).or_default() += &weight * share);
            }
            let pivot = Rational::ONE - terms.remove(&own).unwrap_or_default();
            solved
                .push((constant / &pivot, terms.into_iter().map(|(place, weight)| (place, weight / &pivot)).collect()));
        }
        for (&state, (constant, terms)) in open.iter().zip(solved).rev() {
            let later = terms.into_iter().map(|(place, weight)| weight * &values[open[place] as usize]);
            values[state as usize] = later.fold(constant, |sum, term| sum + term);
        }
        Ok(())
    }

    fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    fn estimate(&self) -> Option<f64> {
        Some(self.to_f64().value())
    }
}

/// The states that can come to a seed by kept transitions, through states that `passes` admits.
fn ancestors(
    chain: &Chain,
    is_kept: impl Fn(State, &Edge) -> bool,
    passes: impl Fn(State) -> bool,
    is_seed: impl Fn(State) -> bool,
) -> Vec<bool> {
    let mut edges: Vec<(State, State)> = Vec::new();
    for from in chain.states().filter(|&from| passes(from)) {
        edges.extend(chain.row(from).iter().filter(|edge| is_kept(from, edge)).map(|edge| (edge.to, from)));
    }
    edges.sort_unstable();
    let mut marked: Vec<bool> = chain.states().map(is_seed).collect();
    let mut pending: Vec<State> = chain.states().filter(|&state| marked[state as usize]).collect();
    while let Some(state) = pending.pop() {
        let entering = edges[edges.partition_point(|&(to, _)| to < state)..].iter().take_while(|&&(to, _)| to == state);
        pending.extend(
            entering.map(|&(_, from)| from).filter(|&from| !std::mem::replace(&mut marked[from as usize], true)),
        );
    }
    marked
}

/// When a run is settled. One that could go on for ever and win by that has won as soon as it cannot lose.
pub(super) struct Rules<'a> {
    pub chain: &'a Chain,
    objective: &'a Objective,
    can_lose: Option<Vec<bool>>,
}

impl<'a> Rules<'a> {
    pub fn new(chain: &'a Chain, objective: &'a Objective) -> Self {
        let late = |state| objective.outcome(state, objective.first);
        let can_lose = (objective.is_negated && objective.last.is_none())
            .then(|| ancestors(chain, |_, _| true, |state| late(state).is_none(), |state| late(state) == Some(false)));
        Rules { chain, objective, can_lose }
    }

    pub fn outcome(&self, state: State, step: u64) -> Option<bool> {
        match &self.can_lose {
            Some(can_lose) if step >= self.objective.first && !can_lose[state as usize] => Some(true),
            _ => self.objective.outcome(state, step),
        }
    }

    /// Whether a run can end well in this state at some step.
    pub fn is_target(&self, state: State) -> bool {
        [0, self.objective.first, self.objective.horizon()]
            .into_iter()
            .any(|step| self.outcome(state, step) == Some(true))
    }

    /// For each state, the probability of winning by the kept transitions alone.
    pub fn probabilities<E: Enclosure>(
        &self,
        is_kept: impl Fn(State, &Edge) -> bool,
        budget: &Budget,
    ) -> Result<Vec<E>> {
        let (chain, horizon) = (self.chain, self.objective.horizon());
        let mut weights = BTreeMap::new();
        let row = |from| {
            let kept = chain.row(from).iter().filter(|edge| is_kept(from, edge));
            kept.map(|edge| {
                (edge.to, weights.entry(edge.weight).or_insert_with(|| E::of(chain.weights.exact(edge.weight))).clone())
            })
            .collect()
        };
        let system = System { rows: chain.states().map(row).collect() };
        let is_whole = |state: State| system.rows[state as usize].len() == chain.row(state).len();

        let outcome = |state| self.outcome(state, horizon);
        let is_open = |state| outcome(state).is_none();
        let can_win = ancestors(chain, &is_kept, is_open, |state| outcome(state) == Some(true));
        let is_lossy = |state: State| !can_win[state as usize] || is_open(state) && !is_whole(state);
        let can_lose = ancestors(chain, &is_kept, is_open, is_lossy);
        let mut values: Vec<E> = can_lose.iter().map(|can_lose| E::truth(!can_lose)).collect();
        let open = system.successors_first(|state| can_win[state as usize] && can_lose[state as usize]);
        E::solve(&system, &open, &mut values, budget)?;

        for step in (0..horizon).rev() {
            budget.check()?;
            let earlier = |state| self.outcome(state, step).map_or_else(|| system.average(state, &values), E::truth);
            values = chain.states().map(earlier).collect();
        }
        Ok(values)
    }
}

pub(super) struct System<E> {
    rows: Vec<Vec<(State, E)>>,
}

impl<E: Enclosure> System<E> {
    fn average(&self, state: State, values: &[E]) -> E {
        let mut sum = E::truth(false);
        self.rows[state as usize].iter().for_each(|(to, weight)| sum.accumulate(weight, &values[*to as usize]));
        sum
    }

    /// Some states in the order in which a depth-first search leaves them.
    fn successors_first(&self, is_wanted: impl Fn(State) -> bool) -> Vec<State> {
        let mut unseen: BTreeSet<State> = (0..self.rows.len() as State).filter(|&state| is_wanted(state)).collect();
        let (mut order, mut calls) = (Vec::new(), Vec::new());
        while let Some(root) = unseen.pop_first() {
            calls.push((root, self.rows[root as usize].iter()));
            while let Some((state, edges)) = calls.last_mut() {
                if let Some(&(next, _)) = edges.find(|(to, _)| unseen.remove(to)) {
                    calls.push((next, self.rows[next as usize].iter()));
                } else {
                    order.push(*state);
                    calls.pop();
                }
            }
        }
        order
    }
}
