//! Modules and their sections.

use rustc_hash::FxHashSet;
use theta_core::Result;
use theta_core::syntax::{Cursor, Source, Span};

use super::ast::{Claim, File, Item, Kind, Module, Moment, Node, Storage, TypeName};
use super::grammar::{FUNCTIONS, Operators, SUM};
use super::lexer::Token;
use theta_engines::temporal::Logic;

const SECTIONS: [&str; 25] = [
    "MODULE",
    "VAR",
    "IVAR",
    "FROZENVAR",
    "DEFINE",
    "MDEFINE",
    "CONSTANTS",
    "ASSIGN",
    "INIT",
    "INVAR",
    "TRANS",
    "FAIRNESS",
    "JUSTICE",
    "COMPASSION",
    "ISA",
    "SPEC",
    "CTLSPEC",
    "LTLSPEC",
    "INVARSPEC",
    "PSLSPEC",
    "COMPUTE",
    "PRED",
    "PREDICATES",
    "MIRROR",
    "FUN",
];

pub(super) struct Parser<'s> {
    pub tokens: Cursor<'s, Token>,
    /// The temporal operators that are in force. Elsewhere their spellings are ordinary names.
    pub operators: Operators,
    pub file: File<'s>,
    /// A module may have the name of a function, or of a type that only later versions of SMV know.
    module_names: FxHashSet<&'s str>,
}

pub(super) fn parse(source: &Source) -> Result<File<'_>> {
    let mut parser = Parser::new(source)?;
    loop {
        parser.module()?;
        if parser.tokens.at_end() {
            return Ok(parser.file);
        }
    }
}

/// Properties by themselves. One with no keyword is in the logic of its operators.
pub(super) fn parse_claims(source: &Source) -> Result<File<'_>> {
    let mut parser = Parser::new(source)?;
    loop {
        let keyword = ["SPEC", "CTLSPEC", "LTLSPEC", "INVARSPEC"].into_iter().find(|word| parser.tokens.eat(word));
        parser.claim(keyword.unwrap_or(""))?;
        if parser.tokens.at_end() {
            return Ok(parser.file);
        } else if !parser.at_section() {
            return Err(parser.tokens.expected("the end of the property"));
        }
    }
}

/// An expression that is a part of another text, and its first [bare `mod`](File::bare_mod).
pub(super) fn parse_proposition(source: &Source, span: Span) -> Result<(Node<'_>, Option<Span>)> {
    let mut parser = Parser::over(Cursor::within(source, span)?);
    let node = parser.expression()?;
    let bare_mod = parser.file.bare_mod.map(|(_, span)| span);
    if parser.tokens.at_end() { Ok((node, bare_mod)) } else { Err(parser.tokens.expected("the end of the expression")) }
}

impl<'s> Parser<'s> {
    fn new(source: &'s Source) -> Result<Self> {
        Ok(Self::over(Cursor::new(source)?))
    }

    fn over(tokens: Cursor<'s, Token>) -> Self {
        let all = (0..).map(|distance| tokens.lookahead(distance)).take_while(|token| token.kind.is_some());
        let module_names = all
            .zip(1..)
            .filter(|(token, _)| token.text == "MODULE")
            .map(|(_, next)| tokens.lookahead(next).text)
            .collect();
        Parser { tokens, operators: Operators::NONE, file: File::default(), module_names }
    }

    pub fn at_section(&self) -> bool {
        self.tokens.at_end() || SECTIONS.contains(&self.tokens.peek().text)
    }

    fn module(&mut self) -> Result<()> {
        self.tokens.expect("MODULE")?;
        let name = self.tokens.expect_kind(Token::Name, "a module's name")?;
        let parameters = if self.tokens.eat("(") { self.list(")", Self::name)? } else { Vec::new() };
        let mut items = Vec::new();
        while !self.tokens.at_end() && !self.tokens.at("MODULE") {
            self.section(&mut items)?;
        }
        match self.file.modules.insert(name.text, Module { parameters, items }) {
            Some(_) => Err(self.tokens.source().error(name.span, format!("module `{}` is declared twice", name.text))),
            None => Ok(()),
        }
    }

    fn section(&mut self, items: &mut Vec<Item<'s>>) -> Result<()> {
        if !self.at_section() {
            return Err(self.tokens.expected("a section, such as `VAR` or `ASSIGN`"));
        }
        let keyword = self.tokens.advance();
        match keyword.text {
            "VAR" | "IVAR" | "FROZENVAR" | "DEFINE" | "MDEFINE" | "ASSIGN" => {
                while !self.at_section() {
                    items.push(self.entry(keyword.text)?);
                    self.tokens.expect(";")?;
                }
            }
            "CONSTANTS" => _ = self.list(";", Self::constant)?,
            "INIT" => items.push(Item::Init(self.expression()?)),
            "INVAR" => items.push(Item::Invar(self.expression()?)),
            "TRANS" => items.push(Item::Trans(self.expression()?)),
            "FAIRNESS" | "JUSTICE" => items.push(Item::Justice(self.expression()?)),
            "COMPASSION" => {
                self.tokens.expect("(")?;
                let request = self.expression()?;
                self.tokens.expect(",")?;
                items.push(Item::Compassion(request, self.expression()?));
                self.tokens.expect(")")?;
            }
            "ISA" => items.push(Item::Isa(self.name()?)),
            "PRED" | "PREDICATES" | "MIRROR" | "FUN" => {
                return Err(self.tokens.source().error(keyword.span, format!("{} is not supported", keyword.text)));
            }
            _ => {
                items.push(Item::Claim(self.file.claims.len()));
                self.claim(keyword.text)?;
            }
        }
        self.tokens.eat(";");
        Ok(())
    }

    fn entry(&mut self, section: &str) -> Result<Item<'s>> {
        let moment = match self.tokens.peek().text {
            "init" if section == "ASSIGN" => Moment::Initial,
            "next" if section == "ASSIGN" => Moment::Next,
            _ => Moment::Always,
        };
        let target = if moment == Moment::Always {
            self.path()?
        } else {
            self.tokens.advance();
            self.tokens.expect("(")?;
            let target = self.path()?;
            self.tokens.expect(")")?;
            target
        };
        self.tokens.expect(if section.ends_with("VAR") { ":" } else { ":=" })?;
        Ok(match section {
            "VAR" => Item::Variable(Storage::State, target, self.type_name()?),
            "IVAR" => Item::Variable(Storage::Input, target, self.type_name()?),
            "FROZENVAR" => Item::Variable(Storage::Frozen, target, self.type_name()?),
            "ASSIGN" => Item::Assign(moment, target, self.expression()?),
            _ => Item::Define(target, self.expression()?),
        })
    }

    fn claim(&mut self, keyword: &'s str) -> Result<()> {
        let within = if self.tokens.eat("IN") { Some(self.path()?) } else { None };
        if within.is_some() {
            self.tokens.eat(":");
        }
        let mut name = None;
        if self.tokens.eat("NAME") {
            name = Some(self.path()?.text());
            self.tokens.expect(":=")?;
        }
        let (logic, operators) = match keyword {
            "SPEC" | "CTLSPEC" => (Some(Logic::Branching), Operators { branching: true, ..Operators::NONE }),
            "LTLSPEC" => (Some(Logic::Linear), Operators { linear: true, ..Operators::NONE }),
            "INVARSPEC" => (Some(Logic::Invariant), Operators::NONE),
            "" => (None, Operators { branching: true, linear: true }),
            _ => {
                let start = self.tokens.previous();
                while !self.at_section() {
                    self.tokens.advance();
                }
                let formula = self.node(start, Kind::Truth(true))?;
                self.file.claims.push(Claim { name, logic: Err(keyword), formula, within });
                return Ok(());
            }
        };
        let formula = self.with_operators(operators, Self::expression)?;
        let within = if self.tokens.eat("IN") { Some(self.path()?) } else { within };
        self.tokens.eat(";");
        self.file.claims.push(Claim { name, logic: Ok(logic.unwrap_or(formula.logic)), formula, within });
        Ok(())
    }

    fn constant(&mut self) -> Result<Node<'s>> {
        let node = self.binary(SUM)?;
        if let Kind::Name(symbol) = node.kind {
            self.file.symbols.insert(symbol);
        }
        Ok(node)
    }

    fn bounds(&mut self) -> Result<(Node<'s>, Node<'s>)> {
        let low = self.binary(SUM)?;
        self.tokens.expect("..")?;
        Ok((low, self.binary(SUM)?))
    }

    fn instance(&mut self) -> Result<TypeName<'s>> {
        let (is_process, module) = (self.tokens.eat("process"), self.name()?);
        let arguments = if self.tokens.eat("(") { self.list(")", Self::expression)? } else { Vec::new() };
        Ok(TypeName::Instance { module, arguments, is_process })
    }

    fn type_name(&mut self) -> Result<TypeName<'s>> {
        let (first, second) = (self.tokens.peek(), self.tokens.lookahead(1).text);
        let refuse = |what: &str| Err(self.tokens.source().error(first.span, format!("{what} is not supported")));
        match first.text {
            name if name == "process" || self.module_names.contains(name) && matches!(second, ";" | "(") => {
                self.instance()
            }
            "integer" | "real" | "clock" | "Integer" | "Real" => refuse(&format!("the infinite type `{}`", first.text)),
            "array" if matches!(second, "word" | "unsigned" | "integer") => refuse("an array without index bounds"),
            "array" => {
                self.tokens.advance();
                let (low, high) = self.bounds()?;
                self.tokens.expect("of")?;
                self.tokens.enter()?;
                let element = self.type_name()?;
                self.tokens.leave();
                Ok(TypeName::Array(low, high, element.into()))
            }
            "boolean" => self.tokens.expect("boolean").map(|_| TypeName::Boolean),
            "{" => self.tokens.expect("{").and_then(|_| self.list("}", Self::constant)).map(TypeName::Enumeration),
            "word" | "Word" | "unsigned" | "signed" => {
                let signed = !self.tokens.eat("unsigned") && self.tokens.eat("signed");
                if !self.tokens.eat("Word") {
                    self.tokens.expect("word")?;
                }
                self.tokens.expect("[")?;
                let width = self.expression()?;
                self.tokens.expect("]")?;
                Ok(TypeName::Word { width, signed })
            }
            name if first.kind == Some(Token::Name) && matches!(second, ";" | "(") && !FUNCTIONS.contains(&name) => {
                self.instance()
            }
            _ if first.kind == Some(Token::Name) && !["..", "+", "-", "*", "/", ".", "[", "("].contains(&second) => {
                self.tokens.advance();
                Err(self.tokens.expected("`;`"))
            }
            _ => self.bounds().map(|(low, high)| TypeName::Range(low, high)),
        }
    }
}
