//! Compiled expressions: typed, with constants folded, and reading variables straight from a packed state.

use fixedbitset::FixedBitSet;
use theta_core::expr::Rational;

use super::operators::{Arithmetic, Comparison, Fault};
use crate::chain::State;

/// Where a variable lies in a packed state, which holds its distance from `low`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub variable: u32,
    pub word: u32,
    pub shift: u32,
    pub mask: u64,
    pub low: i64,
    pub high: i64,
}

impl Field {
    #[inline]
    pub fn bits(&self, words: &[u64]) -> u64 {
        words[self.word as usize] >> self.shift & self.mask
    }

    #[inline]
    pub fn get(&self, words: &[u64]) -> i64 {
        self.bits(words) as i64 + self.low
    }

    #[inline]
    pub fn admits(&self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    #[inline]
    pub fn set(&self, words: &mut [u64], value: i64) {
        let word = &mut words[self.word as usize];
        *word = *word & !(self.mask << self.shift) | ((value - self.low) as u64) << self.shift;
    }
}

/// Whether a variable lies between two values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub field: Field,
    pub least: i64,
    pub most: i64,
}

impl Test {
    #[inline]
    pub fn passes(&self, words: &[u64]) -> bool {
        (self.least..=self.most).contains(&self.field.get(words))
    }
}

/// A state as a term sees it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place<'a> {
    pub words: &'a [u64],
    pub state: State,
    /// What [`Term::Member`] refers to.
    pub sets: &'a [FixedBitSet],
}

impl<'a> Place<'a> {
    pub fn of(words: &'a [u64]) -> Self {
        Place { words, ..Place::default() }
    }
}

/// Truth values are the integers 0 and 1.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    Int(i64),
    Real(Rational),
    Variable(Field),
    Test(Test),
    /// Whether the state has a label of the chain, or satisfies a nested `P` or `R`.
    Member(usize),
    Not(Box<Term>),
    All(Vec<Term>),
    Any(Vec<Term>),
    If(Box<[Term; 3]>),
    Floor(Box<Term>),
    OnIntegers(Arithmetic, Box<[Term; 2]>),
    OnReals(Arithmetic, Box<[Term; 2]>),
    CompareIntegers(Comparison, Box<[Term; 2]>),
    CompareReals(Comparison, Box<[Term; 2]>),
}

impl Term {
    pub const TRUE: Term = Term::Int(1);

    #[inline]
    pub fn holds(&self, place: &Place) -> Result<bool, Fault> {
        Ok(self.integer(place)? != 0)
    }

    /// The leaves are inlined into their callers, which saves most calls.
    #[inline(always)]
    pub fn integer(&self, place: &Place) -> Result<i64, Fault> {
        match self {
            Term::Int(value) => Ok(*value),
            Term::Variable(field) => Ok(field.get(place.words)),
            Term::Test(test) => Ok(test.passes(place.words).into()),
            _ => self.compound(place),
        }
    }

    fn compound(&self, place: &Place) -> Result<i64, Fault> {
        Ok(match self {
            Term::Member(set) => place.sets[*set].contains(place.state as usize).into(),
            Term::Not(operand) => 1 - operand.integer(place)?,
            Term::All(operands) | Term::Any(operands) => {
                let decisive = i64::from(matches!(self, Term::Any(_)));
                for operand in operands {
                    if operand.integer(place)? == decisive {
                        return Ok(decisive);
                    }
                }
                1 - decisive
            }
            Term::If(parts) => parts[if parts[0].holds(place)? { 1 } else { 2 }].integer(place)?,
            Term::OnIntegers(operator, pair) => {
                operator.on_integers(pair[0].integer(place)?, pair[1].integer(place)?)?
            }
            Term::CompareIntegers(comparison, pair) => {
                comparison.admits(pair[0].integer(place)?.cmp(&pair[1].integer(place)?)).into()
            }
            _ => self.integer_from_reals(place)?,
        })
    }

    #[inline(never)]
    fn integer_from_reals(&self, place: &Place) -> Result<i64, Fault> {
        match self {
            Term::Floor(operand) => operand.real(place)?.floor().try_into().map_err(|_| Fault::Overflow),
            Term::CompareReals(comparison, pair) => {
                Ok(comparison.admits(pair[0].real(place)?.cmp(&pair[1].real(place)?)).into())
            }
            _ => unreachable!("typing keeps reals from where integers are needed"),
        }
    }

    pub fn real(&self, place: &Place) -> Result<Rational, Fault> {
        match self {
            Term::Real(value) => Ok(value.clone()),
            Term::If(parts) => parts[if parts[0].holds(place)? { 1 } else { 2 }].real(place),
            Term::OnReals(operator, pair) => operator.on_reals(pair[0].real(place)?, pair[1].real(place)?),
            _ => self.integer(place).map(Rational::from),
        }
    }

    fn operands(&self) -> &[Term] {
        match self {
            Term::Int(_) | Term::Real(_) | Term::Variable(_) | Term::Test(_) | Term::Member(_) => &[],
            Term::Not(operand) | Term::Floor(operand) => std::slice::from_ref(operand),
            Term::All(operands) | Term::Any(operands) => operands,
            Term::If(parts) => &parts[..],
            Term::OnIntegers(_, pair)
            | Term::OnReals(_, pair)
            | Term::CompareIntegers(_, pair)
            | Term::CompareReals(_, pair) => &pair[..],
        }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self, Term::Int(_) | Term::Real(_))
    }

    /// Whether it reads no label, and only the first `count` variables.
    pub fn reads_only(&self, count: u32) -> bool {
        match self {
            Term::Variable(field) | Term::Test(Test { field, .. }) => field.variable < count,
            Term::Member(_) => false,
            _ => self.operands().iter().all(|operand| operand.reads_only(count)),
        }
    }

    /// The value of an operator on literals. One that has none stays, since it may never be evaluated.
    pub fn folded(self) -> Term {
        let value = match &self {
            _ if !self.operands().iter().all(Term::is_literal) => return self,
            Term::OnReals(..) => self.real(&Place::default()).map(Term::Real),
            _ => self.integer(&Place::default()).map(Term::Int),
        };
        value.unwrap_or(self)
    }

    pub fn negated(self) -> Term {
        match self {
            Term::Not(operand) => *operand,
            Term::Test(Test { field, least, most }) if least <= field.low => Term::between(field, most + 1, field.high),
            Term::Test(Test { field, least, most }) if most >= field.high => Term::between(field, field.low, least - 1),
            _ => Term::Not(Box::new(self)).folded(),
        }
    }

    pub fn between(field: Field, least: i64, most: i64) -> Term {
        let (least, most) = (least.max(field.low), most.min(field.high));
        if least > most { Term::Int(0) } else { Term::Test(Test { field, least, most }) }
    }

    pub fn compare_integers(comparison: Comparison, left: Term, right: Term) -> Term {
        match (left, right) {
            (Term::Variable(field), Term::Int(value)) => match comparison {
                Comparison::Equal => Term::between(field, value, value),
                Comparison::Unequal => Term::between(field, value, value).negated(),
                Comparison::AtMost => Term::between(field, field.low, value),
                Comparison::Above => Term::between(field, field.low, value).negated(),
                Comparison::AtLeast => Term::between(field, value, field.high),
                Comparison::Below => Term::between(field, value, field.high).negated(),
            },
            (left @ Term::Int(_), right @ Term::Variable(_)) => {
                Term::compare_integers(comparison.mirrored(), right, left)
            }
            (left, right) => Term::CompareIntegers(comparison, Box::new([left, right])).folded(),
        }
    }

    /// A conjunction or a disjunction, kept flat.
    pub fn junction(is_conjunction: bool, left: Term, right: Term) -> Term {
        let parts = |term| match term {
            Term::All(parts) if is_conjunction => parts,
            Term::Any(parts) if !is_conjunction => parts,
            other => vec![other],
        };
        match (left, right) {
            (Term::Int(value), other) | (other, Term::Int(value)) => {
                if (value != 0) == is_conjunction {
                    other
                } else {
                    Term::Int(value)
                }
            }
            (left, right) => {
                let mut all = parts(left);
                all.extend(parts(right));
                if is_conjunction { Term::All(all) } else { Term::Any(all) }
            }
        }
    }

    /// The tests among its conjuncts, and the conjunction of the others.
    pub fn split_tests(self) -> (Vec<Test>, Term) {
        let (mut tests, mut rest) = (Vec::new(), Term::TRUE);
        for conjunct in if let Term::All(conjuncts) = self { conjuncts } else { vec![self] } {
            match conjunct {
                Term::Test(test) => tests.push(test),
                other => rest = Term::junction(true, rest, other),
            }
        }
        (tests, rest)
    }
}
