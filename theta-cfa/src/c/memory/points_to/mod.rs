//! Finds what each access and call may reach: an inclusion-based analysis (Andersen, PhD thesis, 1994) that tracks
//! offsets, follows pointers through integers and bytes, and discovers the call graph as it goes.

mod constraints;
mod numbers;
mod outside;
mod threads;

use std::collections::{BTreeMap, VecDeque};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use theta_core::syntax::Span;
use theta_core::{Budget, Result};

pub(crate) use self::outside::{Exposure, Loan};

use super::offsets::{Offsets, Slot, Slots};
use crate::c::tree::{Access, BlockId, FunctionId, Operator, Program, Storage, VariableId};
use crate::c::types::Type;

/// How often a pointer's offsets in one object may grow before their bounds are dropped.
const WIDENING_DELAY: u8 = 12;

/// Something that a pointer can point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Object {
    Variable(VariableId),
    /// Everything that the allocation with this expression id returns.
    Heap(u32),
    Function(FunctionId),
    /// All memory that the program did not create.
    Outside,
}

/// Where a pointer may point.
pub(crate) type Targets = Vec<(Object, Offsets)>;

/// A set of pointer values, as an index.
type Node = usize;

/// An expression that the analysis reached, and whether it can run more than once in a call of its function.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub function: FunctionId,
    pub repeats: bool,
}

pub(crate) struct Allocation {
    pub site: Site,
    pub size: Option<u64>,
    pub zeroed: bool,
    /// The block with which it dies, if it is on the stack.
    pub dies_with: Option<BlockId>,
}

/// A use of a pointer.
#[derive(Clone)]
enum Use {
    Flow(Node, Offsets),
    Load(Node, u8),
    Store(Node, u8),
    Call(usize),
    /// The expression with an id starts it as a thread, with an argument.
    Spawn(u32, Site, Node),
    Clobber,
    /// Everything that is stored in the object flows to this node.
    Open(Node),
    /// Code outside the program may call it.
    CallBack,
    /// It is the callback of the registration with this index.
    Register(usize),
}

struct Call {
    id: u32,
    site: Site,
    arguments: Vec<Node>,
    result: Node,
    callees: IndexSet<FunctionId>,
}

#[derive(Default)]
struct Pointers {
    targets: BTreeMap<Object, (Offsets, u8)>,
    /// The targets that changed since the uses last saw them.
    changed: Vec<Object>,
    uses: Vec<Use>,
}

/// What the analysis found. The keys are expression ids.
#[derive(Default)]
pub(super) struct Findings {
    pub objects: IndexSet<Object>,
    pub accesses: Vec<(u32, Type, Targets)>,
    /// The accesses of the form `*p`, as opposed to a member or an element.
    pub whole_accesses: FxHashSet<u32>,
    /// The targets of each called or clobbered pointer.
    pub targets: FxHashMap<u32, Vec<Object>>,
    pub calls: Vec<(Site, FunctionId)>,
    /// The expressions that start threads, by id and routine.
    pub spawns: IndexMap<(u32, FunctionId), Site>,
    pub allocations: IndexMap<u32, Allocation, FxBuildHasher>,
    pub resets: FxHashMap<u32, Site>,
    /// The objects that a function without a body may write.
    pub clobbered: FxHashSet<Object>,
    /// The comparisons that may be of addresses. Each is checked with the targets of both its operands.
    pub comparisons: Vec<(u32, Operator)>,
    /// The objects whose addresses each operation may compute with.
    pub numbers: FxHashMap<u32, IndexSet<Object>>,
    /// The tests for equality that may be of the handles of two threads.
    pub thread_comparisons: FxHashSet<u32>,
    /// The inputs of raw bytes that may fill a `_Bool`.
    pub receptions: Vec<u32>,
    /// The inputs through a pointer that is not computed on the spot, with the type that it points to.
    pub whole_inputs: Vec<(u32, Type)>,
    /// Where each pointer that is checked may point.
    pub pointers: FxHashMap<u32, Targets>,
    /// What each variable without an address may hold, and then each function's result.
    pub held: Vec<Targets>,
    /// The pointers that may be stored in each slot.
    pub stored: Vec<(Object, Slot, Targets)>,
    /// The places at which the address of a local is taken.
    pub addresses: Vec<(VariableId, Site)>,
    /// The variables that are declared with no value.
    pub unset: FxHashSet<VariableId>,
    /// The assignments from memory to memory, as the ids of the target and the source.
    pub copies: Vec<(u32, u32)>,
    /// The calls of `free`.
    pub frees: Vec<u32>,
    /// The uses of ranges that can race.
    pub touches: Vec<u32>,
    pub exposure: Exposure,
    /// The functions without a body that return a pointer.
    pub inputs: IndexSet<FunctionId>,
    /// The accesses whose pointer may have been computed from `argv` itself.
    pub in_argument_list: FxHashSet<u32>,
}

impl Findings {
    pub fn size(&self, object: Object, program: &Program) -> Option<u64> {
        match object {
            Object::Variable(id) => program.types.size(&program.variables[id.0].ty),
            Object::Heap(id) => self.allocations[&id].size,
            Object::Function(_) => Some(0),
            Object::Outside => None,
        }
    }
}

struct Analysis<'a> {
    program: &'a Program,
    findings: Findings,
    /// First those of the variables, and then those of the functions' results.
    nodes: Vec<Pointers>,
    queue: VecDeque<Node>,
    /// The nodes that are stored to, and loaded from, each slot.
    contents: FxHashMap<Object, Slots<(Node, Node)>>,

    calls: Vec<Call>,
    accesses: Vec<(u32, Type, Node)>,
    watched: Vec<(u32, Node)>,
    /// Pointers that lead outside the program if nothing in it is found for them.
    doubtful: Vec<Node>,
    reached: IndexSet<FunctionId>,
    function: FunctionId,
    /// The disjoint stretches of the current function that can repeat, in order.
    cycles: Vec<Span>,
    old: Node,
    checked: Vec<(u32, Node)>,
    stores: Vec<(Object, Slot, Node)>,
    outside: outside::Outside,
    numbers: numbers::Numbers,
    /// The results of all threads.
    joined: Node,
}

pub(super) fn analyse(program: &Program, budget: &Budget) -> Result<Findings> {
    let mut analysis = Analysis {
        program,
        findings: Findings::default(),
        nodes: Vec::new(),
        queue: VecDeque::new(),
        contents: FxHashMap::default(),

        calls: Vec::new(),
        accesses: Vec::new(),
        watched: Vec::new(),
        doubtful: Vec::new(),
        reached: IndexSet::from([program.start]),
        function: program.start,
        cycles: Vec::new(),
        old: 0,
        checked: Vec::new(),
        stores: Vec::new(),
        outside: outside::Outside::default(),
        numbers: numbers::Numbers::default(),
        joined: 0,
    };
    analysis.nodes.resize_with(program.variables.len() + program.functions.len(), Pointers::default);
    analysis.joined = analysis.fresh();
    if program.rules.is_open && program.takes_pointers_from_other_files() {
        analysis.expose_globals();
    }
    for (index, registration) in program.registrations.iter().enumerate() {
        analysis.add_use(registration.callback.0, Use::Register(index));
    }
    let mut read = 0;
    loop {
        budget.check()?;
        if let Some(&function) = analysis.reached.get_index(read) {
            analysis.read_function(function);
            read += 1;
        } else if let Some(node) = analysis.queue.pop_front() {
            analysis.propagate(node);
        } else if let Some(node) = analysis.doubtful.pop() {
            if analysis.nodes[node].targets.is_empty() {
                analysis.add(node, Object::Outside, Offsets::ZERO);
            }
        } else {
            return Ok(analysis.finish());
        }
    }
}

impl Analysis<'_> {
    fn targets(&self, node: Node) -> Targets {
        self.nodes[node].targets.iter().map(|(object, (offsets, _))| (*object, *offsets)).collect()
    }

    fn objects(&self, node: Node) -> impl Iterator<Item = Object> {
        self.nodes[node].targets.keys().copied()
    }

    /// Some nodes, and all that their values flow to.
    fn downstream(&self, sources: impl IntoIterator<Item = Node>) -> IndexSet<Node> {
        let (mut nodes, mut next) = (IndexSet::from_iter(sources), 0);
        while let Some(&node) = nodes.get_index(next) {
            let uses = self.nodes[node].uses.iter();
            nodes.extend(uses.filter_map(|usage| if let Use::Flow(to, _) = usage { Some(*to) } else { None }));
            next += 1;
        }
        nodes
    }

    /// Keeps what the checks of a program that tracks its objects need.
    fn finish_checked(&mut self) {
        for (id, node) in std::mem::take(&mut self.checked) {
            for (object, offsets) in self.targets(node) {
                let all = self.findings.pointers.entry(id).or_default();
                match all.binary_search_by_key(&object, |target| target.0) {
                    Ok(index) => all[index].1 = all[index].1.join(offsets),
                    Err(index) => all.insert(index, (object, offsets)),
                }
            }
        }
        self.finish_held();
    }

    fn finish_held(&mut self) {
        let count = self.program.variables.len() + self.program.functions.len();
        self.findings.held = (0..count).map(|node| self.targets(node)).collect();
        let stored = self.stores.iter().map(|&(object, slot, node)| (object, slot, self.targets(node)));
        self.findings.stored = stored.filter(|(.., targets)| !targets.is_empty()).collect();
    }

    fn finish(mut self) -> Findings {
        self.findings.calls = self.calls.iter().flat_map(|call| call.callees.iter().map(|f| (call.site, *f))).collect();
        if self.program.rules.tracks_objects() {
            self.finish_checked();
            self.finish_outside();
            self.finish_numbers();
            self.findings.in_argument_list = self.accesses_to_argument_list();
        } else if self.program.threads.iter().any(|thread| thread.is_crowd) {
            self.finish_held();
        }
        let targets = |node: Node| self.nodes[node].targets.iter().map(|(object, (offsets, _))| (*object, *offsets));
        self.findings.accesses =
            self.accesses.into_iter().map(|(id, ty, node)| (id, ty, targets(node).collect())).collect();
        for (id, node) in self.watched {
            self.findings.targets.entry(id).or_default().extend(targets(node).map(|(object, _)| object));
        }
        self.findings
    }

    fn fresh(&mut self) -> Node {
        self.nodes.push(Pointers::default());
        self.nodes.len() - 1
    }

    fn pointing_to(&mut self, object: Object) -> Node {
        let node = self.fresh();
        self.add(node, object, Offsets::ZERO);
        node
    }

    fn add(&mut self, node: Node, object: Object, offsets: Offsets) {
        self.findings.objects.insert(object);
        let pointers = &mut self.nodes[node];
        let (offsets, changes) = match pointers.targets.get(&object) {
            None => (offsets, 0),
            Some(&(old, _)) if old.join(offsets) == old => return,
            Some(&(old, WIDENING_DELAY)) => (old.join(offsets).unbounded(), WIDENING_DELAY),
            Some(&(old, changes)) => (old.join(offsets), changes + 1),
        };
        pointers.targets.insert(object, (offsets, changes));
        if pointers.changed.is_empty() {
            self.queue.push_back(node);
        }
        pointers.changed.push(object);
    }

    fn add_use(&mut self, node: Node, usage: Use) {
        for object in self.nodes[node].targets.keys().copied().collect::<Vec<_>>() {
            self.apply(&usage, object, self.nodes[node].targets[&object].0);
        }
        self.nodes[node].uses.push(usage);
    }

    fn flow(&mut self, from: Node, to: Node) {
        self.add_use(from, Use::Flow(to, Offsets::ZERO));
    }

    fn propagate(&mut self, node: Node) {
        for object in std::mem::take(&mut self.nodes[node].changed) {
            for index in 0..self.nodes[node].uses.len() {
                self.apply(&self.nodes[node].uses[index].clone(), object, self.nodes[node].targets[&object].0);
            }
        }
    }

    fn apply(&mut self, usage: &Use, object: Object, offsets: Offsets) {
        match (usage, object) {
            (Use::Flow(to, shift), _) => self.add(*to, object, offsets.plus(*shift)),
            (Use::Load(to, width), _) => {
                let (_, loaded) = self.slot(object, Slot { offsets, width: *width });
                self.flow(loaded, *to);
            }
            (Use::Store(from, width), _) => {
                let (stored, _) = self.slot(object, Slot { offsets, width: *width });
                self.flow(*from, stored);
            }
            (Use::Spawn(id, site, argument), Object::Function(routine)) => {
                self.start_thread(*id, *site, routine, *argument)
            }
            (Use::Call(call), Object::Function(callee)) => {
                let callee =
                    self.program.copy_of(callee, self.program.functions[self.calls[*call].site.function.0].thread);
                if !self.calls[*call].callees.insert(callee) {
                    return;
                }
                self.reached.insert(callee);
                let parameters = self.program.functions[callee.0].body.iter().flat_map(|body| &body.parameters);
                for (argument, parameter) in self.calls[*call].arguments.clone().into_iter().zip(parameters) {
                    self.flow(argument, parameter.0);
                }
                self.flow(self.program.variables.len() + callee.0, self.calls[*call].result);
            }
            (Use::Call(call), Object::Outside) if self.program.rules.is_open => {
                let Call { id, site, ref arguments, result, .. } = self.calls[*call];
                self.unknown_call(
                    id,
                    site,
                    arguments.iter().map(|&argument| (argument, Access::Fills)).collect(),
                    false,
                );
                self.add(result, Object::Outside, Offsets::ZERO);
            }
            (Use::Open(to), _) => self.open(object, *to),
            (Use::CallBack, Object::Function(function)) => self.call_back(function),
            (Use::Register(index), Object::Function(function)) => self.register(function, *index),
            (Use::Clobber, _) if self.program.rules.is_open && self.is_read_only(object) => {}
            (Use::Clobber, _) if self.findings.clobbered.insert(object) => {
                let loads: Vec<_> = self.contents.get(&object).into_iter().flat_map(Slots::values).collect();
                loads.into_iter().for_each(|(_, loaded)| self.add(loaded, Object::Outside, Offsets::ZERO));
            }
            _ => {}
        }
    }

    fn slot(&mut self, object: Object, slot: Slot) -> (Node, Node) {
        if let Some(known) = self.contents.get(&object).and_then(|slots| slots.get(slot)) {
            return known;
        }
        let (stored, loaded) = (self.fresh(), self.fresh());
        for (other, _) in self.contents.entry(object).or_insert_with(Slots::new).insert(slot, (stored, loaded)) {
            self.flow(stored, other.1);
            self.flow(other.0, loaded);
        }
        self.stores.push((object, slot, stored));
        self.readers_of(object).into_iter().for_each(|reader| self.flow(stored, reader));
        let is_extern =
            matches!(object, Object::Variable(id) if self.program.variables[id.0].storage == Storage::Extern);
        if is_extern || object == Object::Outside || self.findings.clobbered.contains(&object) {
            self.add(loaded, Object::Outside, Offsets::ZERO);
        }
        (stored, loaded)
    }
}
