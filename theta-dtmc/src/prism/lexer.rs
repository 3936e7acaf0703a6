//! Tokens. Keywords and punctuation are told apart by their text.

use logos::{FilterResult, Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\x0b\x0c\u{a0}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub(super) enum Kind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"[0-9]+")]
    Integer,
    #[regex(r"[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+")]
    Decimal,
    #[regex(r#""[^"\n]*""#)]
    Text,
    #[regex(r"[<>!]=|<=>|=>|->|\.\.")]
    #[regex(r"[-+*/^&|<>=!:?,;'(){}\[\]]")]
    #[token("/*", comment)]
    Symbol,
}

fn comment(lexer: &mut Lexer<Kind>) -> FilterResult<(), ()> {
    let Some(length) = lexer.remainder().find("*/") else { return FilterResult::Error(()) };
    lexer.bump(length + 2);
    FilterResult::Skip
}
