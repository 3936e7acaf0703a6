//! From a property as it is written to a [`Query`].

use theta_core::Result;
use theta_core::expr::Rational;
use theta_core::syntax::{Span, suggestion};

use super::{Bound, Measure, Pick, Query, Question, Summary, Until};
use crate::prism::ast::{self, Expr, ExprKind, Name, Reward, Temporal, Type};
use crate::prism::{Comparison, Scope, Term};
use crate::solve::Threshold;

const FILTERS: &str = "min, max, sum, avg, range, count, forall, exists, first and state";

struct Lowerer<'a> {
    scope: &'a mut Scope,
    labels: usize,
    rewards: &'a [Option<String>],
    nested: Vec<(Measure, Bound)>,
}

/// Lowers a property of a chain that has this many labels, of which the first is `init`, and these reward structures.
pub(crate) fn lower(
    name: String,
    expr: &Expr,
    scope: &mut Scope,
    labels: usize,
    rewards: &[Option<String>],
) -> Result<Query> {
    let mut lowerer = Lowerer { scope, labels, rewards, nested: Vec::new() };
    let (question, pick, filter) = match &expr.kind {
        ExprKind::Filter(name, operand, states) => {
            let (question, pick) = lowerer.filtered(name, operand)?;
            (question, pick, states.as_ref().map_or(Ok(Term::TRUE), |states| lowerer.condition(states))?)
        }
        _ => (lowerer.question(expr)?, Pick::Every, Term::Member(0)),
    };
    let Lowerer { nested, .. } = lowerer;
    scope.nested.clear();
    Ok(Query { name, nested, question, filter, pick, source: scope.source.clone(), span: expr.span })
}

impl Lowerer<'_> {
    fn question(&mut self, expr: &Expr) -> Result<Question> {
        Ok(match &expr.kind {
            ExprKind::Operator(measure, None) => Question::Number(self.measure(measure, expr.span)?, Summary::Range),
            ExprKind::Operator(measure, Some(bound)) => {
                Question::Bounded(self.measure(measure, expr.span)?, self.bound(measure, bound)?)
            }
            _ => match self.lift(expr).and_then(|()| self.scope.lower(expr))? {
                (term, Type::Bool) => Question::All(term),
                (term, _) => Question::Number(Measure::Expression(term), Summary::Range),
            },
        })
    }

    fn filtered(&mut self, name: &Name, operand: &Expr) -> Result<(Question, Pick)> {
        let summary = match name.text.as_str() {
            "first" => return Ok((self.question(operand)?, Pick::First)),
            "state" => return Ok((self.question(operand)?, Pick::Only)),
            "exists" => return Ok((Question::Any(self.condition(operand)?), Pick::Every)),
            "count" => return Ok((Question::Count(self.condition(operand)?), Pick::Every)),
            "forall" => None,
            "min" => Some(Summary::Min),
            "max" => Some(Summary::Max),
            "sum" => Some(Summary::Sum),
            "avg" => Some(Summary::Average),
            "range" => Some(Summary::Range),
            other => {
                return Err(self
                    .scope
                    .error(name.span, format!("the filter `{other}` is not supported: there are {FILTERS}")));
            }
        };
        match (self.question(operand)?, summary) {
            (Question::Number(measure, _), Some(summary)) => Ok((Question::Number(measure, summary), Pick::Every)),
            (Question::Number(..), None) => Err(self.scope.error(operand.span, "expected a Boolean, found a number")),
            (_, Some(_)) => Err(self.scope.error(operand.span, "expected a number, found a Boolean")),
            (question, None) => Ok((question, Pick::Every)),
        }
    }

    fn condition(&mut self, expr: &Expr) -> Result<Term> {
        self.lift(expr)?;
        self.scope.typed(expr, Type::Bool)
    }

    /// Gives each bounded operator in an expression a set of its own.
    fn lift(&mut self, expr: &Expr) -> Result<()> {
        match &expr.kind {
            ExprKind::Operator(measure, Some(bound)) => {
                let operator = (self.measure(measure, expr.span)?, self.bound(measure, bound)?);
                self.scope.nested.insert(expr.span, self.labels + self.nested.len());
                self.nested.push(operator);
                Ok(())
            }
            ExprKind::Not(operand) => self.lift(operand),
            ExprKind::Row(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, each)| each)).try_for_each(|each| self.lift(each))
            }
            ExprKind::If(parts) => parts.iter().try_for_each(|part| self.lift(part)),
            ExprKind::Call(_, arguments) => arguments.iter().try_for_each(|argument| self.lift(argument)),
            _ => Ok(()),
        }
    }

    fn bound(&mut self, measure: &ast::Measure, (comparison, expr): &(Comparison, Box<Expr>)) -> Result<Bound> {
        let threshold = self.scope.real(expr)?;
        if threshold < Rational::ZERO {
            return Err(self.scope.error(expr.span, "a bound cannot be negative"));
        } else if threshold > Rational::ONE && matches!(measure, ast::Measure::Probability(_)) {
            return Err(self.scope.error(expr.span, "a bound on a probability cannot be above 1"));
        }
        Ok(Bound { comparison: *comparison, threshold: Threshold::new(threshold) })
    }

    fn steps(&mut self, expr: &Expr) -> Result<u64> {
        let steps = self.scope.integer(expr, Type::Int)?;
        steps.try_into().map_err(|_| self.scope.error(expr.span, "a number of steps cannot be negative"))
    }

    fn measure(&mut self, measure: &ast::Measure, span: Span) -> Result<Measure> {
        let (structure, reward) = match measure {
            ast::Measure::Probability(path) => return self.path(path, span).map(Measure::Probability),
            ast::Measure::Reward(structure, reward) => (self.structure(structure.as_ref(), span)?, reward),
        };
        Ok(match reward {
            Reward::Until(target) => Measure::RewardUntil(structure, self.condition(target)?),
            Reward::Cumulative(steps) => Measure::Cumulative(structure, self.steps(steps)?),
            Reward::Instant(steps) => Measure::Instant(structure, self.steps(steps)?),
        })
    }

    fn structure(&mut self, named: Option<&Expr>, span: Span) -> Result<usize> {
        match named {
            _ if self.rewards.is_empty() => Err(self.scope.error(span, "the model has no rewards")),
            None => Ok(0),
            Some(Expr { kind: ExprKind::Label(name), span }) => {
                self.rewards.iter().position(|each| each.as_ref() == Some(name)).ok_or_else(|| {
                    let hint = suggestion(name, self.rewards.iter().flatten());
                    self.scope.error(*span, format!("there are no rewards \"{name}\"{hint}"))
                })
            }
            Some(expr) => match self.scope.integer(expr, Type::Int)? {
                number @ 1.. if number as usize <= self.rewards.len() => Ok(number as usize - 1),
                _ => Err(self.scope.error(expr.span, format!("the rewards are numbered 1 to {}", self.rewards.len()))),
            },
        }
    }

    fn path(&mut self, path: &ast::Path, span: Span) -> Result<Until<Term>> {
        let (mut first, mut last) = if path.operator == Temporal::Next { (1, Some(1)) } else { (0, None) };
        for (comparison, expr) in &path.steps {
            match (comparison, self.steps(expr)?) {
                (Comparison::Below, 0) => (first, last) = (1, Some(0)),
                (Comparison::Below, steps) => last = Some(steps - 1),
                (Comparison::AtMost, steps) => last = Some(steps),
                (Comparison::AtLeast, steps) => first = steps,
                (Comparison::Above, steps) => first = steps + 1,
                (_, steps) => (first, last) = (steps, Some(steps)),
            }
        }
        if last.is_some_and(|last| last < first) {
            return Err(self.scope.error(span, "no number of steps meets this bound"));
        }
        let left = path.left.as_ref().map_or(Ok(Term::TRUE), |left| self.condition(left))?;
        let right = self.condition(&path.right)?;
        let (stay, goal, is_negated) = match path.operator {
            Temporal::Next | Temporal::Finally | Temporal::Until => (left, right, false),
            Temporal::Globally => (left, right.negated(), true),
            Temporal::Release => (left.negated(), right.negated(), true),
            Temporal::WeakUntil => {
                let stay = Term::junction(true, left.clone(), right.clone().negated());
                (stay, Term::junction(false, left, right).negated(), true)
            }
        };
        Ok(Until { stay, goal, first, last, is_negated })
    }
}
