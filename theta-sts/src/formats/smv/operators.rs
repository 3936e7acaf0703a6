//! The operators and functions that evaluate all of their operands.

use theta_core::expr::{Expr, Integer, Op, Sort, Value};

use super::term::{OldBooleans, Term, Typed, integer};

/// A result, and when it is undefined, with the cause.
pub(super) type Outcome<'s> = (Term<'s>, Option<(Expr, &'static str)>);

pub(super) fn apply<'s>(operator: &str, operands: &[Term<'s>], old: &OldBooleans) -> Typed<Outcome<'s>> {
    use Term::{Bool, Number, Word};
    let (zero, sure) = (Expr::int(0), |term| Ok((term, None)));
    match (operator, operands) {
        ("{}" | "union", [only]) => sure(only.clone()),
        ("{}" | "union", _) => sure(Term::Union(operands.into())),
        ("array", _) => sure(Term::Array(0, operands.into())),
        ("..", [low, high]) if constant(low, old)? <= constant(high, old)? => {
            sure(Term::Range(low.number(old)?, high.number(old)?))
        }
        ("..", _) => Err("this range is empty".into()),
        ("=" | "!=" | "in", [a, b]) if a.is_incomparable(b) => Err(a.mismatch(b)),
        ("in", [members, set]) => sure(Bool(members.all(&|member| set.contains(member, old))?)),
        ("=" | "!=", [a, b]) => sure(Bool(a.equals(b, old)?.with_sign(operator == "="))),
        ("<" | ">" | "<=" | ">=", [a, b]) => {
            let (a, b) = if matches!(operator, "<=" | ">") { (a, b) } else { (b, a) };
            sure(Bool(at_most(a, b, old)?.with_sign(operator.ends_with('='))))
        }
        ("min" | "max", [a, b]) => sure(a.when(at_most(a, b, old)?.with_sign(operator == "min"), b, old)?),
        ("[]", [Term::Array(first, elements), index]) => {
            let (index, last) = (index.number(old)?, elements.len() - 1);
            let place = |offset: usize| Expr::int(Integer::from(*first) + offset);
            let pick = |rest: Term<'s>, offset: usize| elements[offset].when(index.equals(place(offset)), &rest, old);
            let outside = index.lt(place(0)).or(place(last).lt(index));
            Ok(((0..last).try_rfold(elements[last].clone(), pick)?, Some((outside, "this index can be out of bounds"))))
        }
        ("[]", [other, _]) => Err(format!("expected an array before the index, and this is {}", other.kind())),
        ("bool", [Word(word, _)]) if word.sort().width() == 1 => sure(Bool(word.bit(0))),
        ("bool", [value]) => sure(Bool(!value.cast_to_number()?.equals(zero))),
        ("toint", [Word(word, signed)]) => sure(Number(word.unary(Op::BvToInt(*signed)))),
        ("toint", [value]) => sure(Number(value.cast_to_number()?)),
        ("word1", [value]) => {
            let (truth, fits) = value.truth(old)?;
            Ok((Word(truth.ite(Expr::bv(1, 1), Expr::bv(0, 1)), false), Some((!fits, "this can be neither 0 nor 1"))))
        }
        ("uwconst" | "swconst", [value, size]) => {
            let (value, signed) = (Integer::from(constant(value, old)?), operator == "swconst");
            let word = Expr::bv(value.clone(), width(constant(size, old)?)?);
            match word.value() {
                Some(Value::BitVec(bits)) if bits.to_integer(signed) == value => sure(Word(word, signed)),
                _ => Err("this value does not fit in the word".into()),
            }
        }
        (_, [Word(word, signed), rest @ ..]) => on_word(operator, *word, *signed, rest, old),
        ("neg", [a]) => sure(Number(-a.number(old)?)),
        ("abs", [a]) => a.number(old).and_then(|a| sure(Number(zero.leq(a).ite(a, -a)))),
        ("+" | "count", _) => {
            let number = |term: &Term| if operator == "count" { term.cast_to_number() } else { term.number(old) };
            let numbers = operands.iter().map(number).collect::<Typed<Vec<_>>>()?;
            sure(Number(Expr::apply(Op::Add, &[numbers, vec![zero]].concat())))
        }
        ("-", [a, b]) => sure(Number(a.number(old)? - b.number(old)?)),
        ("*", [a, b]) => sure(Number(a.number(old)? * b.number(old)?)),
        ("/" | "mod", [a, b]) => {
            // As in C, a quotient is rounded towards zero.
            let (a, b, op) = (a.number(old)?, b.number(old)?, if operator == "/" { Op::Div } else { Op::Mod });
            Ok((Number(zero.leq(a).ite(a.binary(op, b), -(-a).binary(op, b))), Some((b.equals(zero), BY_ZERO))))
        }
        _ => Err(inapplicable(operator, operands)),
    }
}

const BY_ZERO: &str = "this can divide by zero";

fn inapplicable(operator: &str, operands: &[Term]) -> String {
    format!("`{operator}` does not apply to {}", operands.iter().map(Term::kind).collect::<Vec<_>>().join(" and "))
}

pub(super) fn constant(term: &Term, old: &OldBooleans) -> Typed<i64> {
    integer(term.number(old)?).ok_or_else(|| "expected a constant integer of at most 64 bits".into())
}

pub(super) fn width(bits: i64) -> Typed<u32> {
    Sort::BitVec(bits.try_into().unwrap_or(u32::MAX)).check().map(Sort::width)
}

fn at_most(a: &Term, b: &Term, old: &OldBooleans) -> Typed<Expr> {
    match (a, b) {
        (Term::Word(a, signed), Term::Word(b, other)) if signed == other && a.sort() == b.sort() => {
            Ok(a.bv_leq(*b, *signed))
        }
        (Term::Word(..), _) | (_, Term::Word(..)) => Err(a.mismatch(b)),
        _ => Ok(a.number(old)?.leq(b.number(old)?)),
    }
}

fn on_word<'s>(operator: &str, word: Expr, signed: bool, rest: &[Term<'s>], old: &OldBooleans) -> Typed<Outcome<'s>> {
    let (size, own) = (word.sort().width(), Term::Word(word, signed));
    let alike = |other: &Term| match other {
        Term::Word(value, sign) if *sign == signed && value.sort() == word.sort() => Ok(*value),
        _ => Err(own.mismatch(other)),
    };
    let fold = |op| rest.iter().try_fold(word, |all, next| Ok::<_, String>(all.binary(op, alike(next)?)));
    let mut fault = None;
    let result = match (operator, rest) {
        ("sizeof", []) => return Ok((Term::Number(Expr::int(size)), None)),
        ("signed" | "unsigned", []) => return Ok((Term::Word(word, operator == "signed"), None)),
        ("::", [Term::Word(low, _)]) => {
            width(i64::from(size + low.sort().width()))?;
            return Ok((Term::Word(word.binary(Op::Concat, *low), false), None));
        }
        ("[:]", [high, low]) => {
            return match (u32::try_from(constant(high, old)?), u32::try_from(constant(low, old)?)) {
                (Ok(high), Ok(low)) if low <= high && high < size => {
                    Ok((Term::Word(word.unary(Op::Extract(high, low)), false), None))
                }
                _ => Err(format!("these are no bits of {}", own.kind())),
            };
        }
        ("!", []) => !word,
        ("neg", []) => -word,
        ("abs", []) if signed => word.bit(size - 1).ite(-word, word),
        ("&", _) => fold(Op::BvAnd)?,
        ("|", _) => fold(Op::BvOr)?,
        ("xor", _) => fold(Op::BvXor)?,
        ("xnor" | "<->", _) => !fold(Op::BvXor)?,
        ("->", [other]) => (!word).binary(Op::BvOr, alike(other)?),
        ("+", _) => fold(Op::BvAdd)?,
        ("-", _) => fold(Op::BvSub)?,
        ("*", _) => fold(Op::BvMul)?,
        ("/" | "mod", [divisor]) => {
            fault = Some((alike(divisor)?.equals(Expr::bv(0, size)), BY_ZERO));
            fold(
                [[Op::BvUrem, Op::BvUdiv], [Op::BvSrem, Op::BvSdiv]][usize::from(signed)][usize::from(operator == "/")],
            )?
        }
        ("<<" | ">>", [amount]) => {
            let amount = if let Term::Word(amount, false) = amount {
                amount.unary(Op::BvToInt(false))
            } else {
                amount.number(old)?
            };
            fault =
                Some((amount.lt(Expr::int(0)).or(Expr::int(size).lt(amount)), "this can shift by more than the width"));
            let right = if signed { Op::BvAshr } else { Op::BvLshr };
            word.binary(if operator == "<<" { Op::BvShl } else { right }, amount.unary(Op::IntToBv(size)))
        }
        ("extend", [more]) if constant(more, old)? >= 0 => {
            word.resize(width(constant(more, old)?.saturating_add(size.into()))?, signed)
        }
        // A signed word keeps its sign bit when it is cut.
        ("resize", [new]) => match (width(constant(new, old)?)?, word.unary(Op::Extract(size - 1, size - 1))) {
            (1, sign) if signed => sign,
            (new, sign) if signed && new < size => sign.binary(Op::Concat, word.resize(new - 1, false)),
            (new, _) => word.resize(new, signed),
        },
        _ => return Err(inapplicable(operator, &[std::slice::from_ref(&own), rest].concat())),
    };
    Ok((Term::Word(result, signed), fault))
}
