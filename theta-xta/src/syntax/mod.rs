//! From text to syntax trees: UPPAAL's `.xta`, `.xml` and queries, and TChecker's `.tck`.
//!
//! One [`Parser`](parser::Parser) reads the expressions and statements of them all.

pub(crate) mod ast;
mod branches;
mod declarations;
mod expressions;
mod lexer;
mod parser;
pub(crate) mod query;
pub(crate) mod tck;
pub(crate) mod words;
pub(crate) mod xml;
pub(crate) mod xta;
