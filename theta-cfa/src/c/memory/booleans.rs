//! Finds the reads of a `_Bool` whose byte may have been written as something else.

use rustc_hash::{FxHashMap, FxHashSet};

use super::points_to::{Findings, Object};
use super::{Offsets, Tracking};
use crate::c::tree::{Expression, Kind, Program, Reach, Storage, Unary};
use crate::c::types::{Type, Types};

fn has_boolean(ty: &Type, types: &Types) -> bool {
    crate::stack::one_level(|| match (ty, types.record(ty)) {
        (Type::Array(element, _), _) => has_boolean(element, types),
        (_, Some(record)) => record.members.iter().any(|member| has_boolean(&member.ty, types)),
        _ => *ty == Type::Bool,
    })
}

/// A pointer may, unless it is plainly into a member that is an array of something else.
pub(super) fn may_lead_to_boolean(mut pointer: &Expression, types: &Types) -> bool {
    loop {
        match &pointer.kind {
            Kind::Offset { reach: Reach::Member | Reach::LastMember, .. } => {
                return pointer.ty.pointee().is_none_or(|ty| !matches!(ty, Type::Array(..)) || has_boolean(ty, types));
            }
            Kind::Offset { pointer: inner, .. } | Kind::Unary(Unary::Convert, inner) => pointer = inner,
            _ => return true,
        }
    }
}

/// The accesses that may find any byte in a `_Bool`.
#[derive(Default)]
pub(crate) struct RawBooleans {
    /// Those that input may have filled. Their memory must be kept as bytes.
    pub received: FxHashSet<u32>,
    /// Those in memory that only the program writes. It is kept as bytes if the program uses it as another type.
    pub own: FxHashSet<u32>,
}

impl RawBooleans {
    pub(super) fn new(findings: &Findings, tracking: &Tracking, program: &Program) -> Self {
        let mut booleans = RawBooleans::default();
        let mut accesses = findings.accesses.iter().filter(|access| access.1 == Type::Bool).peekable();
        if !program.rules.is_open || accesses.peek().is_none() {
            return booleans;
        }
        let mut first_received = FxHashMap::default();
        for &(object, offsets) in findings.receptions.iter().flat_map(|&id| tracking.targets(id)) {
            first_received
                .entry(object)
                .and_modify(|low: &mut i64| *low = offsets.low.min(*low))
                .or_insert(offsets.low);
        }
        let copies = tracking.with_copies(first_received.keys().copied().collect(), findings);
        copies.into_iter().for_each(|copy| _ = first_received.entry(copy).or_insert(0));
        let is_received = |to: &(Object, Offsets)| first_received.get(&to.0).is_some_and(|low| *low <= to.1.high);
        let foreign = tracking.with_copies(written_by_others(findings, program), findings);
        for (id, _, targets) in accesses {
            booleans.received.extend(targets.iter().any(is_received).then_some(*id));
            booleans.own.extend(targets.iter().all(|to| !foreign.contains(&to.0)).then_some(*id));
        }
        booleans
    }

    pub fn contains(&self, access: u32) -> bool {
        self.received.contains(&access) || self.own.contains(&access)
    }
}

/// The objects in which outside code may store a `_Bool`. We make their bytes arbitrary, though it stores 0 or 1.
fn written_by_others(findings: &Findings, program: &Program) -> FxHashSet<Object> {
    let is_written = |object: &Object| match object {
        Object::Variable(id) => {
            let variable = &program.variables[id.0];
            let is_shared = findings.clobbered.contains(object) || variable.storage == Storage::Extern;
            is_shared && has_boolean(&variable.ty, &program.types)
        }
        _ => *object == Object::Outside || findings.clobbered.contains(object),
    };
    findings.objects.iter().copied().filter(is_written).collect()
}
