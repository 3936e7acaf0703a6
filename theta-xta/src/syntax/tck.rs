//! TChecker's format: one declaration a line, as fields between colons, with attributes in braces.

use std::ops::Range;

use theta_core::Result;
use theta_core::syntax::{Source, Span};

use super::ast::{Declaration, Dimension, Expr, Name, Statement, Type, TypeKind, Variable};
use super::expressions::integer;
use super::parser::Parser;

/// One declaration.
pub(crate) struct Line {
    pub keyword: Name,
    pub fields: Vec<Name>,
    /// Keys and values.
    pub attributes: Vec<(Name, Name)>,
}

/// The declarations, and a copy of the file without comments, in which attributes can be parsed.
pub(crate) fn parse(file: &Source) -> Result<(Source, Vec<Line>)> {
    let mut text = String::with_capacity(file.text().len());
    for line in file.text().split_inclusive('\n') {
        let (code, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
        text.push_str(code);
        text.extend(comment.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    }
    let (mut lines, mut start) = (Vec::new(), 0);
    let next = |from: usize, stops: &[char]| text[from..].find(stops).map_or(text.len(), |offset| from + offset);
    while start < text.len() {
        let head_end = next(start, &['\n', '{']);
        let (mut fields, mut attributes, mut end) = (split(&text, start..head_end, ':'), Vec::new(), head_end);
        if text[head_end..].starts_with('{') {
            let close = next(head_end + 1, &['{', '}']);
            if !text[close..].starts_with('}') {
                return Err(file.error(head_end..head_end + 1, "this brace is never closed"));
            }
            let mut parts = split(&text, head_end + 1..close, ':').into_iter();
            while let Some(key) = parts.next() {
                match parts.next() {
                    Some(value) => attributes.push((key, value)),
                    None if key.text.is_empty() => {}
                    None => return Err(file.error(key.span, "expected `:` after the name of this attribute")),
                }
            }
            end = next(close, &['\n']);
            if !text[close + 1..end].trim().is_empty() {
                return Err(file.error(close + 1..end, "expected the end of the line"));
            }
        }
        let keyword = fields.remove(0);
        if !keyword.text.is_empty() || !fields.is_empty() || end != head_end {
            lines.push(Line { keyword, fields, attributes });
        }
        start = end + 1;
    }
    Ok((Source::new(file.name(), text), lines))
}

/// The trimmed parts of a range between separators. There is at least one.
pub(crate) fn split(text: &str, range: Range<usize>, separator: char) -> Vec<Name> {
    let mut start = range.start;
    let name = |part: &str| {
        let first = start + if part.trim().is_empty() { 0 } else { part.len() - part.trim_start().len() };
        start += part.len() + 1;
        Name { text: part.trim().into(), span: (first..first + part.trim().len()).into() }
    };
    text[range].split(separator).map(name).collect()
}

fn parser(source: &Source, span: Span) -> Result<Parser<'_>> {
    Ok(Parser { is_tchecker: true, ..Parser::new(source, span)? })
}

pub(crate) fn expression(source: &Source, span: Span) -> Result<Expr> {
    parser(source, span)?.whole(Parser::expression)
}

pub(crate) fn statements(source: &Source, span: Span) -> Result<Vec<Statement>> {
    parser(source, span)?.whole(Parser::sequence)
}

impl Parser<'_> {
    fn sequence(&mut self) -> Result<Vec<Statement>> {
        let mut statements = vec![self.nested(Self::command)?];
        while self.cursor.eat(";") && !matches!(self.ahead(0), "" | "end" | "else") {
            statements.push(self.nested(Self::command)?);
        }
        Ok(statements)
    }

    fn command(&mut self) -> Result<Statement> {
        let statement = if self.cursor.eat("if") {
            let condition = self.expression()?;
            self.cursor.expect("then")?;
            let then = self.sequence()?;
            let otherwise = if self.cursor.eat("else") { self.sequence()? } else { Vec::new() };
            Statement::If(condition, Box::new([then, otherwise].map(Statement::Block)))
        } else if self.cursor.eat("while") {
            let condition = self.expression()?;
            self.cursor.expect("do")?;
            let body = Box::new(Statement::Block(self.sequence()?));
            Statement::Loop { condition, body, step: Vec::new(), tests_first: true }
        } else if self.cursor.eat("local") {
            return self.local();
        } else if self.cursor.eat("nop") {
            return Ok(Statement::Block(Vec::new()));
        } else {
            let assignment = self.expression()?;
            return match assignment.kind {
                super::ast::ExprKind::Assign(..) => Ok(Statement::Expr(assignment)),
                _ => Err(self.cursor.source().error(assignment.span, "expected an assignment")),
            };
        };
        self.cursor.expect("end").map(|_| statement)
    }

    fn local(&mut self) -> Result<Statement> {
        let name = self.name()?;
        let range = Box::new([i32::MIN, i32::MAX].map(|limit| integer(limit, name.span)));
        let mut of = Type { kind: TypeKind::Integer(Some(range)), is_constant: false, span: name.span };
        if self.cursor.eat("[") {
            let size = Box::new(Dimension::Size(self.expression()?));
            self.cursor.expect("]")?;
            of.kind = TypeKind::Array(Box::new(of.clone()), size);
        }
        let initial = self.cursor.eat("=").then(|| self.expression()).transpose()?;
        Ok(Statement::Declare(vec![Declaration::Variable(Variable { name, of, initial, is_reference: false })]))
    }
}
