//! The contents of an AIGER 1.9 file (Biere, Heljanko and Wieringa, 2011), and their ASCII form.

use std::fmt::{self, Display};

/// A latch. `reset` is 0, 1, or the latch's own literal if it starts with any value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Latch {
    pub literal: u32,
    pub next: u32,
    pub reset: u32,
}

/// A circuit. Every literal in it is defined, and a gate comes after its operands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct File {
    pub max_variable: u32,
    pub inputs: Vec<u32>,
    pub latches: Vec<Latch>,
    pub outputs: Vec<u32>,
    pub bad: Vec<u32>,
    pub constraints: Vec<u32>,
    pub justice: Vec<Vec<u32>>,
    pub fairness: Vec<u32>,
    /// The gate's own literal and its operands.
    pub gates: Vec<[u32; 3]>,
    /// Names by section letter and position.
    pub symbols: indexmap::IndexMap<(char, usize), String>,
}

impl Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "aag {} {} {} {} {}",
            self.max_variable,
            self.inputs.len(),
            self.latches.len(),
            self.outputs.len(),
            self.gates.len()
        )?;
        let later = [self.bad.len(), self.constraints.len(), self.justice.len(), self.fairness.len()];
        later[..later.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1)]
            .iter()
            .try_for_each(|count| write!(f, " {count}"))?;
        writeln!(f)?;
        self.inputs.iter().try_for_each(|input| writeln!(f, "{input}"))?;
        for Latch { literal, next, reset } in &self.latches {
            if *reset == 0 { writeln!(f, "{literal} {next}")? } else { writeln!(f, "{literal} {next} {reset}")? }
        }
        [&self.outputs, &self.bad, &self.constraints]
            .into_iter()
            .flatten()
            .try_for_each(|literal| writeln!(f, "{literal}"))?;
        self.justice.iter().try_for_each(|set| writeln!(f, "{}", set.len()))?;
        self.justice.iter().chain([&self.fairness]).flatten().try_for_each(|literal| writeln!(f, "{literal}"))?;
        self.gates.iter().try_for_each(|[gate, left, right]| writeln!(f, "{gate} {left} {right}"))?;
        self.symbols.iter().try_for_each(|((section, index), name)| {
            writeln!(f, "{section}{index} {}", name.replace(char::is_control, " "))
        })
    }
}
