//! From syntax trees to a [`Network`]: resolves names, checks types, instantiates templates and lays out memory.
//!
//! Whatever is constant in a process is folded, and `select` and quantifiers are expanded.

mod declarations;
mod expressions;
mod formula;
mod functions;
mod operand;
mod orders;
mod processes;
mod queries;
mod reals;
mod scalars;
mod signature;
mod tchecker;
mod types;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use theta_core::syntax::{Source, Span, suggestion};
use theta_core::{Budget, Error, Result};

use self::orders::Sweep;
pub(crate) use self::queries::Task;
use self::reals::InexactClock;
use self::scalars::{Path, ScalarSet};
use self::signature::{Body, Signature};
use self::types::{Choices, SetId, Type};
use crate::network::{Expr, Machine, Network, Site};
use crate::syntax::ast::{self, Name};

/// How many expressions, slots, edges and processes a model may have once everything is expanded.
const MAX_SIZE: u64 = 5_000_000;

/// Whose memory a place is in, which decides whether writing it is a side effect.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Constant,
    Model,
    Function,
    /// The caller's, through the reference parameter with this number.
    Caller(usize),
}

#[derive(Clone)]
struct Place {
    address: Expr,
    of: Type,
    owner: Owner,
}

#[derive(Clone)]
enum Symbol {
    Value(i32),
    /// A constant of a scalar set.
    Element(SetId, i32),
    Place(Place),
    Type(Type),
    Function(Rc<Signature>),
    Template(Rc<ast::Template>),
    Instance(Rc<ast::Instance>),
    /// A location: the slot of its process, and its number.
    Location(i32, i32),
}

type Scope = FxHashMap<String, Symbol>;

/// The processes that one name of the system line stands for: one for each choice of its parameters.
#[derive(Clone)]
struct Family {
    first: usize,
    parameters: Vec<Choices>,
}

/// Builds a network, and then the questions about it.
pub(crate) struct Lowerer {
    network: Network,
    /// The innermost last.
    scopes: Vec<Scope>,
    families: FxHashMap<String, Family>,
    /// The names within each process.
    members: Vec<Scope>,
    /// TChecker's labels, each with the tests for the locations that have it.
    labels: FxHashMap<String, Vec<Expr>>,
    /// Evaluates constants and initial values.
    machine: Machine,
    /// The function being lowered.
    body: Option<Body>,
    /// What is being lowered, if it may have no side effect.
    pure: Option<&'static str>,
    sets: Vec<ScalarSet>,
    /// The sweeps over scalar sets that are yet to be judged.
    sweeps: Vec<Sweep>,
    /// The process being lowered, which is empty for global declarations.
    process_path: Path,
    inexact: Vec<InexactClock>,
    is_legacy: bool,
    /// Whether text is refused that UPPAAL 3 and later versions group in different ways.
    pub needs_brackets: bool,
    size: u64,
    budget: Budget,
}

impl Lowerer {
    fn new(source: Source, budget: &Budget) -> Self {
        Lowerer {
            network: Network { sources: vec![source], clocks: vec!["0".into()], ..Network::default() },
            scopes: vec![Scope::default()],
            families: FxHashMap::default(),
            members: Vec::new(),
            labels: FxHashMap::default(),
            machine: Machine::default(),
            body: None,
            pure: None,
            sets: Vec::new(),
            sweeps: Vec::new(),
            process_path: Path::default(),
            inexact: Vec::new(),
            is_legacy: false,
            needs_brackets: false,
            size: 0,
            budget: budget.clone(),
        }
    }

    /// Makes later spans refer to another file.
    pub fn switch_to(&mut self, source: Source) {
        self.network.sources.push(source);
    }

    pub fn finish(self) -> Network {
        self.network
    }

    fn site(&self, span: Span) -> Site {
        Site { source: self.network.sources.len() as u32 - 1, span }
    }

    fn source(&self) -> &Source {
        &self.network.sources[self.network.sources.len() - 1]
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Error {
        self.source().error(span, message)
    }

    /// Refuses the model unless there is room for so many more parts.
    fn ensure_room(&self, amount: u64, span: Span) -> Result<()> {
        if self.size.saturating_add(amount) > MAX_SIZE {
            return Err(self.error(span, format!("this expands the model past {MAX_SIZE} parts, which is the limit")));
        }
        Ok(())
    }

    fn spend(&mut self, amount: u64, span: Span) -> Result<()> {
        self.ensure_room(amount, span)?;
        self.size += amount;
        if self.size.is_multiple_of(4096) { self.budget.check() } else { Ok(()) }
    }

    fn lookup(&self, name: &str) -> Option<&Symbol> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    fn unknown<'a>(&self, what: &str, name: &str, span: Span, known: impl Iterator<Item = &'a String>) -> Error {
        let mut known: Vec<_> = known.collect();
        known.sort();
        self.error(span, format!("unknown {what} `{name}`{}", suggestion(name, known)))
    }

    fn resolve(&self, name: &str, span: Span) -> Result<Symbol> {
        let known = || self.scopes.iter().flat_map(Scope::keys);
        self.lookup(name).cloned().ok_or_else(|| self.unknown("name", name, span, known()))
    }

    fn define(&mut self, name: &Name, symbol: Symbol) -> Result<()> {
        match self.scopes.last_mut().and_then(|scope| scope.insert(name.text.clone(), symbol)) {
            Some(_) => Err(self.error(name.span, format!("`{}` is declared twice", name.text))),
            None => Ok(()),
        }
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(Scope::default());
        let result = work(self);
        self.scopes.pop();
        result
    }

    fn purely<T>(&mut self, what: &'static str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.pure.replace(what);
        let result = work(self);
        self.pure = outer;
        result
    }

    /// Does `work` for every choice of one value from each range, the last changing fastest.
    fn for_each_choice(
        &mut self,
        choices: &[Choices],
        span: Span,
        mut work: impl FnMut(&mut Self, &[i32]) -> Result<()>,
    ) -> Result<()> {
        let ranges: Vec<_> = choices.iter().map(|each| each.range).collect();
        self.spend(ranges.iter().fold(1, |count, range| range.count().saturating_mul(count)), span)?;
        let mut choice: Vec<i32> = ranges.iter().map(|range| range.low).collect();
        loop {
            work(self, &choice)?;
            let Some(last) = (0..ranges.len()).rfind(|&index| choice[index] < ranges[index].high) else {
                return Ok(());
            };
            choice[last] += 1;
            (last + 1..ranges.len()).for_each(|index| choice[index] = ranges[index].low);
        }
    }
}
