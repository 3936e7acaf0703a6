//! Shape analysis: proofs about lists and trees of any size.
//!
//! The domain keeps the blocks to which variables point, and describes the rest of the heap by a tree grammar. It is in
//! the spirit of forest automata (Habermehl, Holík, Rogalewicz, Šimáček and Vojnar, CAV 2011), with pointers to the parent
//! in place of boxes, and with the byte-precise blocks of Dudka, Peringer and Vojnar's memory graphs (SAS 2013).
//!
//! Integers are constants or intervals, and states that differ in one are kept apart unless it is in an array. So the
//! analysis also proves code on buffers of a fixed size, whatever those hold.
//!
//! It reads the checked program and not its automaton, where pointers are mere numbers. It proves, and finds no bugs:
//! at anything that may be an error it gives up.
//!
//! `compile` makes the `code` that the `machine` runs on a `state`. An access may `unfold` the `heap`, and at a loop head
//! the `abstraction` will `fold` it again. `search` finds a fixpoint, and `proof` checks one.

mod abstraction;
mod access;
mod arithmetic;
mod branch;
mod code;
mod compile;
mod fold;
mod heap;
mod machine;
mod memory;
mod owners;
mod proof;
mod reach;
mod search;
mod state;
mod unfold;
mod value;

use std::collections::BTreeMap;

use theta_core::evidence::Validity;
use theta_core::syntax::Position;
use theta_core::{Error, Result, Run};

pub(super) use self::proof::ShapeProof;

use self::machine::{Failure, Machine};
use super::input::{Specification, Violation};
use super::memory::Memory;
use super::rules::Check;
use super::{Request, check, rules};

/// Gives the machine for a program to a function. An alarm comes back as a sentence.
fn with_machine<T>(
    request: &Request,
    specification: &Specification,
    run: &Run,
    work: impl FnOnce(&Machine) -> Result<T, Failure>,
) -> Result<Result<T, String>> {
    crate::stack::with_stack(request.stack_bytes, || {
        let program =
            check::check(&request.unit, request.model, specification, rules(specification, run)?, &run.budget)?;
        let counts_overflow = specification.violation == Violation::Overflow || program.rules.counts(Check::Overflow);
        let machine = Machine::new(&program, counts_overflow);
        match require_plain_booleans(&machine, run).and_then(|()| work(&machine)) {
            Ok(result) => Ok(Ok(result)),
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Alarm(alarm, span)) => {
                let Position { file, line, .. } = request.unit.text.position(span);
                Ok(Err(format!("{alarm} ({file}:{line})")))
            }
        }
    })
}

/// The machine takes a `_Bool` to be 0 or 1.
fn require_plain_booleans(machine: &Machine, run: &Run) -> Result<(), Failure> {
    let loads = &machine.code.boolean_loads;
    if loads.is_empty() || !machine.program.rules.is_open {
        return Ok(());
    }
    let memory = Memory::new(machine.program, &run.budget).map_err(Failure::Error)?;
    match loads.iter().find(|(access, _)| memory.may_read_raw_boolean(*access)) {
        Some(&(_, span)) => Err(Failure::Alarm("a `_Bool` whose byte is neither 0 nor 1", span)),
        None => Ok(()),
    }
}

/// A proof, and its explanation for people.
pub(super) fn prove(request: &Request, specification: &Specification, run: &Run) -> Result<(ShapeProof, String)> {
    let find = |machine: &Machine| {
        let proof = search::prove(machine, run)?;
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for state in &proof.states {
            let name = &machine.program.functions[state.frame.function].name;
            *counts.entry(name.clone()).or_default() += 1;
        }
        let lines = counts.iter().map(|(function, count)| format!("  {function}: {count}\n"));
        let explanation = format!(
            "Shapes of the heap that cover every run, at the loops of each function:\n{}",
            String::from_iter(lines)
        );
        Ok((proof, if counts.is_empty() { "No run comes to a loop or an error.\n".into() } else { explanation }))
    };
    let outcome = with_machine(request, specification, run, find)?;
    outcome.map_err(|alarm| Error::incomplete(format!("the shape analysis cannot rule this out: {alarm}")))
}

pub(super) fn validate(
    request: &Request,
    specification: &Specification,
    proof: &ShapeProof,
    run: &Run,
) -> Result<Validity> {
    let outcome = with_machine(request, specification, run, |machine| proof.check(machine, &run.budget))?;
    Ok(outcome.map_err(|alarm| format!("the shapes do not rule this out: {alarm}")).into())
}
