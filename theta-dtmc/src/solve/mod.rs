//! Probabilities and expected rewards, one SCC at a time from the bottom up (Ábrahám et al., QEST 2010).
//!
//! The graph alone says which values are 0, 1 or infinite. Every other comes with a bound on its relative error.

mod eliminate;
mod iterate;
mod steps;

use std::cmp::Ordering;

pub(crate) use eliminate::{Elimination, Equation};
use iterate::Iteration;
pub(crate) use steps::{accumulate, step_back};
use theta_core::digraph::for_each_scc;
use theta_core::expr::Rational;
use theta_core::{Budget, Error, Result};

use crate::chain::{Chain, State};
use crate::number::{Number, Wide};

/// What the graph says of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Zero,
    /// A probability of 1.
    Sure,
    /// A probability above 0 and below 1.
    Between,
    /// A finite reward above 0.
    Positive,
    Infinite,
}

#[derive(Clone, Debug)]
pub(crate) struct Value<N> {
    pub number: N,
    /// The true value differs from `number` by at most this share.
    pub error: f32,
    pub class: Class,
}

impl<N: Number> Value<N> {
    pub fn known(class: Class) -> Self {
        Value { number: if class == Class::Sure { N::ONE } else { N::ZERO }, error: 0.0, class }
    }

    pub fn truth(truth: bool) -> Self {
        Self::known(if truth { Class::Sure } else { Class::Zero })
    }

    #[inline]
    pub fn new(number: N, error: f64, class: Class) -> Self {
        match class {
            Class::Between | Class::Positive if error > 0.0 => Value { number, error: (error as f32).next_up(), class },
            Class::Between | Class::Positive => Value { number, error: 0.0, class },
            _ => Self::known(class),
        }
    }

    pub fn to_float(&self) -> f64 {
        match self.class {
            Class::Infinite => f64::INFINITY,
            Class::Between => self.number.to_float().min(1.0),
            _ => self.number.to_float(),
        }
    }
}

/// A number that values are compared with.
#[derive(Clone, Debug)]
pub(crate) struct Threshold {
    pub exact: Rational,
    rounded: Wide,
}

impl Threshold {
    pub fn new(exact: Rational) -> Self {
        Threshold { rounded: Wide::from_rational(&exact), exact }
    }
}

pub(crate) trait Compare: Number {
    /// How the true value lies to the threshold, unless it is too close to call.
    fn compare(value: &Value<Self>, threshold: &Threshold) -> Option<Ordering>;
}

impl Compare for Rational {
    fn compare(value: &Value<Self>, threshold: &Threshold) -> Option<Ordering> {
        Some(if value.class == Class::Infinite { Ordering::Greater } else { value.number.cmp(&threshold.exact) })
    }
}

impl Compare for Wide {
    fn compare(value: &Value<Self>, threshold: &Threshold) -> Option<Ordering> {
        let margin = 2.0 * f64::from(value.error) + 4.0 * Wide::ROUNDING;
        match value.class {
            Class::Zero => Some(Rational::ZERO.cmp(&threshold.exact)),
            Class::Sure => Some(Rational::ONE.cmp(&threshold.exact)),
            Class::Infinite => Some(Ordering::Greater),
            Class::Between if threshold.exact.is_one() => Some(Ordering::Less),
            _ if margin >= 0.5 => None,
            _ if value.number.stretched(1.0 - margin) > threshold.rounded => Some(Ordering::Greater),
            _ if value.number.stretched(1.0 + margin) < threshold.rounded => Some(Ordering::Less),
            _ => None,
        }
    }
}

/// The probability that a run ends well. It ends at the first state with an `outcome`, or else as `forever` says.
/// Only the values of the states that `roots` reach mean anything.
pub(crate) fn reach<N: Number>(
    chain: &Chain,
    roots: &[State],
    outcome: impl Fn(State) -> Option<bool>,
    forever: bool,
    budget: &Budget,
) -> Result<Vec<Value<N>>> {
    let classify = |exits: Exits, _: &[State]| match exits {
        Exits { any: false, .. } => Value::<N>::truth(forever).class,
        Exits { above_zero: false, .. } => Class::Zero,
        Exits { below_one: false, .. } => Class::Sure,
        _ => Class::Between,
    };
    solve(chain, roots, |state| outcome(state).map(Value::truth), classify, |_| N::ZERO, budget)
}

/// The expected sum of what the states earn before a target. It is infinite where a target may never come.
pub(crate) fn expected_reward<N: Number>(
    chain: &Chain,
    roots: &[State],
    is_target: impl Fn(State) -> bool,
    earned: impl Fn(State) -> N,
    budget: &Budget,
) -> Result<Vec<Value<N>>> {
    let classify = |exits: Exits, members: &[State]| match exits {
        Exits { any: false, .. } | Exits { infinite: true, .. } => Class::Infinite,
        Exits { above_zero: false, .. } if members.iter().all(|&state| earned(state) == N::ZERO) => Class::Zero,
        _ => Class::Positive,
    };
    solve(chain, roots, |state| is_target(state).then(|| Value::known(Class::Zero)), classify, &earned, budget)
}

/// What is known of the values of some successors.
#[derive(Clone, Copy, Default)]
struct Exits {
    any: bool,
    above_zero: bool,
    below_one: bool,
    infinite: bool,
    error: f32,
}

impl Exits {
    #[inline]
    fn note<N>(&mut self, value: &Value<N>) {
        self.any = true;
        self.above_zero |= value.class != Class::Zero;
        self.below_one |= value.class != Class::Sure;
        self.infinite |= value.class == Class::Infinite;
        self.error = self.error.max(value.error);
    }
}

const OUTSIDE: u32 = u32::MAX;

fn solve<N: Number>(
    chain: &Chain,
    roots: &[State],
    fixed: impl Fn(State) -> Option<Value<N>>,
    classify: impl Fn(Exits, &[State]) -> Class,
    earned: impl Fn(State) -> N,
    budget: &Budget,
) -> Result<Vec<Value<N>>> {
    let mut values = vec![Value::known(Class::Zero); chain.len()];
    // The place of each state in the SCC at hand.
    let mut places = vec![OUTSIDE; chain.len()];
    let successors = |state| if fixed(state).is_some() { &[] } else { chain.row(state) }.iter().map(|edge| edge.to);
    let mut visited = 0u32;
    for_each_scc::<_, Error>(chain.len(), roots.iter().copied(), successors, |members| {
        visited += 1;
        if visited.is_multiple_of(1024) {
            budget.check()?;
        }
        if let Some(value) = fixed(members[0]) {
            values[members[0] as usize] = value;
            return Ok(());
        }
        members.iter().zip(0..).for_each(|(&state, place)| places[state as usize] = place);
        let mut exits = Exits::default();
        let edges = members.iter().flat_map(|&state| chain.row(state));
        edges.filter(|edge| places[edge.to as usize] == OUTSIDE).for_each(|edge| exits.note(&values[edge.to as usize]));
        let class = classify(exits, members);
        let equation = |&state: &State| {
            let mut equation = Equation { gain: earned(state), exit: N::ZERO, terms: Vec::new() };
            for edge in chain.row(state).iter().filter(|edge| edge.to != state) {
                let probability: N = chain.probability(edge);
                match places[edge.to as usize] {
                    OUTSIDE => {
                        equation.gain.add(&probability.times(&values[edge.to as usize].number));
                        equation.exit.add(&probability);
                    }
                    place => equation.terms.push((place, probability)),
                }
            }
            equation
        };
        // Writing an equation down perturbs it, as a step of `eliminate` does.
        let written: usize = members.iter().map(|&state| 2 * chain.row(state).len() + 6).sum();
        let error = f64::from(exits.error) + written as f64 * N::ROUNDING;
        match (class, members) {
            (Class::Between | Class::Positive, [state]) => {
                let Equation { gain, exit, .. } = equation(state);
                values[*state as usize] = Value::new(gain.over(&exit), error, class);
            }
            (Class::Between | Class::Positive, _) => {
                let (numbers, own) = solve_scc(|| members.iter().map(&equation).collect(), budget)?;
                for (&state, number) in members.iter().zip(numbers) {
                    values[state as usize] = Value::new(number, error + own, class);
                }
            }
            _ => members.iter().for_each(|&state| values[state as usize] = Value::known(class)),
        }
        members.iter().for_each(|&state| places[state as usize] = OUTSIDE);
        Ok(())
    })?;
    Ok(values)
}

/// Elimination suits sparse SCCs, and iteration those that are soon left. They take turns of about equal work.
fn solve_scc<N: Number>(equations: impl Fn() -> Vec<Equation<N>>, budget: &Budget) -> Result<(Vec<N>, f64)> {
    const SWEEPS: usize = 4;
    let (mut elimination, mut iteration) = (Elimination::new(equations(), 0), None);
    let size: usize = elimination.equations.iter().map(|equation| equation.terms.len() + 1).sum();
    let turn = if N::ROUNDING == 0.0 { usize::MAX } else { 2 * SWEEPS * (size + 1000) };
    while !elimination.advance(&mut { turn }, budget)? {
        if let Some(solution) = iteration.get_or_insert_with(|| Iteration::new(equations())).advance(SWEEPS, budget)? {
            return Ok(solution);
        }
    }
    Ok(elimination.substitute())
}
