//! Finds the commands that a state enables, through a decision tree on its variables.
//!
//! The tree grows as states are met, so combinations of values that never occur cost nothing.

use indexmap::IndexMap;
use theta_core::Result;

use super::program::Program;
use super::term::{Field, Place, Test};

/// The tree branches only on variables with at most this many values.
const MAX_BRANCHES: i64 = 1024;

/// The tree stops growing at this many children and candidates in all.
const MAX_SIZE: usize = 500_000;

/// A command with the tests that the way to its node has not settled.
#[derive(Clone)]
struct Candidate {
    command: usize,
    tests: Vec<Test>,
}

struct Node {
    candidates: Vec<Candidate>,
    /// The variable to branch on, and the child for each value, or 0 if that is yet to be made.
    split: Option<(Field, Vec<u32>)>,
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
        let best = uses.into_iter().filter(|(field, count)| *count > 1 && field.high - field.low < MAX_BRANCHES);
        let split = best.max_by_key(|&(_, count)| count);
        let split = split.map(|(field, _)| (field, vec![0; (field.high - field.low + 1) as usize]));
        self.size += candidates.len() + split.as_ref().map_or(1, |(_, children)| children.len());
        self.nodes.push(Node { candidates, split });
        self.nodes.len() - 1
    }

    fn grow(&mut self, parent: usize, field: Field, words: &[u64]) -> usize {
        let narrowed = |candidate: &Candidate| {
            let (settled, tests): (Vec<Test>, _) = candidate.tests.iter().partition(|test| test.field == field);
            settled.iter().all(|test| test.passes(words)).then_some(Candidate { command: candidate.command, tests })
        };
        let child = self.add(self.nodes[parent].candidates.iter().filter_map(narrowed).collect());
        if let Some((_, children)) = &mut self.nodes[parent].split {
            children[field.bits(words) as usize] = child as u32;
        }
        child
    }

    /// The commands whose guards hold, in the order of the program.
    pub fn enabled(&mut self, words: &[u64], enabled: &mut Vec<usize>) -> Result<()> {
        let mut node = 0;
        while let Some((field, children)) = &self.nodes[node].split {
            node = match children[field.bits(words) as usize] {
                0 if self.size > MAX_SIZE => break,
                0 => self.grow(node, *field, words),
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
