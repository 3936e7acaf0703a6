//! Every way to take one edge from a concrete state: by trying each choice if they are few, else with a solver.

use indexmap::IndexMap;

use crate::automaton::Statement;
use crate::expr::{Bits, Evaluator, Expr, Sort, Substitution, Value, Var, VarSet};
use crate::solver::{Solver, for_terms, within_range};
use crate::{Error, Result, Run};

/// Up to this many choices are tried one by one.
const FEW: usize = 256;
/// The most successors that one edge may give a state.
const MAX_SUCCESSORS: usize = 1 << 16;

/// Statements as a guard and the values afterwards, over the state before and one variable for each havoc.
pub(super) struct Step {
    /// Each choice, with the variable that it is for.
    pub choices: IndexMap<Var, Var>,
    guard: Expr,
    after: Vec<Expr>,
    /// Every combination of choices, if they are few.
    combinations: Option<Vec<Vec<Value>>>,
    /// A solver, and from how many states it has searched.
    solver: Option<(Box<dyn Solver>, u32)>,
}

/// The values after a step, and choices that lead to them.
pub(super) type Outcome = (Vec<Value>, Vec<Value>);

fn few_values(var: Var) -> Option<Vec<Value>> {
    match (var.sort(), var.range()) {
        (Sort::Bool, _) => Some(vec![Value::Bool(false), Value::Bool(true)]),
        (Sort::BitVec(width @ ..=8), _) => Some((0..1 << width).map(|n| Value::BitVec(Bits::new(n, width))).collect()),
        (_, Some((low, high))) => {
            let span = usize::try_from(high - low).ok().filter(|&span| span < FEW)?;
            Some((0..=span).map(|offset| Value::Int(low + offset)).collect())
        }
        _ => None,
    }
}

impl Step {
    /// `kept` are the variables that make up the state afterwards.
    pub fn new(statements: &[Statement], kept: &VarSet) -> Self {
        let (mut values, mut guards) = (IndexMap::<Var, Expr>::new(), Vec::new());
        let mut choices = IndexMap::new();
        for statement in statements {
            let mut now = Substitution::new(|var| values.get(&var).copied());
            let statement = statement.map_terms(|term| now.apply(term));
            drop(now);
            if let Statement::Assume(formula) = statement {
                guards.push(formula);
            }
            for (var, term) in statement.assignments() {
                guards.extend(term.map(|term| within_range(var, term)));
                let term = term.unwrap_or_else(|| {
                    let choice = var.at(choices.len() as u32 + 1);
                    choices.insert(choice, var);
                    choice.expr()
                });
                values.insert(var, term);
            }
        }
        let after: Vec<Expr> = kept.iter().map(|var| values.get(var).copied().unwrap_or(var.expr())).collect();
        let guard = Expr::all(guards);
        let used = Expr::vars_of(after.iter().copied().chain([guard]));
        choices.retain(|choice, _| used.contains(choice));
        let combinations = choices.keys().try_fold(vec![Vec::new()], |all: Vec<Vec<Value>>, &choice| {
            let values = few_values(choice).filter(|values| values.len() * all.len() <= FEW)?;
            let extended = |old| values.iter().map(move |value| [old, std::slice::from_ref(value)].concat());
            Some(all.iter().map(Vec::as_slice).flat_map(extended).collect())
        });
        Step { choices, guard, after, combinations, solver: None }
    }

    /// The outcomes from a state, sorted, so that they do not depend on the solver.
    pub fn outcomes(&mut self, state: &dyn Fn(Var) -> Option<Value>, run: &Run) -> Result<Vec<Outcome>> {
        let mut outcomes = match &self.combinations {
            Some(combinations) => combinations.iter().filter_map(|chosen| self.outcome(state, chosen)).collect(),
            None => self.solve(state, run)?,
        };
        outcomes.sort();
        outcomes.dedup_by(|one, other| one.0 == other.0);
        Ok(outcomes)
    }

    fn outcome(&self, state: &dyn Fn(Var) -> Option<Value>, chosen: &[Value]) -> Option<Outcome> {
        let lookup = |var| self.choices.get_index_of(&var).map(|index| chosen[index].clone()).or_else(|| state(var));
        let mut evaluator = Evaluator::new(lookup);
        evaluator
            .holds(self.guard)
            .then(|| (self.after.iter().map(|&term| evaluator.value(term)).collect(), chosen.into()))
    }

    fn solve(&mut self, state: &dyn Fn(Var) -> Option<Value>, run: &Run) -> Result<Vec<Outcome>> {
        let known =
            |var: Var| (!self.choices.contains_key(&var)).then(|| state(var).unwrap_or(var.default_value()).into());
        let mut known = Substitution::new(known);
        let guard = known.apply(self.guard);
        if guard.is_false() {
            return Ok(Vec::new());
        }
        let after: Vec<Expr> = self.after.iter().map(|&term| known.apply(term)).collect();
        // A SAT solver keeps the gates of every query, so it is replaced before they slow it down.
        let (mut solver, age) = match self.solver.take() {
            Some((solver, age @ ..64)) => (solver, age),
            _ => (for_terms(run, self.after.iter().copied().chain([self.guard]))?, 0),
        };
        let mut outcomes = Vec::new();
        solver.push()?;
        solver.assert(guard)?;
        while solver.check(&[])? {
            if outcomes.len() == MAX_SUCCESSORS {
                let names: Vec<_> = self.choices.values().take(4).map(|var| var.name()).collect();
                let names = names.join(", ");
                return Err(Error::incomplete(format!(
                    "choosing {names} gives more than {MAX_SUCCESSORS} states at once"
                )));
            }
            let chosen = self.choices.keys().map(|&choice| solver.value(choice)).collect::<Result<Vec<_>>>()?;
            let outcome =
                self.outcome(state, &chosen).ok_or_else(|| Error::internal("a solver's step does not replay"))?;
            solver.assert(!Expr::all(
                after.iter().zip(&outcome.0).map(|(term, value)| term.equals(value.clone().into())),
            ))?;
            outcomes.push(outcome);
        }
        solver.pop()?;
        self.solver = Some((solver, age + 1));
        Ok(outcomes)
    }
}
