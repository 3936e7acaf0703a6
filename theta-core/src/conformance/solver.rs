//! The laws of a solver back end.

use std::time::Duration;

use super::brute_force::valuations;
use super::{Failure, Generator, Lawful, MODELS, failed, guarded, patient};
use crate::expr::{Expr, Var};
use crate::solver::Solver;
use crate::{Budget, Config, Error, Reason, Registry, Result, Run};

/// Checks a back end's verdicts, models, cores, scopes and interpolants against brute force, on Booleans, bit-vectors
/// and ranged integers, and that it gives up when its budget ends.
pub fn check_solver<S: Solver>(make: impl Fn(&Run) -> Result<S>) -> Result<(), Failure> {
    let run = Run::new(Registry::default(), Config::default());
    for seed in 0..MODELS {
        let mut generator = Generator::new(seed);
        let mut formulas: Vec<Expr> = (0..8).map(|_| generator.formula(2)).collect();
        // Later formulas are over later versions of some variables, so that the cuts differ in what they share.
        let moved = generator.vars()[seed as usize % 2];
        formulas[6..]
            .iter_mut()
            .for_each(|formula| *formula = formula.substitute(|var| (var == moved).then(|| var.at(1).expr())));
        let law = |formulas: &[Expr]| guarded(|| laws(&mut make(&patient(&run)).map_err(failed)?, formulas));
        let Err(mut broken) = law(&formulas) else { continue };
        for index in 0..formulas.len() {
            let removed = std::mem::replace(&mut formulas[index], Expr::bool(true));
            law(&formulas).map_or_else(|still| broken = still, |()| formulas[index] = removed);
        }
        return Err(Failure { law: broken, input: formulas.iter().map(|formula| format!("{formula}\n")).collect() });
    }
    stops(&mut make(&run.with_budget(Budget::unlimited().limited_to(Duration::from_millis(200)))))
}

fn is_satisfiable(formulas: &[Expr]) -> bool {
    let all = Expr::all(formulas.iter().copied());
    valuations(all.vars()).iter().any(|valuation| all.evaluate(valuation).is_true())
}

fn agrees(solver: &mut dyn Solver, asserted: &[Expr], assumptions: &[Expr]) -> Lawful {
    let all = [asserted, assumptions].concat();
    match solver.check(assumptions).map_err(failed)? {
        answer if answer != is_satisfiable(&all) => Err(format!("`check` must be right: it says {answer} for {all:?}")),
        true => {
            let model = solver.model(&Expr::vars_of(all.iter().copied())).map_err(failed)?;
            let fits = model.iter().all(|(var, value)| var.admits(value)) && Expr::all(all).evaluate(&model).is_true();
            fits.then_some(()).ok_or(format!("a model must be in range and make the formulas true: {model:?}"))
        }
        false => {
            let (core, mut rest) = (solver.core().map_err(failed)?, assumptions.iter());
            let fits = core.iter().all(|each| rest.any(|assumption| assumption == each))
                && !is_satisfiable(&[asserted, &core].concat());
            fits.then_some(())
                .ok_or(format!("a core must be some of the assumptions, in order, and unsatisfiable: {core:?}"))
        }
    }
}

fn laws(solver: &mut dyn Solver, formulas: &[Expr]) -> Lawful {
    solver.assert(formulas[0]).map_err(failed)?;
    agrees(solver, &formulas[..1], &formulas[3..6])?;
    solver.push().and_then(|()| solver.assert(formulas[1].and(formulas[2]))).map_err(failed)?;
    agrees(solver, &formulas[..3], &formulas[5..])?;
    solver.pop().map_err(failed)?;
    agrees(solver, &formulas[..1], &[!formulas[1], formulas[7]])?;

    let parts: Vec<Expr> = formulas.chunks(2).map(|pair| Expr::all(pair.iter().copied())).collect();
    let interpolants = match solver.interpolants(&parts).map_err(failed)? {
        found if found.is_some() == is_satisfiable(&parts) => {
            return Err("there must be interpolants just if the parts contradict".into());
        }
        Some(found) if found.len() + 1 != parts.len() => {
            return Err("there must be one interpolant for each cut".into());
        }
        Some(found) => [&[Expr::bool(true)], found.as_slice(), &[Expr::bool(false)]].concat(),
        None => return Ok(()),
    };
    for (cut, pair) in interpolants.windows(2).enumerate() {
        let [before, after] = [&parts[..cut], &parts[cut..]].map(|side| Expr::vars_of(side.iter().copied()));
        if let Some(var) = pair[0].vars().iter().find(|&var| !before.contains(var) || !after.contains(var)) {
            return Err(format!(
                "an interpolant must be over the variables that both sides share: `{}` has `{var}`",
                pair[0]
            ));
        } else if is_satisfiable(&[pair[0], parts[cut], !pair[1]]) {
            return Err(format!(
                "an interpolant must follow from the one before: `{}` and `{}` do not imply `{}`",
                pair[0], parts[cut], pair[1]
            ));
        }
    }
    Ok(())
}

/// Twenty pigeons in nineteen holes take any solver far longer than its budget.
fn stops(solver: &mut Result<impl Solver>) -> Result<(), Failure> {
    let sits = |pigeon: u32, hole: u32| Var::new(format!("pigeon{pigeon}_{hole}"), crate::expr::Sort::Bool).expr();
    let placed = (0..20).map(|pigeon| Expr::any((0..19).map(|hole| sits(pigeon, hole))));
    let alone = (0..19).flat_map(|hole| {
        (0..20).flat_map(move |one| (0..one).map(move |other| !sits(one, hole).and(sits(other, hole))))
    });
    match solver
        .as_mut()
        .map_err(|error| error.clone())
        .and_then(|solver| solver.check(&[Expr::all(placed.chain(alone))]))
    {
        Err(Error::Unknown(Reason::Timeout, _)) | Ok(false) => Ok(()),
        other => Err(Failure {
            law: format!("it must give up with `timeout` when its budget ends, and gave {other:?}"),
            input: "pigeonhole".into(),
        }),
    }
}
