//! An SMV file as it is written.

use theta_core::Error;
use theta_core::expr::{Expr, Integer};
use theta_core::syntax::{Source, Span};

use theta_engines::temporal::Logic;

/// An expression or a temporal formula.
pub(super) struct Node<'s> {
    pub source: &'s Source,
    pub span: Span,
    pub kind: Kind<'s>,
    /// The logic of a temporal operator in it, or [`Logic::Invariant`] if there is none.
    pub logic: Logic,
}

pub(super) enum Kind<'s> {
    Name(&'s str),
    Truth(bool),
    Number(Integer),
    /// A word constant, and whether it is signed.
    Word(Expr, bool),
    Field(Box<Node<'s>>, &'s str),
    /// An operator or a function by its spelling. Besides, there are `neg`, `[]` for an index, `[:]` for a choice of
    /// bits, `{}` for a set, `array`, and `case` with conditions and values in turn. Bounds of a temporal operator are
    /// its last two operands.
    Apply(&'s str, Vec<Node<'s>>),
}

impl<'s> Node<'s> {
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.source.error(self.span, message)
    }

    /// The text on one line, without comments.
    pub fn text(&self) -> String {
        let lines = self.source.text()[self.span.range()].lines().map(|line| line.split("--").next().unwrap_or(line));
        lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }
}

pub(super) enum TypeName<'s> {
    Boolean,
    Range(Node<'s>, Node<'s>),
    Enumeration(Vec<Node<'s>>),
    Word { width: Node<'s>, signed: bool },
    Array(Node<'s>, Node<'s>, Box<TypeName<'s>>),
    Instance { module: Node<'s>, arguments: Vec<Node<'s>>, is_process: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    State,
    Input,
    Frozen,
}

/// Which value of a variable an assignment gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Initial,
    Next,
    Always,
}

pub(super) struct Claim<'s> {
    pub name: Option<String>,
    /// The logic, or the keyword of a kind of property that we do not decide.
    pub logic: Result<Logic, &'s str>,
    pub formula: Node<'s>,
    /// The instance that `IN` names.
    pub within: Option<Node<'s>>,
}

pub(super) enum Item<'s> {
    Variable(Storage, Node<'s>, TypeName<'s>),
    Define(Node<'s>, Node<'s>),
    Assign(Moment, Node<'s>, Node<'s>),
    Init(Node<'s>),
    Invar(Node<'s>),
    Trans(Node<'s>),
    Justice(Node<'s>),
    Compassion(Node<'s>, Node<'s>),
    Isa(Node<'s>),
    /// A property, by its place in [`File::claims`].
    Claim(usize),
}

pub(super) struct Module<'s> {
    pub parameters: Vec<Node<'s>>,
    pub items: Vec<Item<'s>>,
}

#[derive(Default)]
pub(super) struct File<'s> {
    pub modules: indexmap::IndexMap<&'s str, Module<'s>>,
    /// In the order of the text.
    pub claims: Vec<Claim<'s>>,
    /// The symbolic constants, which all modules share.
    pub symbols: rustc_hash::FxHashSet<&'s str>,
    /// The first `mod` whose operands depend on the version. Before NuSMV 2.5 it was looser than `+`.
    pub bare_mod: Option<(&'s Source, Span)>,
}
