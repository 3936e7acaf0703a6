//! UPPAAL's queries, and the `.q` files that hold one a line.

use theta_core::Result;
use theta_core::syntax::{Source, Span};

use super::ast::Expr;
use super::lexer::SOFT_BREAK;
use super::parser::Parser;
use super::words;
use crate::network::Extent;

pub(crate) enum Query {
    /// `E<> p`
    Possibly(Expr),
    /// `A[] p`
    Invariantly(Expr),
    /// `A<> p`
    Eventually(Expr),
    /// `E[] p`
    PotentiallyAlways(Expr),
    /// `p --> q`
    LeadsTo(Expr, Expr),
    /// `sup{p}: e, f`, or the same with `inf` or `bounds`
    Measure { extent: Extent, condition: Option<Expr>, measured: Vec<Expr> },
    /// A form that is not checked, named in the plural.
    Unsupported(&'static str),
}

/// A text with its comments and line continuations turned into spaces.
fn blanked(text: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(character) = rest.chars().next() {
        let continued =
            rest.strip_prefix('\\').and_then(|after| after.trim_start_matches([' ', '\t']).strip_prefix('\n'));
        let skipped = match continued {
            Some(after) => rest.len() - after.len(),
            None if rest.starts_with("//") => rest.find(['\n', SOFT_BREAK]).unwrap_or(rest.len()),
            None if rest.starts_with("/*") => match rest[2..].find("*/") {
                Some(length) => length + 4,
                None => return out + rest,
            },
            None => 0,
        };
        if skipped == 0 {
            out.push(character);
        }
        out.extend(std::iter::repeat_n(' ', skipped));
        rest = &rest[skipped.max(character.len_utf8())..];
    }
    out
}

/// A part of a source on one line and without comments, for people.
pub(crate) fn summary(source: &Source, span: Span) -> String {
    blanked(&source.text()[span.range()]).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The queries of a file. A line goes on after a backslash, inside brackets, and after or before an operator.
pub(crate) fn split(source: &Source) -> Vec<Span> {
    let (mut queries, mut start, mut is_open, mut depth) = (Vec::<Span>::new(), 0, false, 0);
    let is_connective = |word: Option<&str>| matches!(word, Some("and" | "or" | "imply" | "&&" | "||" | "-->"));
    for line in blanked(source.text()).split_inclusive('\n') {
        let span = Span::from(start..start + line.len());
        start += line.len();
        match queries.last_mut() {
            _ if line.trim().is_empty() => continue,
            Some(last) if is_open || is_connective(line.split_whitespace().next()) => *last = last.to(span),
            _ => queries.push(span),
        }
        depth = (depth + line.matches('(').count()).saturating_sub(line.matches(')').count());
        is_open = depth > 0 || is_connective(line.split_whitespace().last());
    }
    queries
}

/// A condition on one state.
pub(crate) fn proposition(source: &Source, span: Span) -> Result<Expr> {
    Parser::new(source, span)?.whole(Parser::expression)
}

fn measure(parser: &mut Parser) -> Result<Query> {
    let extent = match parser.cursor.advance().text {
        "sup" => Extent::Supremum,
        "inf" => Extent::Infimum,
        _ => Extent::Bounds,
    };
    let mut condition = None;
    if parser.cursor.eat("{") {
        condition = Some(parser.expression()?);
        parser.cursor.expect("}")?;
    }
    parser.cursor.expect(":")?;
    Ok(Query::Measure { extent, condition, measured: parser.list(Parser::expression)? })
}

/// With `needs_brackets`, a query that UPPAAL 3 reads in another way is refused.
pub(crate) fn parse(source: &Source, span: Span, needs_brackets: bool) -> Result<Query> {
    let mut parser = Parser::new(source, span)?;
    let query = query(&mut parser)?;
    match parser.ambiguous {
        Some(operator) if needs_brackets => Err(words::needs_brackets(source, operator)),
        _ => Ok(query),
    }
}

fn query(parser: &mut Parser) -> Result<Query> {
    let words: Vec<&str> = (0..).map(|distance| parser.ahead(distance)).take_while(|word| !word.is_empty()).collect();
    let is_path = |three: &[&str]| matches!(three, ["A" | "E", "<", ">"] | ["A" | "E", "[", "]"]);
    let is_leads_to = words.contains(&"-->");
    let form: fn(Expr) -> Query = match words.as_slice() {
        [.., "under", strategy] if strategy.starts_with(char::is_alphabetic) => {
            return Ok(Query::Unsupported("queries under a strategy"));
        }
        ["sup" | "inf" | "bounds", ":" | "{", ..] => return parser.whole(measure),
        ["control" | "control_t" | "strategy" | "minE" | "maxE" | "saveStrategy" | "{", ..]
        | ["E", "<", ">", "control", ":", ..]
            if !is_leads_to =>
        {
            return Ok(Query::Unsupported("game and strategy queries"));
        }
        ["sat", ":", ..] => return Ok(Query::Unsupported("scenario queries")),
        [_, rest @ ..] if rest.windows(3).any(is_path) => return Ok(Query::Unsupported("nested path quantifiers")),
        ["E", "<", ">", ..] => Query::Possibly,
        ["A", "[", "]", ..] => Query::Invariantly,
        ["A", "<", ">", ..] => Query::Eventually,
        ["E", "[", "]", ..] => Query::PotentiallyAlways,
        _ if is_leads_to => {
            return parser.whole(|parser| {
                let trigger = parser.expression()?;
                parser.cursor.expect("-->")?;
                Ok(Query::LeadsTo(trigger, parser.expression()?))
            });
        }
        ["Pr" | "Pmax" | "simulate", ..] | ["E", "[", ..] => return Ok(Query::Unsupported("statistical queries")),
        ["A", "[", ..] => return Ok(Query::Unsupported("until queries")),
        _ => return Err(parser.cursor.expected("a query: `E<> p`, `A[] p`, `A<> p`, `E[] p`, `p --> q` or `sup: e`")),
    };
    parser.cursor.rewind(3);
    parser.whole(Parser::expression).map(form)
}
