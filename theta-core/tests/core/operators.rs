//! The evaluator, the simplifier and each back end must agree on every operator, at zero and at NaN too.

use fastrand::Rng;
use theta_core::Budget;
use theta_core::expr::notation::{Parser, Scope, Tokens};
use theta_core::expr::{Bits, Expr, Float, FloatFormat, Op, Rational, Rounding, Sort, Valuation, Value, Var};
use theta_core::solver::{Sat, Solver, Z3};
use theta_core::syntax::Source;

const SMALL: FloatFormat = FloatFormat { exponent: 3, significand: 4 };
const LARGE: FloatFormat = FloatFormat { exponent: 4, significand: 6 };
const SORTS: [Sort; 8] = [
    Sort::Bool,
    Sort::Int,
    Sort::Rat,
    Sort::BitVec(1),
    Sort::BitVec(3),
    Sort::BitVec(7),
    Sort::Float(SMALL),
    Sort::Float(LARGE),
];

fn value(random: &mut Rng, sort: Sort) -> Value {
    match sort {
        Sort::Bool => Value::Bool(random.bool()),
        Sort::Int => Value::Int(random.i8(-4..5).into()),
        Sort::Rat => Value::Rat(Rational::from(random.i8(-4..5)) / Rational::from(2)),
        Sort::BitVec(width) => {
            Value::BitVec(Bits::new(if random.bool() { random.i8(-1..2) } else { random.i8(..) }, width))
        }
        Sort::Float(format) => Value::Float(Float::from_bits(format, random.u16(..).into())),
        _ => unreachable!(),
    }
}

fn operator(random: &mut Rng) -> Op {
    use {Op::*, Rounding::*};
    let (r, signed) = ([NearestEven, NearestAway, Up, Down, TowardZero][random.usize(..5)], random.bool());
    let low = random.u32(..5);
    #[rustfmt::skip]
    let all = [
        Not, And, Or, Ite, Eq, Add, Mul, Div, Mod, Leq, Lt, ToRat, BvNot, BvAnd, BvOr, BvXor, BvAdd, BvSub, BvMul, BvUdiv,
        BvUrem, BvSdiv, BvSrem, BvSmod, BvShl, BvLshr, BvAshr, BvUle, BvSle, Concat, Extract(low + 2, low), Extract(low, low),
        ZeroExtend(4), SignExtend(4), SignExtend(2), BvToInt(signed), IntToBv(3), Select, Store, ConstArray(Sort::BitVec(1)),
        FpAdd(r), FpSub(r), FpMul(r), FpDiv(r), FpSqrt(r), FpRound(r), FpNeg, FpAbs, FpEq, FpLt, FpLeq, FpIsNan,
        FpToFp(if signed { SMALL } else { LARGE }, r), FpFromBv(SMALL, r, signed), FpToBv(3, r, signed), FpFromBits(SMALL),
        FpToBits,
    ];
    all[random.usize(..all.len())]
}

/// Random terms with the values that they have when each operator is applied to constants, which no rewrite sees.
fn terms(seed: u64, finite: bool) -> (Valuation, Vec<(Expr, Value)>) {
    let (mut random, mut valuation, mut terms) = (Rng::with_seed(seed), Valuation::default(), Vec::new());
    for (index, &sort) in SORTS.iter().cycle().take(16).enumerate().filter(|(_, sort)| !finite || **sort != Sort::Rat) {
        let var = if sort == Sort::Int && finite {
            Var::ranged(format!("v{index}"), -4, 4)
        } else {
            Var::new(format!("v{index}"), sort)
        };
        let (own, constant) = (value(&mut random, sort), value(&mut random, sort));
        valuation.insert(var, own.clone());
        terms.extend([(var.expr(), own), (constant.clone().into(), constant)]);
    }
    while terms.len() < 130 {
        let op = operator(&mut random);
        let found = (0..300).find_map(|_| {
            let operands: Vec<_> = (0..random.usize(1..4)).map(|_| &terms[random.usize(..terms.len())]).collect();
            let term = Expr::try_apply(op, &operands.iter().map(|(term, _)| *term).collect::<Vec<_>>())?;
            let value = Expr::apply(op, &operands.iter().map(|(_, value)| value.clone().into()).collect::<Vec<_>>());
            Some((term, value.value().unwrap().clone()))
        });
        terms.extend(found.filter(|(term, _)| !finite || theta_core::circuit::is_finite([*term])));
    }
    (valuation, terms)
}

#[test]
fn simplification_keeps_the_value() {
    for seed in 0..300 {
        let (valuation, terms) = terms(seed, false);
        for (term, value) in terms {
            assert!(term.evaluate(&valuation).same(&value), "seed {seed}: {term} is not {value} under {valuation:?}");
        }
    }
}

fn agrees_with_the_evaluator(make: impl Fn() -> Box<dyn Solver>, finite: bool, seeds: u64) {
    let mut undecided = 0;
    for seed in 0..seeds {
        let ((valuation, terms), mut solver) = (terms(seed, finite), make());
        solver.assert(Expr::all(valuation.iter().map(|(var, value)| var.expr().equals(value.clone().into())))).unwrap();
        for (term, value) in terms.into_iter().skip(32) {
            // Z3 may give up on non-linear terms, which is no wrong answer.
            let differs = solver.check(&[!term.equals(value.clone().into())]);
            undecided += usize::from(differs.is_err());
            assert!(!matches!(differs, Ok(true)), "seed {seed}: {term} is not {value} under {valuation:?}");
        }
    }
    assert!(undecided <= if finite { 0 } else { 10 * seeds as usize }, "{undecided} queries were not decided");
}

#[test]
fn z3_agrees_with_the_evaluator() {
    agrees_with_the_evaluator(|| Box::new(Z3::new(&Budget::unlimited(), 0)), false, 6);
}

#[test]
fn bit_blasting_agrees_with_the_evaluator() {
    agrees_with_the_evaluator(|| Box::new(Sat::new(&Budget::unlimited())), true, 150);
}

#[test]
fn a_printed_term_reads_back_with_the_same_value() {
    for seed in 0..60 {
        let (valuation, terms) = terms(seed, false);
        let scope: Scope = valuation.keys().map(|var| (var.name().into(), var.expr())).collect();
        for (term, value) in terms {
            let source = Source::new("term", term.to_string());
            let read = Parser::new(&mut Tokens::new(&source).unwrap(), &scope)
                .expr()
                .unwrap_or_else(|error| panic!("{error}"));
            assert!(read.evaluate(&valuation).same(&value), "{term} reads as {read}");
            assert_eq!(Value::parse(&value.to_string()), Some(value));
        }
    }
}

#[test]
fn the_notation_means_what_theta_says() {
    for claim in [
        "-5 / 3 = -2 and -5 mod 3 = 1 and 5 mod -3 = 2 and -5 rem 3 = 1 and 5 rem -3 = -2",
        "not 1 = 2",
        "(false imply false imply false) and 3%4 + 1 = 7%4 and 2-1 = 1",
        "5'b10011[5:3] = 2'b10 and 2'b10 ++ 1'b1 = 3'd5 and 4'd-5 = 4'xB and (4'b1001 bvrol 4'd1) = 4'b0011",
        "fptobv[32's] 8'd127.23'd0 = 32'd1 and 8'd0.23'd0 = -8'd0.23'd0",
        "[0 <- 1, default <- 7][3 <- 4][5] = 7 and forall (b : bool) b or not b",
    ] {
        let source = Source::new("claim", claim);
        assert!(
            Parser::new(&mut Tokens::new(&source).unwrap(), &Scope::default()).expr().unwrap().is_true(),
            "{claim}"
        );
    }
}

#[test]
fn a_very_deep_term_overflows_no_stack() {
    let (x, p) = (Var::new("x", Sort::BitVec(2)), Var::new("p", Sort::Bool));
    let term = (0..100_000).fold(x.expr(), |term, _| !term.binary(Op::BvSub, x.expr()));
    let formula = term.equals(x.expr()).and(p.expr());
    assert_eq!(formula.at(1).vars().len(), 2);
    assert!(formula.to_string().ends_with("..."));
    let mut solver = Sat::new(&Budget::unlimited());
    assert!(solver.check(&[formula]).unwrap());
    assert!(formula.evaluate(&solver.model(&formula.vars()).unwrap()).is_true());
}
