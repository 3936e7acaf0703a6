//! The syntax tree of an UPPAAL model. TChecker's expressions and statements use it too.

use theta_core::syntax::Span;

use crate::network::{BinaryOp, Urgency};

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantifier {
    ForAll,
    Exists,
    Sum,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Integer(i32),
    /// A floating-point number. Its value is of no use, since it may decide nothing.
    Decimal,
    /// `x'`, the rate of a clock.
    Rate(Box<Expr>),
    Name(String),
    Deadlock,
    Index(Box<[Expr; 2]>),
    Field(Box<Expr>, Name),
    Call(Box<Expr>, Vec<Expr>),
    Not(Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    If(Box<[Expr; 3]>),
    Assign(Option<BinaryOp>, Box<[Expr; 2]>),
    /// `x++` or `x--`, with the amount.
    PostIncrement(Box<Expr>, i32),
    Quantified(Quantifier, Box<Binder>, Box<Expr>),
    /// An initialiser in braces.
    List(Vec<Expr>),
}

/// `name : type`, in a quantifier, a loop or a `select`.
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub name: Name,
    pub range: Type,
}

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub kind: TypeKind,
    pub is_constant: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum TypeKind {
    Void,
    Boolean,
    Integer(Option<Box<[Expr; 2]>>),
    Scalar(Box<Expr>),
    Double,
    Clock,
    Channel {
        is_urgent: bool,
        is_broadcast: bool,
    },
    Struct(Vec<Variable>),
    Named(String),
    /// An array whose indices are the values of a type, or those below a size.
    Array(Box<Type>, Box<Dimension>),
}

#[derive(Clone, Debug)]
pub(crate) enum Dimension {
    /// A size, or the name of a type.
    Size(Expr),
    Range(Type),
}

/// A variable, constant, field, parameter or type name.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Name,
    pub of: Type,
    pub initial: Option<Expr>,
    pub is_reference: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub name: Name,
    pub result: Type,
    pub parameters: Vec<Variable>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Expr(Expr),
    Declare(Vec<Declaration>),
    Block(Vec<Statement>),
    If(Expr, Box<[Statement; 2]>),
    /// A loop that tests its condition before the body, or else after it.
    Loop {
        condition: Expr,
        body: Box<Statement>,
        step: Vec<Expr>,
        tests_first: bool,
    },
    ForEach(Binder, Box<Statement>),
    Return(Option<Expr>, Span),
    Break(Span),
    Continue(Span),
    Assert(Expr),
}

#[derive(Clone, Debug)]
pub(crate) enum Declaration {
    Variable(Variable),
    Type(Variable),
    Function(Function),
    /// Levels from the lowest, where `None` is `default`.
    ChannelPriorities(Vec<Vec<Option<Expr>>>),
    Template(Template),
    Instance(Instance),
}

#[derive(Clone, Debug)]
pub(crate) struct Template {
    pub name: Name,
    pub parameters: Vec<Variable>,
    pub declarations: Vec<Declaration>,
    pub locations: Vec<Location>,
    pub initial: usize,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub name: Name,
    pub invariant: Option<Expr>,
    pub urgency: Urgency,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edge {
    pub source: usize,
    pub target: usize,
    pub selects: Vec<Binder>,
    pub guard: Option<Expr>,
    /// The channel, and whether it is sent on.
    pub synchronisation: Option<(Expr, bool)>,
    pub updates: Vec<Expr>,
    /// If it leads to a branch point, the edge from there. Only its `select` and its updates count.
    pub branch: Option<Box<Edge>>,
    pub span: Span,
}

/// `name(parameters) = template(arguments);`
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub name: Name,
    pub parameters: Vec<Variable>,
    pub template: Name,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct System {
    pub declarations: Vec<Declaration>,
    /// The processes with their priorities.
    pub processes: Vec<(Name, u32)>,
    /// Whether it has the syntax of UPPAAL 3, in which every variable parameter is a reference.
    pub is_legacy: bool,
    /// The first operator that UPPAAL 3 groups in another way.
    pub ambiguous: Option<Span>,
}
