//! Results that SMT-LIB leaves open. Our operators give each one value, on which a model's verdict must not depend.

use std::cell::RefCell;

use indexmap::IndexMap;

use super::{Expr, Integer, Op, Sort, Var, VarSet};

/// The variables that stand for the undefined results in a model, such as that of a division by zero.
///
/// A front end must let each take any value whenever its term is evaluated.
///
/// ```
/// use theta_logic::expr::{Expr, Op, Sort, Undefined, Var};
///
/// let (x, undefined) = (Var::new("x", Sort::Int).expr(), Undefined::default());
/// assert_eq!(undefined.apply(Op::Div, &[x, Expr::int(2)]), x.binary(Op::Div, Expr::int(2)));
/// let quotient = undefined.apply(Op::Div, &[x, Expr::int(0)]);
/// assert_eq!(undefined.vars_in([quotient])[0].expr(), quotient);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Undefined(RefCell<IndexMap<Var, Expr>>);

impl Undefined {
    /// Those of its variables that some terms have.
    pub fn vars_in(&self, terms: impl IntoIterator<Item = Expr>) -> Vec<Var> {
        let all = self.0.borrow();
        if all.is_empty() {
            Vec::new()
        } else {
            Expr::vars_of(terms).into_iter().filter(|var| all.contains_key(var)).collect()
        }
    }

    /// The condition under which one of its variables is the result. Elsewhere its value does not matter.
    pub fn condition(&self, var: Var) -> Option<Expr> {
        self.0.borrow().get(&var).copied()
    }

    /// An operation whose result is a new variable where SMT-LIB does not define it. The operands must fit the operator.
    pub fn apply(&self, op: Op, operands: &[Expr]) -> Expr {
        let (total, is_undefined) = match (op, operands) {
            (Op::Div | Op::Mod, &[dividend, divisor]) => {
                let is_positive =
                    divisor.as_var().is_some_and(|var| var.range().is_some_and(|(low, _)| *low > Integer::ZERO));
                (dividend.binary(op, divisor), divisor.equals(Expr::zero(divisor.sort())).and(Expr::bool(!is_positive)))
            }
            (Op::FpToBv(_, rounding, _), &[float]) => {
                // Ours gives 0 for what does not fit.
                let (bits, whole) = (float.unary(op), float.unary(Op::FpRound(rounding)));
                (bits, bits.equals(Expr::zero(bits.sort())).and(!is_zero(whole)))
            }
            _ => return Expr::apply(op, operands),
        };
        if is_undefined.is_false() { total } else { is_undefined.ite(self.fresh(total.sort(), is_undefined), total) }
    }

    /// Whether the minimum or the maximum of two floats is the second though neither is less. Of two zeros it may be.
    pub fn prefers_second(&self, first: Expr, second: Expr) -> Expr {
        let is_open = is_zero(first).and(is_zero(second));
        if is_open.is_false() { is_open } else { is_open.and(self.fresh(Sort::Bool, is_open)) }
    }

    /// How many variables it has made.
    pub(super) fn count(&self) -> usize {
        self.0.borrow().len()
    }

    /// The body of a quantifier with a value for its bound variable. As if the instance had been written out, it has
    /// variables and conditions of its own in place of all but the first `outer`, which were made outside the body.
    pub(super) fn instance(&self, body: Expr, outer: usize, value: impl Fn(Var) -> Option<Expr>) -> Expr {
        let used: VarSet = body.vars().into_iter().map(|var| var.at(0)).collect();
        let inner = self.0.borrow()[outer..].iter().map(|(&var, &condition)| (var, condition)).collect::<Vec<_>>();
        let instantiate = |term: Expr, renewed: &IndexMap<Var, Expr>| {
            term.substitute(|var| value(var).or_else(|| Some(renewed.get(&var.at(0))?.at(var.version()))))
        };
        // A condition has only variables that were made before its own.
        let mut renewed = IndexMap::new();
        for (var, condition) in inner.into_iter().filter(|(var, _)| used.contains(var)) {
            let own = self.fresh(var.sort(), instantiate(condition, &renewed));
            renewed.insert(var, own);
        }
        instantiate(body, &renewed)
    }

    fn fresh(&self, sort: Sort, condition: Expr) -> Expr {
        let mut vars = self.0.borrow_mut();
        let var = Var::new(format!("$undefined{}", vars.len() + 1), sort);
        vars.insert(var, condition);
        var.expr()
    }
}

fn is_zero(float: Expr) -> Expr {
    float.binary(Op::FpEq, Expr::zero(float.sort()))
}
