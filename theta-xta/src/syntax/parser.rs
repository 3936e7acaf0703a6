//! The parser's state, and the small steps that all its parts use.

use theta_core::syntax::{Cursor, Source, Span};
use theta_core::{Error, Result};

use super::ast::Name;
use super::lexer::Kind;
use super::words::Operators;

/// Words of UPPAAL that cannot be names, since the grammar would be ambiguous.
const RESERVED: &[&str] = &[
    "and",
    "bool",
    "broadcast",
    "chan",
    "clock",
    "const",
    "deadlock",
    "do",
    "else",
    "exists",
    "false",
    "for",
    "forall",
    "if",
    "imply",
    "int",
    "not",
    "or",
    "process",
    "return",
    "struct",
    "system",
    "trans",
    "true",
    "typedef",
    "urgent",
    "void",
    "while",
];

pub(super) struct Parser<'s> {
    pub cursor: Cursor<'s, Kind>,
    /// Whether this is TChecker's language, which has dots in names and no words for operators.
    pub is_tchecker: bool,
    /// Whether something was read that only UPPAAL 3 has.
    pub saw_legacy: bool,
    /// Those of the expression that is being read.
    pub operators: Operators,
    /// The first operator that UPPAAL 3 groups in another way.
    pub ambiguous: Option<Span>,
}

impl<'s> Parser<'s> {
    pub fn new(source: &'s Source, part: Span) -> Result<Self> {
        Ok(Parser {
            cursor: Cursor::within(source, part)?,
            is_tchecker: false,
            saw_legacy: false,
            operators: Operators::default(),
            ambiguous: None,
        })
    }

    /// Reads all that is left with `read`.
    pub fn whole<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = read(self)?;
        if self.cursor.at_end() { Ok(result) } else { Err(self.cursor.expected("nothing more")) }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cursor.enter()?;
        let result = read(self);
        self.cursor.leave();
        result
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.cursor.eat(",") {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between them, and then `end`.
    pub fn list_until<T>(&mut self, end: &str, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.cursor.at(end) { Vec::new() } else { self.list(read)? };
        self.cursor.expect(end)?;
        Ok(items)
    }

    pub fn ahead(&self, distance: usize) -> &'s str {
        self.cursor.lookahead(distance).text
    }

    pub fn is_name(&self, distance: usize) -> bool {
        let token = self.cursor.lookahead(distance);
        token.kind == Some(Kind::Word) && (self.is_tchecker || !RESERVED.contains(&token.text))
    }

    pub fn name(&mut self) -> Result<Name> {
        if !self.is_name(0) {
            return Err(self.cursor.expected("a name"));
        }
        let mut span = self.cursor.advance().span;
        while self.is_tchecker
            && self.cursor.peek().span.start == span.end
            && self.ahead(0).starts_with(|next: char| next.is_alphanumeric() || "._".contains(next))
        {
            span = span.to(self.cursor.advance().span);
        }
        Ok(Name { text: self.cursor.source().text()[span.range()].into(), span })
    }

    /// The span from `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.cursor.previous())
    }

    /// Refuses the next token. `what` is plural.
    pub fn unsupported(&self, what: &str) -> Error {
        self.cursor.source().error(self.cursor.peek().span, format!("{what} are not supported"))
    }
}
