//! From a flattened design to a machine.

use rustc_hash::FxHashSet;
use theta_core::Result;
use theta_core::expr::{Expr, ExprMap, Var};

use super::ast::{Item, Moment, Node, Storage};
use super::hierarchy::{Design, Entry, Scope, Variable};
use super::term::{Term, Type};
use theta_engines::model::machine::{Machine, Rule, Signal, is_primed, primed};

/// What an expression may read besides the state.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Reads {
    State,
    Inputs,
    Next,
}

pub(super) struct Lowering<'s> {
    pub design: Design<'s>,
    pub machine: Machine,
    inputs: FxHashSet<Var>,
    reads: ExprMap<Reads>,
}

impl<'s> Lowering<'s> {
    pub fn new(design: Design<'s>) -> Result<Self> {
        let mut machine = Machine::default();
        if let Some(selector) = design.selector() {
            machine.inputs.push(selector);
            machine.signals.push(Signal {
                constants: design.processes.clone(),
                name: "process".into(),
                ..Signal::of(selector, true)
            });
        }
        let variable = |(place, entry): (usize, &Entry<'s>)| match entry {
            Entry::Variable(variable) => Some((place, variable.clone())),
            _ => None,
        };
        let variables: Vec<_> = design.names.values().enumerate().filter_map(variable).collect();
        machine
            .inputs
            .extend(variables.iter().filter(|(_, each)| each.storage == Storage::Input).map(|(_, each)| each.var));
        let inputs = machine.inputs.iter().copied().collect();
        let mut lowering = Lowering { design, machine, inputs, reads: ExprMap::default() };
        variables.iter().try_for_each(|(place, variable)| lowering.variable(*place, variable))?;
        for (item, scope) in lowering.design.items.clone() {
            lowering.constraint(item, scope)?;
        }
        // Assignments of different processes may wait for each other, as only one of them is made in a step.
        if let Err(var) = lowering.machine.settle(lowering.design.selector().is_some()) {
            let place = variables.iter().find(|(_, variable)| variable.var == var).map_or(0, |(place, _)| *place);
            let message = format!("`{var}` is assigned in terms of itself");
            return Err(lowering.design.assignments[&place][0].target.error(message));
        }
        Ok(lowering)
    }

    fn limit(&mut self, term: Expr, most: Reads, at: &Node) -> Result<Expr> {
        let step = |term: Expr, known: &ExprMap<Reads>| {
            Ok::<_, theta_core::Error>(match term.as_var() {
                Some(var) if is_primed(var) => Reads::Next,
                Some(var) if self.inputs.contains(&var) => Reads::Inputs,
                _ => {
                    term.operands().iter().map(|each| known[each]).fold(Reads::State, |a, b| if a < b { b } else { a })
                }
            })
        };
        match *term.fold(&mut self.reads, step)? {
            reads if reads <= most => Ok(term),
            Reads::Next => Err(at.error("`next` is not allowed here")),
            _ => Err(at.error("an input or `running` is not allowed here")),
        }
    }

    pub fn formula(&mut self, node: &'s Node<'s>, scope: Scope, most: Reads) -> Result<Expr> {
        let truth = self.design.truth(node, scope)?;
        self.limit(truth, most, node)
    }

    fn constraint(&mut self, item: &'s Item<'s>, scope: Scope) -> Result<()> {
        let (formula, list) = match item {
            Item::Init(node) => (self.formula(node, scope, Reads::State)?, &mut self.machine.init),
            Item::Invar(node) => (self.formula(node, scope, Reads::State)?, &mut self.machine.invariants),
            Item::Trans(node) => (self.formula(node, scope, Reads::Next)?, &mut self.machine.trans),
            Item::Justice(node) => {
                let formula = self.formula(node, scope, Reads::Inputs)?;
                self.machine.justice.push(formula);
                return Ok(());
            }
            Item::Compassion(request, response) => {
                let pair =
                    (self.formula(request, scope, Reads::Inputs)?, self.formula(response, scope, Reads::Inputs)?);
                self.machine.compassion.push(pair);
                return Ok(());
            }
            _ => return Ok(()),
        };
        list.extend(formula.conjuncts());
        Ok(())
    }

    fn rule(&mut self, variable: &Variable<'s>, target: Var, term: &Term<'s>, at: &Node) -> Result<Rule> {
        let most = if is_primed(target) { Reads::Next } else { Reads::State };
        let old = &self.design.evaluation.old_booleans;
        let (value, _) = variable.of_type.store(term, old).map_err(|cause| at.error(cause))?;
        let choices = term.is_set().then(|| term.contains(&variable.of_type.load(target.expr()), old)).transpose();
        let choices =
            choices.map_err(|cause| at.error(cause))?.map(|choices| self.limit(choices, most, at)).transpose()?;
        Ok(Rule { value: self.limit(value, most, at)?, choices })
    }

    fn variable(&mut self, place: usize, variable: &Variable<'s>) -> Result<()> {
        let var = variable.var;
        let mut signal =
            Signal { name: self.design.full_name(place).into(), ..Signal::of(var, variable.storage == Storage::Input) };
        match &variable.of_type {
            Type::Enumeration(constants) => signal.constants = constants.iter().map(|(_, name)| name.clone()).collect(),
            Type::Boolean => signal.constants = vec!["FALSE".into(), "TRUE".into()],
            of_type => signal.is_signed = matches!(of_type, Type::Word(_, true)),
        }
        let mut step = (variable.storage == Storage::Frozen).then(|| Rule::function(var.expr()));
        let start = self.design.assignment(place, Moment::Initial).or(self.design.assignment(place, Moment::Always));
        if let Some(assignment) = start {
            let term = self.design.assigned(&assignment, variable)?;
            let rule = self.rule(variable, var, &term, assignment.value)?;
            if assignment.moment == Moment::Always {
                if !term.is_set() {
                    self.machine.signals.push(Signal { term: rule.value, ..signal });
                    return Ok(());
                }
                step = Some(rule.map(|term| term.substitute(|var| Some(primed(var).expr()))));
            }
            self.machine.starts.insert(var, rule);
        }
        let assignments = self.design.assignments.get(&place).cloned().unwrap_or_default();
        // While another process runs, the variable keeps its value.
        let mut term = variable.of_type.load(var.expr());
        for assignment in assignments.iter().filter(|assignment| assignment.moment == Moment::Next) {
            let running = self.design.is_running(self.design.instances[assignment.scope].process);
            let own = self.design.assigned(assignment, variable)?;
            term = if running.is_true() {
                own
            } else {
                own.when(running, &term, &self.design.evaluation.old_booleans)
                    .map_err(|cause| assignment.value.error(cause))?
            };
            step = Some(self.rule(variable, primed(var), &term, assignment.value)?);
        }
        self.machine.steps.extend(step.map(|rule| (var, rule)));
        self.machine.state.extend((!signal.is_input).then_some(var));
        self.machine.signals.push(signal);
        Ok(())
    }
}
