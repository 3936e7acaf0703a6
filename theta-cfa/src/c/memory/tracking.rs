//! Which objects need watching: those that a pointer can outlive, that can be read before they are set, or be lost.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::booleans::RawBooleans;
use super::calls::Calls;
use super::points_to::{Findings, Object, Targets};
use super::{Placement, Slot};
use crate::c::rules::Check;
use crate::c::tree::{BlockId, FunctionId, Operator, Program, Storage, VariableId};

/// A slot in which a pointer to the heap may be stored.
pub(crate) struct Holder {
    pub object: Object,
    pub region: usize,
    pub slot: Slot,
    pub targets: Targets,
}

/// What the checks on memory need to know about a program.
#[derive(Default)]
pub(crate) struct Tracking {
    /// Where each checked pointer may point, by expression id.
    pointers: FxHashMap<u32, Targets>,
    /// The locals that a pointer can outlive, and whether they can come to life more than once.
    pub escaping: IndexMap<VariableId, bool>,
    /// The variables that are declared with no value.
    pub unset_variables: FxHashSet<VariableId>,
    /// The objects in which a byte may have no value.
    pub unset: FxHashSet<Object>,
    /// The objects that `free` may be called on.
    pub freed: FxHashSet<Object>,
    /// Those of them on the heap whose address is compared for equality, so that it matters if that is used again.
    pub reusable: FxHashSet<Object>,
    /// Whether the order of two addresses may be asked of which one is in a block that is allocated while the program runs.
    pub orders_heap: bool,
    /// The objects whose addresses each operation may compute with.
    pub numbers: FxHashMap<u32, IndexSet<Object>>,
    /// The tests for equality that may be of the handles of two threads.
    pub thread_comparisons: FxHashSet<u32>,
    pub raw_booleans: RawBooleans,
    pub holders: Vec<Holder>,
    /// The heap objects that each variable without an address may point to.
    pub held: IndexMap<VariableId, Targets>,
    /// The functions without a body that return a pointer.
    pub inputs: IndexSet<FunctionId>,
    /// The accesses whose pointer may have been computed from `argv` itself.
    pub in_argument_list: FxHashSet<u32>,
    /// Every place on the heap.
    pub heap: Targets,
}

impl Tracking {
    pub(super) fn new(findings: &mut Findings, calls: &Calls, program: &Program) -> Self {
        let mut tracking = Tracking { pointers: std::mem::take(&mut findings.pointers), ..Tracking::default() };
        tracking.inputs = std::mem::take(&mut findings.inputs);
        tracking.in_argument_list = std::mem::take(&mut findings.in_argument_list);
        tracking.numbers = std::mem::take(&mut findings.numbers);
        tracking.thread_comparisons = std::mem::take(&mut findings.thread_comparisons);
        tracking.raw_booleans = RawBooleans::new(findings, &tracking, program);
        tracking.freed = findings.frees.iter().flat_map(|&id| tracking.targets(id)).map(|target| target.0).collect();
        if program.rules.counts(Check::Lifetime) {
            tracking.find_escaping(findings, calls, program);
        }
        if program.rules.counts(Check::Uninitialised) {
            tracking.find_unset(findings, program);
        }
        tracking
    }

    pub fn targets(&self, id: u32) -> &[(Object, super::Offsets)] {
        self.pointers.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Finds the objects for which the comparisons of addresses need books to be kept.
    pub(super) fn find_compared(&mut self, findings: &Findings, objects: &IndexMap<Object, Placement>) {
        for &(id, operator) in &findings.comparisons {
            let compared = Vec::from_iter(self.targets(id).iter().map(|to| to.0).filter(|to| *to != Object::Outside));
            if !matches!(operator, Operator::Equal | Operator::NotEqual) {
                self.orders_heap |= compared.iter().any(|object| objects[object].bases.is_empty());
            } else if !matches!(compared[..], [only] if objects[&only].bases.len() == 1) {
                let is_freed = |object: &Object| matches!(object, Object::Heap(_)) && self.freed.contains(object);
                self.reusable.extend(compared.into_iter().filter(is_freed));
            }
        }
    }

    fn find_escaping(&mut self, findings: &Findings, calls: &Calls, program: &Program) {
        let count = program.variables.len();
        let mut escaping = IndexSet::new();
        let in_variables = findings.held.iter().enumerate().map(|(node, targets)| (Ok(node), targets));
        for (holder, targets) in in_variables.chain(findings.stored.iter().map(|(object, _, to)| (Err(*object), to))) {
            for (object, _) in targets {
                let Object::Variable(id) = *object else { continue };
                let local = &program.variables[id.0];
                let Storage::Automatic(owner) = local.storage else { continue };
                let body = program.functions[owner.0].body.as_ref();
                let dies_no_later = |holder: usize| {
                    let holder = &program.variables[holder];
                    holder.storage == local.storage && body.is_some_and(|body| body.encloses(local.block, holder.block))
                };
                // A caller's variable gets the pointer only through a result or through memory.
                let is_foreign = |node: usize| {
                    program.variables[node].thread == local.thread
                        && matches!(program.variables[node].storage, Storage::Automatic(f) if f != owner)
                };
                let escapes = match holder {
                    Ok(node) if node >= count => node - count == owner.0,
                    Ok(node) => !dies_no_later(node) && !is_foreign(node),
                    Err(Object::Variable(holder)) => !dies_no_later(holder.0) || calls.cycle(owner).is_some(),
                    Err(_) => true,
                };
                let lasts = owner == program.start
                    || (owner == program.entry && local.block == BlockId::FUNCTION && calls.cycle(owner).is_none());
                escaping.extend((escapes && !lasts).then_some(id));
            }
        }
        self.escaping = escaping.into_iter().map(|id| (id, false)).collect();
        for (id, site) in &findings.addresses {
            self.escaping.get_mut(id).into_iter().for_each(|repeats| *repeats |= calls.runs(*site) > 1);
        }
    }

    fn find_unset(&mut self, findings: &Findings, program: &Program) {
        // The checker's own variables start with no value too, but it sets what it reads of a scalar.
        let is_relevant =
            |id: &&VariableId| program.variables[id.0].in_memory || !program.variables[id.0].name.starts_with('$');
        self.unset_variables = findings.unset.iter().filter(is_relevant).copied().collect();
        let allocated = findings.allocations.iter().filter(|(_, allocation)| !allocation.zeroed);
        let mut unset: FxHashSet<_> = allocated.map(|(id, _)| Object::Heap(*id)).collect();
        unset.extend(self.unset_variables.iter().map(|&id| Object::Variable(id)));
        self.unset = self.with_copies(unset, findings);
        self.unset.remove(&Object::Outside);
    }

    /// Some objects, and all that their bytes may be copied to.
    pub(super) fn with_copies(&self, mut objects: FxHashSet<Object>, findings: &Findings) -> FxHashSet<Object> {
        let mut copies = findings.copies.clone();
        loop {
            let is_from_them =
                |&mut (_, source): &mut (u32, u32)| self.targets(source).iter().any(|to| objects.contains(&to.0));
            let active: Vec<_> = copies.extract_if(.., is_from_them).collect();
            if active.is_empty() {
                return objects;
            }
            objects.extend(active.iter().flat_map(|&(target, _)| self.targets(target)).map(|to| to.0));
        }
    }

    /// Finds where pointers to the heap are kept, once memory has been cut into regions.
    pub(super) fn find_holders(
        &mut self,
        findings: &Findings,
        objects: &IndexMap<Object, Placement>,
        program: &Program,
    ) {
        let on_heap = |targets: &Targets| -> Targets {
            let is_on_heap = |id: u32| findings.allocations[&id].dies_with.is_none();
            targets.iter().copied().filter(|to| matches!(to.0, Object::Heap(id) if is_on_heap(id))).collect()
        };
        self.heap = on_heap(&findings.allocations.keys().map(|&id| (Object::Heap(id), super::Offsets::ANY)).collect());
        let held = findings.held[..program.variables.len()].iter().enumerate();
        let held = held.map(|(node, targets)| (VariableId(node), on_heap(targets)));
        self.held = held.filter(|(_, targets)| !targets.is_empty()).collect();
        for &(object, slot, ref targets) in &findings.stored {
            let (placement, targets) = (&objects[&object], on_heap(targets));
            let offsets = if object == Object::Outside {
                Some(slot.offsets)
            } else {
                slot.offsets.inside(placement.size, slot.width)
            };
            let Some(slot) = offsets.filter(|_| !targets.is_empty()).map(|offsets| Slot { offsets, ..slot }) else {
                continue;
            };
            let region = placement.slots.iter().find(|(_, slots)| slots.contains(&slot));
            self.holders.extend(region.map(|(&region, _)| Holder { object, region, slot, targets }));
        }
    }
}
