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

/// The value of every state and a bound on their relative error, unless that takes more than `sweeps`.
pub(super) fn iterate<N: Number>(
    mut equations: Vec<Equation<N>>,
    sweeps: usize,
    budget: &Budget,
) -> Result<Option<(Vec<N>, f64)>> {
    equations.iter_mut().for_each(Equation::normalise);
    let mut all = vec![Progress { gained: N::ZERO, staying: N::ONE, left: N::ZERO, roundings: 0 }; equations.len()];
    for sweep in 1..=sweeps {
        for (state, Equation { terms, exit, gain }) in equations.iter().enumerate().rev() {
            let mut next = Progress { gained: gain.clone(), staying: N::ZERO, left: exit.clone(), roundings: 0 };
            for (to, weight) in terms {
                let other = &all[*to as usize];
                next.gained.add(&weight.times(&other.gained));
                next.staying.add(&weight.times(&other.staying));
                next.left.add(&weight.times(&other.left));
                next.roundings = next.roundings.max(other.roundings);
            }
            next.roundings += 2 * terms.len() + 4;
            all[state] = next;
        }
        if sweep % 4 == 0 {
            budget.check()?;
            if let Some(solution) = conclude(&all) {
                return Ok(Some(solution));
            }
        }
    }
    Ok(None)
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
