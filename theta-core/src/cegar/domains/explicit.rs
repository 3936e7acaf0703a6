//! Explicit-value abstraction (Beyer and Löwe, FASE 2013): tracked variables have a value or are unknown.

use super::facts::{Facts, states_are_facts};
use super::transfer::{Splitting, Tracked, Transfer};
use crate::blocks::{Block, BlockGraph};
use crate::cegar::{Domain, Lemma, Precision};
use crate::expr::Expr;
use crate::{Result, Run, Setting};

pub const MAXENUM: Setting = Setting::text(
    "maxenum",
    "N",
    "The most explicit successors of a step, 0 for any number [default: 10 values of each variable that has many]",
);

pub(super) fn splitting(run: &Run) -> Result<Splitting> {
    Ok(match run.config.parsed(&MAXENUM)? {
        None => Splitting::ByType,
        Some(0) => Splitting::Unlimited,
        Some(limit) => Splitting::AtMost(limit),
    })
}

pub struct Explicit(Transfer);

impl Explicit {
    pub(super) fn new(graph: &BlockGraph, run: &Run) -> Result<Self> {
        Transfer::new(graph, run, splitting(run)?).map(Explicit)
    }
}

impl Domain for Explicit {
    states_are_facts!();

    fn successors(&mut self, state: &Facts, block: &Block, precision: &Precision, out: &mut Vec<Facts>) -> Result<()> {
        let tracked = Tracked { variables: precision.variables().iter().copied().collect(), ..Tracked::default() };
        self.0.successors(state, Expr::bool(true), block, &tracked, out)
    }

    fn learn(&mut self, lemma: &Lemma, precision: &mut Precision) -> Result<()> {
        precision.add_variables(lemma.vars());
        Ok(())
    }
}
