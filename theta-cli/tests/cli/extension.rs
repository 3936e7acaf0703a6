//! A refiner from outside `theta-core`, through the registry and the public traits alone.

use theta_core::cegar::{AbstractPath, Finding, Refiner};
use theta_core::evidence::{Validity, Verdict};
use theta_core::solver::Solver;
use theta_core::{Config, Part, Result, Run};

use crate::Folder;

/// Keeps only the atoms of each interpolant.
struct Atoms(Run);

impl Refiner for Atoms {
    fn refine(&mut self, solver: &mut dyn Solver, path: &AbstractPath) -> Result<Finding> {
        self.0.stats.add("own_refinements", 1);
        let Some(interpolants) = solver.interpolants(&path.steps_with_states())? else { return Ok(Finding::Feasible) };
        let atoms = |(position, interpolant): (usize, theta_core::expr::Expr)| {
            interpolant.atoms().into_iter().map(move |atom| (position, atom))
        };
        Ok(Finding::from_formulas((1..).zip(interpolants).flat_map(atoms)))
    }
}

#[test]
fn a_registered_refiner_decides_a_transition_system_and_an_automaton() {
    let (folder, mut registry) = (Folder::new(), theta_cli::registry());
    registry.add_refiner(Part::new("atoms", "The atoms of sequence interpolants"), |run| Ok(Atoms(run.clone())));
    for (name, format, verdict) in
        [("transfer.system", "system", Verdict::Holds), ("turnstile.cfa", "cfa", Verdict::Fails)]
    {
        let run = Run::new(registry.clone(), Config::default().with("refinement", "atoms").with("domain", "pred-bool"));
        let model =
            registry.front_ends().find(|each| each.name() == format).unwrap().load(&[folder.path(name)], &run).unwrap();
        let answer = model.check(0, &run).unwrap();
        assert_eq!((answer.verdict, model.validate(0, &answer, &run).unwrap()), (verdict, Validity::Accepted));
        assert!(run.stats.count("own_refinements") > 0);
    }
}
