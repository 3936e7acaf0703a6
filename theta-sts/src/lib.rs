//! Transition systems: their front ends, and engines that work on any model once it is lowered to one.

mod aiger;
mod bdd;
mod bits;
mod btor2;
mod constants;
mod engines;
mod functions;
mod goals;
mod machine;
mod notation;
mod sat;
mod smv;
mod sweep;
mod system;
mod temporal;

use theta_core::{Part, Registry};

/// Adds this crate's front ends, engines and output formats.
pub fn register(registry: &mut Registry) {
    registry.add_front_end(aiger::Aiger);
    registry.add_front_end(btor2::Btor2);
    registry.add_front_end(notation::Specification);
    registry.add_front_end(smv::Smv);
    engines::register(registry);
    registry.add_writer(Part::new("aag", "ASCII AIGER"), aiger::write);
    registry.add_writer(Part::new("system", "Theta's transition systems"), notation::write);
}
