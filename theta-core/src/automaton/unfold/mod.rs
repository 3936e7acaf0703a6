//! The explicit state space of an automaton.

mod step;

use std::cell::Cell;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use self::step::Step;
use super::{Automaton, EdgeId, Flow, LocationId, Statement};
use crate::evidence::{Labels, Semantics};
use crate::expr::notation::{Parser, Scope, Tokens};
use crate::expr::{Evaluator, Expr, Sort, Undefined, Value, Var, VarSet};
use crate::first_order::{Names, shown};
use crate::syntax::{Source, Span};
use crate::{Error, Result, Run, StateSpace, Transition};

/// A location, and the numbers of the values of the variables that are kept there.
type State = (LocationId, Box<[u32]>);
/// The values that havocs chose on the way.
type Inputs = Vec<(Var, Value)>;

/// The reachable states of an automaton, at the locations that `is_stop` picks. A run from one stop to the next is one
/// transition. An edge that is the only one at the initial location sets the scene, and is no transition.
///
/// A state holds the variables that can still be read, and those of the propositions. These are formulas in Theta's
/// notation, over the variables and the names of the locations. One whose truth in a reachable state rests on an
/// [`Undefined`] result leaves the answer unknown.
pub fn unfold(
    automaton: &Automaton,
    is_stop: impl Fn(LocationId) -> bool,
    propositions: &[(Source, Span)],
    run: &Run,
) -> Result<StateSpace<'static>> {
    let undefined = (run.semantics != Semantics::FIRST).then(Undefined::default);
    let (formulas, places) = parse(automaton, propositions, undefined.as_ref())?;
    let open: VarSet = undefined.iter().flat_map(|undefined| undefined.vars_in(formulas.iter().copied())).collect();
    let is_observed = |var: &Var| !places.contains_key(var) && !open.contains(var);
    let observed = Expr::vars_of(formulas.iter().copied()).into_iter().filter(is_observed);
    let flow = automaton.flow();
    let kept = kept_variables(automaton, &flow, &observed.collect(), run)?;
    let steps = automaton.edges().map(|_| None).collect();
    let mut walker = Walker { automaton, flow, kept, steps, values: IndexSet::default(), is_stop: &is_stop, run };

    let (mut space, mut states) = (StateSpace::default(), IndexSet::<State, FxBuildHasher>::default());
    states.extend(walker.initial_states()?);
    space.initial = (0..states.len() as u32).collect();
    space.propositions = vec![Vec::new(); formulas.len()];
    let mut events = IndexMap::<_, u32, FxBuildHasher>::default();
    while let Some(state) = states.get_index(space.states()).cloned() {
        let lookup = |var| match places.get(&var) {
            Some(&place) => Some(Value::Bool(place == state.0)),
            None => value_in(&walker.kept, &walker.values, &state, var),
        };
        let reads_open = Cell::new(false);
        let mut evaluator = Evaluator::new(|var| {
            reads_open.set(reads_open.get() || open.contains(&var));
            lookup(var)
        });
        formulas.iter().zip(&mut space.propositions).for_each(|(&formula, truth)| truth.push(evaluator.holds(formula)));
        if reads_open.get() {
            check_defined(&formulas, propositions, &open, lookup)?;
        }
        let mut transitions = Vec::new();
        for ((target, edge), inputs) in walker.next_stops(&state)? {
            let event = *events.entry((edge, target.0, inputs)).or_insert_with_key(|(edge, target, inputs)| {
                let whole = || Labels::default().with("action", automaton.name(*target));
                let labels = edge.map_or_else(whole, |edge| automaton[edge].labels());
                let values = inputs.iter().map(|(var, value)| (var.name(), shown(value, automaton.is_signed(*var))));
                space.add_event(if inputs.is_empty() {
                    labels
                } else {
                    labels.with("inputs", values.collect::<Labels>())
                })
            });
            transitions.push(Transition { event, target: states.insert_full(target).0 as u32 });
        }
        space.add_state(transitions)?;
    }
    let (automaton, Walker { kept, values, .. }) = (automaton.without_edges(), walker);
    space.describe = Box::new(move |number| {
        let (location, numbers) = &states[number as usize];
        let value = |(&var, &number): (&Var, &u32)| {
            (var.name().to_owned(), shown(&values[number as usize], automaton.is_signed(var)))
        };
        let labels = Labels::default().with("location", automaton.name(*location));
        labels.with("values", kept[location.index()].iter().zip(numbers).map(value).collect::<Labels>())
    });
    Ok(space)
}

/// Fails if a proposition still has one of the `open` variables when it is given the values of a state. That the evaluator
/// read one is not enough, since it may come to a division before the test that guards it.
fn check_defined(
    formulas: &[Expr],
    texts: &[(Source, Span)],
    open: &VarSet,
    lookup: impl Fn(Var) -> Option<Value>,
) -> Result<()> {
    let value = |var: Var| (!open.contains(&var)).then(|| lookup(var).unwrap_or_else(|| var.default_value()).into());
    let Some(index) = formulas.iter().position(|formula| !formula.substitute(value).vars().is_empty()) else {
        return Ok(());
    };
    let (source, span) = &texts[index];
    Err(Error::incomplete(format!(
        "`{}` divides by zero in a reachable state, or has another result there that is not defined",
        source.text()[span.range()].trim()
    )))
}

/// The propositions, and the variables in them that stand for being at a location.
fn parse(
    automaton: &Automaton,
    texts: &[(Source, Span)],
    undefined: Option<&Undefined>,
) -> Result<(Vec<Expr>, IndexMap<Var, LocationId>)> {
    let (mut names, mut scope, mut places) = (Names::default(), Scope::default(), IndexMap::new());
    let mut declare = |name: &str, var: Var| {
        scope.insert(names.claim(name), var.expr());
        scope.entry(name.into()).or_insert(var.expr());
    };
    automaton.vars().iter().for_each(|&var| declare(var.name(), var));
    for location in automaton.locations() {
        let var = Var::new(format!("at location {}", location.index()), Sort::Bool);
        declare(automaton.name(location), var);
        places.insert(var, location);
    }
    let read = |(source, span): &(Source, Span)| {
        let mut tokens = Tokens::within(source, *span)?;
        let formula = Parser::new(&mut tokens, &scope).with_undefined(undefined).expr_of(Sort::Bool)?;
        if tokens.at_end() { Ok(formula) } else { Err(tokens.expected("the end of the proposition")) }
    };
    Ok((texts.iter().map(read).collect::<Result<_>>()?, places))
}

/// For each location, the observed variables and those that may be read before they are written.
fn kept_variables(automaton: &Automaton, flow: &Flow<EdgeId>, observed: &VarSet, run: &Run) -> Result<Vec<VarSet>> {
    let mut kept = vec![VarSet::default(); automaton.locations().len()];
    let mut pending: IndexSet<LocationId> = automaton.locations().collect();
    while let Some(target) = pending.pop() {
        run.budget.check()?;
        kept[target.index()].extend(observed);
        for &(edge, source) in flow.incoming(target) {
            let mut live = kept[target.index()].clone();
            for statement in automaton[edge].statements.iter().rev() {
                statement.assignments().for_each(|(var, _)| _ = live.swap_remove(&var));
                live.extend(Expr::vars_of(statement.terms()));
            }
            if !live.is_subset(&kept[source.index()]) {
                kept[source.index()].extend(live);
                pending.insert(source);
            }
        }
    }
    kept.iter_mut().for_each(|vars| vars.sort_by_cached_key(|var| automaton.vars().get_index_of(var)));
    Ok(kept)
}

fn value_in(kept: &[VarSet], values: &IndexSet<Value, FxBuildHasher>, state: &State, var: Var) -> Option<Value> {
    kept[state.0.index()].get_index_of(&var).map(|index| values[state.1[index] as usize].clone())
}

struct Walker<'a> {
    automaton: &'a Automaton,
    flow: Flow<EdgeId>,
    kept: Vec<VarSet>,
    /// By edge, once it has been tried.
    steps: Vec<Option<Step>>,
    values: IndexSet<Value, FxBuildHasher>,
    is_stop: &'a dyn Fn(LocationId) -> bool,
    run: &'a Run,
}

impl Walker<'_> {
    fn state(&mut self, location: LocationId, values: Vec<Value>) -> State {
        (location, values.into_iter().map(|value| self.values.insert_full(value).0 as u32).collect())
    }

    fn initial_states(&mut self) -> Result<Vec<State>> {
        let mut statements: Vec<_> = self.kept[0].iter().copied().map(Statement::Havoc).collect();
        let mut location = LocationId::INITIAL;
        if let (&[(edge, target)], []) = (self.flow.outgoing(location), self.flow.incoming(location)) {
            statements.extend(self.automaton[edge].statements.iter().cloned());
            location = target;
        }
        let mut states = Vec::new();
        for (values, _) in Step::new(&statements, &self.kept[location.index()]).outcomes(&|_| None, self.run)? {
            let state = self.state(location, values);
            match (self.is_stop)(location) {
                true => states.push(state),
                false => states.extend(self.next_stops(&state)?.into_keys().map(|(state, _)| state)),
            }
        }
        Ok(states)
    }

    /// The states at the next stops, each with its edge if one was enough.
    fn next_stops(&mut self, start: &State) -> Result<IndexMap<(State, Option<EdgeId>), Inputs, FxBuildHasher>> {
        let (mut found, mut passed) = (IndexMap::default(), IndexMap::<State, Inputs, FxBuildHasher>::default());
        passed.insert(start.clone(), Vec::new());
        let mut done = 0;
        while let Some((state, inputs)) = passed.get_index(done).map(|(state, inputs)| (state.clone(), inputs.clone()))
        {
            self.run.budget.check()?;
            for (edge, target) in self.flow.outgoing(state.0).to_vec() {
                let step = self.steps[edge.index()]
                    .get_or_insert_with(|| Step::new(&self.automaton[edge].statements, &self.kept[target.index()]));
                let outcomes = step.outcomes(&|var| value_in(&self.kept, &self.values, &state, var), self.run)?;
                let chosen: Vec<Var> = step.choices.values().copied().collect();
                for (values, choices) in outcomes {
                    // A primed variable is the next state itself, and no input.
                    let new = chosen.iter().copied().zip(choices).filter(|(var, _)| !var.name().ends_with('\''));
                    let (next, inputs) = (self.state(target, values), inputs.iter().cloned().chain(new).collect());
                    match (self.is_stop)(target) {
                        true => found.entry((next, (done == 0).then_some(edge))).or_insert(inputs),
                        false => passed.entry(next).or_insert(inputs),
                    };
                }
            }
            done += 1;
        }
        Ok(found)
    }
}
