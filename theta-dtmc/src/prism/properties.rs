//! The grammar of properties and of files of them.

use theta_core::Result;
use theta_core::syntax::{Cursor, Source, Span};

use super::ast::{Expr, ExprKind, Measure, Path, Properties, Reward, Temporal};
use super::lexer::Kind;
use super::operators::Comparison;
use super::parser::Parser;

pub(crate) fn parse_properties(source: &Source) -> Result<Properties> {
    let mut parser = Parser { cursor: Cursor::new(source)?, in_property: true };
    let mut properties = Properties::default();
    while !parser.cursor.at_end() {
        if let Some(definition) = parser.definition()? {
            properties.definitions.push(definition);
            continue;
        }
        let is_named = parser.cursor.peek().kind == Some(Kind::Text) && parser.cursor.lookahead(1).text == ":";
        let name = is_named.then(|| parser.quoted().inspect(|_| _ = parser.cursor.advance())).transpose()?;
        let query = parser.expression()?;
        let next = parser.cursor.peek().span;
        let ends_line = source.text()[query.span.end as usize..next.start as usize].contains('\n');
        if !(parser.cursor.eat(";") || ends_line || parser.cursor.at_end()) {
            return Err(parser.cursor.expected("the end of the property"));
        }
        let text = || source.text()[query.span.range()].split_whitespace().collect::<Vec<_>>().join(" ");
        properties.queries.push((name.map_or_else(text, |name| name.text), query));
    }
    if properties.queries.is_empty() { Err(parser.cursor.expected("a property")) } else { Ok(properties) }
}

/// An expression over variables and labels that fills a part of a source.
pub(crate) fn parse_condition(source: &Source, part: Span) -> Result<Expr> {
    let mut parser = Parser { cursor: Cursor::within(source, part)?, in_property: true };
    let condition = parser.expression()?;
    if parser.cursor.at_end() { Ok(condition) } else { Err(parser.cursor.expected("the end of the condition")) }
}

fn temporal(text: &str) -> Option<Temporal> {
    Some(match text {
        "X" => Temporal::Next,
        "F" => Temporal::Finally,
        "G" => Temporal::Globally,
        "U" => Temporal::Until,
        "W" => Temporal::WeakUntil,
        "R" => Temporal::Release,
        _ => return None,
    })
}

impl Parser<'_> {
    /// `P`, `R` or `filter` with its operands, if one starts here.
    pub fn property_operator(&mut self) -> Result<Option<ExprKind>> {
        match [0, 1].map(|distance| self.cursor.lookahead(distance).text) {
            ["P" | "Pmin" | "Pmax", _] => self.operator(false).map(Some),
            ["R" | "Rmin" | "Rmax", _] => self.operator(true).map(Some),
            ["filter", _] => self.filter().map(Some),
            ["S", "=" | "<" | "<=" | ">" | ">="] => {
                Err(self.error_here("the steady-state operator `S` is not supported"))
            }
            ["A" | "E", "["] => Err(self.error_here("the path quantifiers `A` and `E` are not supported")),
            ["multi", "("] => Err(self.error_here("multi-objective properties are not supported")),
            _ => self.refuse_ltl().map(|()| None),
        }
    }

    pub fn refuse_ltl(&self) -> Result<()> {
        if self.in_property && temporal(self.cursor.peek().text).is_some() {
            return Err(self.error_here("LTL is not supported: a temporal operator stands directly in `P [ ... ]`"));
        }
        Ok(())
    }

    fn filter(&mut self) -> Result<ExprKind> {
        self.cursor.advance();
        self.cursor.expect("(")?;
        let name = self.name()?;
        self.cursor.expect(",")?;
        let operand = self.expression()?;
        let states = self.cursor.eat(",").then(|| self.expression()).transpose()?;
        self.cursor.expect(")")?;
        Ok(ExprKind::Filter(name, Box::new(operand), states.map(Box::new)))
    }

    fn operator(&mut self, is_reward: bool) -> Result<ExprKind> {
        self.cursor.advance();
        let mut structure = None;
        if is_reward && self.cursor.eat("{") {
            structure = Some(self.expression()?);
            self.cursor.expect("}")?;
        }
        // A chain has no choices, so its minimum and maximum are the same.
        _ = self.cursor.eat("min") || self.cursor.eat("max");
        let bound = match Comparison::from_text(self.cursor.peek().text) {
            Some(Comparison::Equal) => {
                self.cursor.advance();
                self.cursor.expect("?")?;
                None
            }
            Some(Comparison::Unequal) | None => return Err(self.cursor.expected("`=?` or a bound such as `<=0.1`")),
            Some(comparison) => {
                self.cursor.advance();
                Some((comparison, Box::new(self.sum()?)))
            }
        };
        self.cursor.expect("[")?;
        let measure =
            if is_reward { Measure::Reward(structure, self.reward()?) } else { Measure::Probability(self.path()?) };
        self.refuse_ltl()?;
        if self.cursor.at("{") {
            return Err(self.error_here("filters in braces are not supported: write `filter(...)`"));
        }
        self.cursor.expect("]")?;
        Ok(ExprKind::Operator(Box::new(measure), bound))
    }

    fn path(&mut self) -> Result<Path> {
        let is_unary = ["X", "F", "G"].contains(&self.cursor.peek().text);
        let left = (!is_unary).then(|| self.expression()).transpose()?;
        let operator = temporal(self.cursor.peek().text)
            .filter(|_| is_unary || ["U", "W", "R"].contains(&self.cursor.peek().text))
            .ok_or_else(|| self.cursor.expected("`U`, `W` or `R`"))?;
        self.cursor.advance();
        let steps = if operator == Temporal::Next { Vec::new() } else { self.steps()? };
        Ok(Path { operator, left, steps, right: self.expression()? })
    }

    fn steps(&mut self) -> Result<Vec<(Comparison, Expr)>> {
        if self.cursor.eat("[") {
            let least = self.expression()?;
            self.cursor.expect(",")?;
            let most = self.expression()?;
            self.cursor.expect("]")?;
            return Ok(vec![(Comparison::AtLeast, least), (Comparison::AtMost, most)]);
        }
        match Comparison::from_text(self.cursor.peek().text) {
            None | Some(Comparison::Unequal) => Ok(Vec::new()),
            Some(comparison) => {
                self.cursor.advance();
                Ok(vec![(comparison, self.sum()?)])
            }
        }
    }

    fn reward(&mut self) -> Result<Reward> {
        let (tokens, reward): (usize, fn(Expr) -> Reward) =
            match [0, 1].map(|distance| self.cursor.lookahead(distance).text) {
                ["F", _] => (1, Reward::Until),
                ["C", "<="] => (2, Reward::Cumulative),
                ["I", "="] => (2, Reward::Instant),
                ["C", _] => return Err(self.error_here("total rewards are not supported: give `C` a bound")),
                ["S", _] => return Err(self.error_here("steady-state rewards are not supported")),
                _ => return Err(self.cursor.expected("`F`, `C<=` or `I=`")),
            };
        self.cursor.rewind(self.cursor.mark() + tokens);
        self.expression().map(reward)
    }
}
