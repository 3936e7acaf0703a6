//! The hierarchy, the solvers and the searches against plain Gaussian elimination.

#[path = "../../tests/chains/oracle.rs"]
mod oracle;

use fastrand::Rng;
use fixedbitset::FixedBitSet;
use oracle::Matrix;

use super::*;
use crate::chain::{Chain, Edge, Rows, Weights};
use crate::number::Number;
use crate::solve::{Threshold, Value, reach};

fn sparse(matrix: &Matrix) -> Chain {
    let (mut rows, mut weights) = (Rows::default(), Weights::default());
    for row in matrix {
        let edges = row.iter().zip(0..).filter(|(weight, _)| !weight.is_zero());
        rows.push(edges.map(|(weight, to)| Edge { to, weight: weights.intern(weight.clone()) })).unwrap();
    }
    Chain::new(rows, weights)
}

/// The problem of reaching the last state but one, and the probability of that from each state.
fn problem(matrix: &Matrix, share: u32) -> (Problem, Vec<Rational>) {
    let goal: Vec<bool> = (0..matrix.len()).map(|state| state == matrix.len() - 2).collect();
    let expected = oracle::until(matrix, &vec![true; matrix.len()], &goal);
    let threshold = Threshold::new(&expected[0] * Rational::from(share) / Rational::from(100));
    let outcome = |state: State| goal[state as usize].then_some(true);
    (Problem::carve(&sparse(matrix), 0, outcome, Demand { threshold, is_strict: true }).unwrap(), expected)
}

fn relative_error(found: Wide, expected: &Rational) -> f64 {
    ((found.to_rational() - expected) / expected).to_float().abs()
}

#[test]
fn both_arithmetics_agree_with_gaussian_elimination_within_the_stated_error() {
    let (mut random, budget) = (Rng::with_seed(1), Budget::unlimited());
    for size in (4..24).cycle().take(200) {
        let matrix = oracle::nested_chain(&mut random, size);
        let (chain, expected) = (sparse(&matrix), problem(&matrix, 0).1);
        let (all, outcome) = (Vec::from_iter(chain.states()), |state| (state as usize == size - 2).then_some(true));
        let exact = reach::<Rational>(&chain, &all, outcome, false, &budget).unwrap();
        assert_eq!(Vec::from_iter(exact.into_iter().map(|value| value.number)), expected);
        for (value, expected) in reach::<Wide>(&chain, &all, outcome, false, &budget).unwrap().iter().zip(&expected) {
            assert!(value.error < 1e-9);
            assert!(
                value.number == Wide::ZERO && expected.is_zero()
                    || relative_error(value.number, expected) <= value.error.into()
            );
        }
    }
}

#[test]
fn opening_or_closing_an_abstract_state_never_changes_the_probability() {
    fn whole<N: Number>(hierarchy: &Hierarchy<N>, open: &FixedBitSet, nodes: &[State]) -> Value<N> {
        let view = hierarchy.view(open, nodes).unwrap();
        assert!(view.inner_names().iter().all(|&node| {
            let parent = hierarchy.components[hierarchy.homes[node as usize]].parent;
            parent.is_none_or(|parent| open[parent])
        }));
        view.probability(&Vec::from_iter(view.inner()), &Budget::unlimited()).unwrap()
    }
    let (mut random, budget, mut deepest) = (Rng::with_seed(2), Budget::unlimited(), 0);
    for size in (4..28).cycle().take(120) {
        let (problem, expected) = problem(&oracle::nested_chain(&mut random, size), 0);
        let exact = Hierarchy::<Rational>::new(&problem, usize::MAX, &budget).unwrap();
        let rounded = Hierarchy::<Wide>::new(&problem, usize::MAX, &budget).unwrap();
        let to_goal = exact.abstract_rows[&problem.start].iter().find(|(to, _)| *to == GOAL);
        assert_eq!(to_goal.unwrap().1, expected[0]);

        let (components, nodes) = (&exact.components, Vec::from_iter(problem.inner()));
        let ancestors = |id: usize| std::iter::successors(Some(id), |&id| components[id].parent);
        let mut open = FixedBitSet::with_capacity(components.len());
        for _ in 0..12 {
            assert_eq!(whole(&exact, &open, &nodes).number, expected[0]);
            assert!(relative_error(whole(&rounded, &open, &nodes).number, &expected[0]) < 1e-12);
            let chosen = random.usize(..components.len());
            if open[chosen] {
                (0..components.len()).filter(|&id| ancestors(id).any(|id| id == chosen)).for_each(|id| open.remove(id));
            } else {
                open.extend(ancestors(chosen));
            }
            deepest = deepest.max(ancestors(chosen).count());
        }
    }
    assert!(deepest >= 5, "the chains nest only {deepest} deep");
}

#[test]
fn every_search_gives_a_critical_subsystem_and_the_default_the_smallest() {
    let (mut random, budget, mut totals) = (Rng::with_seed(3), Budget::unlimited(), [0; 3]);
    for size in (6..26).cycle().take(100) {
        let mut matrix = oracle::nested_chain(&mut random, size);
        // More ways through the chain leave the searches something to choose.
        for row in &mut matrix[..size - 2] {
            row[random.usize(..size)] += Rational::ONE;
            row.iter_mut().for_each(|weight| *weight /= Rational::from(2));
        }
        let (problem, _) = problem(&matrix, random.u32(..100));
        for (method, total) in [Method::Ranked, Method::Global, Method::Local].into_iter().zip(&mut totals) {
            let nodes = subsystem(&problem, method, &budget).unwrap();
            let stay: Vec<bool> = (0..size)
                .map(|state| nodes.iter().any(|&node| problem.names[node as usize] == state as State))
                .collect();
            let goal: Vec<bool> = (0..size).map(|state| state == size - 2).collect();
            assert!(oracle::until(&matrix, &stay, &goal)[0] > problem.demand.threshold.exact, "{method:?}");
            *total += nodes.len();
        }
    }
    assert!(totals[0] < totals[1].min(totals[2]), "{totals:?}");
}

#[test]
fn a_set_of_paths_is_as_small_as_best_first_enumeration_finds() {
    let (mut random, budget) = (Rng::with_seed(4), Budget::unlimited());
    for size in (4..9).cycle().take(100) {
        let matrix = oracle::nested_chain(&mut random, size);
        let (problem, expected) = problem(&matrix, random.u32(..50));
        let (mut sum, mut count) = (Rational::ZERO, 0);
        let mut queue = std::collections::BinaryHeap::from([(Rational::ONE, 0)]);
        while sum <= problem.demand.threshold.exact {
            let (probability, state) = queue.pop().unwrap();
            if state == size - 2 {
                (sum, count) = (sum + probability, count + 1);
                continue;
            }
            let edges =
                matrix[state].iter().zip(0..).filter(|(weight, to)| !weight.is_zero() && !expected[*to].is_zero());
            queue.extend(edges.map(|(weight, to)| (weight * &probability, to)));
        }
        let paths = paths::smallest_set(&problem, &budget).unwrap();
        assert_eq!(paths.count, count);
        assert!(relative_error(paths.probability, &sum) < 1e-9);
    }
}
