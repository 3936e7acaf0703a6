//! Builds the reachable chain of a program, breadth first.
//!
//! As in PRISM, a state picks uniformly among its enabled commands and combinations of synchronising commands.

use fixedbitset::FixedBitSet;
use hashbrown::HashTable;
use theta_core::expr::Rational;
use theta_core::{Budget, Result, Run};

use super::initial::for_each_initial;
use super::program::{Branch, Program};
use super::selector::Selector;
use super::term::Place;
use crate::chain::{Chain, Edge, Rows, State, WeightId, Weights};
use crate::number::decimal;
use crate::space::{DEADLOCK, INITIAL, Names, Space};

/// How many states are expanded between looks at the clock.
const BATCH: usize = 1 << 12;

/// The packed states, one after the other.
pub(crate) struct Valuations {
    words: Vec<u64>,
    width: usize,
}

impl Valuations {
    #[inline]
    pub fn get(&self, state: State) -> &[u64] {
        &self.words[state as usize * self.width..][..self.width]
    }
}

struct Store {
    valuations: Valuations,
    /// Each state with its hash, so that the table grows without reading the states.
    table: HashTable<(State, u32)>,
}

impl Store {
    #[inline]
    fn number(&mut self, words: &[u64]) -> State {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: &u64| {
            let product = u128::from(hash ^ word) * u128::from(ODD);
            product as u64 ^ (product >> 64) as u64
        };
        let hash = (words.iter().fold(ODD, mix).wrapping_mul(ODD) >> 32) as u32;
        let spread = |hash: u32| u64::from(hash).wrapping_mul(ODD);
        let (valuations, fresh) = (&mut self.valuations, self.table.len() as State);
        let is_same = |&(state, other): &(State, u32)| other == hash && valuations.get(state).iter().eq(words);
        let state = self.table.entry(spread(hash), is_same, |&(_, hash)| spread(hash)).or_insert((fresh, hash)).get().0;
        if state == fresh {
            valuations.words.extend_from_slice(words);
        }
        state
    }
}

/// The enabled commands in groups that move together: one with no action, or those of an action that no module blocks.
fn moves<'a>(program: &'a Program, enabled: &'a [usize]) -> impl Iterator<Item = &'a [usize]> {
    let action = |command: usize| program.commands[command].action;
    enabled.chunk_by(move |&a, &b| action(a) == action(b) && action(a) != 0).filter(move |group| {
        action(group[0]) == 0 || by_module(program, group).count() == program.participants[action(group[0])]
    })
}

fn by_module<'a>(program: &'a Program, group: &'a [usize]) -> impl Iterator<Item = &'a [usize]> {
    group.chunk_by(|&a, &b| program.commands[a].module == program.commands[b].module)
}

/// In how many ways a group can move, with one command from each module.
fn choices(program: &Program, group: &[usize]) -> u64 {
    by_module(program, group).fold(1, |product, commands| product.saturating_mul(commands.len() as u64))
}

struct Builder<'p> {
    program: &'p Program,
    store: Store,
    weights: Weights,
    /// The probabilities of each command's branches, and whether they are the same in every state.
    distributions: Vec<(Vec<WeightId>, bool)>,
    /// The state being expanded, then its successor after each module that has moved.
    stack: Vec<u64>,
    row: Vec<Edge>,
    scaled: Option<String>,
}

pub(crate) fn build(program: Program, run: &Run) -> Result<Space> {
    let (mut builder, width) = (Builder::new(&program), program.start.len());
    for_each_initial(&program, &run.budget, |words| _ = builder.store.number(words))?;
    let initial = (0..builder.store.table.len()).collect();
    let (mut rows, mut deadlocks) = (Rows::default(), FixedBitSet::new());
    let (mut selector, mut enabled) = (Selector::new(&program), Vec::new());
    while rows.len() < builder.store.table.len() {
        if rows.len() % BATCH == 0 {
            run.stats.set("states", builder.store.table.len());
            run.budget.check()?;
        }
        let state = rows.len() as State;
        builder.stack[..width].copy_from_slice(builder.store.valuations.get(state));
        selector.enabled(&builder.stack[..width], &mut enabled)?;
        builder.expand(&enabled)?;
        if builder.row.is_empty() {
            deadlocks.grow_and_insert(state as usize);
            builder.row.push(Edge { to: state, weight: WeightId::ONE });
        }
        rows.push(builder.row.drain(..))?;
    }
    let Builder { store, weights, scaled, .. } = builder;
    let labels = [(INITIAL.into(), initial), (DEADLOCK.into(), deadlocks)].into();
    Ok(Space::new(Chain::new(rows, weights), labels, Names::Program(Box::new(program), store.valuations), scaled))
}

/// Visits the states in their order, each with its pairs of an action and a successor.
pub(crate) fn for_each_move(
    program: &Program,
    valuations: &Valuations,
    budget: &Budget,
    mut visit: impl FnMut(&[(usize, State)]) -> Result<()>,
) -> Result<()> {
    let (mut builder, mut selector) = (Builder::new(program), Selector::new(program));
    let (mut enabled, mut pairs) = (Vec::new(), Vec::new());
    valuations.words.chunks(valuations.width).for_each(|words| _ = builder.store.number(words));
    for words in valuations.words.chunks(valuations.width) {
        budget.check()?;
        builder.stack[..words.len()].copy_from_slice(words);
        selector.enabled(words, &mut enabled)?;
        pairs.clear();
        for group in moves(program, &enabled) {
            builder.expand(group)?;
            pairs.extend(builder.row.drain(..).map(|edge| (program.commands[group[0]].action, edge.to)));
        }
        visit(&pairs)?;
    }
    Ok(())
}

impl<'p> Builder<'p> {
    fn new(program: &'p Program) -> Self {
        let width = program.start.len();
        Builder {
            program,
            store: Store { valuations: Valuations { words: Vec::new(), width }, table: HashTable::new() },
            weights: Weights::default(),
            distributions: vec![(Vec::new(), false); program.commands.len()],
            stack: vec![0; width * (program.participants.iter().max().unwrap_or(&0) + 2)],
            row: Vec::new(),
            scaled: None,
        }
    }

    fn expand(&mut self, enabled: &[usize]) -> Result<()> {
        let mut total = 0u64;
        for group in moves(self.program, enabled) {
            total = total.saturating_add(choices(self.program, group));
            group.iter().try_for_each(|&command| self.weigh(command))?;
            self.combine(group, 0, WeightId::ONE)?;
        }
        self.weights.merge(&mut self.row);
        if total > 1 {
            let share = self.weights.intern(Rational::ONE / Rational::from(total));
            self.row.iter_mut().for_each(|edge| edge.weight = self.weights.product(edge.weight, share));
        }
        Ok(())
    }

    /// Brings a command's distribution up to date.
    #[inline]
    fn weigh(&mut self, index: usize) -> Result<()> {
        let (distribution, is_constant) = &mut self.distributions[index];
        if *is_constant {
            return Ok(());
        }
        let (program, command) = (self.program, &self.program.commands[index]);
        let words = &self.stack[..program.start.len()];
        let error = |cause: String| program.error_in(words, command.span, cause);
        distribution.clear();
        for branch in &command.branches {
            let probability = branch.probability.real(&Place::of(words)).map_err(|fault| error(fault.to_string()))?;
            if probability < Rational::ZERO {
                return Err(error(format!("a probability is {}", decimal(&probability))));
            }
            distribution.push(self.weights.intern(probability));
        }
        let normalised = self.weights.normalise(distribution);
        if normalised.map_err(|sum| error(format!("the probabilities sum to {}, not to 1,", decimal(&sum))))? {
            self.scaled
                .get_or_insert_with(|| format!("the command in line {}", program.source.position(command.span).line));
        }
        *is_constant = command.branches.iter().all(|branch| branch.probability.is_literal());
        Ok(())
    }

    /// Lets the first module of `group` move on from the successor at `level`, and then the others.
    fn combine(&mut self, group: &[usize], level: usize, weight: WeightId) -> Result<()> {
        let (program, width) = (self.program, self.program.start.len());
        let Some(own) = by_module(program, group).next() else {
            self.row.push(Edge { to: self.store.number(&self.stack[level * width..][..width]), weight });
            return Ok(());
        };
        for &command in own {
            for (index, branch) in program.commands[command].branches.iter().enumerate() {
                let probability = self.distributions[command].0[index];
                if probability != WeightId::ZERO {
                    let (before, after) = self.stack.split_at_mut((level + 1) * width);
                    after[..width].copy_from_slice(&before[level * width..]);
                    apply(program, branch, &before[..width], after)?;
                    let weight = self.weights.product(weight, probability);
                    self.combine(&group[own.len()..], level + 1, weight)?;
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn apply(program: &Program, branch: &Branch, before: &[u64], after: &mut [u64]) -> Result<()> {
    for &(word, keep, set) in &branch.masks {
        after[word] = after[word] & keep | set;
    }
    for (field, term, span) in &branch.assignments {
        let value = term.integer(&Place::of(before)).map_err(|fault| program.error_in(before, *span, fault))?;
        if !field.admits(value) {
            let name = &program.variables[field.variable as usize].name;
            let cause = format!("`{name}` is set to {value}, outside [{}..{}],", field.low, field.high);
            return Err(program.error_in(before, *span, cause));
        }
        field.set(after, value);
    }
    Ok(())
}

/// What each state earns in a reward structure: its own reward, and with `moving` the expected one of its next step.
pub(crate) fn rewards(
    program: &Program,
    valuations: &Valuations,
    structure: usize,
    moving: bool,
    budget: &Budget,
) -> Result<(Vec<WeightId>, Weights)> {
    let (mut selector, mut enabled) = (Selector::new(program), Vec::new());
    let (mut earned, mut weights) = (Vec::new(), Weights::default());
    for words in valuations.words.chunks(valuations.width) {
        if earned.len() % BATCH == 0 {
            budget.check()?;
        }
        let mut sum = Rational::ZERO;
        for item in program.rewards[structure].iter().filter(|item| moving || item.action.is_none()) {
            let error = |cause: String| program.error_in(words, item.span, cause);
            if !item.guard.holds(&Place::of(words)).map_err(|fault| error(fault.to_string()))? {
                continue;
            }
            let (mut taken, mut total) = (1, 1);
            if let Some(action) = item.action {
                selector.enabled(words, &mut enabled)?;
                let of_action = moves(program, &enabled).filter(|group| program.commands[group[0]].action == action);
                taken = of_action.map(|group| choices(program, group)).sum();
                total = moves(program, &enabled).map(|group| choices(program, group)).sum();
            }
            if taken > 0 {
                let amount = item.amount.real(&Place::of(words)).map_err(|fault| error(fault.to_string()))?;
                if amount < Rational::ZERO {
                    return Err(error(format!("negative rewards are not supported, and this is {}", decimal(&amount))));
                }
                sum += if taken == total { amount } else { amount * Rational::from(taken) / Rational::from(total) };
            }
        }
        earned.push(weights.intern(sum));
    }
    Ok((earned, weights))
}
