//! State elimination with no subtraction, after Grassmann, Taksar and Heyman (1985).
//!
//! The error bound follows O'Cinneide (1993). By the Markov chain tree theorem, each value is a quotient of two sums of
//! products with one factor from each equation. So changing one equation's numbers by a share e changes every value by
//! at most 2e. Eliminating a state is exact but for such a change to the equation of each predecessor.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use theta_core::{Budget, Result};

use crate::number::Number;

/// The value of a state, times the sum of `exit` and all weights, is `gain` plus the weighted values of `terms`.
///
/// A self-loop is left out, since it cancels. A term may name a state that has no equation: it is never eliminated.
#[derive(Clone)]
pub(crate) struct Equation<N> {
    pub terms: Vec<(u32, N)>,
    pub exit: N,
    pub gain: N,
}

impl<N: Number> Equation<N> {
    /// Scales the equation so that its value stands alone.
    pub fn normalise(&mut self) {
        let total = self.terms.iter().fold(self.exit.clone(), |sum, (_, weight)| sum.plus(weight));
        for number in self.terms.iter_mut().map(|(_, weight)| weight).chain([&mut self.exit, &mut self.gain]) {
            *number = number.over(&total);
        }
    }
}

/// Normalised equations, each over states that come later in `order`.
pub(crate) struct Reduced<N> {
    pub equations: Vec<Equation<N>>,
    pub order: Vec<u32>,
    roundings: usize,
}

impl<N: Number> Reduced<N> {
    /// The value of every state, and a bound on their relative error.
    pub fn substitute(self) -> (Vec<N>, f64) {
        let mut values = vec![N::ZERO; self.equations.len()];
        for &state in self.order.iter().rev() {
            let Equation { terms, gain, .. } = &self.equations[state as usize];
            values[state as usize] =
                terms.iter().fold(gain.clone(), |sum, (next, weight)| sum.plus(&weight.times(&values[*next as usize])));
        }
        (values, self.roundings as f64 * N::ROUNDING)
    }
}

const ABSENT: u32 = u32::MAX;

/// Eliminates every state, the first `kept` ones last and otherwise the cheapest first. Gives up when `work` is spent.
/// From every state there must be a way out.
pub(crate) fn eliminate<N: Number>(
    mut equations: Vec<Equation<N>>,
    kept: usize,
    work: &mut usize,
    budget: &Budget,
) -> Result<Option<Reduced<N>>> {
    let size = equations.len();
    let columns = equations.iter().flat_map(|each| &each.terms).fold(size, |most, (to, _)| most.max(*to as usize + 1));
    let mut predecessors: Vec<Vec<u32>> = vec![Vec::new(); columns];
    for (equation, state) in equations.iter_mut().zip(0..) {
        equation.terms.sort_by_key(|(to, _)| *to);
        equation.terms.dedup_by(|(to, weight), (first, sum)| (to == first).then(|| sum.add(weight)).is_some());
        equation.terms.iter().for_each(|(to, _)| predecessors[*to as usize].push(state));
    }
    // The lists keep predecessors that are gone, and these counts do not.
    let mut entering: Vec<usize> = predecessors.iter().map(Vec::len).collect();
    let cost = |state: u32, equations: &[Equation<N>], entering: &[usize]| {
        let index = state as usize;
        Reverse((index < kept, entering[index] * equations[index].terms.len(), Reverse(state)))
    };
    let mut queue: BinaryHeap<_> = (0..size as u32).map(|state| cost(state, &equations, &entering)).collect();
    let (mut order, mut is_gone, mut roundings) = (Vec::with_capacity(size), vec![false; size], 0);
    let mut places = vec![ABSENT; columns];
    while let Some(entry @ Reverse((_, _, Reverse(state)))) = queue.pop() {
        let current = cost(state, &equations, &entering);
        if current < entry {
            queue.push(current);
            continue;
        }
        if order.len() % 64 == 63 {
            budget.check()?;
        }
        let empty = Equation { terms: Vec::new(), exit: N::ZERO, gain: N::ZERO };
        let mut pivot = std::mem::replace(&mut equations[state as usize], empty);
        pivot.normalise();
        is_gone[state as usize] = true;
        pivot.terms.iter().for_each(|(to, _)| entering[*to as usize] -= 1);
        roundings += (entering[state as usize] + 1) * 2 * (pivot.terms.len() + 4);
        for source in std::mem::take(&mut predecessors[state as usize]) {
            if is_gone[source as usize] {
                continue;
            }
            let Equation { terms, exit, gain } = &mut equations[source as usize];
            let Some(left) = work.checked_sub(terms.len() + pivot.terms.len()) else { return Ok(None) };
            *work = left;
            let Some(place) = terms.iter().position(|(to, _)| *to == state) else { continue };
            let share = terms.swap_remove(place).1;
            exit.add(&share.times(&pivot.exit));
            gain.add(&share.times(&pivot.gain));
            terms.iter().zip(0..).for_each(|((to, _), place)| places[*to as usize] = place);
            for (to, weight) in pivot.terms.iter().filter(|(to, _)| *to != source) {
                match places[*to as usize] {
                    ABSENT => {
                        terms.push((*to, share.times(weight)));
                        predecessors[*to as usize].push(source);
                        entering[*to as usize] += 1;
                    }
                    place => terms[place as usize].1.add(&share.times(weight)),
                }
            }
            terms.iter().for_each(|(to, _)| places[*to as usize] = ABSENT);
        }
        equations[state as usize] = pivot;
        order.push(state);
    }
    Ok(Some(Reduced { equations, order, roundings }))
}
