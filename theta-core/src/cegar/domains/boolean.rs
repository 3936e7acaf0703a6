//! Boolean predicate abstraction: every combination that a step can lead to, as one state.

use super::facts::Facts;
use super::predicates::Predicates;
use crate::Result;
use crate::blocks::Block;
use crate::cegar::{Domain, Lemma, Precision};
use crate::expr::Expr;

pub struct Boolean(pub Predicates);

impl Domain for Boolean {
    /// A disjunction.
    type State = Vec<Facts>;

    fn top(&mut self) -> Vec<Facts> {
        vec![Facts::default()]
    }

    fn successors(
        &mut self,
        state: &Vec<Facts>,
        block: &Block,
        precision: &Precision,
        out: &mut Vec<Vec<Facts>>,
    ) -> Result<()> {
        let common = state[0]
            .as_slice()
            .iter()
            .filter(|&&(term, value)| state.iter().all(|case| case.value(term) == Some(value)));
        let mut cases = Vec::new();
        self.0.step(&common.copied().collect(), self.formula(state), block, precision, &mut cases)?;
        out.extend((!cases.is_empty()).then_some(cases));
        Ok(())
    }

    fn is_leq(&mut self, state: &Vec<Facts>, other: &Vec<Facts>) -> Result<bool> {
        Ok(state.iter().all(|case| other.iter().any(|larger| case.implies(larger))))
    }

    fn formula(&self, state: &Vec<Facts>) -> Expr {
        Expr::any(state.iter().map(Facts::formula))
    }

    fn learn(&mut self, lemma: &Lemma, precision: &mut Precision) -> Result<()> {
        self.0.learn(lemma, precision)
    }
}
