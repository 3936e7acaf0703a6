//! Functions as code for a stack machine, in which a state can stop between any two accesses.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use theta_core::syntax::Span;

use super::value::Value;
use crate::c::tree::{BlockId, Label, Operator, Unary, VariableId};
use crate::c::types::Type;

/// Where a state has a variable. For one in memory, the register holds the address.
#[derive(Clone, Copy)]
pub(super) enum Register {
    Global(usize),
    Local(usize),
}

/// A step of the machine. Each expression leaves one operand, even if it has no value.
pub(super) enum Step {
    Push(Value),
    Pop,
    /// Pushes the operand at this height again.
    Pick(usize),
    Swap,
    Read(Register),
    /// Copies the top operand to a register.
    Write(Register),
    Address(Register),
    /// Checks that the top operand has been set.
    Use,
    /// Replaces an address by so many bytes there.
    Load(u64),
    /// Replaces a pointer and an index by the element, which may be one of several.
    LoadElement {
        scale: i64,
        width: u64,
    },
    /// Copies the top operand to the address at a height.
    Store {
        height: usize,
        width: u64,
    },
    Unary {
        operator: Unary,
        from: Type,
        to: Type,
    },
    Binary {
        operator: Operator,
        left: Type,
        right: Type,
    },
    Offset {
        scale: i64,
    },
    /// Like `Offset`, with any value in place of an alarm.
    TryOffset {
        scale: i64,
    },
    /// Makes a case of each number in a register, if there are few.
    Enumerate(Register, Type),
    Index,
    Aligned(u64),
    /// Gives any value to the block of a pointer, of which a number of bytes count as set.
    Receive,
    Range {
        writes: bool,
    },
    BlockSize,
    Allocate {
        zeroed: bool,
        dies_with: Option<BlockId>,
    },
    Free,
    Reset {
        register: Register,
        zeroed: bool,
    },
    Leave {
        from: BlockId,
        to: BlockId,
    },
    /// The function lies below its arguments, which are in the order of their evaluation.
    Call {
        arguments: Vec<Type>,
        result: Type,
    },
    Return(Type),
    Goto(Label),
    Branch(Label, Label),
    /// A branch on a comparison of two integers, which narrows the places that they come from.
    Compare(Box<Comparison>),
    /// A place where runs meet, with so many operands. Every unbounded cycle passes one that is a head.
    Meet {
        height: usize,
        is_head: bool,
    },
    FindLeaks,
    Halt,
    /// An error, or something that the analysis does not follow.
    Alarm(&'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Register(Register),
    /// The place whose address lies below the sides.
    Memory,
}

pub(super) struct Comparison {
    pub operator: Operator,
    pub ty: Type,
    /// For each side, what holds its number, and the type of that.
    pub subjects: [Option<(Subject, Type)>; 2],
    pub then: Label,
    pub otherwise: Label,
}

#[derive(Default)]
pub(super) struct Routine {
    pub steps: Vec<Step>,
    pub spans: Vec<Span>,
    pub targets: FxHashMap<Label, usize>,
    /// The variables by register, with the parameters first.
    pub locals: IndexSet<VariableId>,
    /// Whether it uses neither memory nor another function.
    pub is_arithmetic: bool,
}

#[derive(Default)]
pub(super) struct Code {
    /// Whether other files can name no variable, so that a function which is never handed anything changes nothing.
    pub has_private_globals: bool,
    /// The ids and places of the loads of a `_Bool` from memory.
    pub boolean_loads: Vec<(u32, Span)>,
    /// By function.
    pub routines: Vec<Routine>,
    pub globals: IndexSet<VariableId>,
    /// For each variable, the numbers at which a comparison of it with a constant changes from the number before.
    pub thresholds: FxHashMap<VariableId, BTreeSet<i128>>,
}

impl Routine {
    fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let at = |label| self.targets.get(label).copied();
        let both = match &self.steps[index] {
            Step::Goto(label) => [at(label), None],
            Step::Branch(then, otherwise) => [at(then), at(otherwise)],
            Step::Compare(comparison) => [at(&comparison.then), at(&comparison.otherwise)],
            Step::Return(_) | Step::Halt | Step::Alarm(_) => [None, None],
            _ => [Some(index + 1), None],
        };
        both.into_iter().flatten()
    }

    /// Leaves as heads only the places to which a depth-first search comes back.
    pub fn keep_heads_of_cycles(&mut self) {
        let [mut is_seen, mut is_open, mut is_target] = [(); 3].map(|()| FixedBitSet::with_capacity(self.steps.len()));
        let mut path = vec![(0, self.successors(0))];
        while let Some((index, successors)) = path.last_mut() {
            is_seen.insert(*index);
            is_open.insert(*index);
            match successors.next() {
                Some(next) if is_open[next] => is_target.insert(next),
                Some(next) if is_seen[next] => {}
                Some(next) => path.push((next, self.successors(next))),
                None => path.pop().into_iter().for_each(|(index, _)| is_open.remove(index)),
            }
        }
        for (index, step) in self.steps.iter_mut().enumerate() {
            if let Step::Meet { is_head, .. } = step {
                *is_head &= is_target[index];
            }
        }
    }

    /// For each step, the local registers that may be read from there on before they are written.
    pub fn liveness(&self) -> Vec<FixedBitSet> {
        let none = FixedBitSet::with_capacity(self.locals.len());
        let mut live = vec![none.clone(); self.steps.len()];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (index, step) in self.steps.iter().enumerate().rev() {
                let mut before = none.clone();
                self.successors(index).for_each(|next| before.union_with(&live[next]));
                match *step {
                    Step::Read(Register::Local(local)) => before.insert(local),
                    Step::Write(Register::Local(local)) => before.remove(local),
                    Step::Reset { register: Register::Local(local), .. } => before.remove(local),
                    _ => {}
                }
                has_grown |= before != live[index];
                live[index] = before;
            }
        }
        live
    }
}
