//! Turns a checked program into one automaton, with every call inlined. Code that no run can reach is left out.

mod access;
mod addresses;
mod call;
mod callbacks;
mod checks;
mod doubts;
mod expression;
mod extent;
mod foreign;
mod ghosts;
mod graph;
mod input;
mod leak;
mod lifetime;
mod link;
mod numbers;
mod object;
mod outside;
mod procedures;
mod published;
mod ranges;
mod sharing;
mod threads;
mod unset;
mod validity;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use theta_core::automaton::Statement;
use theta_core::expr::{Expr, Sort, Var, VarSet};
use theta_core::syntax::Span;
use theta_core::{Budget, Result};

pub(super) use self::graph::{Event, Linkage, Loop, Lowered, Meaning, Note};
pub(super) use self::procedures::Inlining;

use self::graph::{Graph, Place, Step, Wording};
use super::doubt::Doubt;
use super::input::{Specification, Text, Violation};
use super::memory::{Memory, Object};
use super::operators;
use super::tree::{Body, Expression, FunctionId, Instruction, Kind, Label, Program, Storage, VariableId};
use super::types::{DataModel, Type};

/// The most edges of an automaton.
const MAX_EDGES: usize = 3_000_000;

/// The deepest nesting of expressions, counted through all inlined calls.
const MAX_DEPTH: u32 = 40_000;

/// One inlined call.
struct Frame {
    function: FunctionId,
    /// Which copy of the function's variables it uses. Only an unrolled recursion needs several.
    copy: u32,
    /// The values of locals that never change.
    bindings: FxHashMap<VariableId, Expr>,
    /// Every variable that belongs to the call.
    variables: VarSet,
    temporaries: u32,
    /// The pointers that the current statement has computed, and that wait for another operand.
    operands: Vec<Expr>,
    /// In a recursive function that allocates on the stack, the first free address when the call began.
    first_block: Option<Expr>,
    labels: FxHashMap<Label, Place>,
    /// The labels that have been jumped to, and whose code is still to be lowered.
    pending: Vec<Label>,
    exit: Place,
    result: Option<(Var, Type)>,
    returned: Vec<Expr>,
    /// Where a library function was called, which stands for every place in it.
    library_call: Option<Span>,
}

struct Lowerer<'a> {
    program: &'a Program,
    memory: &'a Memory,
    text: &'a Text,
    budget: &'a Budget,
    model: DataModel,
    checks_overflow: bool,
    has_loose_floats: bool,
    graph: Graph,
    /// Where the next step starts, or `None` if no run comes here.
    at: Option<Place>,
    /// The notes for the next step.
    notes: Vec<Note>,
    frame: Frame,
    depth: u32,
    registers: FxHashMap<(VariableId, u32), Var>,
    temporaries: FxHashMap<(FunctionId, u32, u32, Sort), Var>,
    /// The variables that only the call to which they belong can write.
    private: FxHashSet<Var>,
    /// The place of each assignment that is being lowered, and whether it may change by itself.
    assigned: Vec<(access::Location, bool)>,
    cells: access::Cells,
    calls: call::Calls,
    procedures: procedures::Procedures,
    /// How many copies of each allocation have been handed out.
    allocated: FxHashMap<u32, usize>,
    /// The calls that the current one is inlined in.
    callers: Vec<Frame>,
    /// The statement or full expression that is being lowered.
    statement: Span,
    /// The condition under which C evaluates the current operand, where no branch has been taken for it.
    premise: Expr,
    /// Whether the accesses that are being lowered have been checked as a whole.
    is_in_range: bool,
    /// Whether what is being lowered is inside a [`Kind::Total`].
    is_total: bool,
    /// The same for a [`Kind::Guess`].
    is_guessing: bool,
    ghosts: IndexMap<ghosts::Ghost, Var>,
    /// For each register that may have no value, the flag that says that it has one.
    flags: FxHashMap<Var, Var>,
    /// The calls that allocate on the heap, for the search for leaks.
    origins: Vec<leak::Origin>,
    /// Where a run goes that has found lost memory.
    lost: Place,
    threads: threads::Threading,
}

/// Lowers a program.
pub(super) fn lower(
    program: &Program,
    text: &Text,
    specification: &Specification,
    inlining: Inlining,
    budget: &Budget,
) -> Result<Lowered> {
    let memory = Memory::new(program, budget)?;
    let mut graph = Graph::new();
    let (body_start, exit, lost) = (graph.place(), graph.place(), graph.place());
    let mut lowerer = Lowerer {
        program,
        memory: &memory,
        text,
        budget,
        model: program.types.model,
        checks_overflow: specification.violation == Violation::Overflow,
        has_loose_floats: specification.has_loose_floats && program.rules.is_open,
        graph,
        at: Some(body_start),
        notes: Vec::new(),
        frame: Frame::new(program.start, 0, exit),
        depth: 0,
        registers: FxHashMap::default(),
        temporaries: FxHashMap::default(),
        private: FxHashSet::default(),
        assigned: Vec::new(),
        cells: access::Cells::default(),
        calls: call::Calls::default(),
        procedures: procedures::Procedures::new(inlining, program, &memory),
        allocated: FxHashMap::default(),
        callers: Vec::new(),
        statement: Span::default(),
        premise: Expr::bool(true),
        is_in_range: false,
        is_total: false,
        is_guessing: false,
        ghosts: IndexMap::new(),
        flags: FxHashMap::default(),
        origins: Vec::new(),
        lost,
        threads: threads::Threading::new(program, &memory),
    };
    let code = &lowerer.body(program.start).code;
    lowerer.run(code)?;
    lowerer.graph.ends.extend(lowerer.at);
    lowerer.lower_threads()?;
    lowerer.report_leaks()?;
    specification.witness.iter().for_each(|witness| lowerer.keep_errors_at_target(witness));
    specification.focus.iter().for_each(|focus| lowerer.keep_errors_in(focus));
    // Only now is it known which variables there are to clear.
    let span = if let Some(Instruction::Evaluate(call)) = code.last() { call.span } else { Span::default() };
    lowerer.at = Some(graph::START);
    lowerer.clear_statics(span)?;
    lowerer.goto(body_start);
    let places =
        memory.objects.iter().flat_map(|(&object, at)| at.bases.iter().map(move |&base| (base, at.size, object)));
    let layout = places
        .filter(|place| !matches!(place.2, Object::Heap(_)))
        .map(|(base, size, object)| (base, size.unwrap_or(1 << 20), object));
    let threads = lowerer.finish_threads();
    let are_crowds_sound = lowerer.are_crowds_sound();
    let lowered = lowerer.graph.finish(text, layout.collect(), threads);
    Ok(Lowered { are_crowds_sound, linkage: lowerer.procedures.finish(&lowered.automaton), ..lowered })
}

impl Frame {
    fn new(function: FunctionId, copy: u32, exit: Place) -> Self {
        Frame {
            function,
            copy,
            bindings: FxHashMap::default(),
            variables: VarSet::default(),
            temporaries: 0,
            operands: Vec::new(),
            first_block: None,
            labels: FxHashMap::default(),
            pending: Vec::new(),
            exit,
            result: None,
            returned: Vec::new(),
            library_call: None,
        }
    }
}

impl<'a> Lowerer<'a> {
    fn body(&self, function: FunctionId) -> &'a Body {
        static EMPTY: Body = Body {
            parameters: Vec::new(),
            locals: Vec::new(),
            code: Vec::new(),
            bypassed: Vec::new(),
            cycles: Vec::new(),
            blocks: Vec::new(),
            exits: Vec::new(),
        };
        self.program.functions[function.0].body.as_ref().unwrap_or(&EMPTY)
    }

    fn sort(&self, ty: &Type) -> Sort {
        operators::sort(ty, self.model)
    }

    fn word(&self, value: impl Into<i128>) -> Expr {
        Expr::bv(value.into(), 8 * u32::from(self.model.word_bytes()))
    }

    fn qualified_name(&self, id: VariableId, copy: u32) -> String {
        let variable = &self.program.variables[id.0];
        match (&variable.storage, copy) {
            (Storage::Automatic(owner), 0) => format!("{}::{}", self.program.functions[owner.0].name, variable.name),
            (Storage::Automatic(_), _) => format!("{}@{copy}", self.qualified_name(id, 0)),
            _ => variable.name.clone(),
        }
    }

    /// The variable that holds a scalar with no address, or else the address of a local of a recursive function.
    fn register(&mut self, id: VariableId) -> Var {
        let variable = &self.program.variables[id.0];
        let is_local = matches!(variable.storage, Storage::Automatic(_));
        let copy = if is_local { self.frame.copy } else { 0 };
        let var = self.registers.get(&(id, copy)).copied().unwrap_or_else(|| {
            let name = self.qualified_name(id, copy);
            let var = if variable.in_memory {
                self.graph.variable(format!("&{name}"), self.word(0).sort(), false)
            } else {
                self.graph.variable(name, self.sort(&variable.ty), variable.ty.is_signed())
            };
            if !variable.in_memory && !variable.name.starts_with('$') {
                let text = variable.name.rsplit("::").next().unwrap_or_default().into();
                self.graph.meanings.insert(var, (Meaning { text, ty: variable.ty.clone(), owner: Some(id) }, copy));
            }
            self.registers.insert((id, copy), var);
            var
        });
        if is_local {
            self.frame.variables.insert(var);
            self.private.insert(var);
            self.add_flag(id, var);
        }
        var
    }

    fn temporary(&mut self, sort: Sort, signed: bool) -> Var {
        self.frame.temporaries += 1;
        let Frame { function, copy, temporaries: number, .. } = self.frame;
        let var = *self.temporaries.entry((function, copy, number, sort)).or_insert_with(|| {
            self.graph.variable(format!("{}::${number}", self.program.functions[function.0].name), sort, signed)
        });
        self.frame.variables.insert(var);
        self.private.insert(var);
        var
    }

    /// Adds a step from the current place, which stays current.
    fn edge(&mut self, to: Place, statements: Vec<Statement>, span: Span, wording: Wording) {
        let is_blocked = statements.iter().any(|each| matches!(each, Statement::Assume(formula) if formula.is_false()));
        if let Some(from) = self.at.filter(|_| !is_blocked) {
            let (span, mut notes) = (self.frame.library_call.unwrap_or(span), self.notes.clone());
            notes.extend(self.frame.library_call.map(|_| Note::Library));
            notes.extend(self.is_guessing.then_some(Note::Doubt(Doubt::Computed)));
            self.graph.add(Step { from, to, statements, span, statement: self.statement, wording, notes });
        }
    }

    /// Adds a step and moves past it.
    fn emit(&mut self, statements: Vec<Statement>, span: Span) {
        let next = self.graph.place();
        self.edge(next, statements, span, Wording::Text);
        self.notes.clear();
        self.at = self.graph.if_reached(next);
    }

    fn assume(&mut self, formula: Expr, span: Span) {
        if !formula.is_true() {
            self.emit(vec![Statement::Assume(formula)], span);
        }
    }

    fn goto(&mut self, place: Place) {
        if let Some(at) = self.at.take() {
            self.graph.merge(at, place);
        }
    }

    /// Leaves the current place for one of two, as a formula says.
    fn fork(&mut self, formula: Expr, then: Place, otherwise: Place, span: Span) {
        if formula.value().is_some() {
            return self.goto(if formula.is_true() { then } else { otherwise });
        }
        self.edge(then, vec![Statement::Assume(formula)], span, Wording::Holds);
        self.edge(otherwise, vec![Statement::Assume(!formula)], span, Wording::Fails);
        self.notes.clear();
        self.at = None;
    }

    fn jump(&mut self, label: Label) {
        // A loop whose steps all fold away would leave no cycle, and so seem to end.
        if self.program.rules.summarises && self.frame.labels.contains_key(&label) {
            self.record(vec![Statement::Assume(Expr::bool(true))], self.last_span());
        }
        if let Some(at) = self.at {
            let place = *self.frame.labels.entry(label).or_insert_with(|| {
                self.frame.pending.push(label);
                at
            });
            self.goto(place);
        }
    }

    /// Lowers the parts of some code that jumps reach, and ends where the code does.
    fn run(&mut self, code: &[Instruction]) -> Result<()> {
        let index_of = |(index, instruction): (usize, &Instruction)| match instruction {
            Instruction::Label(label) => Some((*label, index + 1)),
            _ => None,
        };
        let starts: FxHashMap<Label, usize> = code.iter().enumerate().filter_map(index_of).collect();
        let (end, mut outer) = (self.graph.place(), std::mem::take(&mut self.frame.pending));
        let mut queue = BTreeMap::from([(0, self.at)]);
        while let Some((start, place)) = queue.pop_first() {
            self.at = place;
            for instruction in &code[start..] {
                if self.at.is_none() {
                    break;
                }
                self.instruction(instruction)?;
            }
            self.goto(end);
            for label in std::mem::take(&mut self.frame.pending) {
                match starts.get(&label) {
                    Some(&start) => drop(queue.insert(start, Some(self.frame.labels[&label]))),
                    None => outer.push(label),
                }
            }
        }
        (self.at, self.frame.pending) = (self.graph.if_reached(end), outer);
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        self.budget.check()?;
        self.notes.clear();
        let own = match instruction {
            Instruction::Initialize(_, Expression { kind: Kind::Assign { value, .. }, .. }) => value.span,
            Instruction::Evaluate(whole) | Instruction::Initialize(_, whole) | Instruction::Branch(whole, ..) => {
                whole.span
            }
            Instruction::Return(_, span) => *span,
            _ => self.statement,
        };
        // The code of a library function, or of a macro such as `assert`, is part of the statement that uses it.
        let is_within = self.statement.start <= own.start && own.end <= self.statement.end;
        let statement = if is_within || self.frame.library_call.is_some() { self.statement } else { own };
        let outer = std::mem::replace(&mut self.statement, statement);
        let waiting = self.frame.operands.len();
        let outcome = self.follow(instruction);
        self.frame.operands.truncate(waiting);
        self.statement = outer;
        outcome
    }

    fn last_span(&self) -> Span {
        self.graph.steps.last().map(|step| step.span).unwrap_or_default()
    }

    fn follow(&mut self, instruction: &Instruction) -> Result<()> {
        match instruction {
            Instruction::Leave(index) => {
                let (from, to) = self.body(self.frame.function).exits[*index];
                self.leave_blocks(from, Some(to), self.last_span())?;
            }
            Instruction::Evaluate(expression) => self.discard(expression)?,
            Instruction::Initialize(id, assignment) => {
                self.discard(assignment)?;
                let variable = &self.program.variables[id.0];

                if let Kind::Assign { value, .. } = &assignment.kind
                    && (variable.assignments == 1 && !variable.in_memory && !value.has_effects)
                    && let Some(value) = operators::constant(value, self.model, &|_| None)
                {
                    self.frame.bindings.insert(*id, operators::literal(value as u128, self.sort(&variable.ty)));
                }
            }
            Instruction::Label(label) | Instruction::Goto(label) => self.jump(*label),
            Instruction::Branch(condition, then, otherwise) => {
                let places = [self.graph.place(), self.graph.place()];
                self.branch(condition, places[0], places[1])?;
                for (place, label) in places.into_iter().zip([then, otherwise]) {
                    self.at = self.graph.if_reached(place);
                    self.jump(*label);
                }
            }
            Instruction::Return(value, span) => self.leave(value.as_ref(), *span)?,
            Instruction::LoopHead(span, innermost) => {
                let Frame { function, copy, library_call, .. } = self.frame;
                let head = |location| Loop { location, span: *span, function, innermost: *innermost, copy };
                self.graph.loops.extend(self.at.filter(|_| library_call.is_none()).map(head));
            }
            Instruction::Refresh(index) => {
                for &id in &self.body(self.frame.function).bypassed[*index] {
                    self.reset(id, false, false, self.last_span())?;
                }
            }
        }
        Ok(())
    }

    /// Gives statics their zeros, and string literals their text.
    fn clear_statics(&mut self, span: Span) -> Result<()> {
        let is_static = |id: VariableId| self.program.variables[id.0].storage == Storage::Static;
        let used = (0..self.program.variables.len()).map(VariableId).filter(|id| is_static(*id));
        let zero = |var: &Var| Statement::Assign(*var, Expr::zero(var.sort()));
        let mut statements: Vec<_> = used.filter_map(|id| self.registers.get(&(id, 0))).map(zero).collect();
        statements.extend(self.clear_regions());
        statements.extend(self.clear_ghosts());
        self.emit(statements, span);
        for (&object, placement) in &self.memory.objects {
            let Object::Variable(id) = object else { continue };
            let fill = match &self.program.variables[id.0].storage {
                Storage::Static => object::Fill::Zero,
                Storage::Literal(bytes) => object::Fill::Bytes(bytes),
                _ => continue,
            };
            self.fill(object, self.word(placement.bases[0]), None, fill, true, span)?;
        }
        Ok(())
    }
}

/// Statements that assign to all the variables at once.
fn assignments(pairs: Vec<(Var, Expr)>) -> Vec<Statement> {
    let mut written = VarSet::default();
    let in_any_order =
        pairs.len() == 1 || pairs.iter().all(|(var, value)| value.vars().is_disjoint(&written) && written.insert(*var));
    if in_any_order {
        pairs.into_iter().map(|(var, value)| Statement::Assign(var, value)).collect()
    } else {
        vec![Statement::Parallel(pairs)]
    }
}
