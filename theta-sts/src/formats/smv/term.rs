//! What an SMV expression stands for, and the types of variables.

use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use theta_core::expr::{Expr, Integer, Kind, Op, Sort, Var};

/// Why operands do not go together.
pub(super) type Typed<T> = Result<T, String>;

/// Whether an integer has stood for a Boolean or a Boolean for an integer, which NuSMV refuses from 2.5.1 on.
/// [`Term::number`] and [`Term::truth`] make every such conversion, and note it here.
#[derive(Default)]
pub(super) struct OldBooleans(Cell<bool>);

impl OldBooleans {
    pub fn are_used(&self) -> bool {
        self.0.get()
    }
}

#[derive(Clone)]
pub(super) enum Term<'s> {
    Bool(Expr),
    Number(Expr),
    /// A word, and whether it is signed.
    Word(Expr, bool),
    Symbolic(Rc<Symbolic<'s>>),
    /// The first index, and the elements.
    Array(i64, Rc<[Term<'s>]>),
    /// The set of the integers between two constants.
    Range(Expr, Expr),
    Union(Rc<[Term<'s>]>),
    /// One of two sets, by a condition.
    Choice(Expr, Rc<[Term<'s>; 2]>),
}

/// A value of an enumeration. Exactly one of the conditions holds.
#[derive(Clone)]
pub(super) struct Symbolic<'s> {
    symbols: IndexMap<&'s str, Expr>,
    is_number: Expr,
    number: Expr,
    origin: Origin<'s>,
}

/// The constants of an enumeration, and how they are written.
type Constants<'s> = Rc<[(Term<'s>, String)]>;

/// What a symbolic value was made from, where that gives a shorter term to store than its symbols do.
#[derive(Clone)]
enum Origin<'s> {
    Other,
    /// What a variable with these constants holds.
    Variable(Expr, Constants<'s>),
    /// The value of the first case that holds, or else of the last.
    Cases(Vec<(Expr, Rc<Symbolic<'s>>)>),
}

impl<'s> Symbolic<'s> {
    fn of_symbols(symbols: IndexMap<&'s str, Expr>, origin: Origin<'s>) -> Term<'s> {
        Term::Symbolic(Symbolic { symbols, is_number: Expr::bool(false), number: Expr::int(0), origin }.into())
    }

    /// The place among some constants of the value of a long `case`, if all of its symbols are among them.
    fn place_by_cases(&self, constants: &Constants<'s>) -> Option<Expr> {
        let Origin::Cases(cases) = &self.origin else { return None };
        let places: FxHashMap<&str, usize> = constants.iter().map(|(_, written)| written.as_str()).zip(0..).collect();
        let place_of = |value: &Symbolic<'s>| match &value.origin {
            Origin::Variable(stored, own) if Rc::ptr_eq(own, constants) => Some(*stored),
            _ => {
                let ways = value.symbols.iter().map(|(name, &when)| Some((when, Expr::int(*places.get(name)?))));
                ways.collect::<Option<_>>().map(first_of)
            }
        };
        cases.iter().map(|(condition, value)| Some((*condition, place_of(value)?))).collect::<Option<_>>().map(first_of)
    }
}

impl<'s> Term<'s> {
    pub fn symbol(name: &'s str) -> Self {
        Symbolic::of_symbols([(name, Expr::bool(true))].into(), Origin::Other)
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Term::Range(..) | Term::Union(_) | Term::Choice(..))
    }

    /// The type, for messages.
    pub fn kind(&self) -> String {
        match self {
            Term::Bool(_) => "a Boolean".into(),
            Term::Number(_) => "an integer".into(),
            Term::Word(word, signed) => {
                format!("{} word[{}]", if *signed { "a signed" } else { "an unsigned" }, word.sort().width())
            }
            Term::Symbolic(_) => "a symbolic constant".into(),
            Term::Array(..) => "an array".into(),
            _ => "a set".into(),
        }
    }

    /// Whether one is a Boolean and the other can only be a symbol.
    pub fn is_incomparable(&self, other: &Term) -> bool {
        let clash = |a: &Term, b: &Term| matches!((a, b), (Term::Bool(_), Term::Symbolic(b)) if b.is_number.is_false());
        clash(self, other) || clash(other, self)
    }

    pub fn mismatch(&self, other: &Term) -> String {
        format!("{} and {} do not go together here", self.kind(), other.kind())
    }

    /// An integer. In older models, Booleans count as 0 and 1.
    pub fn number(&self, old: &OldBooleans) -> Typed<Expr> {
        if matches!(self, Term::Bool(_)) {
            old.0.set(true);
        }
        self.cast_to_number()
    }

    /// An integer, for a function such as `toint` that takes a Boolean in every version.
    pub fn cast_to_number(&self) -> Typed<Expr> {
        match self {
            Term::Number(number) => Ok(*number),
            Term::Bool(truth) => Ok(truth.ite(Expr::int(1), Expr::int(0))),
            _ => Err(format!("expected an integer, and this is {}", self.kind())),
        }
    }

    /// A formula, and when the term is one: in older models, 0 and 1 count as Booleans.
    pub fn truth(&self, old: &OldBooleans) -> Typed<(Expr, Expr)> {
        match self {
            Term::Bool(truth) => Ok((*truth, Expr::bool(true))),
            Term::Number(number) => {
                old.0.set(true);
                let is_one = number.equals(Expr::int(1));
                Ok((is_one, is_one.or(number.equals(Expr::int(0)))))
            }
            _ => Err(format!("expected a Boolean, and this is {}", self.kind())),
        }
    }

    fn surely_truth(&self, old: &OldBooleans) -> Option<Expr> {
        self.truth(old).ok().filter(|(_, fits)| fits.is_true()).map(|(truth, _)| truth)
    }

    /// Two terms as formulas, if one is a Boolean and the other can stand for one.
    fn truths(&self, other: &Term, old: &OldBooleans) -> Option<(Expr, Expr)> {
        let has_boolean = matches!(self, Term::Bool(_)) || matches!(other, Term::Bool(_));
        has_boolean.then(|| self.surely_truth(old).zip(other.surely_truth(old))).flatten()
    }

    fn symbolic(&self, old: &OldBooleans) -> Option<Rc<Symbolic<'s>>> {
        match self {
            Term::Symbolic(symbolic) => Some(symbolic.clone()),
            _ => Some(
                Symbolic {
                    symbols: IndexMap::new(),
                    is_number: Expr::bool(true),
                    number: self.number(old).ok()?,
                    origin: Origin::Other,
                }
                .into(),
            ),
        }
    }

    pub fn equals(&self, other: &Term<'s>, old: &OldBooleans) -> Typed<Expr> {
        if let Some((left, right)) = self.truths(other, old) {
            return Ok(left.equals(right));
        }
        match (self, other, self.symbolic(old).zip(other.symbolic(old))) {
            (Term::Word(a, left), Term::Word(b, right), _) if left == right && a.sort() == b.sort() => Ok(a.equals(*b)),
            (Term::Array(_, a), Term::Array(_, b), _) if a.len() == b.len() => {
                a.iter().zip(b.iter()).map(|(a, b)| a.equals(b, old)).collect::<Typed<Vec<_>>>().map(Expr::all)
            }
            (_, _, Some((a, b))) => {
                let (a, b) = if a.symbols.len() <= b.symbols.len() { (a, b) } else { (b, a) };
                let symbols = a.symbols.iter().filter_map(|(name, when)| Some(when.and(*b.symbols.get(name)?)));
                Ok(Expr::any(symbols.chain([Expr::all([a.is_number, b.is_number, a.number.equals(b.number)])])))
            }
            _ => Err(self.mismatch(other)),
        }
    }

    /// This term if the condition holds, else the other.
    pub fn when(&self, condition: Expr, other: &Term<'s>, old: &OldBooleans) -> Typed<Term<'s>> {
        if let Some((left, right)) = self.truths(other, old) {
            return Ok(Term::Bool(condition.ite(left, right)));
        } else if self.is_set() || other.is_set() {
            return Ok(Term::Choice(condition, [self.clone(), other.clone()].into()));
        } else if let (Ok(left), Ok(right)) = (self.number(old), other.number(old)) {
            return Ok(Term::Number(condition.ite(left, right)));
        }
        match (self, other, self.symbolic(old).zip(other.symbolic(old))) {
            (Term::Word(a, left), Term::Word(b, right), _) if left == right && a.sort() == b.sort() => {
                Ok(Term::Word(condition.ite(*a, *b), *left))
            }
            (Term::Array(first, a), Term::Array(start, b), _) if a.len() == b.len() && first == start => {
                Ok(Term::Array(
                    *first,
                    a.iter().zip(b.iter()).map(|(a, b)| a.when(condition, b, old)).collect::<Typed<_>>()?,
                ))
            }
            (_, _, Some((a, b))) => {
                let guard = |side: &Symbolic, name| side.symbols.get(name).copied().unwrap_or(Expr::bool(false));
                let names = a.symbols.keys().chain(b.symbols.keys());
                let symbols = names.map(|&name| (name, condition.ite(guard(&a, name), guard(&b, name)))).collect();
                let (is_number, number) = (condition.ite(a.is_number, b.is_number), condition.ite(a.number, b.number));
                Ok(Term::Symbolic(Symbolic { symbols, is_number, number, origin: Origin::Other }.into()))
            }
            _ => Err(self.mismatch(other)),
        }
    }

    /// The value of the first case that holds, or else of the last, if every value is a symbol. The result is only as
    /// large as the cases are together.
    pub fn first_symbol<'t>(cases: impl ExactSizeIterator<Item = (Expr, &'t Term<'s>)>) -> Option<Term<'s>>
    where
        's: 't,
    {
        let last = cases.len().checked_sub(1)?;
        let mut ways: IndexMap<&str, Vec<Expr>> = IndexMap::new();
        let (mut is_open, mut arms) = (Expr::bool(true), Vec::new());
        for (index, (condition, value)) in cases.enumerate() {
            let Term::Symbolic(value) = value else { return None };
            if !value.is_number.is_false() {
                return None;
            }
            let is_taken = if index == last { is_open } else { is_open.and(condition) };
            value.symbols.iter().for_each(|(&name, &when)| ways.entry(name).or_default().push(is_taken.and(when)));
            is_open = is_open.and(!condition);
            arms.push((condition, value.clone()));
        }
        let symbols = ways.into_iter().map(|(name, ways)| (name, Expr::any(ways))).collect();
        Some(Symbolic::of_symbols(symbols, Origin::Cases(arms)))
    }

    /// Whether a value is a member of this set. Any other term is the set of itself.
    pub fn contains(&self, value: &Term<'s>, old: &OldBooleans) -> Typed<Expr> {
        match self {
            Term::Range(low, high) => {
                let value = value.symbolic(old).ok_or_else(|| self.mismatch(value))?;
                Ok(Expr::all([value.is_number, low.leq(value.number), value.number.leq(*high)]))
            }
            Term::Union(sets) => {
                sets.iter().map(|set| set.contains(value, old)).collect::<Typed<Vec<_>>>().map(Expr::any)
            }
            Term::Choice(condition, sets) => {
                Ok(condition.ite(sets[0].contains(value, old)?, sets[1].contains(value, old)?))
            }
            _ => self.equals(value, old),
        }
    }

    /// Whether every member of this set passes a test.
    pub fn all(&self, test: &impl Fn(&Term<'s>) -> Typed<Expr>) -> Typed<Expr> {
        /// The most members of a range that are tested one by one.
        const MAX_MEMBERS: i64 = 1 << 20;
        match self {
            Term::Range(low, high) => match integer(*low).zip(integer(*high)) {
                Some((low, high)) if high.saturating_sub(low) < MAX_MEMBERS => {
                    let tests = (low..=high).map(|member| test(&Term::Number(Expr::int(member))));
                    tests.collect::<Typed<Vec<_>>>().map(Expr::all)
                }
                _ => Err(format!("a range of more than {MAX_MEMBERS} members is past the limit here")),
            },
            Term::Union(sets) => sets.iter().map(|set| set.all(test)).collect::<Typed<Vec<_>>>().map(Expr::all),
            Term::Choice(condition, sets) => Ok(condition.ite(sets[0].all(test)?, sets[1].all(test)?)),
            _ => test(self),
        }
    }
}

/// The value of a constant integer term.
pub(super) fn integer(term: Expr) -> Option<i64> {
    match term.value()? {
        theta_core::expr::Value::Int(value) => value.try_into().ok(),
        _ => None,
    }
}

#[derive(Clone)]
pub(super) enum Type<'s> {
    Boolean,
    Range(i64, i64),
    /// A variable holds a place among the constants.
    Enumeration(Constants<'s>),
    Word(u32, bool),
}

impl<'s> Type<'s> {
    pub fn variable(&self, name: &str) -> Var {
        // `#` is kept for variables of our own.
        let name = name.replace('#', "%");
        match self {
            Type::Boolean => Var::new(name, Sort::Bool),
            Type::Range(low, high) => Var::ranged(name, *low, *high),
            Type::Enumeration(constants) => Var::ranged(name, 0, Integer::from(constants.len() - 1)),
            Type::Word(width, _) => Var::new(name, Sort::BitVec(*width)),
        }
    }

    /// What a variable of this type stands for when it holds `stored`.
    pub fn load(&self, stored: Expr) -> Term<'s> {
        match self {
            Type::Boolean => Term::Bool(stored),
            Type::Range(..) => Term::Number(stored),
            Type::Word(_, signed) => Term::Word(stored, *signed),
            Type::Enumeration(constants) => {
                let (mut symbols, mut numbers) = (IndexMap::new(), Vec::new());
                for (place, (constant, _)) in constants.iter().enumerate() {
                    let here = stored.equals(Expr::int(place));
                    match constant {
                        Term::Symbolic(symbol) => symbols.extend(symbol.symbols.keys().map(|&name| (name, here))),
                        _ => numbers.extend(constant.cast_to_number().map(|number| (here, number))),
                    }
                }
                let (is_number, number) = (Expr::any(numbers.iter().map(|(here, _)| *here)), first_of(numbers));
                if symbols.is_empty() {
                    Term::Number(number)
                } else {
                    let origin = Origin::Variable(stored, constants.clone());
                    Term::Symbolic(Symbolic { symbols, is_number, number, origin }.into())
                }
            }
        }
    }

    /// What a variable holds for a value, or for one member of a set, and when all members are of this type.
    pub fn store(&self, term: &Term<'s>, old: &OldBooleans) -> Typed<(Expr, Expr)> {
        match (self, term) {
            (_, Term::Union(sets)) => {
                let stored = sets.iter().map(|set| self.store(set, old)).collect::<Typed<Vec<_>>>()?;
                Ok((stored[0].0, Expr::all(stored.iter().map(|(_, fits)| *fits))))
            }
            (_, Term::Choice(condition, sets)) => {
                let (then, otherwise) = (self.store(&sets[0], old)?, self.store(&sets[1], old)?);
                Ok((condition.ite(then.0, otherwise.0), condition.ite(then.1, otherwise.1)))
            }
            (Type::Range(..), Term::Range(low, high)) => {
                self.store(&Term::Union([Term::Number(*low), Term::Number(*high)].into()), old)
            }
            (_, Term::Range(low, _)) => {
                Ok((self.store(&Term::Number(*low), old)?.0, term.all(&|member| Ok(self.store(member, old)?.1))?))
            }
            (Type::Boolean, _) => term.truth(old),
            (Type::Word(width, wanted), Term::Word(word, signed))
                if signed == wanted && word.sort().width() == *width =>
            {
                Ok((*word, Expr::bool(true)))
            }
            (Type::Range(low, high), Term::Number(number)) if is_surely_within(*number, *low, *high) => {
                Ok((*number, Expr::bool(true)))
            }
            (Type::Range(low, high), Term::Number(_) | Term::Bool(_) | Term::Symbolic(_)) => {
                let number = term.symbolic(old).map_or(Expr::int(*low), |symbolic| symbolic.number);
                Ok((number, Term::Range(Expr::int(*low), Expr::int(*high)).contains(term, old)?))
            }
            (Type::Enumeration(constants), _) => {
                if let Term::Symbolic(value) = term
                    && let Some(place) = value.place_by_cases(constants)
                {
                    return Ok((place, Expr::bool(true)));
                }
                let cases =
                    constants.iter().map(|(constant, _)| constant.equals(term, old)).collect::<Typed<Vec<_>>>()?;
                let places = cases.iter().zip(0..).filter(|(case, _)| !case.is_false());
                let stored = first_of(places.map(|(&case, place)| (case, Expr::int(place))).collect());
                let own: FxHashSet<&str> = constants.iter().map(|(_, written)| written.as_str()).collect();
                let is_own = |name: &&str| own.contains(name);
                let surely = matches!(term, Term::Symbolic(value) if value.is_number.is_false() && value.symbols.keys().all(is_own));
                Ok((stored, if surely { Expr::bool(true) } else { Expr::any(cases) }))
            }
            _ => Err(format!("{} cannot be assigned to this variable", term.kind())),
        }
    }
}

/// Whether an integer only chooses among constants between two bounds. A solver is slow to see that in a long `case`.
fn is_surely_within(number: Expr, low: i64, high: i64) -> bool {
    let (mut pending, mut seen) = (vec![number], FxHashSet::default());
    while let Some(term) = pending.pop() {
        match term.kind() {
            Kind::Operation(Op::Ite, &[_, then, otherwise]) => {
                pending.extend([then, otherwise].into_iter().filter(|branch| seen.insert(*branch)));
            }
            _ if integer(term).is_some_and(|value| (low..=high).contains(&value)) => {}
            _ => return false,
        }
    }
    true
}

/// The integer of the first case that holds, or else of the last.
fn first_of(mut cases: Vec<(Expr, Expr)>) -> Expr {
    let last = cases.pop().map_or(Expr::int(0), |(_, value)| value);
    cases.into_iter().rfold(last, |rest, (condition, value)| condition.ite(value, rest))
}
