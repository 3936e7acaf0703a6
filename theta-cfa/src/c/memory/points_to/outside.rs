//! What code outside the program can reach: what it is handed, the globals that it can name, and all behind them.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, Node, Object, Site, Use};
use crate::c::memory::offsets::Offsets;
use crate::c::tree::{Access, FunctionId, VariableId};

/// A call of a function without a body.
#[derive(Default)]
pub(crate) struct UnknownCall {
    /// For each argument, the objects that may be written through it, and the functions that it may be.
    pub direct: Vec<Vec<Object>>,
    /// What the pointers in the arguments' objects lead to.
    pub deep: Vec<Object>,
    /// What it is lent, as indices in [`Exposure::loans`].
    pub loans: Vec<usize>,
    /// The functions that it may call.
    pub callbacks: Vec<FunctionId>,
    pub is_library: bool,
}

/// The bytes of an object that outside code may change once it has been handed a member, or a `const` pointer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Loan {
    pub object: Object,
    pub bytes: Range<i64>,
    /// Whether outside code may write them itself. If not, it only returns pointers to them.
    pub is_written: bool,
}

/// What functions without a body may use.
#[derive(Default)]
pub(crate) struct Exposure {
    /// By expression id.
    pub calls: FxHashMap<u32, UnknownCall>,
    /// What a function may keep a pointer to, from the time that it is handed over.
    pub kept: IndexSet<Object>,
    /// Those of them that are reached through other objects, and so at no one time.
    pub indirect: FxHashSet<Object>,
    pub loans: IndexSet<Loan>,
    /// Each callback with the index of a registration that may hold it.
    pub registered: IndexSet<(FunctionId, usize)>,
    /// The globals that other files can name, and what they lead to.
    pub named: IndexSet<Object>,
    /// The globals without an address that other files can write.
    pub registers: Vec<VariableId>,
    /// Every object whose address a function without a body may know.
    pub known: IndexSet<Object>,
}

impl Exposure {
    pub fn contains(&self, object: Object) -> bool {
        self.kept.contains(&object)
            || self.named.contains(&object)
            || self.loans.iter().any(|loan| loan.object == object)
    }

    /// Whether a function may reach an object other than by being handed its address.
    pub fn is_indirect(&self, object: Object) -> bool {
        self.named.contains(&object) || self.calls.values().any(|call| call.deep.contains(&object))
    }
}

struct Handover {
    site: Site,
    arguments: Vec<(Node, Access)>,
    deep: Node,
    is_library: bool,
}

#[derive(Default)]
pub(super) struct Outside {
    handovers: IndexMap<u32, Handover>,
    /// The nodes that get whatever is stored in an object.
    readers: FxHashMap<Object, IndexSet<Node>>,
    /// The node of the globals, once another file may use them.
    named: Option<Node>,
}

impl Analysis<'_> {
    pub(super) fn is_read_only(&self, object: Object) -> bool {
        matches!(object, Object::Variable(id) if self.program.variables[id.0].is_read_only())
    }

    pub(super) fn readers_of(&self, object: Object) -> Vec<Node> {
        self.outside.readers.get(&object).into_iter().flatten().copied().collect()
    }

    pub(super) fn open(&mut self, object: Object, reader: Node) {
        if self.outside.readers.entry(object).or_default().insert(reader) {
            let slots: Vec<_> = self.contents.get(&object).into_iter().flat_map(|slots| slots.values()).collect();
            slots.into_iter().for_each(|(stored, _)| self.flow(stored, reader));
        }
    }

    pub(super) fn call_back(&mut self, function: FunctionId) {
        self.reached.insert(function);
        for parameter in self.program.functions[function.0].body.iter().flat_map(|body| &body.parameters) {
            if self.program.variables[parameter.0].ty.pointee().is_some() {
                self.add(parameter.0, Object::Outside, Offsets::ZERO);
            }
        }
    }

    /// Lets the data of a registration flow to a function that it may hold.
    pub(super) fn register(&mut self, function: FunctionId, index: usize) {
        let registration = &self.program.registrations[index];
        let body = self.program.functions[function.0].body.as_ref();
        if let Some(parameter) = body.and_then(|body| body.parameters.get(registration.parameter))
            && self.findings.exposure.registered.insert((function, index))
        {
            self.flow(registration.data.0, parameter.0);
        }
    }

    /// A node whose objects may be written or called, and which holds all that they lead to.
    fn closed_node(&mut self) -> Node {
        let node = self.fresh();
        [Use::Open(node), Use::Clobber, Use::CallBack].into_iter().for_each(|usage| self.add_use(node, usage));
        node
    }

    pub(super) fn unknown_call(&mut self, id: u32, site: Site, arguments: Vec<(Node, Access)>, is_library: bool) {
        if self.outside.handovers.contains_key(&id) {
            return;
        }
        let deep = self.closed_node();
        self.outside.handovers.insert(id, Handover { site, arguments: arguments.clone(), deep, is_library });
        for (argument, access) in arguments {
            let uses = [Use::Open(deep), Use::CallBack]
                .into_iter()
                .chain(matches!(access, Access::Fills | Access::Changes(_)).then_some(Use::Clobber));
            uses.for_each(|usage| self.add_use(argument, usage));
        }
        if !is_library {
            self.expose_globals();
        }
    }

    /// Lets other files use the globals. They do if one of their functions is called, or if they supply pointers.
    pub(super) fn expose_globals(&mut self) {
        if self.outside.named.is_some() {
            return;
        }
        let named = self.closed_node();
        self.outside.named = Some(named);
        let variables = self.program.variables.iter().enumerate();
        for (index, variable) in variables.filter(|(_, variable)| variable.is_shared_with_other_files()) {
            if variable.in_memory {
                self.add(named, Object::Variable(VariableId(index)), Offsets::ZERO);
                continue;
            }
            self.flow(index, named);
            if !variable.is_read_only() {
                self.findings.exposure.registers.push(VariableId(index));
                variable.ty.pointee().into_iter().for_each(|_| self.add(index, Object::Outside, Offsets::ZERO));
            }
        }
        // What the program stores in outside memory is out of its hands too.
        self.open(Object::Outside, named);
    }

    fn loans(&self, argument: Node, access: Access) -> Vec<Loan> {
        let (size, is_written) = match access {
            Access::Changes(size) => (size, true),
            Access::Shows => (None, false),
            Access::Reads | Access::Fills => return Vec::new(),
        };
        let bytes = |at: Offsets| size.map_or(0..i64::MAX, |size| at.low..at.high.saturating_add_unsigned(size));
        let usable =
            self.targets(argument).into_iter().filter(|to| to.0 != Object::Outside && !self.is_read_only(to.0));
        usable.map(|(object, offsets)| Loan { object, bytes: bytes(offsets), is_written }).collect()
    }

    /// The accesses whose pointer may come from `argv` through variables and arithmetic.
    pub(super) fn accesses_to_argument_list(&self) -> FxHashSet<u32> {
        let entry = self.program.functions[self.program.entry.0].body.iter();
        let list = entry.filter_map(|body| body.parameters.get(1)).filter(|_| self.program.command_line.is_some());
        let nodes = self.downstream(list.map(|parameter| parameter.0));
        self.accesses.iter().filter(|(.., address)| nodes.contains(address)).map(|(id, ..)| *id).collect()
    }

    pub(super) fn finish_outside(&mut self) {
        let mut exposure = std::mem::take(&mut self.findings.exposure);
        let is_usable = |object: &Object| !self.is_read_only(*object);
        exposure.named.extend(self.outside.named.into_iter().flat_map(|node| self.objects(node)).filter(is_usable));
        exposure.known.extend(self.outside.named.into_iter().flat_map(|node| self.objects(node)));
        for (&id, Handover { arguments, deep, is_library, .. }) in &self.outside.handovers {
            let direct = |&(node, access): &(Node, Access)| {
                let all = self.objects(node).filter(is_usable);
                all.filter(|object| access == Access::Fills || matches!(object, Object::Function(_))).collect()
            };
            let (direct, is_library) = (arguments.iter().map(direct).collect(), *is_library);
            let deep_objects = self.objects(*deep).filter(is_usable).collect();
            let loans = arguments.iter().flat_map(|&(node, access)| self.loans(node, access));
            let loans = loans.map(|loan| exposure.loans.insert_full(loan).0).collect();
            let call = UnknownCall { direct, deep: deep_objects, loans, callbacks: Vec::new(), is_library };
            // The library keeps no data, but it does keep the handlers that it is given.
            let is_kept = |object: &Object| !is_library || matches!(object, Object::Function(_));
            exposure.kept.extend(call.direct.iter().flatten().chain(&call.deep).copied().filter(is_kept));
            exposure.indirect.extend(call.deep.iter().copied().filter(is_kept));
            exposure
                .known
                .extend(arguments.iter().map(|each| each.0).chain([*deep]).flat_map(|node| self.objects(node)));
            exposure.calls.insert(id, call);
        }
        self.connect_callbacks(&mut exposure);
        self.findings.exposure = exposure;
    }

    /// Any function of another file may call what was handed over earlier, unless it is itself called from a callback.
    fn connect_callbacks(&mut self, exposure: &mut Exposure) {
        let function = |object: &Object| if let Object::Function(id) = object { Some(*id) } else { None };
        let all: IndexSet<FunctionId> = exposure.kept.iter().chain(&exposure.named).filter_map(function).collect();
        let mut callees: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
        self.findings.calls.iter().for_each(|(site, callee)| callees.entry(site.function).or_default().push(*callee));
        let (mut inside, mut next) = (all.clone(), 0);
        while let Some(caller) = inside.get_index(next) {
            inside.extend(callees.get(caller).into_iter().flatten().copied());
            next += 1;
        }
        for (id, Handover { site, .. }) in &self.outside.handovers {
            let Some(call) = exposure.calls.get_mut(id) else { continue };
            let own: IndexSet<_> = call.direct.iter().flatten().chain(&call.deep).filter_map(function).collect();
            call.callbacks.extend(if call.is_library || inside.contains(&site.function) { &own } else { &all });
            self.findings.calls.extend(call.callbacks.iter().map(|&callee| (Site { repeats: true, ..*site }, callee)));
        }
    }
}
