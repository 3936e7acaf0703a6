//! Programs as control flow automata.

pub mod c;
mod notation;
pub mod plc;
pub mod reduce;

/// Adds this crate's front ends.
pub fn register(registry: &mut theta_core::Registry) {
    registry.add_front_end(notation::Cfa);
    registry.add_front_end(c::CFrontEnd);
    registry.add_front_end(plc::PlcFrontEnd);
}
