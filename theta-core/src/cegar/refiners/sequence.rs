//! Refinement by a sequence interpolant (Henzinger, Jhala, Majumdar and McMillan, POPL 2004).

use crate::Result;
use crate::cegar::{AbstractPath, Finding, Refiner};
use crate::solver::Solver;

pub struct Sequence {
    pub all_paths: bool,
}

impl Refiner for Sequence {
    fn refine(&mut self, solver: &mut dyn Solver, path: &AbstractPath) -> Result<Finding> {
        Ok(match solver.interpolants(&path.steps_with_states())? {
            None => Finding::Feasible,
            Some(interpolants) => Finding::from_formulas((1..).zip(interpolants)),
        })
    }

    fn wants_all_paths(&self) -> bool {
        self.all_paths
    }
}
