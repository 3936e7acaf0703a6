//! BTOR2's operators as terms. A value of one bit is a formula wherever it is stored.

use theta_core::expr::{Expr, Op, Sort};

pub(super) fn as_word(term: Expr) -> Expr {
    if term.sort() == Sort::Bool { term.ite(Expr::bv(1, 1), Expr::bv(0, 1)) } else { term }
}

pub(super) fn stored(term: Expr) -> Expr {
    if term.sort() == Sort::BitVec(1) { term.bit(0) } else { term }
}

/// How many node operands, and how many numbers after them, an operator takes.
pub(super) fn arity(name: &str) -> Option<(usize, usize)> {
    const BINARY: &str = "iff implies eq neq sgt ugt sgte ugte slt ult slte ulte and nand nor or xnor xor rol ror sll sra \
        srl add mul sdiv udiv smod srem urem sub saddo uaddo sdivo udivo smulo umulo ssubo usubo concat read";
    match name {
        "not" | "inc" | "dec" | "neg" | "redand" | "redor" | "redxor" => Some((1, 0)),
        "sext" | "uext" => Some((1, 1)),
        "slice" => Some((1, 2)),
        "ite" | "write" => Some((3, 0)),
        _ => BINARY.split(' ').any(|known| known == name).then_some((2, 0)),
    }
}

/// The result of an operator with the right [`arity`], or `None` if the sorts do not fit.
pub(super) fn apply(name: &str, operands: &[Expr], numbers: &[u32]) -> Option<Expr> {
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let (a, b) = (as_word(first), as_word(last));
    let (width, signed) = (a.sort().width(), name.starts_with('s'));
    let on_words = |op| Expr::try_apply(op, &[a, b]);
    let logical = |on_bits, on_vectors| Expr::try_apply(on_bits, &[first, last]).or_else(|| on_words(on_vectors));
    let constant = |value: i8| (width > 0).then(|| Expr::bv(value, width));
    let order = if signed { Op::BvSle } else { Op::BvUle };
    let overflows = |op, more: u32| {
        let extend = |term| Expr::try_apply(if signed { Op::SignExtend(more) } else { Op::ZeroExtend(more) }, &[term]);
        let exact = Expr::try_apply(op, &[extend(a)?, extend(b)?])?;
        Some(!exact.equals(extend(exact.resize(width, false))?))
    };
    Some(stored(match name {
        "not" => constant(0).map(|_| !first)?,
        "inc" => constant(1)? + a,
        "dec" => constant(-1)? + a,
        "neg" => constant(0)? - a,
        "redand" => constant(-1)?.equals(a),
        "redor" => !constant(0)?.equals(a),
        "redxor" => (0..width).map(|index| a.bit(index)).reduce(Expr::xor)?,
        "sext" => Expr::try_apply(Op::SignExtend(numbers[0]), &[a])?,
        "uext" => Expr::try_apply(Op::ZeroExtend(numbers[0]), &[a])?,
        "slice" => Expr::try_apply(Op::Extract(numbers[0], numbers[1]), &[a])?,
        "iff" | "eq" => Expr::try_apply(Op::Eq, operands)?,
        "neq" => !Expr::try_apply(Op::Eq, operands)?,
        "implies" => Expr::try_apply(Op::Or, operands).map(|_| first.implies(last))?,
        "slte" | "ulte" => on_words(order)?,
        "sgt" | "ugt" => !on_words(order)?,
        "sgte" | "ugte" => Expr::try_apply(order, &[b, a])?,
        "slt" | "ult" => !Expr::try_apply(order, &[b, a])?,
        "and" => logical(Op::And, Op::BvAnd)?,
        "nand" => !logical(Op::And, Op::BvAnd)?,
        "or" => logical(Op::Or, Op::BvOr)?,
        "nor" => !logical(Op::Or, Op::BvOr)?,
        "xor" | "xnor" => {
            let differs = on_words(Op::BvXor).map(|word| if width == 1 { first.xor(last) } else { word })?;
            if name == "xor" { differs } else { !differs }
        }
        "rol" | "ror" => on_words(Op::BvShl).map(|_| a.rotate(b, name == "rol"))?,
        "sll" => on_words(Op::BvShl)?,
        "srl" => on_words(Op::BvLshr)?,
        "sra" => on_words(Op::BvAshr)?,
        "add" => on_words(Op::BvAdd)?,
        "sub" => on_words(Op::BvSub)?,
        "mul" => on_words(Op::BvMul)?,
        "udiv" => on_words(Op::BvUdiv)?,
        "sdiv" => on_words(Op::BvSdiv)?,
        "urem" => on_words(Op::BvUrem)?,
        "srem" => on_words(Op::BvSrem)?,
        "smod" => on_words(Op::BvSmod)?,
        "saddo" | "uaddo" => overflows(Op::BvAdd, 1)?,
        "ssubo" | "usubo" => overflows(Op::BvSub, 1)?,
        "smulo" | "umulo" => overflows(Op::BvMul, width)?,
        "sdivo" => {
            on_words(Op::BvSdiv).and(constant(-1)).map(|ones| b.equals(ones).and(a.bit(width - 1)).and(a.equals(-a)))?
        }
        "udivo" => on_words(Op::BvUdiv).map(|_| Expr::bool(false))?,
        "concat" => on_words(Op::Concat)?,
        "ite" => Expr::try_apply(Op::Ite, operands)?,
        "read" => Expr::try_apply(Op::Select, &[first, b])?,
        "write" => Expr::try_apply(Op::Store, &[first, as_word(operands[1]), b])?,
        _ => return None,
    }))
}
