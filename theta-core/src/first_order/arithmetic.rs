//! Machine integers as mathematical ones, with a range analysis that shows where nothing can wrap around.

use std::collections::BTreeSet;

use rpds::RedBlackTreeMap;

use crate::automaton::{Automaton, Certificate, Edge, Layer, Liveness, LocationId, Path, Reduction, Statement, Trace};
use crate::encode::{Integers, Interval};
use crate::expr::{Expr, ExprMap, Integer, Kind, Linear, Op, Rational, Sort, Value, Var};
use crate::{Error, Result, Run, Setting};

/// `--arithmetic`.
pub(crate) const ARITHMETIC: Setting = Setting::choice(
    "arithmetic",
    &["auto", "integer", "bitvector"],
    "Machine integers as integers or bit-vectors; auto takes integers where they stay linear",
);

/// How often a loop head's bounds may grow before the growing ones are given up.
const WIDENING_DELAY: u32 = 2;

/// Bounds of bit-vector variables, as the integers that stand for them.
type Bounds = RedBlackTreeMap<Var, Interval>;

struct Translator<'a> {
    original: &'a Automaton,
    /// The original variable for each translated one.
    origins: ExprMap<Var>,
    awkward: bool,
    inexact: bool,
}

struct AsIntegers {
    automaton: Automaton,
    origins: ExprMap<Var>,
    /// By location, what the translation of its edges relies on.
    bounds: Vec<Option<Bounds>>,
}

pub(super) fn as_integers(original: &Automaton, run: &Run) -> Result<Option<Box<dyn Reduction>>> {
    let choice = run.config.choice(&ARITHMETIC)?;
    let image = |var: Var| Integers::variable(var, original.is_signed(var));
    let has_floats = || original.vars().iter().any(|var| matches!(var.sort(), Sort::Float(_)));
    if choice == "bitvector" || original.vars().iter().all(|&var| image(var) == var) || choice == "auto" && has_floats()
    {
        return Ok(None);
    }
    let origins = original.vars().iter().map(|&var| (image(var).expr(), var)).collect();
    let mut translator = Translator { original, origins, awkward: false, inexact: false };
    let bounds = translator.analyse(run)?;
    (translator.awkward, translator.inexact) = (false, false);

    let mut automaton = original.without_edges();
    for (_, edge) in original.edges() {
        // An edge that the ranges rule out stays, so that both automata have the same loops.
        let taken = bounds[edge.source.index()].clone().and_then(|before| translator.follow(edge, before));
        let statements = taken.map_or(vec![Statement::Assume(Expr::bool(false))], |(statements, _)| statements);
        automaton.add_edge(Edge::new(edge.source, edge.target, statements));
    }
    if choice == "auto" && (translator.awkward || translator.inexact) {
        return Ok(None);
    } else if translator.inexact {
        return Err(Error::usage("--arithmetic integer is not exact for a model that compares arrays of bit-vectors"));
    }
    Ok(Some(Box::new(AsIntegers { automaton, origins: translator.origins, bounds })))
}

impl Translator<'_> {
    fn full(&self, var: Var) -> Interval {
        Interval::of_width(var.sort().width(), self.original.is_signed(var))
    }

    fn set(&self, bounds: &mut Bounds, var: Var, range: Option<Interval>) {
        match range.filter(|range| *range != self.full(var)) {
            Some(range) => bounds.insert_mut(var, range),
            None => _ = bounds.remove_mut(&var),
        }
    }

    /// Bounds that hold at each location, or `None` where no run gets.
    fn analyse(&mut self, run: &Run) -> Result<Vec<Option<Bounds>>> {
        let (flow, liveness) = (self.original.flow(), Liveness::of(self.original));
        let count = self.original.locations().len();
        let (mut bounds, mut changes) = (vec![None; count], vec![0; count]);
        bounds[LocationId::INITIAL.index()] = Some(Bounds::new());
        let mut pending = BTreeSet::from([(0, LocationId::INITIAL)]);
        while let Some((_, source)) = pending.pop_first() {
            run.budget.check()?;
            for &(edge, target) in flow.outgoing(source) {
                let before = bounds[source.index()].clone().unwrap_or_default();
                let Some((_, after)) = self.follow(&self.original[edge], before) else { continue };
                let joined = match &bounds[target.index()] {
                    _ if flow.incoming(target).len() == 1 && !flow.is_loop_head(target) => after,
                    None => self.join(&after, &after, false, |var| liveness.is_live(target, var)),
                    Some(old) => {
                        let widen = flow.rank(source) >= flow.rank(target) && changes[target.index()] >= WIDENING_DELAY;
                        let joined = self.join(old, &after, widen, |_| true);
                        if joined == *old {
                            continue;
                        }
                        changes[target.index()] += 1;
                        joined
                    }
                };
                bounds[target.index()] = Some(joined);
                pending.insert((flow.rank(target), target));
            }
        }
        Ok(bounds)
    }

    fn join(&self, old: &Bounds, new: &Bounds, widen: bool, keep: impl Fn(Var) -> bool) -> Bounds {
        let mut joined = old.clone();
        for (&var, before) in old {
            let mut range = match new.get(&var).filter(|_| keep(var)) {
                Some(now) if before.contains(now) => continue,
                Some(now) => before.hull(now),
                None => self.full(var),
            };
            let full = self.full(var);
            if widen && range.low < before.low {
                range.low = if range.low < Integer::ZERO { full.low.clone() } else { Integer::ZERO };
            }
            if widen && range.high > before.high {
                range.high = full.high.clone();
            }
            self.set(&mut joined, var, Some(range));
        }
        joined
    }

    /// The translated statements of an edge and the bounds after it, unless it cannot be taken.
    fn follow(&mut self, edge: &Edge, mut bounds: Bounds) -> Option<(Vec<Statement>, Bounds)> {
        let (original, mut statements) = (self.original, Vec::new());
        for statement in &edge.statements {
            let before = bounds.clone();
            let mut integers = Integers::new(|var| (original.is_signed(var), before.get(&var).cloned()));
            let mut pairs = Vec::new();
            for (var, term) in statement.assignments() {
                let (image, signed) = (Integers::variable(var, original.is_signed(var)), original.is_signed(var));
                let (value, range) = term.map_or((image.expr(), None), |term| integers.translate(term, signed));
                self.set(&mut bounds, var, range.filter(|_| var.sort().width() > 0));
                pairs.push((image, value));
            }
            statements.push(match statement {
                Statement::Assume(formula) => {
                    let formula = Some(integers.translate(*formula, true).0).filter(|formula| !formula.is_false())?;
                    formula.conjuncts().into_iter().try_for_each(|literal| self.narrow(&mut bounds, literal))?;
                    Statement::Assume(formula)
                }
                Statement::Havoc(_) => Statement::Havoc(pairs[0].0),
                Statement::Assign(..) => Statement::Assign(pairs[0].0, pairs[0].1),
                Statement::Parallel(_) => Statement::Parallel(pairs),
            });
            (self.awkward, self.inexact) = (self.awkward | integers.awkward, self.inexact | integers.inexact);
        }
        Some((statements, bounds))
    }

    /// Tightens bounds by a linear literal over variables. `None` says that it cannot hold.
    fn narrow(&self, bounds: &mut Bounds, literal: Expr) -> Option<()> {
        let (atom, positive) = literal.without_sign();
        let Kind::Operation(op @ (Op::Eq | Op::Leq), &[left, right]) = atom.kind() else { return Some(()) };
        let range_of = |bounds: &Bounds, var: Var| bounds.get(&var).cloned().unwrap_or_else(|| self.full(var));
        let machine = |term: &Expr| self.origins.get(term).copied().filter(|var| var.sort().width() > 0);
        let at_most_zero = match (op, positive, machine(&left), right.value()) {
            _ if left.sort() != Sort::Int => vec![],
            (Op::Leq, true, ..) => vec![left - right],
            (Op::Leq, false, ..) => vec![right - left + Expr::int(1)],
            (_, true, ..) => vec![left - right, right - left],
            (_, _, Some(var), Some(Value::Int(end))) if range_of(bounds, var).low == *end => {
                vec![right - left + Expr::int(1)]
            }
            (_, _, Some(var), Some(Value::Int(end))) if range_of(bounds, var).high == *end => {
                vec![left - right + Expr::int(1)]
            }
            _ => vec![],
        };
        for sum in at_most_zero.into_iter().map(Linear::of) {
            let Some(terms) = sum.terms.iter().map(|(term, by)| Some((machine(term)?, by))).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            let least = |bounds: &Bounds, var: Var, by: &Rational| {
                let range = range_of(bounds, var);
                by * if *by > Rational::ZERO { range.low } else { range.high }
            };
            let before = bounds.clone();
            let total = terms.iter().fold(sum.constant.clone(), |total, &(var, by)| total + least(&before, var, by));
            for (var, by) in terms {
                let (limit, full) = ((least(&before, var, by) - &total) / by, self.full(var));
                let allowed = if *by > Rational::ZERO {
                    Interval::new(full.low, limit.floor())
                } else {
                    Interval::new(limit.ceil(), full.high)
                };
                bounds.insert_mut(var, range_of(bounds, var).meet(&allowed)?);
            }
        }
        Some(())
    }
}

impl AsIntegers {
    /// A term of the translation as one over the original variables. An array that is not read has no such term.
    fn term_back(&self, original: &Automaton, term: Expr, images: &mut ExprMap<Expr>) -> Option<Expr> {
        let to = |sort: Sort, term: Expr| if sort.width() > 0 { term.unary(Op::IntToBv(sort.width())) } else { term };
        let from = |term: Expr, signed| if term.sort().width() > 0 { term.unary(Op::BvToInt(signed)) } else { term };
        let back = |term: Expr, images: &ExprMap<Expr>| {
            let operands: Vec<Expr> = term.operands().iter().map(|operand| images[operand]).collect();
            match (term.kind(), operands.first().map(|first| first.sort())) {
                (Kind::Variable(_), _) => self.origins.get(&term).map(|&var| from(var.expr(), original.is_signed(var))),
                (Kind::Operation(Op::Select, _), Some(Sort::Array(&(index, _)))) => {
                    Some(from(operands[0].select(to(index, operands[1])), true))
                }
                (Kind::Operation(Op::Store, _), Some(Sort::Array(&(index, element)))) => {
                    Expr::try_apply(Op::Store, &[operands[0], to(index, operands[1]), to(element, operands[2])])
                }
                (Kind::Operation(Op::Eq, _), Some(sort @ Sort::Array(_)))
                    if operands.iter().any(|each| each.value().is_some()) =>
                {
                    let lower =
                        |each: Expr| each.value().map_or(each, |value| Integers::value_back(value, sort).into());
                    Expr::try_apply(Op::Eq, &[lower(operands[0]), lower(operands[1])])
                }
                (Kind::Operation(op, _), _) => Expr::try_apply(op, &operands),
                (Kind::Constant(_), _) => Some(term),
            }
            .ok_or(())
        };
        term.fold(images, back).ok().copied()
    }
}

impl Reduction for AsIntegers {
    fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    fn lift_trace(&mut self, original: &Automaton, trace: &Trace, _: &Run) -> Result<Option<Path>> {
        let start = |(var, value): (&Var, &Value)| {
            (self.origins[&var.expr()], Integers::value_back(value, self.origins[&var.expr()].sort()))
        };
        let steps = trace.steps().iter().map(|step| {
            let edge = step.edge;
            let havocs =
                original[edge].statements.iter().flat_map(Statement::assignments).filter(|(_, term)| term.is_none());
            (edge, havocs.zip(&step.choices).map(|((var, _), value)| Integers::value_back(value, var.sort())).collect())
        });
        Ok(Some(Path { initial: trace.initial().iter().map(start).collect(), steps: steps.collect() }))
    }

    fn lift_certificate(&self, original: &Automaton, certificate: Certificate) -> Certificate {
        let mut images = ExprMap::default();
        let lifted =
            certificate.map(|formula| self.term_back(original, formula, &mut images).unwrap_or(Expr::bool(true)));
        let flow = original.flow();
        let facts = |known: &Bounds| {
            let within = |(&var, range): (&Var, &Interval)| {
                let ([low, high], signed) = (
                    [&range.low, &range.high].map(|end| Expr::bv(end.clone(), var.sort().width())),
                    original.is_signed(var),
                );
                if low == high {
                    var.expr().equals(low)
                } else {
                    low.bv_leq(var.expr(), signed).and(var.expr().bv_leq(high, signed))
                }
            };
            Expr::all(known.iter().map(within))
        };
        let heads = flow.order().iter().copied().filter(|&location| flow.is_loop_head(location));
        let locations = heads.chain(lifted.invariants().into_keys()).filter(|&location| location != LocationId::ERROR);
        let ranges = Layer::inductive(
            locations.map(|at| (at, self.bounds[at.index()].as_ref().map_or(Expr::bool(false), facts))),
        );
        lifted.assuming(ranges)
    }
}
