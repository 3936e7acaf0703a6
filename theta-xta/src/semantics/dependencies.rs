//! Which variables a step depends on, for lazy abstraction of data.
//!
//! Code is deterministic, so two states that agree on every slot that it reads are treated alike by it. The machine
//! records the reads, and this module takes out those that cannot matter.

use super::Semantics;
use crate::network::{Access, Condition, Edge, Network, Ranges, Synchronisation};

/// Facts about each edge that hold for all values in the declared ranges.
pub(super) struct Summary {
    /// Whether nothing is lost by supposing that the variables satisfy the guard: it cannot fault, and no other
    /// transition, and no delay, depends on its failing.
    is_guard_optional: Vec<bool>,
    is_plain_assignment: Vec<Vec<bool>>,
}

fn can_block_others(network: &Network, ranges: &Ranges, edge: &Edge) -> bool {
    match &edge.synchronisation {
        Synchronisation::Internal => false,
        Synchronisation::Send(channel) | Synchronisation::Receive(channel) => {
            let mut channels = ranges.of(&channel.tree).values().map(|number| network.channels.get(number as usize));
            channels.any(|channel| channel.is_none_or(|channel| channel.is_urgent || channel.is_broadcast))
        }
        Synchronisation::Event(event) => {
            network.vectors.iter().flatten().any(|part| part.is_weak && part.event == *event)
        }
    }
}

impl Semantics<'_> {
    /// Starts to record accesses. With `deadlock` in the query, it also matters that guards hold.
    pub fn record_accesses(&mut self, watches_deadlock: bool) {
        let (network, ranges) = (self.network, Ranges::declared(self.network));
        let is_optional = |edge: &Edge| {
            let Condition::All(conjuncts) = &edge.guard else { return false };
            let is_harmless = |conjunct: &Condition| match conjunct {
                Condition::Data(program) => ranges.is_harmless(&program.tree),
                Condition::Clock(_) => conjunct.programs().iter().all(|part| part.tree.constant().is_some()),
                _ => false,
            };
            !watches_deadlock
                && !self.has_priorities
                && conjuncts.iter().all(is_harmless)
                && !can_block_others(network, &ranges, edge)
        };
        let are_plain =
            |edge: &Edge| edge.updates.iter().map(|update| ranges.is_plain_assignment(network, &update.tree)).collect();
        self.dependencies = Some(Summary {
            is_guard_optional: network.edges.iter().map(is_optional).collect(),
            is_plain_assignment: network.edges.iter().map(are_plain).collect(),
        });
        self.machine.accesses = Some(Vec::new());
    }

    #[inline]
    pub(super) fn mark(&self) -> usize {
        self.machine.accesses.as_ref().map_or(0, Vec::len)
    }

    /// Forgets the reads of a guard that held, where that is safe.
    #[inline]
    pub(super) fn summarise_guard(&mut self, edge: u32, mark: usize) {
        if let (Some(summary), Some(accesses)) = (&self.dependencies, &mut self.machine.accesses)
            && summary.is_guard_optional[edge as usize]
        {
            accesses.truncate(mark);
        }
    }

    /// Ties the reads of a plain assignment to its write.
    #[inline]
    pub(super) fn summarise_update(&mut self, edge: u32, index: usize, mark: usize) {
        if let (Some(summary), Some(accesses)) = (&self.dependencies, &mut self.machine.accesses)
            && summary.is_plain_assignment[edge as usize][index]
            && let [reads @ .., last] = &mut accesses[mark..]
            && let Access::Write(slot) = *last
        {
            *last = Access::Derive(slot, reads.len() as u32);
        }
    }

    /// Forgets the writes of a move that was only tried, and then undone.
    pub(super) fn summarise_trial(&mut self, mark: usize) {
        if let Some(accesses) = &mut self.machine.accesses {
            let trial = accesses.split_off(mark);
            accesses.extend(trial.into_iter().filter(|access| matches!(access, Access::Read(_))));
        }
    }
}

/// Turns the slots that are needed after some accesses into those that are needed before them.
pub(crate) fn needed_before(accesses: &[Access], needed: &mut [bool]) {
    let mut rest = accesses;
    while let [earlier @ .., last] = rest {
        rest = match *last {
            Access::Derive(slot, reads) if !needed[slot as usize] => &earlier[..earlier.len() - reads as usize],
            Access::Read(slot) | Access::Write(slot) | Access::Derive(slot, _) => {
                needed[slot as usize] = matches!(last, Access::Read(_));
                earlier
            }
        };
    }
}
