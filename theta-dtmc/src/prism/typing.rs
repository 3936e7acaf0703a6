//! From an expression to a term, with its types checked.

use theta_core::Result;
use theta_core::expr::Rational;
use theta_core::syntax::{MAX_NESTING, Span, suggestion};

use super::ast::{Binary, Expr, ExprKind, Name, Type};
use super::operators::{Arithmetic, Comparison};
use super::scope::Scope;
use super::term::Term;

pub(super) const FUNCTIONS: [&str; 8] = ["min", "max", "floor", "ceil", "round", "pow", "mod", "log"];

/// The most operators in a model once its formulas are expanded.
const MAX_SIZE: usize = 5_000_000;

/// The deepest term. A long sum is as deep as it is long.
const MAX_DEPTH: usize = 5 * MAX_NESTING as usize;

type Typed = (Term, Type);

impl Type {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Type::Bool => "a Boolean",
            Type::Int => "an integer",
            Type::Double => "a number",
        }
    }
}

fn real(operator: Arithmetic, left: Term, right: Term) -> Term {
    Term::OnReals(operator, Box::new([left, right])).folded()
}

impl Scope {
    /// A term of the given type. An integer will do for a double.
    pub fn typed(&mut self, expr: &Expr, wanted: Type) -> Result<Term> {
        let (term, found) = self.lower(expr)?;
        self.require(found, wanted, expr.span).map(|()| term)
    }

    fn require(&self, found: Type, wanted: Type, span: Span) -> Result<()> {
        if found == wanted || (found, wanted) == (Type::Int, Type::Double) {
            return Ok(());
        }
        let found = if found == Type::Double { "a double" } else { found.noun() };
        Err(self.error(span, format!("expected {}, found {found}", wanted.noun())))
    }

    pub fn lower(&mut self, expr: &Expr) -> Result<Typed> {
        let levels = match &expr.kind {
            ExprKind::Row(_, rest) if !matches!(rest[0].0, Binary::And | Binary::Or) => rest.len(),
            ExprKind::Call(_, arguments) => arguments.len(),
            _ => 1,
        };
        (self.depth, self.size) = (self.depth + levels, self.size + 1);
        if self.depth > MAX_DEPTH || self.size > MAX_SIZE {
            let limits = format!("{MAX_SIZE} operators, {MAX_DEPTH} deep");
            return Err(
                self.error(expr.span, format!("with formulas expanded, the model passes the limit of {limits}"))
            );
        }
        let lowered = self.lower_kind(expr)?;
        self.depth -= levels;
        Ok(lowered)
    }

    fn lower_kind(&mut self, expr: &Expr) -> Result<Typed> {
        Ok(match &expr.kind {
            ExprKind::Bool(value) => (Term::Int((*value).into()), Type::Bool),
            ExprKind::Int(value) => (Term::Int(*value), Type::Int),
            ExprKind::Double(value) => (Term::Real(value.clone()), Type::Double),
            ExprKind::Name(name) => self.resolve(name, expr.span)?,
            ExprKind::Label(name) => {
                let (term, of) = self.resolve(&format!("\"{name}\""), expr.span)?;
                self.require(of, Type::Bool, expr.span).map(|()| (term, of))?
            }
            ExprKind::Not(operand) => (self.typed(operand, Type::Bool)?.negated(), Type::Bool),
            ExprKind::Row(first, rest) => {
                let start = self.lower(first)?;
                rest.iter()
                    .try_fold(start, |left, (operator, right)| self.binary(*operator, left, first.span, right))?
            }
            ExprKind::If(parts) => self.conditional(parts)?,
            ExprKind::Call(name, arguments) => self.call(name, arguments)?,
            ExprKind::Operator(_, Some(_)) => match self.nested.get(&expr.span) {
                Some(&set) => (Term::Member(set), Type::Bool),
                None => return Err(self.error(expr.span, "`P` and `R` are not supported in a definition or a bound")),
            },
            ExprKind::Operator(_, None) => {
                return Err(self.error(expr.span, "`=?` is supported only as a whole property, or in its `filter`"));
            }
            ExprKind::Filter(..) => return Err(self.error(expr.span, "`filter` is supported only as a whole property")),
        })
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Result<Typed> {
        let condition = self.typed(condition, Type::Bool)?;
        let ((then, first), (other, second)) = (self.lower(then)?, self.lower(otherwise)?);
        self.require(second, if first == Type::Bool { first } else { Type::Double }, otherwise.span)?;
        let term = match condition {
            Term::Int(0) => other,
            Term::Int(_) => then,
            _ => Term::If(Box::new([condition, then, other])),
        };
        Ok((term, if first == second { first } else { Type::Double }))
    }

    fn binary(&mut self, operator: Binary, (left, first): Typed, span: Span, operand: &Expr) -> Result<Typed> {
        let wanted = match operator {
            Binary::Compare(Comparison::Equal | Comparison::Unequal) if first == Type::Bool => Type::Bool,
            Binary::Compute(Arithmetic::Modulo) => Type::Int,
            Binary::Compare(_) | Binary::Compute(_) => Type::Double,
            _ => Type::Bool,
        };
        self.require(first, wanted, span)?;
        let (right, second) = self.lower(operand)?;
        self.require(second, wanted, operand.span)?;
        let is_real = first == Type::Double || second == Type::Double;
        let truth = match operator {
            Binary::And | Binary::Or => Term::junction(operator == Binary::And, left, right),
            Binary::Implies => Term::junction(false, left.negated(), right),
            Binary::Iff => Term::compare_integers(Comparison::Equal, left, right),
            Binary::Compare(comparison) if is_real => Term::CompareReals(comparison, Box::new([left, right])).folded(),
            Binary::Compare(comparison) => Term::compare_integers(comparison, left, right),
            Binary::Compute(operator) if is_real || !operator.keeps_integers() => {
                let is_whole = second == Type::Int || matches!(&right, Term::Real(value) if value.is_int());
                self.is_rounded |= operator == Arithmetic::Logarithm || operator == Arithmetic::Power && !is_whole;
                return Ok((real(operator, left, right), Type::Double));
            }
            Binary::Compute(operator) => {
                return Ok((Term::OnIntegers(operator, Box::new([left, right])).folded(), Type::Int));
            }
        };
        Ok((truth, Type::Bool))
    }

    fn call(&mut self, name: &Name, arguments: &[Expr]) -> Result<Typed> {
        let floor = |term| Term::Floor(Box::new(term)).folded();
        let operator = match (name.text.as_str(), arguments) {
            ("floor", [operand]) => return Ok((floor(self.typed(operand, Type::Double)?), Type::Int)),
            ("ceil", [operand]) => {
                let below = floor(real(Arithmetic::Subtract, Term::Int(0), self.typed(operand, Type::Double)?));
                return Ok((
                    Term::OnIntegers(Arithmetic::Subtract, Box::new([Term::Int(0), below])).folded(),
                    Type::Int,
                ));
            }
            ("round", [operand]) => {
                let half = Term::Real(Rational::ONE / Rational::from(2));
                return Ok((floor(real(Arithmetic::Add, self.typed(operand, Type::Double)?, half)), Type::Int));
            }
            ("min", [_, _, ..]) => Arithmetic::Min,
            ("max", [_, _, ..]) => Arithmetic::Max,
            ("pow", [_, _]) => Arithmetic::Power,
            ("mod", [_, _]) => Arithmetic::Modulo,
            ("log", [_, _]) => Arithmetic::Logarithm,
            (known, _) if FUNCTIONS.contains(&known) => {
                return Err(self.error(name.span, format!("`{known}` cannot take {} argument(s)", arguments.len())));
            }
            (other, _) => {
                return Err(
                    self.error(name.span, format!("there is no function `{other}`{}", suggestion(other, FUNCTIONS)))
                );
            }
        };
        let first = self.lower(&arguments[0])?;
        let apply = |left, right| self.binary(Binary::Compute(operator), left, arguments[0].span, right);
        arguments[1..].iter().try_fold(first, apply)
    }
}
