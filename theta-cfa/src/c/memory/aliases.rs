//! The scalar globals that a pointer from another file may be a second name for, though the program never takes their address.

use rustc_hash::FxHashSet;
use theta_core::{Budget, Result};

use super::points_to::{self, Object};
use crate::c::tree::{Function, Program, Storage, Variable, VariableId};
use crate::c::types::Type;

/// Those of the type of an access `*p`, or of input, through such a pointer. A member or an element is part of a larger object.
pub(crate) fn aliased_scalars(program: &Program, budget: &Budget) -> Result<Vec<VariableId>> {
    let is_candidate = |variable: &Variable| {
        variable.is_used && !variable.in_memory && (variable.is_exported || variable.storage == Storage::Extern)
    };
    let passes_pointers = |function: &Function| {
        let mut types = function.signature.parameters.iter().chain([&function.signature.result]);
        !function.is_defined && !function.is_from_c_library && types.any(|ty| ty.pointee().is_some())
    };
    let has_pointers = program.takes_pointers_from_other_files() || program.functions.iter().any(passes_pointers);
    if !program.rules.is_open || !has_pointers || !program.variables.iter().any(is_candidate) {
        return Ok(Vec::new());
    }
    let findings = points_to::analyse(program, budget)?;
    // C lets an integer be accessed with either sign.
    let kind = |ty: &Type| (program.types.size(ty), ty.is_integer(), ty.is_float());
    let accesses = findings.accesses.iter().filter(|(id, _, targets)| {
        findings.whole_accesses.contains(id) && targets.iter().any(|target| target.0 == Object::Outside)
    });
    let leads_outside =
        |id: &u32| findings.pointers.get(id).is_some_and(|all| all.iter().any(|to| to.0 == Object::Outside));
    let inputs = findings.whole_inputs.iter().filter(|(id, _)| leads_outside(id)).map(|(_, ty)| ty);
    let kinds: FxHashSet<_> = accesses.map(|(_, ty, _)| ty).chain(inputs).map(kind).collect();
    let is_aliased =
        |id: &VariableId| is_candidate(&program.variables[id.0]) && kinds.contains(&kind(&program.variables[id.0].ty));
    Ok(findings.exposure.registers.into_iter().filter(is_aliased).collect())
}
