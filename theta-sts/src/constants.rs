//! Constant propagation: state variables that keep their initial value, or always equal each other, as far as
//! simplification shows it.

use indexmap::IndexMap;
use theta_core::automaton::{Automaton, Certificate, Layer, LocationId, Path, Reduction, Statement, Trace};
use theta_core::expr::{Expr, ExprMap, Substitution, Var};
use theta_core::solver::definition;
use theta_core::{Result, Run};

use crate::system::rewrite;

struct Constants {
    automaton: Automaton,
    facts: Layer,
}

/// The constants that variables have after some statements, whatever they had before.
fn fixed_by(statements: &[Statement]) -> IndexMap<Var, Expr> {
    let mut fixed = IndexMap::new();
    for statement in statements {
        let conjuncts = if let Statement::Assume(formula) = statement { formula.conjuncts() } else { Vec::new() };
        let assumed =
            conjuncts.into_iter().filter_map(|each| each.vars().first().map(|&var| (var, definition(each, var))));
        for (var, term) in assumed.filter(|(_, term)| term.is_some()).chain(statement.assignments()) {
            match term.filter(|term| term.value().is_some_and(|value| var.admits(value))) {
                Some(constant) => fixed.insert(var, constant),
                None => fixed.swap_remove(&var),
            };
        }
    }
    fixed
}

pub(crate) fn reduce(original: &Automaton, run: &Run) -> Result<Option<Box<dyn Reduction>>> {
    let edges: Vec<_> = original.edges().map(|(_, edge)| edge).collect();
    let [start, _, step] = edges.as_slice() else { return Ok(None) };
    let Some(Statement::Parallel(updates)) = step.statements.last() else { return Ok(None) };
    let initial = fixed_by(&start.statements);

    // Suppose that every variable stays at its initial value, and split the classes until a step keeps them all.
    let mut classes: IndexMap<Var, Expr> =
        updates.iter().filter_map(|(var, _)| Some((*var, *initial.get(var)?))).collect();
    loop {
        run.budget.check()?;
        let mut substitution = Substitution::new(|var| classes.get(&var).copied());
        let (mut leaders, mut refined) = (IndexMap::new(), IndexMap::new());
        for (var, next) in updates.iter().filter(|(var, _)| classes.contains_key(var)) {
            let (class, next) = (classes[var], substitution.apply(*next));
            let stays = class.value().is_some() && next == class;
            refined.insert(
                *var,
                if stays { class } else { *leaders.entry((class, next, var.range())).or_insert(var.expr()) },
            );
        }
        if refined == classes {
            break;
        }
        classes = refined;
    }
    classes.retain(|var, class| var.expr() != *class);
    if classes.is_empty() {
        return Ok(None);
    }
    let images: ExprMap<Expr> = classes.iter().map(|(var, &class)| (var.expr(), class)).collect();
    let mut substitution = Substitution::new(|var: Var| images.get(&var.expr()).copied());
    let automaton = rewrite(original, |edge| match edge.source {
        LocationId::INITIAL => edge.statements.clone(),
        _ => edge.statements.iter().map(|statement| statement.map_terms(|term| substitution.apply(term))).collect(),
    });
    let facts =
        Layer::inductive([(step.source, Expr::all(classes.iter().map(|(var, &class)| var.expr().equals(class))))]);
    Ok(Some(Box::new(Constants { automaton, facts })))
}

impl Reduction for Constants {
    fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    fn lift_trace(&mut self, _: &Automaton, trace: &Trace, _: &Run) -> Result<Option<Path>> {
        let steps = trace.steps().iter().map(|step| (step.edge, step.choices.clone()));
        Ok(Some(Path { initial: trace.initial().clone(), steps: steps.collect() }))
    }

    fn lift_certificate(&self, _: &Automaton, certificate: Certificate) -> Certificate {
        certificate.assuming(self.facts.clone())
    }
}
