//! Sound value iteration (Quatmann and Katoen, CAV 2018), in Gauss-Seidel order and with its roundings counted.

use theta_core::{Budget, Result};

use super::Equation;
use crate::number::Number;

/// The relative error at which iteration stops. The errors of SCCs in a row add up, so it is far below the promised one.
const PRECISION: f64 = 1e-10;

/// A state's value is `gained`, plus `staying` times some average of all values. `left` is 1 - `staying`.
#[derive(Clone)]
struct Progress<N> {
    gained: N,
    staying: N,
    left: N,
    roundings: usize,
}

pub(super) struct Iteration<N> {
    equations: Vec<Equation<N>>,
    progress: Vec<Progress<N>>,
}

impl<N: Number> Iteration<N> {
    pub fn new(mut equations: Vec<Equation<N>>) -> Self {
        equations.iter_mut().for_each(Equation::normalise);
        let start = Progress { gained: N::ZERO, staying: N::ONE, left: N::ZERO, roundings: 0 };
        Iteration { progress: vec![start; equations.len()], equations }
    }

    /// Sweeps on, and gives the value of every state and a bound on their relative error if they are now known.
    pub fn advance(&mut self, sweeps: usize, budget: &Budget) -> Result<Option<(Vec<N>, f64)>> {
        for _ in 0..sweeps {
            budget.check()?;
            for (state, Equation { terms, exit, gain }) in self.equations.iter().enumerate().rev() {
                let mut next = Progress { gained: gain.clone(), staying: N::ZERO, left: exit.clone(), roundings: 0 };
                for (to, weight) in terms {
                    let other = &self.progress[*to as usize];
                    next.gained.add(&weight.times(&other.gained));
                    next.staying.add(&weight.times(&other.staying));
                    next.left.add(&weight.times(&other.left));
                    next.roundings = next.roundings.max(other.roundings);
                }
                next.roundings += 2 * terms.len() + 4;
                self.progress[state] = next;
            }
        }
        Ok(conclude(&self.progress))
    }
}

/// The least and the greatest of `gained / left` bound every value, and so every average of them.
fn conclude<N: Number>(all: &[Progress<N>]) -> Option<(Vec<N>, f64)> {
    let ratio = |each: &Progress<N>| (each.left != N::ZERO).then(|| each.gained.over(&each.left));
    let (mut least, mut greatest) = (ratio(&all[0])?, N::ZERO);
    for each in all {
        let ratio = ratio(each)?;
        if ratio < least {
            least = ratio.clone();
        }
        if ratio > greatest {
            greatest = ratio;
        }
    }
    let rounding = (3 * all.iter().map(|each| each.roundings).max()? + 8) as f64 * N::ROUNDING;
    let (mut values, mut error) = (Vec::with_capacity(all.len()), 0f64);
    for each in all {
        let [lower, upper] = [&least, &greatest].map(|bound| each.gained.plus(&each.staying.times(bound)));
        error = error.max(if lower == N::ZERO { f64::INFINITY } else { upper.over(&lower).to_float() - 1.0 });
        if error > PRECISION.max(rounding) {
            return None;
        }
        values.push(lower);
    }
    Some((values, error + rounding))
}
