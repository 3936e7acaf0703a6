//! Expressions and temporal formulas, with the precedences of NuSMV.

use theta_core::Result;
use theta_core::expr::{Expr, Integer, Natural, Sort};
use theta_core::syntax::Span;

use super::ast::{Kind, Node};
use super::grammar::{BRANCHING, COMPARISON, FUNCTIONS, LEVELS, LINEAR, Operators, SUM, UNTIL};
use super::lexer::Token;
use super::parser::Parser;
use theta_engines::temporal::Logic;

impl<'s> Parser<'s> {
    pub fn with_operators<T>(&mut self, operators: Operators, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.operators, operators);
        let parsed = parse(self);
        self.operators = outer;
        parsed
    }

    /// A node from `start` to the last token taken.
    pub fn node(&self, start: Span, kind: Kind<'s>) -> Result<Node<'s>> {
        let (source, span) = (self.tokens.source(), start.to(self.tokens.previous()));
        let mut logic = Logic::Invariant;
        if let Kind::Apply(operator, operands) = &kind {
            let own = [(&BRANCHING[..], Logic::Branching), (&LINEAR, Logic::Linear)];
            let own = own.into_iter().filter(|(operators, _)| operators.contains(operator)).map(|(_, logic)| logic);
            for part in operands.iter().map(|operand| operand.logic).chain(own) {
                match (logic, part) {
                    (Logic::Invariant, _) => logic = part,
                    _ if part == logic || part == Logic::Invariant => {}
                    _ => return Err(source.error(span, "this mixes CTL and LTL operators; CTL* is not supported")),
                }
            }
        }
        Ok(Node { source, span, kind, logic })
    }

    /// Items between commas, and the closing token.
    pub fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return Err(self.tokens.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn name(&mut self) -> Result<Node<'s>> {
        if self.at_section() {
            return Err(self.tokens.expected("a name"));
        }
        let token = self.tokens.expect_kind(Token::Name, "a name")?;
        self.node(token.span, Kind::Name(token.text))
    }

    /// A name with fields and indices.
    pub fn path(&mut self) -> Result<Node<'s>> {
        let name = self.name()?;
        self.selectors(name)
    }

    pub fn expression(&mut self) -> Result<Node<'s>> {
        self.binary(0)
    }

    /// An expression whose operators are at this level or tighter.
    pub fn binary(&mut self, loosest: usize) -> Result<Node<'s>> {
        let (start, mut depth) = (self.tokens.peek().span, 0);
        let mut left = self.unary()?;
        loop {
            let operator = self.tokens.peek().text;
            let level = LEVELS.iter().position(|operators| operators.contains(&operator));
            let Some(level) = level.filter(|&level| level >= loosest && (level != UNTIL || self.operators.linear))
            else {
                (0..depth).for_each(|_| self.tokens.leave());
                return Ok(left);
            };
            self.tokens.enter()?;
            let at = self.tokens.advance().span;
            depth += 1;
            let mut operands = vec![left];
            if operator == "?" {
                operands.push(self.expression()?);
                self.tokens.expect(":")?;
            }
            operands.push(self.binary(level + usize::from(!matches!(operator, "->" | "?")))?);
            while matches!(operator, "&" | "|" | "+" | "union") && self.tokens.eat(operator) {
                operands.push(self.binary(level + 1)?);
            }
            let is_beside_arithmetic = loosest == SUM + 1 || ["+", "-", "*", "/"].contains(&self.tokens.peek().text);
            if operator == "mod" && is_beside_arithmetic {
                self.file.bare_mod.get_or_insert((self.tokens.source(), at));
            }
            left = self.node(start, Kind::Apply(operator, operands))?;
        }
    }

    fn unary(&mut self) -> Result<Node<'s>> {
        self.tokens.enter()?;
        let (first, Operators { branching, linear }) = (self.tokens.peek(), self.operators);
        let node = match first.text {
            "!" | "-" | "+" => {
                self.tokens.advance();
                let operand = self.unary()?;
                self.node(first.span, Kind::Apply(if first.text == "-" { "neg" } else { first.text }, vec![operand]))?
            }
            "A" | "E" if branching && self.tokens.lookahead(1).text == "[" => self.quantified_until()?,
            operator
                if branching && BRANCHING[..10].contains(&operator) || linear && LINEAR[..7].contains(&operator) =>
            {
                self.tokens.advance();
                let bounds = match operator {
                    "ABG" | "ABF" | "EBG" | "EBF" => self.steps("..")?,
                    "G" | "F" | "H" | "O" if self.tokens.eat("[") => {
                        self.steps(",").and_then(|bounds| self.tokens.expect("]").map(|_| bounds))?
                    }
                    _ => Vec::new(),
                };
                let operands = [self.binary(COMPARISON)?].into_iter().chain(bounds).collect();
                self.node(first.span, Kind::Apply(operator, operands))?
            }
            _ => self.primary().and_then(|primary| self.selectors(primary))?,
        };
        self.tokens.leave();
        Ok(node)
    }

    fn steps(&mut self, separator: &str) -> Result<Vec<Node<'s>>> {
        let low = self.primary()?;
        self.tokens.expect(separator)?;
        Ok(vec![low, self.primary()?])
    }

    fn quantified_until(&mut self) -> Result<Node<'s>> {
        let quantifier = self.tokens.advance();
        self.tokens.expect("[")?;
        let left = self.with_operators(Operators { branching: true, linear: false }, Self::expression)?;
        let bounds =
            if self.tokens.eat("BU") { self.steps("..")? } else { self.tokens.expect("U").map(|_| Vec::new())? };
        let right = self.expression()?;
        self.tokens.expect("]")?;
        let operator =
            [["EBU", "EU"], ["ABU", "AU"]][usize::from(quantifier.text == "A")][usize::from(bounds.is_empty())];
        self.node(quantifier.span, Kind::Apply(operator, [left, right].into_iter().chain(bounds).collect()))
    }

    fn selectors(&mut self, mut node: Node<'s>) -> Result<Node<'s>> {
        let (start, mut depth) = (node.span, 0);
        while self.tokens.at(".") || self.tokens.at("[") {
            self.tokens.enter()?;
            depth += 1;
            let kind = if self.tokens.advance().text == "." {
                let kind = self.tokens.peek().kind.filter(|&kind| kind == Token::Number).unwrap_or(Token::Name);
                Kind::Field(node.into(), self.tokens.expect_kind(kind, "a name")?.text)
            } else {
                let mut operands = vec![node, self.expression()?];
                if self.tokens.eat(":") {
                    operands.push(self.expression()?);
                }
                self.tokens.expect("]")?;
                Kind::Apply(if operands.len() == 2 { "[]" } else { "[:]" }, operands)
            };
            node = self.node(start, kind)?;
        }
        (0..depth).for_each(|_| self.tokens.leave());
        Ok(node)
    }

    fn primary(&mut self) -> Result<Node<'s>> {
        let is_open = matches!(self.tokens.peek().text, "(" | "{" | "[");
        if self.at_section() || self.tokens.at("esac") || self.tokens.peek().kind == Some(Token::Symbol) && !is_open {
            return Err(self.tokens.expected("an expression"));
        }
        let (token, source) = (self.tokens.advance(), self.tokens.source());
        let kind = match (token.text, token.kind) {
            ("(", _) => {
                let inner = self.expression()?;
                return Ok(Node { span: token.span.to(self.tokens.expect(")")?), ..inner });
            }
            ("{", _) => Kind::Apply("{}", self.list("}", Self::expression)?),
            ("[", _) => Kind::Apply("array", self.list("]", Self::expression)?),
            ("TRUE" | "FALSE", _) => Kind::Truth(token.text == "TRUE"),
            ("case", _) => {
                let mut operands = Vec::new();
                while !self.tokens.eat("esac") {
                    for end in [":", ";"] {
                        operands.push(self.expression()?);
                        self.tokens.expect(end)?;
                    }
                }
                Kind::Apply("case", operands)
            }
            (_, Some(Token::Real)) => return Err(source.error(token.span, "real numbers are not supported")),
            (digits, Some(Token::Number)) => {
                let number = digits.parse::<u64>().map_err(|_| source.error(token.span, "this number is too large"))?;
                Kind::Number(Integer::from(number))
            }
            (text, Some(Token::Word)) => word(text).map_err(|cause| source.error(token.span, cause))?,
            (name, _) if self.tokens.at("(") => match FUNCTIONS.contains(&name) && self.tokens.eat("(") {
                true => Kind::Apply(name, self.list(")", Self::expression)?),
                false => return Err(source.error(token.span, format!("`{name}(...)` is not supported here"))),
            },
            (name, _) => Kind::Name(name),
        };
        match &kind {
            Kind::Apply(_, operands) if operands.is_empty() => {
                Err(source.error(token.span.to(self.tokens.previous()), "this cannot be empty"))
            }
            _ => self.node(token.span, kind),
        }
    }
}

/// A constant such as `0ub4_1010`.
fn word(text: &str) -> Result<Kind<'static>, String> {
    let (signed, rest) = (text.starts_with("0s"), text[1..].trim_start_matches(['u', 's']));
    let (width, digits) = rest[1..].split_once('_').unwrap_or_default();
    let digits = digits.replace('_', "");
    let radix: u32 = match rest[..1].to_ascii_lowercase().as_str() {
        "b" => 2,
        "o" => 8,
        "d" => 10,
        _ => 16,
    };
    let width = match width {
        "" if radix == 10 => return Err("a decimal word needs its width".into()),
        "" => u32::try_from(digits.len() * radix.ilog2() as usize).unwrap_or(u32::MAX),
        _ => width.parse().unwrap_or(u32::MAX),
    };
    Sort::BitVec(width).check()?;
    let value = Natural::from_str_radix(&digits, radix).map_err(|_| format!("these are no digits in base {radix}"))?;
    // The least signed value is written as the negation of its size.
    let end = if signed && radix == 10 {
        (Natural::ONE << (width as usize - 1)) + 1u8
    } else {
        Natural::ONE << width as usize
    };
    if value >= end {
        return Err(format!("this does not fit in {width} bits"));
    }
    Ok(Kind::Word(Expr::bv(value, width), signed))
}
