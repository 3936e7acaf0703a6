//! The properties of a circuit, numbered as AIGER and BTOR2 number them.

use std::sync::OnceLock;

use theta_core::automaton::Automaton;
use theta_core::expr::Expr;
use theta_core::syntax::suggestion;
use theta_core::{Error, Property, Result, Run, Setting};

use crate::system::System;

/// Every input of a circuit is free already, so the option can only say how many to expect.
pub(crate) const INPUTS: Setting = Setting::text(
    "inputs",
    "a,b",
    "PLC: more variables that are free in every cycle. Circuits: how many inputs to expect",
)
.of_model();

struct Goal {
    name: String,
    symbol: Option<String>,
    /// The bad states, or `None` for a justice property.
    bad: Option<Expr>,
    automaton: OnceLock<Automaton>,
}

#[derive(Default)]
pub(crate) struct Goals {
    all: Vec<Goal>,
    /// How many justice and how many safety properties were added.
    counts: [usize; 2],
}

impl Goals {
    /// Adds bad states or, for `None`, a justice property.
    pub fn add(&mut self, bad: Option<Expr>, symbol: Option<&str>) {
        let kind = usize::from(bad.is_some());
        let name = format!("{}{}", ['j', 'b'][kind], self.counts[kind]);
        self.counts[kind] += 1;
        self.all.push(Goal { name, symbol: symbol.map(String::from), bad, automaton: OnceLock::new() });
    }

    /// The goals that the run's options ask about.
    pub fn select(mut self, system: &System, file: &str, run: &Run) -> Result<Self> {
        if let Some(expected) = run.config.parsed::<usize>(&INPUTS)?.filter(|&expected| expected != system.inputs.len())
        {
            tracing::warn!("{file} has {} inputs, and --inputs expects {expected}", system.inputs.len());
        }
        let Some(wanted) = run.config.text(&Setting::PROPERTY).map(str::trim) else { return Ok(self) };
        let is_wanted = |(goal, number): (&Goal, usize)| {
            goal.name == wanted || goal.symbol.as_deref() == Some(wanted) || wanted.parse() == Ok(number)
        };
        let Some(position) = self.all.iter().zip(1..).position(is_wanted) else {
            let hint =
                suggestion(wanted, self.all.iter().flat_map(|goal| [Some(&goal.name), goal.symbol.as_ref()]).flatten());
            return Err(Error::usage(format!("{file} has no property `{wanted}` among its {}{hint}", self.all.len())));
        };
        self.all = vec![self.all.swap_remove(position)];
        Ok(self)
    }

    pub fn name(&self, index: usize) -> &str {
        &self.all[index].name
    }

    pub fn properties(&self) -> Vec<Property> {
        self.all
            .iter()
            .map(|goal| if goal.bad.is_some() { Property::safety(&goal.name) } else { Property::other(&goal.name) })
            .collect()
    }

    pub fn bad(&self, index: usize) -> Expr {
        self.all[index].bad.unwrap_or(Expr::bool(true))
    }

    pub fn automaton(&self, index: usize, system: &System) -> &Automaton {
        self.all[index].automaton.get_or_init(|| system.automaton(self.bad(index)))
    }

    pub fn check_supported(&self, index: usize) -> Result<()> {
        self.all[index].bad.map(drop).ok_or_else(|| Error::incomplete("justice properties are not supported"))
    }
}
