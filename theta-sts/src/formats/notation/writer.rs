//! Any model in the `.system` language.

use std::fmt::Write;

use theta_core::automaton::Automaton;
use theta_core::blocks::{BlockGraph, Encoding, TransitionSystem};
use theta_core::expr::notation::Printer;
use theta_core::expr::{Expr, VarSet};
use theta_core::first_order::Names;
use theta_core::solver::within_range;
use theta_core::{Result, Run};

/// The language has no inputs, so they become variables with no frame rule. Shared terms become constants.
pub(crate) fn write(automaton: &Automaton, run: &Run) -> Result<String> {
    let graph = BlockGraph::new(automaton, Encoding::Large, run)?;
    let system = TransitionSystem::new(&graph);
    let vars: VarSet = system.vars.iter().chain(&system.step.inputs).copied().collect();
    let (mut names, mut printer, mut body) = (Names::default(), Printer::default(), String::new());
    for var in &vars {
        let name = names.claim(var.name());
        let _ = writeln!(body, "        var {name} : {}", var.sort());
        printer.name(var.expr(), name);
    }
    let ranges = Expr::all(vars.iter().map(|&var| within_range(var, var.expr())));
    for term in Names::shared(&system.terms().collect::<Vec<_>>()) {
        let name = names.claim("t");
        let _ = writeln!(body, "        const {name} : {} := {}", term.sort(), printer.print(term));
        printer.name(term, name);
    }
    for (keyword, formula) in [("invariant", ranges), ("initial", system.init), ("transition", system.step.guard)] {
        if !formula.is_true() {
            let _ = writeln!(body, "        {keyword} {}", printer.print(formula));
        }
    }
    for (var, &value) in &system.step.updates {
        let equals = if matches!(var.sort(), theta_core::expr::Sort::Float(_)) { "==" } else { "=" };
        let _ = writeln!(body, "        transition {}' {equals} ({})", printer.print(var.expr()), printer.print(value));
    }
    Ok(format!(
        "specification model {{\n    property safe : {{\n{body}    }} models G(not ({}))\n}}\n",
        printer.print(system.bad)
    ))
}
