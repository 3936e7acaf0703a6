//! Any finite model as ASCII AIGER.

use theta_core::automaton::Automaton;
use theta_core::blocks::{BlockGraph, Encoding, TransitionSystem};
use theta_core::circuit::{Lit, is_finite};
use theta_core::{Error, Result, Run};

use super::file::{File, Latch};
use crate::bits::BitSystem;

pub(crate) fn write(automaton: &Automaton, run: &Run) -> Result<String> {
    let graph = BlockGraph::new(automaton, Encoding::Large, run)?;
    let system = TransitionSystem::new(&graph);
    if !is_finite(system.terms()) {
        return Err(Error::usage("AIGER cannot hold this model: it has unbounded integers, rationals or arrays"));
    }
    let bits = BitSystem::new(&system)?;
    let (aig, mut file) = (&bits.aig, File::default());
    let leaves = bits.inputs.iter().copied().chain(bits.latches.iter().map(|latch| latch.current));
    let gates: Vec<usize> = bits.cone().into_iter().filter(|&node| aig.gate(node).is_some()).collect();
    let mut numbers = vec![0; aig.size()];
    for node in leaves.map(Lit::node).chain(gates.iter().copied()) {
        file.max_variable += 1;
        numbers[node] = 2 * file.max_variable;
    }
    let number = |literal: Lit| numbers[literal.node()] + u32::from(literal.is_negated());
    file.inputs = bits.inputs.iter().copied().map(number).collect();
    for (index, latch) in bits.latches.iter().enumerate() {
        let literal = number(latch.current);
        file.latches.push(Latch { literal, next: number(latch.next), reset: latch.reset.map_or(literal, u32::from) });
        file.symbols.extend(bits.name(latch.current).map(|name| (('l', index), name)));
    }
    file.symbols
        .extend(bits.inputs.iter().enumerate().filter_map(|(index, &input)| Some((('i', index), bits.name(input)?))));
    file.bad = vec![number(bits.bad)];
    file.constraints.extend((bits.constraint != Lit::TRUE).then(|| number(bits.constraint)));
    file.gates = gates
        .iter()
        .filter_map(|&node| aig.gate(node).map(|[left, right]| [numbers[node], number(left), number(right)]))
        .collect();
    Ok(file.to_string())
}
