//! Expressions, by precedence climbing. The precedences are those of UPPAAL since 4.1, where `not` is `!`.

use theta_core::Result;
use theta_core::syntax::Span;

use super::ast::{Binder, Expr, ExprKind, Quantifier};
use super::lexer::Kind;
use super::parser::Parser;
use super::words::Operators;
use crate::network::BinaryOp;

const DISJUNCTION: u8 = 1;
const CONJUNCTION: u8 = 2;
const EQUALITY: u8 = 6;
const ORDER: u8 = 7;

fn operator(text: &str) -> Option<(u8, BinaryOp)> {
    Some(match text {
        "|" => (3, BinaryOp::BitOr),
        "^" => (4, BinaryOp::BitXor),
        "&" => (5, BinaryOp::BitAnd),
        "==" => (EQUALITY, BinaryOp::Equal),
        "!=" => (EQUALITY, BinaryOp::NotEqual),
        "<" => (ORDER, BinaryOp::Less),
        "<=" => (ORDER, BinaryOp::LessOrEqual),
        ">=" => (ORDER, BinaryOp::GreaterOrEqual),
        ">" => (ORDER, BinaryOp::Greater),
        "<?" => (8, BinaryOp::Minimum),
        ">?" => (8, BinaryOp::Maximum),
        "<<" => (9, BinaryOp::ShiftLeft),
        ">>" => (9, BinaryOp::ShiftRight),
        "+" => (10, BinaryOp::Add),
        "-" => (10, BinaryOp::Subtract),
        "*" => (11, BinaryOp::Multiply),
        "/" => (11, BinaryOp::Divide),
        "%" => (11, BinaryOp::Remainder),
        _ => return None,
    })
}

pub(super) fn integer(value: i32, span: Span) -> Expr {
    Expr { kind: ExprKind::Integer(value), span }
}

pub(super) fn not(operand: Expr) -> Expr {
    Expr { span: operand.span, kind: ExprKind::Not(Box::new(operand)) }
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        let outer = std::mem::take(&mut self.operators);
        let expression = self.choice_or_assignment();
        self.operators = outer;
        expression
    }

    /// Passes an operator, and keeps its place if it is the first that `is_ambiguous`.
    fn take_operator(&mut self, is_ambiguous: impl FnOnce(&mut Operators) -> bool) {
        let span = self.cursor.advance().span;
        if is_ambiguous(&mut self.operators) {
            self.ambiguous.get_or_insert(span);
        }
    }

    fn choice_or_assignment(&mut self) -> Result<Expr> {
        self.nested(|this| {
            let left = this.binary(DISJUNCTION)?;
            let (start, text) = (left.span, this.ahead(0));
            let compound = text.strip_suffix('=').and_then(operator).filter(|(_, op)| !op.is_comparison());
            let kind = if text == "?" && !matches!(this.ahead(1), ";" | "}" | "") {
                this.take_operator(Operators::add_choice_or_assignment);
                let then = this.expression()?;
                this.cursor.expect(":")?;
                ExprKind::If(Box::new([left, then, this.choice_or_assignment()?]))
            } else if text == "=" || text == ":=" || compound.is_some() {
                this.take_operator(Operators::add_choice_or_assignment);
                ExprKind::Assign(compound.map(|(_, op)| op), Box::new([left, this.choice_or_assignment()?]))
            } else {
                return Ok(left);
            };
            Ok(Expr { kind, span: this.since(start) })
        })
    }

    /// A guard or an invariant, in which UPPAAL 3 writes a comma for `&&`.
    pub fn conjunction(&mut self) -> Result<Expr> {
        let start = self.cursor.peek().span;
        let parts = self.list(Self::expression)?;
        self.saw_legacy |= parts.len() > 1;
        Ok(Expr { kind: ExprKind::And(parts), span: self.since(start) })
    }

    fn binary(&mut self, least: u8) -> Result<Expr> {
        let start = self.cursor.peek().span;
        let mut left = self.prefix()?;
        // A chain makes the tree deeper as brackets do, so it counts against the same limit.
        let mut depth = 0;
        loop {
            let text = self.ahead(0);
            let level = match text {
                "||" => DISJUNCTION,
                "&&" => CONJUNCTION,
                "or" | "imply" | "xor" if !self.is_tchecker => DISJUNCTION,
                "and" if !self.is_tchecker => CONJUNCTION,
                "**" => return Err(self.unsupported("powers")),
                _ => operator(text).map_or(0, |(level, _)| level),
            };
            if level < least {
                break;
            }
            self.take_operator(|operators| operators.add_binary(text));
            if self.is_tchecker && (level == EQUALITY || level == ORDER) {
                left = self.comparison(left, text, start)?;
                continue;
            }
            let right = self.binary(level + 1)?;
            if let ("&&" | "and", ExprKind::And(parts)) | ("||" | "or", ExprKind::Or(parts)) = (text, &mut left.kind) {
                parts.push(right);
                left.span = self.since(start);
                continue;
            }
            self.cursor.enter()?;
            depth += 1;
            let kind = match (text, operator(text)) {
                (_, Some((_, op))) => ExprKind::Binary(op, Box::new([left, right])),
                ("imply", _) => ExprKind::Or(vec![not(left), right]),
                ("xor", _) => ExprKind::Binary(BinaryOp::NotEqual, Box::new([not(left), not(right)])),
                _ if level == CONJUNCTION => ExprKind::And(vec![left, right]),
                _ => ExprKind::Or(vec![left, right]),
            };
            left = Expr { kind, span: self.since(start) };
        }
        (0..depth).for_each(|_| self.cursor.leave());
        Ok(left)
    }

    /// The rest of one of TChecker's comparisons. There `a < b <= c` means `a < b && b <= c`, and no other chain is allowed.
    fn comparison(&mut self, mut left: Expr, first: &str, start: Span) -> Result<Expr> {
        let comparing = |text| operator(text).filter(|(level, _)| [EQUALITY, ORDER].contains(level)).map(|(_, op)| op);
        let is_less = |op| matches!(op, BinaryOp::Less | BinaryOp::LessOrEqual);
        let (mut next, mut parts) = (comparing(first), Vec::new());
        while let Some(op) = next {
            let right = self.binary(ORDER + 1)?;
            let kind = ExprKind::Binary(op, Box::new([left, right.clone()]));
            parts.push(Expr { kind, span: self.since(start) });
            (left, next) = (right, comparing(self.ahead(0)));
            if next.is_some_and(|next| parts.len() > 1 || !is_less(op) || !is_less(next)) {
                return Err(self.unsupported("chains of comparisons other than two of `<` and `<=`"));
            }
            next.iter().for_each(|_| _ = self.cursor.advance());
        }
        Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            Expr { kind: ExprKind::And(parts), span: self.since(start) }
        })
    }

    fn prefix(&mut self) -> Result<Expr> {
        let (start, text) = (self.cursor.peek().span, self.ahead(0));
        let is_word = !self.is_tchecker && (text == "not" || self.ahead(1) == "(" && self.ahead(3) == ":");
        let is_prefix = matches!(text, "!" | "-" | "+" | "~" | "++" | "--")
            || is_word && matches!(text, "not" | "forall" | "exists" | "sum");
        if !is_prefix {
            return self.postfix();
        }
        self.cursor.advance();
        let kind = self.nested(|this| {
            let with = |op, value, operand| ExprKind::Binary(op, Box::new([integer(value, start), operand]));
            let step = |op, operand| ExprKind::Assign(Some(op), Box::new([operand, integer(1, start)]));
            Ok(match text {
                "!" if this.is_tchecker => not(this.binary(EQUALITY)?).kind,
                "!" => not(this.prefix()?).kind,
                "not" => {
                    this.operators.add_not();
                    not(this.prefix()?).kind
                }
                "-" if this.cursor.eat("2147483648") => ExprKind::Integer(i32::MIN),
                "-" => with(BinaryOp::Subtract, 0, this.prefix()?),
                "+" => this.prefix()?.kind,
                "~" => with(BinaryOp::BitXor, -1, this.prefix()?),
                "++" | "--" if this.is_tchecker => this.prefix()?.kind,
                "++" => step(BinaryOp::Add, this.prefix()?),
                "--" => step(BinaryOp::Subtract, this.prefix()?),
                "forall" => this.quantified(Quantifier::ForAll)?,
                "exists" => this.quantified(Quantifier::Exists)?,
                _ => this.quantified(Quantifier::Sum)?,
            })
        })?;
        Ok(Expr { kind, span: self.since(start) })
    }

    fn quantified(&mut self, quantifier: Quantifier) -> Result<ExprKind> {
        self.cursor.expect("(")?;
        let binder = self.binder()?;
        self.cursor.expect(")")?;
        Ok(ExprKind::Quantified(quantifier, Box::new(binder), Box::new(self.expression()?)))
    }

    pub fn binder(&mut self) -> Result<Binder> {
        let name = self.name()?;
        self.cursor.expect(":")?;
        Ok(Binder { name, range: self.type_()? })
    }

    pub fn postfix(&mut self) -> Result<Expr> {
        let start = self.cursor.peek().span;
        let (mut operand, mut depth) = (self.primary()?, 0);
        loop {
            let text = self.ahead(0);
            match text {
                "[" | "(" | "." => {}
                "++" | "--" | "'" if !self.is_tchecker => {}
                _ => break,
            }
            self.cursor.advance();
            self.cursor.enter()?;
            depth += 1;
            let kind = match text {
                "[" => {
                    let index = self.expression()?;
                    self.cursor.expect("]")?;
                    ExprKind::Index(Box::new([operand, index]))
                }
                "(" => ExprKind::Call(Box::new(operand), self.list_until(")", Self::expression)?),
                "'" => ExprKind::Rate(Box::new(operand)),
                "." => ExprKind::Field(Box::new(operand), self.name()?),
                _ => ExprKind::PostIncrement(Box::new(operand), if text == "++" { 1 } else { -1 }),
            };
            operand = Expr { kind, span: self.since(start) };
        }
        (0..depth).for_each(|_| self.cursor.leave());
        Ok(operand)
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.cursor.peek();
        let kind = match (token.kind, token.text) {
            (Some(Kind::Decimal), _) => ExprKind::Decimal,
            (Some(Kind::Text), _) => return Err(self.unsupported("strings")),
            (Some(Kind::Integer), digits) => ExprKind::Integer(digits.parse().map_err(|_| {
                self.cursor.source().error(token.span, "this number is too large for a 32-bit integer")
            })?),
            (_, "(") => {
                self.cursor.advance();
                let inner = self.expression()?;
                self.cursor.expect(")")?;
                return Ok(Expr { span: self.since(token.span), ..inner });
            }
            (_, "if") if self.is_tchecker => {
                let mut part = |word| self.cursor.expect(word).and_then(|_| self.expression());
                let parts = [part("if")?, part("then")?, part("else")?];
                return Ok(Expr { kind: ExprKind::If(Box::new(parts)), span: self.since(token.span) });
            }
            (_, "spawn" | "numOf" | "foreach") if !self.is_tchecker && self.is_name(1) => {
                return Err(self.unsupported("dynamic templates"));
            }
            _ if self.is_name(0) => {
                return self.name().map(|name| Expr { kind: ExprKind::Name(name.text), span: name.span });
            }
            (_, "true") => ExprKind::Integer(1),
            (_, "false") => ExprKind::Integer(0),
            (_, "deadlock") => ExprKind::Deadlock,
            _ => return Err(self.cursor.expected("an expression")),
        };
        Ok(Expr { kind, span: self.cursor.advance().span })
    }
}
