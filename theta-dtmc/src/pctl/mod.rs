//! PCTL with rewards and filters: properties with their names resolved, and how they are checked.

mod check;
mod lower;

pub(crate) use check::{Checker, Focus};
use fixedbitset::FixedBitSet;
pub(crate) use lower::lower;
use theta_core::Result;
use theta_core::syntax::{Source, Span};

use crate::chain::State;
use crate::prism::{Comparison, Place, Term};
use crate::solve::Threshold;
use crate::space::Space;

/// `stay U[first, last] goal`, or its negation. Every temporal operator is one of these.
#[derive(Clone, Debug)]
pub(crate) struct Until<S> {
    pub stay: S,
    pub goal: S,
    pub first: u64,
    pub last: Option<u64>,
    pub is_negated: bool,
}

/// A path formula over sets of states.
pub(crate) type Objective = Until<FixedBitSet>;

impl Objective {
    /// Whether a run that is still open satisfies the formula, if that is settled when it is in `state` at `step`.
    /// A run that is never settled satisfies it just if it is negated.
    #[inline]
    pub fn outcome(&self, state: State, step: u64) -> Option<bool> {
        if step >= self.first && self.goal.contains(state as usize) {
            Some(!self.is_negated)
        } else if !self.stay.contains(state as usize) || Some(step) == self.last {
            Some(self.is_negated)
        } else {
            None
        }
    }

    /// The step after which the count of steps no longer matters.
    pub fn horizon(&self) -> u64 {
        self.last.unwrap_or(self.first)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub comparison: Comparison,
    pub threshold: Threshold,
}

impl Bound {
    pub fn is_lower(&self) -> bool {
        matches!(self.comparison, Comparison::AtLeast | Comparison::Above)
    }
}

/// What gives each state a number. Rewards name their structure by its index.
#[derive(Debug)]
pub(crate) enum Measure {
    Probability(Until<Term>),
    RewardUntil(usize, Term),
    Cumulative(usize, u64),
    Instant(usize, u64),
    Expression(Term),
}

/// How the numbers of several states become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Summary {
    Min,
    Max,
    Sum,
    Average,
    /// One number if they agree, and otherwise the least and the greatest.
    Range,
}

#[derive(Debug)]
pub(crate) enum Question {
    Number(Measure, Summary),
    /// Whether all the states meet the bound.
    Bounded(Measure, Bound),
    All(Term),
    Any(Term),
    Count(Term),
}

/// Which of the states that pass a filter are asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    Every,
    First,
    Only,
}

pub(crate) struct Query {
    pub name: String,
    /// The `P` and `R` operators inside, innermost first. Their sets are numbered after the chain's labels.
    pub nested: Vec<(Measure, Bound)>,
    pub question: Question,
    pub filter: Term,
    pub pick: Pick,
    source: Source,
    span: Span,
}

/// The sets that the terms of a query refer to: the chain's labels, then the nested operators that are known.
pub(crate) struct Labelling<'a> {
    pub space: &'a Space,
    pub query: &'a Query,
    pub sets: Vec<FixedBitSet>,
}

impl<'a> Labelling<'a> {
    pub fn new(space: &'a Space, query: &'a Query) -> Self {
        Labelling { space, query, sets: space.labels.values().cloned().collect() }
    }

    #[inline]
    fn place(&self, state: State) -> Place<'_> {
        Place { words: self.space.words(state), state, sets: &self.sets }
    }

    fn error_in(&self, state: State, cause: impl std::fmt::Display) -> theta_core::Error {
        self.query.source.error(self.query.span, format!("{cause} in {}", self.space.describe(state)))
    }

    pub fn satisfying(&self, term: &Term) -> Result<FixedBitSet> {
        let mut set = FixedBitSet::with_capacity(self.space.chain.len());
        match term {
            Term::Int(truth) => set.set_range(.., *truth != 0),
            Term::Member(index) => set.clone_from(&self.sets[*index]),
            _ => {
                for state in self.space.chain.states() {
                    set.set(
                        state as usize,
                        term.holds(&self.place(state)).map_err(|fault| self.error_in(state, fault))?,
                    );
                }
            }
        }
        Ok(set)
    }

    pub fn objective(&self, path: &Until<Term>) -> Result<Objective> {
        let (stay, goal) = (self.satisfying(&path.stay)?, self.satisfying(&path.goal)?);
        Ok(Until { stay, goal, first: path.first, last: path.last, is_negated: path.is_negated })
    }

    /// The states that the query is about.
    pub fn asked(&self) -> Result<Vec<State>> {
        let states: Vec<State> = self.satisfying(&self.query.filter)?.ones().map(|state| state as State).collect();
        let error = |cause: String| Err(self.query.source.error(self.query.span, cause));
        match self.query.pick {
            _ if states.is_empty()
                && (self.query.pick != Pick::Every || matches!(self.query.question, Question::Number(..))) =>
            {
                error("no state passes this filter".into())
            }
            Pick::Only if states.len() > 1 => error(format!("{} states pass this filter, not one", states.len())),
            Pick::First => Ok(states.into_iter().min_by_key(|&state| self.space.sort_key(state)).into_iter().collect()),
            _ => Ok(states),
        }
    }
}
