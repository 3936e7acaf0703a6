//! The tokens of SMV.

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\f\u{a0}]+")]
#[logos(skip(r"--[^\n]*", allow_greedy = true))]
pub(super) enum Token {
    #[regex(r"[A-Za-z_]", rest_of_name)]
    #[regex(r#""[^"\n]+""#)]
    Name,
    #[regex(r"[0-9]+")]
    Number,
    #[regex(r"[0-9]+\.[0-9]+")]
    Real,
    #[regex(r"0[us]?[bBoOdDhH][0-9]*_[0-9a-fA-F_]+")]
    Word,
    #[regex(r":=|::|\.\.|<->|->|<<|>>|<=|>=|!=|[-+*/=<>!&|?(){}\[\],;:.]")]
    #[token("/--", block_comment)]
    Symbol,
}

/// A name may hold `-`, so `x-1` is one. The `-` of `->` is left alone.
fn rest_of_name(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_$#-".contains(c)).unwrap_or(rest.len());
    lexer.bump(length - usize::from(rest[..length].ends_with('-') && rest[length..].starts_with('>')));
}

fn block_comment(lexer: &mut Lexer<Token>) -> logos::FilterResult<(), ()> {
    match lexer.remainder().find("--/") {
        Some(end) => {
            lexer.bump(end + 3);
            logos::FilterResult::Skip
        }
        None => logos::FilterResult::Error(()),
    }
}
