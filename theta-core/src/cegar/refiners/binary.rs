//! Refinement by one interpolant, where the path stops being feasible (Hajdu and Micskei, JAR 2020).

use crate::cegar::{AbstractPath, Finding, Refiner};
use crate::expr::Expr;
use crate::solver::Solver;
use crate::{Error, Result};

/// The number of `parts` that can be true together, taken from the front, if that is not all of them.
fn feasible_prefix(solver: &mut dyn Solver, parts: &[Expr]) -> Result<Option<usize>> {
    let (mut feasible, mut infeasible) = (0, parts.len());
    if solver.check(parts)? {
        return Ok(None);
    }
    while infeasible - feasible > 1 {
        let middle = (feasible + infeasible) / 2;
        *(if solver.check(&parts[..middle])? { &mut feasible } else { &mut infeasible }) = middle;
    }
    Ok(Some(feasible))
}

fn separate(solver: &mut dyn Solver, position: usize, before: Expr, after: Expr) -> Result<Finding> {
    let interpolant =
        solver.interpolant(before, after)?.ok_or_else(|| Error::incomplete("the solver contradicted itself"))?;
    Ok(Finding::from_formulas([(position, interpolant)]))
}

/// Separates the states that the longest feasible prefix reaches from those that can take the next step.
pub struct Forward;

impl Refiner for Forward {
    fn refine(&mut self, solver: &mut dyn Solver, path: &AbstractPath) -> Result<Finding> {
        let steps = path.steps_with_states();
        let Some(end) = feasible_prefix(solver, &steps)? else { return Ok(Finding::Feasible) };
        separate(solver, end, Expr::all(steps[..end].iter().copied()), steps[end])
    }
}

/// Separates the states from which the longest feasible suffix can be taken from those that the step before reaches.
pub struct Backward;

impl Refiner for Backward {
    fn refine(&mut self, solver: &mut dyn Solver, path: &AbstractPath) -> Result<Finding> {
        let steps: Vec<Expr> =
            path.steps().iter().zip(path.states()).map(|(step, state)| step.and(*state)).rev().collect();
        let Some(length) = feasible_prefix(solver, &steps)? else { return Ok(Finding::Feasible) };
        separate(solver, steps.len() - length, steps[length], Expr::all(steps[..length].iter().copied()))
    }
}
