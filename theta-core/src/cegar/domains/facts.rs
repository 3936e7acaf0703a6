//! A state as the values of some terms.

use crate::expr::Expr;

/// Terms with their constant values, sorted by term. Any other term may have any value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Facts(Box<[(Expr, Expr)]>);

impl Facts {
    pub fn as_slice(&self) -> &[(Expr, Expr)] {
        &self.0
    }

    pub fn value(&self, term: Expr) -> Option<Expr> {
        self.0.binary_search_by_key(&term, |fact| fact.0).ok().map(|index| self.0[index].1)
    }

    /// Whether this state has every fact of the other.
    pub fn implies(&self, other: &Facts) -> bool {
        let mut own = self.0.iter();
        other.0.iter().all(|fact| own.any(|mine| mine == fact))
    }

    pub fn formula(&self) -> Expr {
        Expr::all(self.0.iter().map(|&(term, value)| term.equals(value)))
    }
}

impl FromIterator<(Expr, Expr)> for Facts {
    fn from_iter<I: IntoIterator<Item = (Expr, Expr)>>(facts: I) -> Self {
        let mut facts: Vec<_> = facts.into_iter().collect();
        facts.sort_unstable();
        facts.dedup();
        Facts(facts.into())
    }
}

/// The methods of [`Domain`](crate::cegar::Domain) that are the same for every domain whose states are [`Facts`].
macro_rules! states_are_facts {
    () => {
        type State = Facts;

        fn top(&mut self) -> Facts {
            Facts::default()
        }

        fn is_leq(&mut self, state: &Facts, other: &Facts) -> Result<bool> {
            Ok(state.implies(other))
        }

        fn formula(&self, state: &Facts) -> Expr {
            state.formula()
        }

        fn facts<'s>(&self, state: &'s Facts) -> &'s [(Expr, Expr)] {
            state.as_slice()
        }
    };
}
pub(super) use states_are_facts;
