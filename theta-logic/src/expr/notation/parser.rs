//! Reading and type-checking terms, by precedence climbing.

use indexmap::IndexMap;

use super::{INFIX, Level, PREFIX, ROUNDINGS, TokenKind, Tokens};
use crate::expr::{Expr, Op, Rounding, Sort, Undefined, Var};
use crate::syntax::{Span, Token, suggestion};
use crate::{Error, Result};

/// What names stand for.
pub type Scope = IndexMap<String, Expr>;

const EVEN: Rounding = Rounding::NearestEven;

/// Whether a word is part of the notation, so that nothing can be named by it.
pub fn is_reserved(word: &str) -> bool {
    const WORDS: &str = "if then else not true false default forall exists bvneg bvpos fppos fpsqrt fproundtoint \
        fptofp fpfrombv fptobv fpfrombits bvtoint inttobv";
    level(word).is_some() || PREFIX.iter().any(|(name, _)| *name == word) || WORDS.split(' ').any(|name| name == word)
}

fn level(word: &str) -> Option<Level> {
    Some(match word {
        "iff" | "equal" => Level::Iff,
        "imply" => Level::Imply,
        "fpmin" | "fpmax" => Level::Extremum,
        "or" => Level::Or,
        "xor" => Level::Xor,
        "and" => Level::And,
        "=" | "/=" | "==" => Level::Equality,
        "<" | "<=" | ">" | ">=" | "bvult" | "bvugt" | "bvuge" | "bvslt" | "bvsgt" | "bvsge" => Level::Relation,
        "bvrol" | "bvror" => Level::Shift,
        "+" | "-" | "fpadd" | "fpsub" => Level::Sum,
        "*" | "/" | "rem" | "fpmul" | "fpdiv" => Level::Product,
        "++" => Level::Concat,
        "bv_zero_extend" | "bv_sign_extend" => Level::Extension,
        _ => INFIX.iter().find(|(name, ..)| *name == word)?.2,
    })
}

/// Reads terms from tokens. A primed term is the term over the next [version](crate::expr::Var::at) of its variables.
pub struct Parser<'p, 's> {
    pub(super) tokens: &'p mut Tokens<'s>,
    scope: &'p Scope,
    bound: Vec<(&'s str, Expr)>,
    primes: bool,
    undefined: Option<&'p Undefined>,
    /// Whether `<-` ends the term, as in `a[i <- 1]`, rather than being "less than minus".
    in_index: bool,
}

impl<'p, 's> Parser<'p, 's> {
    /// A parser that refuses primes.
    pub fn new(tokens: &'p mut Tokens<'s>, scope: &'p Scope) -> Self {
        Parser { tokens, scope, bound: Vec::new(), primes: false, undefined: None, in_index: false }
    }

    /// Lets variables be primed, once.
    pub fn with_primes(self) -> Self {
        Parser { primes: true, ..self }
    }

    /// Reads a division by zero and its like as any value, if it is given a place for their variables.
    pub fn with_undefined(self, undefined: Option<&'p Undefined>) -> Self {
        Parser { undefined, ..self }
    }

    /// Reads a term.
    pub fn expr(&mut self) -> Result<Expr> {
        self.delimited(false)
    }

    /// Reads a term that must be of `sort`.
    pub fn expr_of(&mut self, sort: Sort) -> Result<Expr> {
        let start = self.tokens.peek().span;
        match self.expr()? {
            expr if expr.sort() == sort => Ok(expr),
            expr => {
                Err(self.error(start.to(self.tokens.previous()), format!("expected {sort}, found {}", expr.sort())))
            }
        }
    }

    pub(super) fn index(&mut self) -> Result<Expr> {
        self.delimited(true)
    }

    fn delimited(&mut self, in_index: bool) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.in_index, in_index);
        let expr = self.above(Level::If);
        self.in_index = outer;
        expr
    }

    fn at_arrow(&self) -> bool {
        let second = self.tokens.lookahead(1);
        self.tokens.at("<") && second.text == "-" && second.span.start == self.tokens.peek().span.end
    }

    pub(super) fn arrow(&mut self) -> Result<()> {
        if !self.at_arrow() {
            return Err(self.tokens.expected("`<-`"));
        }
        self.tokens.rewind(self.tokens.mark() + 2);
        Ok(())
    }

    pub(super) fn error(&self, span: Span, message: impl Into<String>) -> Error {
        self.tokens.source().error(span, message)
    }

    /// Applies an operator, lifting integers to rationals where they meet one.
    pub(super) fn apply(&self, word: &str, span: Span, op: Op, operands: &[Expr]) -> Result<Expr> {
        let apply = |operands: &[Expr]| {
            let total = Expr::try_apply(op, operands)?;
            Some(self.undefined.map_or(total, |undefined| undefined.apply(op, operands)))
        };
        let lifted = || {
            operands.iter().find(|operand| operand.sort() == Sort::Rat)?;
            let lift = |&operand: &Expr| if operand.sort() == Sort::Int { operand.unary(Op::ToRat) } else { operand };
            apply(&operands.iter().map(lift).collect::<Vec<_>>())
        };
        apply(operands).or_else(lifted).ok_or_else(|| {
            let sorts: Vec<_> = operands.iter().map(|operand| operand.sort().to_string()).collect();
            self.error(span, format!("`{word}` cannot be applied to {}", sorts.join(" and ")))
        })
    }

    /// Reads a term whose infix operators bind more strongly than `level`.
    fn above(&mut self, level: Level) -> Result<Expr> {
        self.tokens.enter()?;
        let mut left = self.prefix()?;
        while let Some(next) = self.infix_level().filter(|&next| next > level) {
            left = self.infix(left, next)?;
        }
        self.tokens.leave();
        Ok(left)
    }

    fn infix_level(&self) -> Option<Level> {
        level(self.tokens.peek().text).filter(|_| !(self.in_index && self.at_arrow()))
    }

    fn infix(&mut self, left: Expr, level: Level) -> Result<Expr> {
        let Token { text: word, span, .. } = self.tokens.advance();
        match level {
            Level::And | Level::Or => {
                let op = if level == Level::And { Op::And } else { Op::Or };
                let (mut operands, mut span) = (vec![left], span);
                loop {
                    let next = self.above(level)?;
                    self.apply(word, span, op, &[left, next])?;
                    operands.push(next);
                    if !self.tokens.eat(word) {
                        return Ok(Expr::apply(op, &operands));
                    }
                    span = self.tokens.previous();
                }
            }
            Level::Extension => {
                let width = self.sort()?.width();
                let Some(more) = width.checked_sub(left.sort().width()).filter(|_| width > 0) else {
                    return Err(self.error(span, "this needs a bit-vector type at least as wide as its operand"));
                };
                let op = if word == "bv_zero_extend" { Op::ZeroExtend(more) } else { Op::SignExtend(more) };
                self.apply(word, span, op, &[left])
            }
            _ => {
                let rounding = self.rounding();
                let right = self.above(if level == Level::Imply { Level::Iff } else { level })?;
                if matches!(level, Level::Equality | Level::Relation) && self.infix_level() == Some(level) {
                    return Err(self.error(self.tokens.peek().span, "comparisons do not chain; add brackets"));
                }
                self.binary(word, span, rounding, left, right)
            }
        }
    }

    fn binary(&self, word: &str, span: Span, rounding: Rounding, left: Expr, right: Expr) -> Result<Expr> {
        let forward = |op| self.apply(word, span, op, &[left, right]);
        let backward = |op| self.apply(word, span, op, &[right, left]);
        let float = matches!(left.sort(), Sort::Float(_));
        let either = |number, on_floats| if float { on_floats } else { number };
        Ok(match word {
            "iff" | "equal" => forward(Op::And).map(|_| left.equals(right))?,
            "xor" => forward(Op::And).map(|_| left.xor(right))?,
            "imply" => forward(Op::And).map(|_| left.implies(right))?,
            "==" => forward(Op::Eq)?,
            "=" | "/=" => forward(either(Op::Eq, Op::FpEq))?.with_sign(word == "="),
            "<" => forward(either(Op::Lt, Op::FpLt))?,
            "<=" => forward(either(Op::Leq, Op::FpLeq))?,
            ">" => backward(either(Op::Lt, Op::FpLt))?,
            ">=" => backward(either(Op::Leq, Op::FpLeq))?,
            "bvult" | "bvuge" => backward(Op::BvUle)?.with_sign(word == "bvuge"),
            "bvslt" | "bvsge" => backward(Op::BvSle)?.with_sign(word == "bvsge"),
            "bvugt" => !forward(Op::BvUle)?,
            "bvsgt" => !forward(Op::BvSle)?,
            "bvrol" | "bvror" => forward(Op::BvShl).map(|_| left.rotate(right, word == "bvrol"))?,
            "++" => forward(Op::Concat)?,
            "+" => forward(either(Op::Add, Op::FpAdd(rounding)))?,
            "-" if right.sort().is_numeric() => self.apply(word, span, Op::Add, &[left, -right])?,
            "*" => forward(either(Op::Mul, Op::FpMul(rounding)))?,
            "/" => forward(either(Op::Div, Op::FpDiv(rounding)))?,
            "fpadd" => forward(Op::FpAdd(rounding))?,
            "fpsub" | "-" => forward(Op::FpSub(rounding))?,
            "fpmul" => forward(Op::FpMul(rounding))?,
            "fpdiv" => forward(Op::FpDiv(rounding))?,
            "rem" => forward(Op::Mod).map(|rest| right.lt(Expr::int(0)).ite(-rest, rest))?,
            "fpmin" | "fpmax" => {
                let beaten = if word == "fpmin" { backward(Op::FpLt)? } else { forward(Op::FpLt)? };
                let is_preferred = self.undefined.map(|undefined| undefined.prefers_second(left, right));
                beaten.or(left.unary(Op::FpIsNan)).or(Expr::any(is_preferred)).ite(right, left)
            }
            _ => match INFIX.iter().find(|(name, ..)| *name == word) {
                Some(&(_, op, _)) => forward(op)?,
                None => return Err(self.error(span, format!("`{word}` is no infix operator"))),
            },
        })
    }

    /// An optional suffix such as `[RTZ]`.
    fn rounding(&mut self) -> Rounding {
        let word = self.tokens.lookahead(1).text;
        match ROUNDINGS.iter().find(|(name, _)| *name == word) {
            Some(&(_, rounding)) if self.tokens.at("[") && self.tokens.lookahead(2).text == "]" => {
                self.tokens.rewind(self.tokens.mark() + 3);
                rounding
            }
            _ => EVEN,
        }
    }

    fn signedness(&mut self) -> Result<bool> {
        self.bracketed(
            |parser| if parser.tokens.eat("s") { Ok(true) } else { parser.tokens.expect("u").map(|_| false) },
        )
    }

    fn prefix(&mut self) -> Result<Expr> {
        let start = self.tokens.mark();
        let Token { text: word, span, .. } = self.tokens.advance();
        let op = match word {
            "if" => return self.conditional(span),
            "forall" | "exists" => return self.quantifier(word, span),
            "not" => return self.above(Level::Not).and_then(|operand| self.apply(word, span, Op::Not, &[operand])),
            "-" | "+" | "bvneg" | "bvpos" | "fppos" => {
                let operand = self.above(Level::Prefix)?;
                return match (word, operand.sort()) {
                    ("-", Sort::Int | Sort::Rat | Sort::Float(_)) | ("bvneg", Sort::BitVec(_)) => Ok(-operand),
                    ("+", Sort::Int | Sort::Rat) | ("+" | "fppos", Sort::Float(_)) | ("bvpos", Sort::BitVec(_)) => {
                        Ok(operand)
                    }
                    (_, sort) => Err(self.error(span, format!("`{word}` cannot be applied to {sort}"))),
                };
            }
            "fpsqrt" => Op::FpSqrt(self.rounding()),
            "fproundtoint" => Op::FpRound(self.rounding()),
            "fptofp" => Op::FpToFp(self.float_format()?, self.rounding()),
            "fpfrombits" => Op::FpFromBits(self.float_format()?),
            "fpfrombv" => {
                let (format, signed) = (self.float_format()?, self.signedness()?);
                Op::FpFromBv(format, self.rounding(), signed)
            }
            "fptobv" => {
                let token =
                    self.bracketed(|parser| parser.tokens.expect_kind(TokenKind::Width, "a width such as `32's`"))?;
                let width = self.width(&token.text[..token.text.len() - 2], token.span)?;
                Op::FpToBv(width, self.rounding(), token.text.ends_with('s'))
            }
            "bvtoint" => Op::BvToInt(self.signedness()?),
            "inttobv" => Op::IntToBv(self.bracketed(Self::size)?),
            _ => match PREFIX.iter().find(|(name, _)| *name == word) {
                Some(&(_, op)) => op,
                None => {
                    self.tokens.rewind(start);
                    return self.postfix();
                }
            },
        };
        let operand = self.above(Level::Prefix)?;
        self.apply(word, span, op, &[operand])
    }

    /// A chain of `else if` is read in a loop, so that its length does not count as nesting.
    fn conditional(&mut self, span: Span) -> Result<Expr> {
        let mut arms = Vec::new();
        loop {
            let condition = self.expr_of(Sort::Bool)?;
            self.tokens.expect("then")?;
            arms.push((condition, self.expr()?));
            self.tokens.expect("else")?;
            if !self.tokens.eat("if") {
                break;
            }
        }
        let last = self.above(Level::If)?;
        arms.into_iter()
            .try_rfold(last, |rest, (condition, then)| self.apply("if", span, Op::Ite, &[condition, then, rest]))
    }

    /// A quantifier over Booleans is written out. Any other would leave the decidable fragments.
    fn quantifier(&mut self, word: &str, span: Span) -> Result<Expr> {
        let outer = self.bound.len();
        self.tokens.expect("(")?;
        while self.bound.len() == outer || self.tokens.eat(",") {
            let name = self.tokens.expect_kind(TokenKind::Word, "a name")?.text;
            self.tokens.expect(":")?;
            if self.sort()? != Sort::Bool || self.bound.len() == 12 {
                return Err(self.error(span, format!("`{word}` is supported over at most 12 variables of type bool")));
            }
            self.bound.push((name, Var::new(format!("{name}#{}", self.bound.len()), Sort::Bool).expr()));
        }
        self.tokens.expect(")")?;
        let undefined_outside = self.undefined.map_or(0, Undefined::count);
        let mut body = self.above(Level::Imply)?;
        for (_, bound) in self.bound.split_off(outer) {
            let with = |truth| {
                let value = |var: Var| (var.at(0).expr() == bound).then(|| Expr::bool(truth));
                match self.undefined {
                    Some(undefined) => undefined.instance(body, undefined_outside, value),
                    None => body.substitute(value),
                }
            };
            body =
                self.apply(word, span, if word == "forall" { Op::And } else { Op::Or }, &[with(false), with(true)])?;
        }
        Ok(body)
    }

    fn postfix(&mut self) -> Result<Expr> {
        let mut expr = self.primary()?;
        loop {
            let span = self.tokens.peek().span;
            if self.tokens.eat("'") {
                if !self.primes || expr.vars().iter().any(|var| var.version() > 0) {
                    return Err(self.error(span, "a variable can be primed only in a transition, and only once"));
                }
                expr = expr.at(1);
            } else if self.tokens.at("[") {
                expr = self.bracketed(|parser| parser.access(expr, span))?;
            } else {
                return Ok(expr);
            }
        }
    }

    fn access(&mut self, whole: Expr, span: Span) -> Result<Expr> {
        if self.tokens.lookahead(1).text == ":" {
            let end = self.size()?;
            self.tokens.expect(":")?;
            let start = self.size()?;
            return self.apply(&format!("[{end}:{start}]"), span, Op::Extract(end.wrapping_sub(1), start), &[whole]);
        }
        let index = self.index()?;
        if self.tokens.at("]") {
            return self.apply("[]", span, Op::Select, &[whole, index]);
        }
        self.arrow()?;
        let element = self.expr()?;
        self.apply("<-", span, Op::Store, &[whole, index, element])
    }

    fn primary(&mut self) -> Result<Expr> {
        let Token { kind, text, span, .. } = self.tokens.peek();
        match kind {
            Some(TokenKind::Number) => self.number(),
            Some(TokenKind::Bits) => self.bits_or_float(),
            _ if self.tokens.eat("true") || self.tokens.eat("false") => Ok(Expr::bool(text == "true")),
            _ if self.tokens.eat("[") => self.array(span),
            _ if self.tokens.eat("(") => {
                let inner = self.expr()?;
                self.tokens.expect(")")?;
                Ok(inner)
            }
            Some(TokenKind::Word) if !is_reserved(text) => {
                self.tokens.advance();
                let bound = self.bound.iter().rfind(|(name, _)| *name == text).map(|(_, expr)| expr);
                bound.or_else(|| self.scope.get(text)).copied().ok_or_else(|| {
                    self.error(span, format!("`{text}` is not declared{}", suggestion(text, self.scope.keys())))
                })
            }
            _ => Err(self.tokens.expected("an expression")),
        }
    }
}
