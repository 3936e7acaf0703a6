//! `theta` with one more refiner: `cargo run --example refiner -- check MODEL --refinement late-itp`.

use theta_core::cegar::{AbstractPath, Finding, Refiner};
use theta_core::solver::Solver;
use theta_core::{Part, Result, Run, Setting};

const KEEP: Setting = Setting::text("keep", "N", "For late-itp: the shortest suffix to try").or("1");

/// Interpolates only the shortest suffix of the path that is infeasible from its first abstract state.
struct LateInterpolants {
    shortest: usize,
}

impl LateInterpolants {
    fn new(run: &Run) -> Result<Self> {
        Ok(LateInterpolants { shortest: run.config.parsed(&KEEP)?.unwrap_or(1) })
    }
}

impl Refiner for LateInterpolants {
    fn refine(&mut self, solver: &mut dyn Solver, path: &AbstractPath) -> Result<Finding> {
        let steps = path.steps_with_states();
        let latest = steps.len().saturating_sub(self.shortest.max(1));
        for start in (0..=latest).rev() {
            // The state at `start` is the first part, so the first interpolant is about that position.
            let parts = [&[path.states()[start]], &steps[start..]].concat();
            if let Some(interpolants) = solver.interpolants(&parts)? {
                return Ok(Finding::from_formulas((start..).zip(interpolants)));
            }
        }
        Ok(Finding::Feasible)
    }
}

fn main() -> std::process::ExitCode {
    let mut registry = theta_cli::registry();
    let part = Part::new("late-itp", "Interpolants of the shortest infeasible suffix").with_settings([KEEP]);
    registry.add_refiner(part, LateInterpolants::new);
    theta_cli::main(registry)
}

#[test]
fn it_conforms() {
    theta_core::conformance::check_refiner(LateInterpolants::new).unwrap();
}
