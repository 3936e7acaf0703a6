//! The memory model: every object gets addresses, and memory is split into regions that no access spans.
//!
//! Accesses that may touch the same bytes share a region. A region is cut into cells of the largest size at which
//! its accesses never overlap in part, so only memory that really is type-punned ends up as bytes. If every access
//! has few cells to choose from, the cells are plain variables, and otherwise they are the elements of one array.
//! The partition follows Wang, Barrett and Wies, "Partitioned memory models for program analysis", VMCAI 2017.

mod aliases;
mod booleans;
mod calls;
mod footprints;
mod offsets;
mod points_to;
mod threads;
mod tracking;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use theta_core::{Budget, Error, Result};

pub(super) use self::aliases::aliased_scalars;
pub(super) use self::footprints::{Operands, interfere};
pub(super) use self::offsets::{Offsets, Slot};
pub(super) use self::points_to::{Allocation, Exposure, Loan, Object};
pub(super) use self::threads::Spawns;
pub(super) use self::tracking::{Holder, Tracking};

use self::calls::Calls;
use self::offsets::{Slots, gcd};
use self::points_to::Findings;
use super::rules::Check;
use super::tree::{Program, Storage, VariableId};
use super::types::{DataModel, Type};
use crate::c::partition::Partition;

/// The most addresses among which an access to plain variables may choose.
const MAX_CHOICES: u64 = 24;

/// The most blocks from one allocation that get addresses of their own.
const MAX_COPIES: u32 = 8;

/// Every object with a fixed address starts at a multiple of this, and at least one byte lies between two.
const SPACING: u64 = 256;

/// No block is as large as the address space of a process on x86-64.
pub(super) const MAX_BLOCK_BYTES: u64 = 1 << 47;

/// The id under which a parameter that lives in memory is given its argument.
pub(super) fn parameter_access(parameter: VariableId) -> u32 {
    u32::MAX - parameter.0 as u32
}

/// Where an object is, and what of it is accessed.
pub(super) struct Placement {
    /// The address of each copy. Empty if it is allocated while the program runs.
    pub bases: Vec<u64>,
    pub size: Option<u64>,
    /// The slots that are accessed, by region.
    pub slots: IndexMap<usize, Vec<Slot>>,
    /// Whether it is zero when it comes into being.
    starts_zeroed: bool,
}

/// A part of memory that no access leaves.
pub(super) struct Region {
    /// The size of a cell in bytes.
    pub unit: u8,
    /// The type of every access, if they agree on it and take one cell each.
    pub ty: Option<Type>,
    pub objects: IndexSet<Object>,
    pub is_array: bool,
    /// Whether all of it is zero at the start, so that no object in it needs to be cleared.
    pub starts_zeroed: bool,
    /// Whether more than one thread accesses it.
    pub is_shared: bool,
    /// A thread that does.
    thread: usize,
}

/// What one load or store may touch.
pub(super) struct Access {
    pub region: usize,
    /// In a region of plain variables, every address that it may have, with the object and the offset in it.
    pub choices: Vec<(u64, Object, i64)>,
    /// Whether it is at a computed index, which may lie outside all of them.
    pub is_indexed: bool,
}

/// The memory of a program. Maps are by expression id.
pub(super) struct Memory {
    pub calls: Calls,
    pub objects: IndexMap<Object, Placement>,
    pub regions: Vec<Region>,
    pub accesses: FxHashMap<u32, Access>,
    /// What each call may call, and what each clobbering may write.
    pub targets: FxHashMap<u32, Vec<Object>>,
    /// The declarations that find their variable untouched.
    pub first_resets: FxHashSet<u32>,
    /// The lowest address of what is allocated while the program runs.
    pub heap_start: u64,
    /// The lowest address that belongs to an object.
    pub start: u64,
    /// How far a pointer may stray from its object, if objects are tracked. No other object is that near, so the value of a
    /// pointer tells which object it belongs to.
    pub margin: u64,
    pub allocations: IndexMap<u32, Allocation, FxBuildHasher>,
    pub tracking: Tracking,
    pub exposure: Exposure,
    /// Whether each crowd keeps its variables to itself, as it must.
    pub are_crowds_private: bool,
    /// The objects of which a use of a range can race.
    pub touched: threads::Touched,
}

/// The number of which an object's address is sure to be a multiple.
pub(super) fn alignment(object: Object, program: &Program) -> u64 {
    let Object::Variable(id) = object else { return program.types.model.largest_alignment() };
    let (variable, types) = (&program.variables[id.0], &program.types);
    let is_long_array = matches!(variable.ty, Type::Array(..)) && types.size(&variable.ty) >= Some(16);
    // The x86-64 ABI aligns such arrays for vector instructions.
    let least = if is_long_array && types.model == DataModel::Lp64 { 16 } else { 1 };
    variable.qualifiers.alignment.unwrap_or_else(|| types.alignment(&variable.ty)).max(least)
}

impl Memory {
    pub fn new(program: &Program, budget: &Budget) -> Result<Self> {
        let mut findings = points_to::analyse(program, budget)?;
        findings.calls.extend(threads::starts(program));
        let calls = Calls::new(program, &findings.calls, program.start);
        let is_first =
            |site: &points_to::Site| calls.runs(*site) == 1 || (!site.repeats && calls.cycle(site.function).is_some());
        let first_resets = findings.resets.iter().filter(|(_, site)| is_first(site)).map(|(id, _)| *id).collect();
        let (start, margin) = match (program.rules.tracks_objects(), program.types.model.word_bytes()) {
            (false, _) => (16 * SPACING, 0),
            (true, 4) => (1 << 16, 2 * SPACING),
            (true, _) => (1 << 40, 1 << 24),
        };
        let mut memory = Memory {
            tracking: Tracking::new(&mut findings, &calls, program),
            exposure: std::mem::take(&mut findings.exposure),
            allocations: IndexMap::default(),
            start,
            margin,
            calls,
            objects: IndexMap::new(),
            regions: Vec::new(),
            accesses: FxHashMap::default(),
            targets: std::mem::take(&mut findings.targets),
            first_resets,
            are_crowds_private: true,
            touched: threads::Touched::new(),
            heap_start: start + margin,
        };
        findings.objects.insert(Object::Outside);
        findings.objects.iter().try_for_each(|object| memory.place(*object, &findings, program))?;
        memory.tracking.find_compared(&findings, &memory.objects);
        memory.partition(&findings, program, budget)?;
        if program.rules.counts(Check::Leak) {
            memory.tracking.find_holders(&findings, &memory.objects, program);
        }
        memory.touched = threads::touched(&findings.touches, &memory, program);
        for region in &mut memory.regions {
            let mut users = region.objects.iter().filter_map(|object| memory.touched.get(object)).flatten();
            region.is_shared |= users.any(|&thread| thread != region.thread);
        }
        memory.are_crowds_private = threads::are_crowds_private(&findings, &memory.regions, program);
        memory.allocations = findings.allocations;
        Ok(memory)
    }

    /// Whether a run has at most one copy of an object.
    pub fn is_one_block(&self, object: Object) -> bool {
        match object {
            Object::Heap(id) => self.calls.runs(self.allocations[&id].site) == 1,
            _ => self.objects[&object].bases.len() == 1,
        }
    }

    /// Whether an access may find a byte in a `_Bool` that is neither 0 nor 1.
    pub fn may_read_raw_boolean(&self, access: u32) -> bool {
        self.tracking.raw_booleans.contains(access) && self.regions[self.accesses[&access].region].ty.is_none()
    }

    fn place(&mut self, object: Object, findings: &Findings, program: &Program) -> Result<()> {
        let size = findings.size(object, program);
        let (copies, starts_zeroed) = match object {
            Object::Variable(id) => match program.variables[id.0].storage {
                Storage::Automatic(function) if self.calls.cycle(function).is_some() => (0, false),
                // One of its lifetimes is at a second address, so that a pointer from that one can be told from later ones.
                Storage::Automatic(_) => (1 + u32::from(self.tracking.escaping.get(&id) == Some(&true)), false),
                ref storage => (1, *storage == Storage::Static),
            },
            Object::Heap(id) => {
                let allocation = &findings.allocations[&id];
                let runs = self.calls.runs(allocation.site);
                let has_room = size.is_some()
                    || (self.margin > 0 && program.types.model.word_bytes() == 8 && self.heap_start < 1 << 60);
                (
                    if has_room && runs <= MAX_COPIES { runs } else { 0 },
                    allocation.zeroed && !findings.clobbered.contains(&object),
                )
            }
            Object::Function(_) => (1, false),
            Object::Outside => (0, false),
        };
        let largest = size.unwrap_or(if matches!(object, Object::Heap(_)) { MAX_BLOCK_BYTES } else { 1 << 20 });
        let alignment = if self.margin > 0 { alignment(object, program).max(SPACING) } else { SPACING };
        let room = (largest + 1 + 2 * self.margin).next_multiple_of(alignment);
        self.heap_start = self.heap_start.next_multiple_of(alignment);
        let bases = (0..u64::from(copies)).map(|copy| self.heap_start + copy * room).collect();
        self.heap_start += u64::from(copies) * room;
        if self.heap_start >> (8 * program.types.model.word_bytes() - 2) != 0 {
            return Err(Error::usage("the program's variables take more than a quarter of the address space"));
        }
        self.objects.insert(object, Placement { bases, size, slots: IndexMap::new(), starts_zeroed });
        Ok(())
    }

    /// The slots that an access touches in a program that stays inside its objects.
    fn slots(&self, targets: &[(Object, Offsets)], width: u8) -> Vec<(Object, Slot)> {
        let inside = |&(object, offsets): &(Object, Offsets)| match object {
            Object::Outside => Some((object, Slot { offsets, width })),
            _ => Some((object, Slot { offsets: offsets.inside(self.objects[&object].size, width)?, width })),
        };
        let slots: Vec<_> = targets.iter().filter_map(inside).collect();
        let stray = (Object::Outside, Slot { offsets: Offsets::multiples(width.into(), None), width });
        if slots.is_empty() { vec![stray] } else { slots }
    }

    fn partition(&mut self, findings: &Findings, program: &Program, budget: &Budget) -> Result<()> {
        // A cloned expression is one access, wherever its copies are.
        let mut accesses: IndexMap<u32, (&Type, IndexSet<_>)> = IndexMap::new();
        for (id, ty, targets) in &findings.accesses {
            let slots = self.slots(targets, program.types.size(ty).unwrap_or(1) as u8);
            accesses.entry(*id).or_insert((ty, IndexSet::new())).1.extend(slots);
        }
        let mut partition = Partition::with_size(accesses.len());
        let mut units = Vec::new();
        let mut tables: FxHashMap<Object, Slots<usize>> = FxHashMap::default();
        for (index, (_, slots)) in accesses.values().enumerate() {
            budget.check()?;
            let mut unit = 0;
            for &(object, slot) in slots {
                let table = tables.entry(object).or_insert_with(Slots::new);
                let overlapping = match table.get(slot) {
                    Some(known) => vec![(known, slot.width.into())],
                    None => table.insert(slot, index),
                };
                for (other, common) in overlapping {
                    partition.merge(index, other);
                    unit = gcd(unit, common);
                }
            }
            units.push(unit);
        }
        let mut numbers: FxHashMap<usize, usize> = FxHashMap::default();
        let mut listed = FxHashSet::default();
        for (index, (id, (ty, slots))) in accesses.into_iter().enumerate() {
            let number = *numbers.entry(partition.find(index)).or_insert_with(|| {
                let objects = IndexSet::new();
                self.regions.push(Region {
                    unit: 0,
                    ty: Some(ty.clone()),
                    objects,
                    is_array: false,
                    starts_zeroed: true,
                    is_shared: false,
                    thread: program.thread_of(id),
                });
                self.regions.len() - 1
            });
            let region = &mut self.regions[number];
            region.is_shared |= region.thread != program.thread_of(id);
            region.unit = gcd(region.unit.into(), units[index]) as u8;
            let is_alike = |known: &Type| known == ty || (known.pointee().is_some() && ty.pointee().is_some());
            region.ty =
                region.ty.take().filter(|known| is_alike(known) && program.types.size(ty) == Some(region.unit.into()));
            region.ty.take_if(|_| self.tracking.raw_booleans.received.contains(&id));
            let mut count = 0_u64;
            for &(object, slot) in &slots {
                let placement = &mut self.objects[&object];
                region.objects.insert(object);
                region.starts_zeroed &= placement.starts_zeroed;
                if listed.insert((object, slot)) {
                    placement.slots.entry(number).or_default().push(slot);
                }
                let copies = if placement.bases.is_empty() { u64::MAX } else { placement.bases.len() as u64 };
                count = count.saturating_add(slot.offsets.count().saturating_mul(copies));
            }
            region.is_array |= count > MAX_CHOICES;
            let mut choices = Vec::new();
            for &(object, slot) in slots.iter().filter(|_| !region.is_array) {
                let bases = &self.objects[&object].bases;
                choices.extend(
                    bases.iter().flat_map(|base| slot.offsets.iter().map(move |at| (base + at as u64, object, at))),
                );
            }
            let is_indexed = slots.iter().any(|(_, slot)| slot.offsets.stride != 0);
            self.accesses.insert(id, Access { region: number, choices, is_indexed });
        }
        Ok(())
    }
}
