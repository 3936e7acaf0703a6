//! A block graph as one transition relation, with the location in a variable, and the way back for evidence.

use indexmap::IndexMap;

use super::{Action, Block, BlockGraph, BlockPath};
use crate::automaton::{Layer, LocationId};
use crate::expr::{Evaluator, Expr, Valuation, Value, Var, VarSet};
use crate::{Error, Result};

/// Can a state in which `bad` can be made true be reached from `init` by `step`?
#[non_exhaustive]
pub struct TransitionSystem<'g> {
    /// The state variables.
    pub vars: VarSet,
    /// The initial states.
    pub init: Expr,
    /// The transition. It updates every state variable, and its inputs include those of `bad`.
    pub step: Action,
    /// A formula over the state and the inputs. The step's guard need not hold with it.
    pub bad: Expr,
    graph: &'g BlockGraph<'g>,
    /// The block that `init` stands for, if it is not the initial location itself.
    entry: Option<&'g Block>,
    /// The locations, by their value of `counter`.
    locations: IndexMap<LocationId, Expr>,
    counter: Option<Var>,
    /// Each block, with when it is the one taken. Of those from one location, the ones to the error come first.
    taken: Vec<(&'g Block, Expr)>,
}

/// The only block from the initial location, if it merely sets variables to terms over those that it leaves alone.
fn foldable_entry<'g>(graph: &'g BlockGraph) -> Option<&'g Block> {
    let &[(id, target)] = graph.flow().outgoing(LocationId::INITIAL) else { return None };
    let action = &graph[id].action;
    let stays = |var: &Var| !action.updates.contains_key(var) && graph.live(target).contains(var);
    let plain =
        Expr::vars_of(action.terms()).iter().all(stays) && graph.flow().incoming(LocationId::INITIAL).is_empty();
    (plain && target != LocationId::ERROR).then_some(&graph[id])
}

/// A number among `0..count` in a variable, which is not needed for a single one.
fn numbered(name: &str, count: usize) -> (Option<Var>, impl Fn(usize) -> Expr + use<>) {
    let var = (count > 1).then(|| Var::ranged(name, 0, count - 1));
    (var, move |index| var.map_or(Expr::bool(true), |var| var.expr().equals(Expr::int(index))))
}

impl<'g> TransitionSystem<'g> {
    /// Lowers a graph. A variable has its default value wherever it is not live.
    pub fn new(graph: &'g BlockGraph<'g>) -> Self {
        let entry = foldable_entry(graph);
        let is_kept = |location: &LocationId| {
            *location != LocationId::ERROR && (entry.is_none() || *location != LocationId::INITIAL)
        };
        let order: Vec<LocationId> = graph.flow().order().iter().copied().filter(is_kept).collect();
        let (counter, is_at) = numbered("#location", order.len());
        let locations: IndexMap<LocationId, Expr> =
            order.iter().enumerate().map(|(index, &each)| (each, Expr::int(index))).collect();
        let mut taken = Vec::new();
        let widest =
            order.iter().map(|&each| graph.flow().outgoing(each).iter().filter(|out| is_kept(&out.1)).count()).max();
        let (choice, is_chosen) = numbered("#choice", widest.unwrap_or(0));
        for (index, &location) in order.iter().enumerate() {
            let blocks = graph.flow().outgoing(location).iter().map(|&(id, _)| &graph[id]);
            let (failing, moving): (Vec<&Block>, Vec<&Block>) =
                blocks.partition(|block| block.target == LocationId::ERROR);
            taken.extend(failing.into_iter().map(|block| (block, is_at(index))));
            let when = |number| if moving.len() == 1 { is_at(index) } else { is_at(index).and(is_chosen(number)) };
            taken.extend(moving.iter().enumerate().map(|(number, &block)| (block, when(number))));
        }
        let enabled = |failing: bool| {
            let blocks = taken.iter().filter(|(block, _)| (block.target == LocationId::ERROR) == failing);
            Expr::any(blocks.map(|(block, when)| when.and(block.action.guard)))
        };
        let mut vars: VarSet = order.iter().flat_map(|&location| graph.live(location)).copied().collect();
        let next = |value: &dyn Fn(&Block) -> Expr, unchanged: Expr| {
            let mut cases: IndexMap<Expr, Vec<Expr>> = IndexMap::new();
            for (block, when) in taken.iter().filter(|(block, _)| block.target != LocationId::ERROR) {
                cases.entry(value(block)).or_default().push(*when);
            }
            cases.sort_by(|_, left, _, right| left.len().cmp(&right.len()));
            let last = cases.pop().map_or(unchanged, |(value, _)| value);
            cases.into_iter().fold(last, |rest, (value, when)| Expr::any(when).ite(value, rest))
        };
        let value_of = |var: Var, block: &Block| match graph.live(block.target).contains(&var) {
            true => block.action.updates.get(&var).copied().unwrap_or(var.expr()),
            false => var.default_value().into(),
        };
        let mut updates: IndexMap<_, _, _> =
            vars.iter().map(|&var| (var, next(&|block| value_of(var, block), var.expr()))).collect();
        updates.extend(counter.map(|counter| (counter, next(&|block| locations[&block.target], counter.expr()))));

        let unused = vars
            .iter()
            .filter(|&var| !graph.live(order[0]).contains(var))
            .map(|&var| (var, var.default_value().into()));
        let set = entry.into_iter().flat_map(|block| &block.action.updates).map(|(&var, &value)| (var, value));
        let equations = unused.chain(set).map(|(var, value): (Var, Expr)| var.expr().equals(value));
        let init = Expr::all(equations.chain(entry.map(|block| block.action.guard)).chain([is_at(0)]));
        vars.extend(counter);
        let inputs = taken.iter().flat_map(|(block, _)| &block.action.inputs).copied().chain(choice).collect();
        let (step, bad) = (Action { inputs, guard: enabled(false), updates }, enabled(true));
        TransitionSystem { vars, init, step, bad, graph, entry, locations, counter, taken }
    }

    /// Every term of the system.
    pub fn terms(&self) -> impl Iterator<Item = Expr> {
        self.step.terms().chain([self.init, self.bad]).chain(self.vars.iter().map(|var| var.expr()))
    }

    /// The path of the graph for a run from `initial` with these inputs, up to the first frame that makes `bad` true.
    pub fn lift_run(&self, initial: &Valuation, inputs: &[Valuation]) -> Result<BlockPath> {
        let mut steps: Vec<_> = self.entry.iter().map(|block| (block.id, Valuation::default())).collect();
        let mut state = initial.clone();
        for given in inputs {
            let mut evaluator = Evaluator::new(|var| given.get(&var).or_else(|| state.get(&var)).cloned());
            let mut enabled =
                self.taken.iter().filter(|(block, when)| evaluator.holds(*when) && evaluator.holds(block.action.guard));
            let Some((block, _)) = enabled.next() else { break };
            steps.push((block.id, given.clone()));
            if block.target == LocationId::ERROR {
                return Ok(BlockPath { initial: initial.clone(), steps });
            }
            self.step.execute(&mut state, given);
        }
        Err(Error::internal(format!("the counterexample is stuck after {} steps", steps.len())))
    }

    /// The invariant of each location for one of the system.
    pub fn lift_invariant(&self, invariant: Expr) -> Layer {
        let at = |location: LocationId| match self.locations.get(&location) {
            Some(&number) => invariant.substitute(|var| match Some(var) == self.counter {
                true => Some(number),
                false => (!self.graph.live(location).contains(&var)).then(|| Value::into(var.default_value())),
            }),
            None => Expr::bool(location == LocationId::INITIAL),
        };
        Layer::inductive(self.graph.locations().map(|location| (location, at(location))))
    }
}
