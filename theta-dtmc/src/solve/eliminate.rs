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

/// Adds by halves, so that the error grows only with the logarithm of the length.
fn sum<N: Number>(terms: &[(u32, N)]) -> N {
    match terms {
        [] => N::ZERO,
        [(_, weight)] => weight.clone(),
        _ => sum(&terms[..terms.len() / 2]).plus(&sum(&terms[terms.len() / 2..])),
    }
}

impl<N: Number> Equation<N> {
    /// Scales the equation so that its value stands alone.
    pub fn normalise(&mut self) {
        let total = sum(&self.terms).plus(&self.exit);
        for number in self.terms.iter_mut().map(|(_, weight)| weight).chain([&mut self.exit, &mut self.gain]) {
            *number = number.over(&total);
        }
    }
}

const ABSENT: u32 = u32::MAX;

/// Whether a state is to be kept to the end, how many products its elimination takes, and the state.
type Cost = Reverse<(bool, usize, Reverse<u32>)>;

/// An elimination of all states, the cheapest first, that can be paused. From every state there must be a way out.
pub(crate) struct Elimination<N> {
    /// That of a state which is gone is normalised, and names only states that went later.
    pub equations: Vec<Equation<N>>,
    /// The states that are gone.
    pub order: Vec<u32>,
    is_gone: Vec<bool>,
    /// The lists keep predecessors that are gone, and the counts in `entering` do not.
    predecessors: Vec<Vec<u32>>,
    entering: Vec<usize>,
    /// It has an entry for each remaining state that is no dearer than the state, and `queued` has the least.
    queue: BinaryHeap<Cost>,
    queued: Vec<Cost>,
    /// Where each state is among the terms of the equation at hand.
    places: Vec<u32>,
    kept: usize,
    roundings: usize,
}

impl<N: Number> Elimination<N> {
    /// The first `kept` states go last.
    pub fn new(mut equations: Vec<Equation<N>>, kept: usize) -> Self {
        let size = equations.len();
        let columns =
            equations.iter().flat_map(|each| &each.terms).fold(size, |most, (to, _)| most.max(*to as usize + 1));
        let mut predecessors: Vec<Vec<u32>> = vec![Vec::new(); columns];
        for (equation, state) in equations.iter_mut().zip(0..) {
            equation.terms.sort_by_key(|(to, _)| *to);
            equation.terms.dedup_by(|(to, weight), (first, sum)| (to == first).then(|| sum.add(weight)).is_some());
            equation.terms.iter().for_each(|(to, _)| predecessors[*to as usize].push(state));
        }
        let mut elimination = Elimination {
            equations,
            order: Vec::with_capacity(size),
            is_gone: vec![false; size],
            entering: predecessors.iter().map(Vec::len).collect(),
            predecessors,
            queue: BinaryHeap::new(),
            queued: Vec::new(),
            places: vec![ABSENT; columns],
            kept,
            roundings: 0,
        };
        elimination.queued = (0..size as u32).map(|state| elimination.cost(state)).collect();
        elimination.queue = elimination.queued.clone().into();
        elimination
    }

    fn cost(&self, state: u32) -> Cost {
        let index = state as usize;
        Reverse((index < self.kept, self.entering[index] * self.equations[index].terms.len(), Reverse(state)))
    }

    fn enqueue(&mut self, state: u32) {
        self.queued[state as usize] = self.cost(state);
        self.queue.push(self.queued[state as usize]);
    }

    /// Goes on until `work` is spent, and says whether all states are gone.
    pub fn advance(&mut self, work: &mut usize, budget: &Budget) -> Result<bool> {
        while *work > 0
            && let Some(entry @ Reverse((_, _, Reverse(state)))) = self.queue.pop()
        {
            if self.is_gone[state as usize] || entry != self.queued[state as usize] {
                continue;
            } else if self.cost(state) < entry {
                self.enqueue(state);
                continue;
            } else if self.order.len() % 64 == 63 {
                budget.check()?;
            }
            *work = work.saturating_sub(self.eliminate(state));
        }
        Ok(self.order.len() == self.equations.len())
    }

    /// Gives the work that it took.
    fn eliminate(&mut self, state: u32) -> usize {
        let empty = Equation { terms: Vec::new(), exit: N::ZERO, gain: N::ZERO };
        let mut pivot = std::mem::replace(&mut self.equations[state as usize], empty);
        pivot.normalise();
        self.is_gone[state as usize] = true;
        self.order.push(state);
        pivot.terms.iter().for_each(|(to, _)| self.entering[*to as usize] -= 1);
        let mut sources = std::mem::take(&mut self.predecessors[state as usize]);
        sources.retain(|&source| !self.is_gone[source as usize]);
        // A predecessor's numbers suffer the sum, a quotient, a product and an addition. Substitution adds its own.
        let perturbation = (pivot.terms.len() + 1).ilog2() as usize + 5;
        self.roundings += (sources.len() + 1) * 2 * perturbation + pivot.terms.len();
        let work = sources.iter().map(|&source| self.bypass(source, state, &pivot)).sum();
        for neighbour in sources.into_iter().chain(pivot.terms.iter().map(|(to, _)| *to)) {
            if self.queued.get(neighbour as usize).is_some_and(|&queued| self.cost(neighbour) > queued) {
                self.enqueue(neighbour);
            }
        }
        self.equations[state as usize] = pivot;
        work
    }

    /// Puts the equation of `state` in its place in that of `source`, and gives the work that it took.
    fn bypass(&mut self, source: u32, state: u32, pivot: &Equation<N>) -> usize {
        let (Equation { terms, exit, gain }, places) = (&mut self.equations[source as usize], &mut self.places);
        let Some(place) = terms.iter().position(|(to, _)| *to == state) else { return 0 };
        let share = terms.swap_remove(place).1;
        exit.add(&share.times(&pivot.exit));
        gain.add(&share.times(&pivot.gain));
        terms.iter().zip(0..).for_each(|((to, _), place)| places[*to as usize] = place);
        for (to, weight) in pivot.terms.iter().filter(|(to, _)| *to != source) {
            match places[*to as usize] {
                ABSENT => {
                    terms.push((*to, share.times(weight)));
                    self.predecessors[*to as usize].push(source);
                    self.entering[*to as usize] += 1;
                }
                place => terms[place as usize].1.add(&share.times(weight)),
            }
        }
        terms.iter().for_each(|(to, _)| places[*to as usize] = ABSENT);
        terms.len() + 1
    }

    /// Once all are gone: the value of every state, and a bound on their relative error.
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
