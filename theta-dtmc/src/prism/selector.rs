//! Finds the commands that a state enables, through a decision tree on its variables.
//!
//! The tree grows as states are met, so combinations of values that never occur cost nothing.

use indexmap::IndexMap;
use theta_core::Result;

use super::program::Program;
use super::term::{Field, Place, Test};

/// A variable with at most this many values gets a branch for each.
const MAX_BRANCHES: i64 = 1024;

/// More candidates than this are worth halving by a wider variable.
const FEW: usize = 32;

/// The tree stops growing at this many children and candidates in all, and [`FEW`] more for each command.
const MAX_SIZE: usize = 500_000;

/// A command with the tests that the way to its node has not settled.
#[derive(Clone)]
struct Candidate {
    command: usize,
    tests: Vec<Test>,
}

#[derive(Clone, Copy)]
enum Split {
    /// A branch for each value.
    Values(Field),
    /// One branch for the values below this one, and one for the rest.
    Halves(Field, i64),
}

impl Split {
    #[inline]
    fn branch(self, words: &[u64]) -> usize {
        match self {
            Split::Values(field) => field.bits(words) as usize,
            Split::Halves(field, pivot) => usize::from(field.get(words) >= pivot),
        }
    }
}

impl Candidate {
    fn allows_half(&self, field: Field, pivot: i64, is_upper: bool) -> bool {
        let allows = |test: &Test| if is_upper { test.most >= pivot } else { test.least < pivot };
        self.tests.iter().filter(|test| test.field == field).all(allows)
    }
}

/// A split at the median of a variable's tests, if each side rules out a good part of the candidates.
fn halves(candidates: &[Candidate], field: Field) -> Option<Split> {
    let tests = candidates.iter().flat_map(|candidate| &candidate.tests).filter(|test| test.field == field);
    let mut starts: Vec<i64> = tests.map(|test| test.least).filter(|&least| least > field.low).collect();
    starts.sort_unstable();
    let pivot = *starts.get(starts.len() / 2)?;
    let left = |is_upper| candidates.iter().filter(|each| each.allows_half(field, pivot, is_upper)).count();
    (left(false).max(left(true)) * 4 <= candidates.len() * 3).then_some(Split::Halves(field, pivot))
}

struct Node {
    candidates: Vec<Candidate>,
    /// How to branch, and the child for each branch, or 0 if that is yet to be made.
    split: Option<(Split, Vec<u32>)>,
}

pub(super) struct Selector<'p> {
    program: &'p Program,
    nodes: Vec<Node>,
    size: usize,
}

impl<'p> Selector<'p> {
    pub fn new(program: &'p Program) -> Self {
        let all = program.commands.iter().enumerate();
        let mut selector = Selector { program, nodes: Vec::new(), size: 0 };
        selector.add(all.map(|(command, each)| Candidate { command, tests: each.tests.clone() }).collect());
        selector
    }

    /// Adds a node, which branches on the variable that most of its candidates test.
    fn add(&mut self, candidates: Vec<Candidate>) -> usize {
        let mut uses = IndexMap::<Field, usize>::new();
        for test in candidates.iter().flat_map(|candidate| &candidate.tests) {
            *uses.entry(test.field).or_default() += 1;
        }
        let most_used = |is_narrow: bool| {
            let fitting = uses.iter().filter(|(field, _)| (field.high - field.low < MAX_BRANCHES) == is_narrow);
            fitting.filter(|(_, count)| **count > 1).max_by_key(|(_, count)| **count).map(|(field, _)| *field)
        };
        let split = match (most_used(true), most_used(false)) {
            (Some(field), _) => Some((Split::Values(field), vec![0; (field.high - field.low + 1) as usize])),
            (None, Some(field)) if candidates.len() > FEW => {
                halves(&candidates, field).map(|split| (split, vec![0; 2]))
            }
            _ => None,
        };
        self.size += candidates.len() + split.as_ref().map_or(1, |(_, children)| children.len());
        self.nodes.push(Node { candidates, split });
        self.nodes.len() - 1
    }

    fn grow(&mut self, parent: usize, split: Split, words: &[u64]) -> usize {
        let narrowed = |candidate: &Candidate| match split {
            Split::Values(field) => {
                let (settled, tests): (Vec<Test>, _) = candidate.tests.iter().partition(|test| test.field == field);
                settled.iter().all(|test| test.passes(words)).then_some(Candidate { command: candidate.command, tests })
            }
            Split::Halves(field, pivot) => {
                candidate.allows_half(field, pivot, split.branch(words) == 1).then(|| candidate.clone())
            }
        };
        let child = self.add(self.nodes[parent].candidates.iter().filter_map(narrowed).collect());
        if let Some((_, children)) = &mut self.nodes[parent].split {
            children[split.branch(words)] = child as u32;
        }
        child
    }

    /// The commands whose guards hold, in the order of the program.
    pub fn enabled(&mut self, words: &[u64], enabled: &mut Vec<usize>) -> Result<()> {
        let mut node = 0;
        while let Some((split, children)) = &self.nodes[node].split {
            node = match children[split.branch(words)] {
                0 if self.size > MAX_SIZE + FEW * self.program.commands.len() => break,
                0 => self.grow(node, *split, words),
                child => child as usize,
            };
        }
        enabled.clear();
        for candidate in &self.nodes[node].candidates {
            if candidate.tests.iter().all(|test| test.passes(words)) {
                let command = &self.program.commands[candidate.command];
                let holds = command.guard.holds(&Place::of(words));
                if holds.map_err(|fault| self.program.error_in(words, command.span, fault))? {
                    enabled.push(candidate.command);
                }
            }
        }
        Ok(())
    }
}
