//! Programs as control flow automata.

mod notation;

/// Adds this crate's front ends.
pub fn register(registry: &mut theta_core::Registry) {
    registry.add_front_end(notation::Cfa);
}
