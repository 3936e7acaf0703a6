//! The product of explicit values and predicates (Bajkai and Hajdu, 2019). A variable is explicit until it has shown
//! too many values, or none where one was needed; from then on, lemmas about it become predicates.

use rustc_hash::{FxHashMap, FxHashSet};

use super::explicit::splitting;
use super::facts::{Facts, states_are_facts};
use super::predicates::splitter;
use super::transfer::{Tracked, Transfer, has_few_values};
use crate::blocks::{Block, BlockGraph};
use crate::cegar::{Domain, Lemma, Precision};
use crate::expr::{Expr, Sort, Var};
use crate::{Result, Run};

/// The most values that a variable of a wide type may take and stay explicit.
const MAX_VALUES: usize = 48;

pub struct Product {
    transfer: Transfer,
    split_lemma: fn(Expr) -> Vec<Expr>,
    values: FxHashMap<Expr, FxHashSet<Expr>>,
    /// Variables that were assigned something and ended up with no value.
    vague: FxHashSet<Var>,
    /// Whether every lemma becomes predicates as well, since values have not been enough.
    is_strengthened: bool,
}

impl Product {
    pub(super) fn new(graph: &BlockGraph, run: &Run) -> Result<Self> {
        let (transfer, split_lemma) = (Transfer::new(graph, run, splitting(run)?)?, splitter(run)?);
        let vague =
            graph.live(crate::automaton::LocationId::INITIAL).iter().copied().filter(|var| !has_few_values(var.expr()));
        Ok(Product {
            transfer,
            split_lemma,
            values: FxHashMap::default(),
            vague: vague.collect(),
            is_strengthened: false,
        })
    }

    fn is_explicit(&self, var: Var) -> bool {
        !matches!(var.sort(), Sort::Array(_))
            && self.values.get(&var.expr()).is_none_or(|values| values.len() <= MAX_VALUES)
    }
}

impl Domain for Product {
    states_are_facts!();

    fn successors(&mut self, state: &Facts, block: &Block, precision: &Precision, out: &mut Vec<Facts>) -> Result<()> {
        let variables = precision.variables().iter().copied().filter(|&var| self.is_explicit(var)).collect();
        let (tracked, first) =
            (Tracked { variables, split: Vec::new(), implied: precision.predicates().collect() }, out.len());
        self.transfer.successors(state, Expr::bool(true), block, &tracked, out)?;
        for &var in tracked
            .variables
            .iter()
            .filter(|var| block.action.updates.contains_key(*var) && !has_few_values(var.expr()))
        {
            for successor in &out[first..] {
                match successor.value(var.expr()) {
                    Some(value) => self.values.entry(var.expr()).or_default().insert(value),
                    None => self.vague.insert(var),
                };
            }
        }
        Ok(())
    }

    fn learn(&mut self, lemma: &Lemma, precision: &mut Precision) -> Result<()> {
        match lemma {
            Lemma::Variables(vars) => precision.add_variables(vars.iter().copied()),
            Lemma::Formula(formula) => {
                let vars = formula.vars();
                let has_value = |var: &Var| self.is_explicit(*var) && !self.vague.contains(var);
                for predicate in (self.split_lemma)(*formula) {
                    if self.is_strengthened || !predicate.vars().iter().all(has_value) {
                        precision.add_predicate(predicate);
                    }
                }
                precision.add_variables(vars);
            }
        }
        Ok(())
    }

    fn strengthen(&mut self) -> bool {
        !std::mem::replace(&mut self.is_strengthened, true)
    }
}
