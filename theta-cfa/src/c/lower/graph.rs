//! The automaton under construction: places that jumps merge, variables with unique names, and what each edge
//! means in C.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use theta_core::automaton::{Automaton, Edge, EdgeId, LocationId, Statement};
use theta_core::expr::{Expr, Sort, Var};
use theta_core::syntax::Span;
use theta_core::threads::{Effect, Thread};

use crate::c::doubt::Doubt;
use crate::c::input::Text;
use crate::c::memory::Object;
use crate::c::partition::Partition;
use crate::c::rules::Check;
use crate::c::tree::{FunctionId, Operator, VariableId};
use crate::c::types::{BitField, Type};

/// How the calls of a program were lowered.
#[derive(Default)]
pub(crate) enum Linkage {
    /// They were inlined, and there is little to gain from summaries.
    #[default]
    Inlined,
    /// They were inlined, but the program is recursive or has many.
    WorthSummaries,
    /// These calls share their procedures' code.
    Shared(Vec<theta_horn::Call>),
    /// Sharing was asked for, and does not fit the program for this reason. The automaton must not be used.
    Unfit(&'static str),
}

/// A location, until jumps have been merged away.
pub(super) type Place = usize;

pub(super) const START: Place = 0;
pub(super) const ERROR: Place = 1;

/// Something that an edge takes for granted, or takes from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Note {
    /// The edge's havoc is the result of this function, which has no body.
    Input(FunctionId),
    /// A function without a body is called.
    Bodiless(FunctionId),
    /// The edge's havoc is a value that the program never set.
    Indeterminate,
    /// This signed operation wraps around if it overflows.
    Wraps(Operator, Expr, Expr),
    Division,
    Shift,
    FloatConversion,
    Access,
    OutsidePointer,
    Allocation,
    /// The edge leads to the error location, for this kind of error.
    Fails(Check),
    /// A path through the edge need not be a run of the program.
    Doubt(Doubt),
    /// The function that is called next writes the globals that the edge havocs.
    Globals,
    /// The edge is part of a function of the C library.
    Library,
    /// Something that a trace shows, as an index in [`Lowered::events`].
    Shows(usize),
    /// The edge only keeps the books, or passes a check.
    Ghost,
    /// What the edge means to the other threads.
    Does(Effect),
    /// The edge passes over a recursive call, with any effect that it could have.
    Summary,
    /// The edge's havoc is the result of an operation, if that overflows as this formula says.
    Overflows(Expr),
    /// A comparison of addresses has another result than in our layout, if this formula holds.
    Layout(Expr),
}

/// What the program does at an edge, where its statements do not tell. The terms are about the state before the edge.
pub(crate) enum Event {
    /// A store to memory. `origin` is the pointer from which the address was computed, and `whole` what it points to.
    Store { address: Expr, origin: Expr, whole: Option<Type>, ty: Type, field: Option<BitField>, value: Expr },
    /// A call just before the edge, and the value of each parameter.
    Call { span: Span, arguments: Vec<(VariableId, Expr)> },
    /// A block that has just come to life: on the heap, or else as this local of a recursive function.
    Birth { base: Expr, size: Expr, local: Option<VariableId> },
}

/// What an edge is called, given the text at its span.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wording {
    Text,
    Holds,
    Fails,
    Overflow,
    Return,
}

pub(super) struct Step {
    pub from: Place,
    pub to: Place,
    pub statements: Vec<Statement>,
    pub span: Span,
    pub statement: Span,
    pub wording: Wording,
    pub notes: Vec<Note>,
}

/// What a variable of the automaton is in C.
pub(crate) struct Meaning {
    /// A C expression for it, valid where `owner` is in scope.
    pub text: String,
    /// Its type, or that of its elements if it is an array.
    pub ty: Type,
    pub owner: Option<VariableId>,
}

/// One copy of the head of a loop statement.
pub(crate) struct Loop<L = LocationId> {
    pub location: L,
    pub span: Span,
    pub function: FunctionId,
    /// The innermost local in scope.
    pub innermost: Option<VariableId>,
    /// Which copy of its function's variables is in use there.
    pub copy: u32,
}

/// A program as an automaton, with the way back to its text.
pub(crate) struct Lowered {
    pub automaton: Automaton,
    /// By edge.
    pub spans: Vec<Span>,
    pub notes: IndexMap<EdgeId, Vec<Note>>,
    pub loops: Vec<Loop>,
    /// The variables that stand for something that the program names, and which copy of it they are.
    pub meanings: FxHashMap<Var, (Meaning, u32)>,
    /// The locations at which the program ends, and those at which it makes an assumption.
    pub ends: Vec<LocationId>,
    pub assumptions: Vec<LocationId>,
    pub events: Vec<Event>,
    /// The address and size of each object that has a fixed one, in order.
    pub layout: Vec<(u64, u64, Object)>,
    /// For each edge into the error location, the statement or full expression that it is part of.
    pub statements: FxHashMap<EdgeId, Span>,
    /// Empty unless the program is read with threads.
    pub threads: Vec<Thread>,
    pub effects: FxHashMap<EdgeId, Vec<Effect>>,
    /// Whether each crowd among them does all that the threads can do for which it stands.
    pub are_crowds_sound: bool,
    pub linkage: Linkage,
}

pub(super) struct Graph {
    pub ends: Vec<Place>,
    pub assumptions: Vec<Place>,
    pub events: Vec<Event>,
    /// The events that belong to the steps from a place.
    pub waiting: FxHashMap<Place, Vec<Note>>,
    places: Partition,
    reached: Vec<bool>,
    pub steps: Vec<Step>,
    pub loops: Vec<Loop<Place>>,
    pub meanings: FxHashMap<Var, (Meaning, u32)>,
    names: FxHashMap<String, u32>,
    signed: FxHashSet<Var>,
}

impl Graph {
    pub fn new() -> Self {
        Graph {
            ends: Vec::new(),
            assumptions: Vec::new(),
            events: Vec::new(),
            waiting: FxHashMap::default(),
            places: Partition::with_size(2),
            reached: vec![true; 2],
            steps: Vec::new(),
            loops: Vec::new(),
            meanings: FxHashMap::default(),
            names: FxHashMap::default(),
            signed: FxHashSet::default(),
        }
    }

    pub fn place(&mut self) -> Place {
        self.reached.push(false);
        self.places.add()
    }

    /// A place at which a thread starts.
    pub fn entry(&mut self) -> Place {
        self.reached.push(true);
        self.places.add()
    }

    /// The place, if anything leads to it.
    pub fn if_reached(&self, place: Place) -> Option<Place> {
        self.reached[place].then_some(place)
    }

    /// Makes a place that nothing leaves yet the same as another.
    pub fn merge(&mut self, place: Place, into: Place) {
        if let Some(notes) = self.waiting.remove(&place).filter(|_| place == into || !self.reached[into]) {
            self.waiting.insert(into, notes);
        }
        self.reached[into] = true;
        self.places.merge(place, into);
    }

    pub fn event(&mut self, event: Event) -> Note {
        self.events.push(event);
        Note::Shows(self.events.len() - 1)
    }

    /// Makes an event part of whichever step leaves a place.
    pub fn announce(&mut self, at: Option<Place>, event: Event) {
        let note = self.event(event);
        at.into_iter().for_each(|at| self.waiting.entry(at).or_default().push(note));
    }

    pub fn add(&mut self, mut step: Step) {
        step.notes.splice(..0, self.waiting.get(&step.from).into_iter().flatten().copied());
        self.reached[step.to] = true;
        self.steps.push(step);
    }

    /// A new variable, numbered if its name is taken.
    pub fn variable(&mut self, name: String, sort: Sort, signed: bool) -> Var {
        let uses = self.names.entry(name.clone()).or_default();
        *uses += 1;
        let var = Var::new(if *uses == 1 { name } else { format!("{name}#{uses}") }, sort);
        self.signed.extend(signed.then_some(var));
        var
    }

    pub fn finish(mut self, text: &Text, layout: Vec<(u64, u64, Object)>, threads: Vec<(Place, Thread)>) -> Lowered {
        let mut automaton = Automaton::default();
        let mut locations = vec![None; self.reached.len()];
        (locations[START], locations[ERROR]) = (Some(LocationId::INITIAL), Some(LocationId::ERROR));
        let (mut spans, mut notes, mut statements) =
            (Vec::new(), IndexMap::<_, Vec<Note>>::new(), FxHashMap::default());
        for step in self.steps {
            let [source, target] = [step.from, step.to].map(|place| {
                let name = |automaton: &Automaton| format!("L{}", automaton.locations().len());
                *locations[self.places.find(place)].get_or_insert_with(|| automaton.add_location(name(&automaton)))
            });
            let quote = text.quote(step.span);
            let label = match step.wording {
                Wording::Text => quote,
                Wording::Holds => format!("[{quote}]"),
                Wording::Fails => format!("[!({quote})]"),
                Wording::Overflow => format!("{quote} overflows"),
                Wording::Return => format!("{quote} returns"),
            };
            let edge = automaton
                .add_edge(Edge::new(source, target, step.statements).labelled(label).at(text.position(step.span)));
            spans.push(step.span);
            statements.extend((target == LocationId::ERROR).then_some((edge, step.statement)));
            notes.extend((!step.notes.is_empty()).then_some((edge, step.notes)));
        }
        self.signed.iter().for_each(|var| automaton.mark_signed(*var));
        let place = |Loop { location, span, function, innermost, copy }| {
            Some(Loop { location: locations[self.places.find(location)]?, span, function, innermost, copy })
        };
        let loops = self.loops.into_iter().filter_map(place).collect();
        let [ends, assumptions] = [self.ends, self.assumptions]
            .map(|all| all.iter().filter_map(|&at| locations[self.places.find(at)]).collect());
        let placed = |(entry, thread): (Place, Thread)| Thread {
            entry: locations[self.places.find(entry)]
                .unwrap_or_else(|| automaton.add_location(format!("L{}", automaton.locations().len()))),
            ..thread
        };
        let threads = threads.into_iter().map(placed).collect();
        let mut effects: FxHashMap<EdgeId, Vec<Effect>> = FxHashMap::default();
        for (&edge, note) in notes.iter().flat_map(|(edge, notes)| notes.iter().map(move |note| (edge, note))) {
            if let Note::Does(effect) = *note {
                effects.entry(edge).or_default().push(effect);
            }
        }
        Lowered {
            threads,
            effects,
            are_crowds_sound: true,
            linkage: Linkage::default(),
            automaton,
            spans,
            notes,
            loops,
            meanings: self.meanings,
            ends,
            assumptions,
            events: self.events,
            layout,
            statements,
        }
    }
}
