//! A plain symbolic executor that steps from one location with an invariant to the next.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::automaton::{Automaton, Edge, EdgeId, Flow, LocationId, Statement};
use crate::expr::{Expr, Op, Sort, Substitution, Var};
use crate::{Budget, Result};

/// The runs that get to a point: when they do, and the values that they have there.
#[derive(Clone)]
pub(super) struct Runs {
    pub condition: Expr,
    values: FxHashMap<Var, Expr>,
}

impl Runs {
    /// Any state at all.
    pub fn any() -> Self {
        Runs { condition: Expr::bool(true), values: FxHashMap::default() }
    }

    pub fn value(&self, term: Expr) -> Expr {
        term.substitute(|var| self.values.get(&var).copied())
    }

    pub fn assume(&mut self, formula: Expr) {
        self.condition = self.condition.and(self.value(formula));
    }

    fn execute(&mut self, statement: &Statement, fresh: &mut Fresh) {
        if let Statement::Assume(formula) = statement {
            return self.assume(*formula);
        }
        let mut current = Substitution::new(|var| self.values.get(&var).copied());
        let new =
            |(var, term): (Var, Option<Expr>)| (var, term.map_or_else(|| fresh.like(var), |term| current.apply(term)));
        let writes: Vec<_> = statement.assignments().map(new).collect();
        self.values.extend(writes);
    }

    /// Any state in which a formula holds. The variables that it fixes get their values.
    pub fn satisfying(formula: Expr) -> Self {
        let fixed = |literal: Expr| match (literal.without_sign(), literal.operands()) {
            ((atom, positive), _) if atom.as_var().is_some() => Some((atom.as_var()?, Expr::bool(positive))),
            (_, &[var, value])
                if literal.op() == Some(Op::Eq)
                    && value.value().is_some_and(|value| var.as_var().is_some_and(|var| var.admits(value))) =>
            {
                Some((var.as_var()?, value))
            }
            _ => None,
        };
        let mut runs = Runs { values: formula.conjuncts().into_iter().filter_map(fixed).collect(), ..Runs::any() };
        runs.assume(formula);
        runs
    }
}

/// Gives out variables that no term has yet.
struct Fresh(u32);

impl Fresh {
    fn like(&mut self, var: Var) -> Expr {
        self.0 += 1;
        var.at(self.0).expr()
    }
}

/// The runs at each location.
pub(super) type Frontier = BTreeMap<LocationId, Runs>;

pub(super) struct Executor<'a> {
    automaton: &'a Automaton,
    flow: Flow<EdgeId>,
    /// What earlier layers have established.
    known: &'a IndexMap<LocationId, Expr>,
    /// The strongly connected components of the locations without an invariant, in topological order.
    components: Vec<Vec<LocationId>>,
    component_of: Vec<Option<usize>>,
    fresh: Fresh,
}

impl<'a> Executor<'a> {
    pub fn new(
        automaton: &'a Automaton,
        known: &'a IndexMap<LocationId, Expr>,
        stops: impl Fn(LocationId) -> bool,
    ) -> Self {
        // An edge that the known facts rule out must not close a loop, which would then be summarised.
        let is_ruled_out = |edge: &Edge| {
            known.get(&edge.source).is_some_and(|&facts| {
                let (mut runs, mut fresh) = (Runs::satisfying(facts), Fresh(0));
                edge.statements.iter().for_each(|statement| runs.execute(statement, &mut fresh));
                runs.condition.is_false()
            })
        };
        let edges = automaton.edges().filter(|(_, edge)| !is_ruled_out(edge));
        let flow = Flow::new(automaton.locations().len(), edges.map(|(id, edge)| (edge.source, id, edge.target)));
        let components = flow.components(|location| !stops(location));
        let mut component_of = vec![None; automaton.locations().len()];
        for (index, component) in components.iter().enumerate() {
            component.iter().for_each(|location| component_of[location.index()] = Some(index));
        }
        Executor { automaton, flow, known, components, component_of, fresh: Fresh(0) }
    }

    /// Whether the graph has a way to a location.
    pub fn can_reach(&self, location: LocationId) -> bool {
        self.flow.rank(location) != usize::MAX
    }

    /// The runs at the next locations with an invariant.
    pub fn step(&mut self, frontier: Frontier, budget: &Budget) -> Result<Frontier> {
        let (mut inside, mut arrived) = (BTreeMap::new(), Frontier::new());
        for (location, runs) in frontier {
            self.leave(location, &runs, &mut inside, &mut arrived);
        }
        while let Some((component, mut runs)) = inside.pop_first() {
            budget.check()?;
            let locations = self.components[component].clone();
            let edges = locations.iter().flat_map(|&location| self.flow.outgoing(location));
            let looping = edges.filter(|(_, target)| self.component_of[target.index()] == Some(component));
            let statements = looping.flat_map(|&(edge, _)| &self.automaton[edge].statements);
            for var in statements.flat_map(Statement::assignments).map(|(var, _)| var).collect::<Vec<_>>() {
                runs.values.insert(var, self.fresh.like(var));
            }
            locations.into_iter().for_each(|location| self.leave(location, &runs, &mut inside, &mut arrived));
        }
        for (location, runs) in &mut arrived {
            self.known.get(location).into_iter().for_each(|&facts| runs.assume(facts));
        }
        Ok(arrived)
    }

    /// Takes each edge from a location that does not stay in its component.
    fn leave(&mut self, location: LocationId, runs: &Runs, inside: &mut BTreeMap<usize, Runs>, arrived: &mut Frontier) {
        let own = self.component_of[location.index()];
        for (edge, target) in self.flow.outgoing(location).to_vec() {
            let component = self.component_of[target.index()];
            if component.is_some() && component == own {
                continue;
            }
            let mut runs = runs.clone();
            self.known.get(&location).into_iter().for_each(|&facts| runs.assume(facts));
            self.automaton[edge].statements.iter().for_each(|statement| runs.execute(statement, &mut self.fresh));
            match component {
                _ if runs.condition.is_false() => {}
                Some(component) => self.add(inside, component, runs),
                None => self.add(arrived, target, runs),
            }
        }
    }

    fn add<K: Ord>(&mut self, to: &mut BTreeMap<K, Runs>, key: K, mut runs: Runs) {
        if let Some(other) = to.remove(&key) {
            // Runs that disagree on a condition are told apart by it, and others by a fresh Boolean.
            let factors = |of: Expr| if of.op() == Some(Op::And) { of.operands().to_vec() } else { vec![of] };
            let theirs = factors(other.condition);
            let (is_mine, condition) = match factors(runs.condition).into_iter().find(|&mine| theirs.contains(&!mine)) {
                Some(mine) => (mine, runs.condition.or(other.condition)),
                None => {
                    let either = self.fresh.like(Var::new("#either", Sort::Bool));
                    (either, either.ite(runs.condition, other.condition))
                }
            };
            for &var in other.values.keys() {
                runs.values.entry(var).or_insert(var.expr());
            }
            for (var, mine) in &mut runs.values {
                let theirs = other.values.get(var).copied().unwrap_or(var.expr());
                if *mine != theirs {
                    *mine = is_mine.ite(*mine, theirs);
                }
            }
            runs.condition = condition;
        }
        to.insert(key, runs);
    }
}
