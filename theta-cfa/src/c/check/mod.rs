//! Resolves names and types, and turns the syntax tree into a [`Program`].
//!
//! Only what the entry function can reach is checked, so headers may declare what they like.

mod aggregate;
mod atomics;
mod build;
mod call;
mod callbacks;
mod contract;
mod conventions;
mod declaration;
mod declarator;
mod definition;
mod endless;
mod errno;
mod expression;
mod extensions;
mod format;
mod handlers;
mod handles;
mod handover;
mod history;
mod initializer;
mod library;
mod linkage;
mod literal;
mod order;
mod outputs;
mod ownership;
mod printing;
mod promises;
mod record;
mod requirement;
mod results;
mod scan;
mod scan_string;
mod statement;
mod streams;
mod threads;
mod unknown;
mod variadic;
mod witness;

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;
use lang_c::ast;
use lang_c::span::Node;
use rustc_hash::FxHashMap;
use theta_core::syntax::Span;
use theta_core::{Budget, Error, Result};

pub(super) use conventions::{keeps_its_result, returns_constant_text};
pub(super) use library::is_modelled;
pub(super) use threads::{destroys_mutexes, detaches_and_joins, has_mutex_kinds, starts_threads};

use super::input::{DOLLAR, Specification, Unit};
use super::rules::{Check, Rules};
use super::tree::{Body, Expression, Function, FunctionId, Instruction, Kind, Program, Storage, Variable, VariableId};
use super::types::{DataModel, Qualified, Qualifiers, Signature, Type, Types};

/// What a name stands for. The names of tags start with a space.
#[derive(Clone)]
enum Symbol {
    Variable(VariableId),
    Function(FunctionId),
    Type(Qualified),
    Enumerator(i128, Type),
}

/// Nested scopes: each name's meanings, innermost last, and the names that each open scope declared.
#[derive(Clone, Default)]
struct Scopes {
    meanings: FxHashMap<String, Vec<(usize, Symbol)>>,
    declared: Vec<Vec<String>>,
}

impl Scopes {
    fn enter(&mut self) {
        self.declared.push(Vec::new());
    }

    fn leave(&mut self) {
        for name in self.declared.pop().unwrap_or_default() {
            self.meanings.get_mut(&name).and_then(Vec::pop);
        }
    }

    fn declare(&mut self, name: &str, symbol: Symbol) {
        self.meanings.entry(name.into()).or_default().push((self.declared.len(), symbol));
        if let Some(names) = self.declared.last_mut() {
            names.push(name.into());
        }
    }

    fn find(&self, name: &str) -> Option<&Symbol> {
        self.meanings.get(name)?.last().map(|(_, symbol)| symbol)
    }

    fn find_innermost(&self, name: &str) -> Option<&Symbol> {
        self.meanings.get(name)?.last().filter(|(depth, _)| *depth == self.declared.len()).map(|(_, symbol)| symbol)
    }

    fn at_file_level(&self) -> bool {
        self.declared.is_empty()
    }
}

/// A definition that checked code refers to.
enum Pending {
    Function(FunctionId, Span),
    Variable(VariableId),
}

struct Checker<'a> {
    unit: &'a Unit,
    specification: &'a Specification,
    budget: &'a Budget,
    program: Program,
    linkage: linkage::Linkage,
    /// `errno`, if the program can name it.
    errno: Option<VariableId>,
    /// The variables that keep facts about earlier calls of the library.
    history: FxHashMap<String, VariableId>,
    scopes: Scopes,
    /// The part of the program that is being checked, and the file scopes of the others.
    part: usize,
    file_scopes: Vec<Scopes>,
    initialized: IndexSet<VariableId>,
    /// Functions and variables with linkage, which a block may declare too.
    linked: FxHashMap<String, Symbol>,
    definitions: FxHashMap<FunctionId, &'a Node<ast::FunctionDefinition>>,
    unchecked_initializers: FxHashMap<VariableId, &'a Node<ast::Initializer>>,
    static_initializers: Vec<(VariableId, Expression)>,
    /// The values of `const` integers, which gcc lets be used as constants.
    constants: FxHashMap<VariableId, i128>,
    /// The hidden pointer to the memory of each variable-length array.
    array_pointers: FxHashMap<VariableId, VariableId>,
    pending: VecDeque<Pending>,
    requested: IndexSet<FunctionId>,
    function: statement::FunctionState,
    /// While a function of our library is checked, the place of its first use.
    library_use: Option<Span>,
    /// The expression of the latest statement, whose value is dropped.
    discarded: Option<Span>,
    order: order::Order,
    expressions: u32,
    labels: usize,
}

const START: FunctionId = FunctionId(0);

/// Checks what a file's entry function can reach.
pub(super) fn check(
    unit: &Unit,
    model: DataModel,
    specification: &Specification,
    rules: Rules,
    budget: &Budget,
) -> Result<Program> {
    let read = |order| read_program(unit, model, specification, rules.clone(), order, budget);
    let (program, order) = read(order::Order::default())?;
    let mut program = match order.opened(&program, budget)? {
        Some(order) => read(order)?.0,
        None => program,
    };
    for id in super::memory::aliased_scalars(&program, budget)? {
        program.variables[id.0].in_memory = true;
    }
    Ok(program)
}

fn read_program(
    unit: &Unit,
    model: DataModel,
    specification: &Specification,
    rules: Rules,
    order: order::Order,
    budget: &Budget,
) -> Result<(Program, order::Order)> {
    let start = Function { is_defined: true, ..Function::declared("$", Arc::new(Signature::returning(Type::Void))) };
    let types = Types { model, records: Vec::new() };
    let mut checker = Checker {
        unit,
        specification,
        budget,
        program: Program {
            rules,
            types,
            variables: Vec::new(),
            functions: vec![start],
            start: START,
            entry: START,
            command_line: None,
            registrations: Vec::new(),
            segment: None,
            last_id: 0,
            thread_initializers: Vec::new(),
            threads: Vec::new(),
            pools: FxHashMap::default(),
        },
        linkage: linkage::Linkage::new(unit),
        errno: None,
        history: Default::default(),
        scopes: Scopes::default(),
        part: 0,
        file_scopes: Vec::new(),
        initialized: IndexSet::new(),
        linked: FxHashMap::default(),
        definitions: FxHashMap::default(),
        unchecked_initializers: FxHashMap::default(),
        static_initializers: Vec::new(),
        constants: FxHashMap::default(),
        array_pointers: FxHashMap::default(),
        pending: VecDeque::new(),
        requested: IndexSet::new(),
        function: statement::FunctionState::new(START),
        library_use: None,
        discarded: None,
        order,
        expressions: 0,
        labels: 0,
    };
    checker.scopes.declare("__builtin_va_list", Symbol::Type(Type::CHAR.pointer().into()));
    checker.declare_errno();
    checker.declare_keys();
    checker.declare_results();
    checker.declare_segment();
    checker.file_scopes = vec![checker.scopes.clone(); unit.parts.len()];
    for declaration in &unit.syntax.0 {
        budget.check()?;
        checker.enter_part_at(declaration.span.start);
        checker.external_declaration(&declaration.node)?;
    }
    checker.finish()
}

impl Checker<'_> {
    fn finish(mut self) -> Result<(Program, order::Order)> {
        let entry = &self.specification.entry;
        let mut symbols = (0..self.unit.parts.len()).map(|part| self.linkage.symbol(entry, part));
        let definition = match symbols.find_map(|symbol| self.linked.get(&symbol)) {
            Some(Symbol::Function(id)) => self.definitions.get(id).map(|definition| (*id, *definition)),
            _ => None,
        };
        let Some((main, definition)) = definition else {
            return Err(self.error(Span::default(), format!("the program does not define `{entry}`")));
        };
        let span = self.span(&definition.node.declarator);
        self.program.entry = main;
        let call = self.call_entry(main, span)?;
        while let Some(pending) = self.pending.pop_front() {
            self.budget.check()?;
            match pending {
                Pending::Function(id, span) => {
                    // One of our library is read with the types of the file that uses it.
                    self.enter_part_at(self.definitions.get(&id).map_or(span.start as usize, |found| found.span.start));
                    self.function_body(id, span)?;
                }
                Pending::Variable(id) => {
                    if let Some(initializer) = self.unchecked_initializers.remove(&id) {
                        self.enter_part_at(initializer.span.start);
                        self.initialize_static(id, initializer)?;
                    }
                }
            }
        }
        let mut initializers = std::mem::take(&mut self.static_initializers);
        initializers.retain(|(id, _)| self.variable(*id).is_used);
        initializers.sort_by_key(|(_, initializer)| initializer.span.start);
        let of_threads = initializers.iter().filter(|(id, _)| self.variable(*id).is_thread_local);
        self.program.thread_initializers = of_threads.map(|(_, step)| step.clone()).collect();
        self.program.last_id = self.expressions;
        let code = initializers.into_iter().map(|(_, step)| step).chain([call]).map(Instruction::Evaluate).collect();
        if self.program.rules.is_open {
            self.find_handlers();
        }
        self.program.functions[START.0].body =
            Some(Body { code, locals: self.function.body.locals, ..Body::default() });
        Ok((self.program, self.order))
    }

    /// Brings the names of the file in which an offset lies into scope.
    fn enter_part_at(&mut self, offset: usize) {
        let part = self.unit.part_at(offset);
        if part != self.part {
            self.file_scopes[self.part] = std::mem::take(&mut self.scopes);
            (self.scopes, self.part) = (std::mem::take(&mut self.file_scopes[part]), part);
        }
    }

    fn find_handlers(&mut self) {
        let handlers = handlers::Handlers::new(&self.unit.syntax, &self.specification.entry);
        for variable in &mut self.program.variables {
            let name = variable.name.rsplit("::").next().unwrap_or_default();
            let is_written = |uses: &handlers::Names| {
                let is_passed_on = matches!(variable.ty, Type::Array(..)) && uses.mentioned.contains(name);
                variable.storage == Storage::Static && (uses.written.contains(name) || is_passed_on)
            };
            (variable.has_handler, variable.has_hook) = (is_written(&handlers.all), is_written(&handlers.hooks));
        }
    }

    /// Calls the entry function with arbitrary arguments, of which `argc` is positive.
    fn call_entry(&mut self, main: FunctionId, span: Span) -> Result<Expression> {
        let (mut steps, mut arguments) = (Vec::new(), Vec::new());
        let signature = self.program.functions[main.0].signature.clone();
        for ty in &signature.parameters {
            if !ty.is_scalar() {
                return Err(self.error(span, "the entry function can only take numbers and pointers"));
            }
            let any = self.node(Kind::Arbitrary(None), ty.clone(), span);
            arguments.push(self.keep(any, &mut steps));
        }
        if self.specification.entry == "main" && signature.parameters.first() == Some(&Type::INT) {
            let zero = self.integer(0, Type::INT, span);
            let positive = self.binary(super::tree::Operator::Greater, arguments[0].clone(), zero, span)?;
            steps.push(self.node(Kind::Assume(Box::new(positive)), Type::Void, span));
        }
        if self.program.rules.tracks_objects() {
            self.keep_command_line(&arguments, &mut steps, span)?;
        }
        let callee = self.function_address(main, span);
        steps.push(self.call_through(callee, arguments, span)?);
        steps.extend(self.find_leaks(span));
        Ok(self.sequence(steps, span))
    }

    /// The pointers that the entry function is given are not null, and `argv` has `argc` strings.
    fn keep_command_line(&mut self, arguments: &[Expression], steps: &mut Vec<Expression>, span: Span) -> Result<()> {
        for pointer in arguments.iter().filter(|argument| argument.ty.pointee().is_some()) {
            let is_valid = self.convert(pointer.clone(), &Type::Bool)?;
            steps.push(self.node(Kind::Assume(is_valid.into()), Type::Void, span));
        }
        if let [count, strings, ..] = arguments
            && (self.specification.entry == "main" && count.ty == Type::INT && strings.ty.pointee().is_some())
        {
            let [count, strings] = [("$argc", count), ("$argv", strings)].map(|(name, value)| {
                let id = self.add_variable(name, value.ty.clone(), Storage::Static);
                let place = self.place(id, span);
                steps.push(self.store(place, value.clone(), span));
                id
            });
            self.program.command_line = Some((count, strings));
        }
        Ok(())
    }

    /// The search for lost memory, if that counts.
    fn find_leaks(&mut self, span: Span) -> Option<Expression> {
        self.program.rules.counts(Check::Leak).then(|| self.node(Kind::FindLeaks(Vec::new()), Type::Void, span))
    }

    fn span<T>(&self, node: &Node<T>) -> Span {
        self.library_use.unwrap_or((node.span.start..node.span.end).into())
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Error {
        self.unit.text.error(span, message)
    }

    fn variable(&self, id: VariableId) -> &Variable {
        &self.program.variables[id.0]
    }

    fn add_variable(&mut self, name: impl Into<String>, ty: Type, storage: Storage) -> VariableId {
        let id = VariableId(self.program.variables.len());
        let is_used = matches!(storage, Storage::Automatic(_) | Storage::Literal(_));
        if matches!(storage, Storage::Automatic(_)) {
            self.function.body.locals.push(id);
        }
        let in_memory = !ty.is_scalar();
        let variable = Variable {
            name: as_written(name.into()),
            ty,
            qualifiers: Qualifiers::default(),
            storage,
            block: self.function.block.id,
            is_exported: false,
            has_handler: false,
            has_hook: false,
            in_memory,
            assignments: 0,
            is_used,
            outer: None,
            visible_from: u32::MAX,
            is_thread_local: false,
            thread: 0,
        };
        self.program.variables.push(variable);
        id
    }

    /// A static of which each thread has its own.
    fn add_thread_local(&mut self, name: &str, ty: Type) -> VariableId {
        let id = self.add_variable(name, ty, Storage::Static);
        self.program.variables[id.0].is_thread_local = true;
        id
    }

    fn temporary(&mut self, ty: Type) -> VariableId {
        let name = format!("$v{}", self.function.body.locals.len());
        self.add_variable(name, ty, Storage::Automatic(self.function.id))
    }

    fn size_of(&self, ty: &Type, span: Span) -> Result<u64> {
        self.program.types.size(ty).ok_or_else(|| match ty {
            Type::Unsupported(name) => self.error(span, format!("{name} are not supported")),
            _ => self.error(span, "this type is incomplete, or larger than the limit of 1 TiB"),
        })
    }
}

/// A name with its `$` signs back, but for one at the start, which marks the checker's own variables.
fn as_written(name: String) -> String {
    if name.starts_with(DOLLAR) { name } else { name.replace(DOLLAR, "$") }
}
