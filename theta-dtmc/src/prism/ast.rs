//! Models and properties as they are written.

use theta_core::expr::Rational;
use theta_core::syntax::Span;

use super::operators::{Arithmetic, Comparison};

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Bool,
    Int,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Implies,
    Iff,
    Or,
    And,
    Compare(Comparison),
    Compute(Arithmetic),
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Bool(bool),
    Int(i64),
    Double(Rational),
    Name(String),
    Label(String),
    Not(Box<Expr>),
    /// Operators of one precedence, which group to the left.
    Row(Box<Expr>, Vec<(Binary, Expr)>),
    If(Box<[Expr; 3]>),
    Call(Name, Vec<Expr>),
    /// `P` or `R`, with a bound or with `=?`.
    Operator(Box<Measure>, Option<(Comparison, Box<Expr>)>),
    Filter(Name, Box<Expr>, Option<Box<Expr>>),
}

#[derive(Clone, Debug)]
pub(crate) enum Measure {
    Probability(Path),
    /// The reward structure is named by a label or numbered by an expression.
    Reward(Option<Expr>, Reward),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Temporal {
    Next,
    Finally,
    Globally,
    Until,
    WeakUntil,
    Release,
}

#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub operator: Temporal,
    pub left: Option<Expr>,
    pub right: Expr,
    /// What the number of steps is compared with.
    pub steps: Vec<(Comparison, Expr)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Reward {
    Until(Expr),
    Cumulative(Expr),
    Instant(Expr),
}

#[derive(Clone, Debug)]
pub(crate) enum Definition {
    Constant(Type, Option<Expr>),
    Formula(Expr),
    Label(Expr),
}

#[derive(Debug)]
pub(crate) enum Domain {
    Bool,
    Int,
    Range(Expr, Expr),
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: Name,
    pub domain: Domain,
    pub initial: Option<Expr>,
}

#[derive(Debug)]
pub(crate) struct Branch {
    pub probability: Option<Expr>,
    pub assignments: Vec<(Name, Expr)>,
}

#[derive(Debug)]
pub(crate) struct Command {
    pub action: Option<Name>,
    pub guard: Expr,
    pub branches: Vec<Branch>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub variables: Vec<Variable>,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub(crate) enum Module {
    Written(Body),
    Renamed(Name, Vec<(Name, Name)>),
}

#[derive(Debug)]
pub(crate) struct RewardItem {
    /// `None` for a reward of a state, and `Some(None)` for one of a command with no action.
    pub action: Option<Option<Name>>,
    pub guard: Expr,
    pub amount: Expr,
}

#[derive(Debug, Default)]
pub(crate) struct Model {
    pub definitions: Vec<(Name, Definition)>,
    pub globals: Vec<Variable>,
    pub modules: Vec<(Name, Module)>,
    pub initial: Option<Expr>,
    pub rewards: Vec<(Option<Name>, Vec<RewardItem>)>,
}

#[derive(Debug, Default)]
pub(crate) struct Properties {
    pub definitions: Vec<(Name, Definition)>,
    /// Each with its name, or else its text.
    pub queries: Vec<(String, Expr)>,
}
