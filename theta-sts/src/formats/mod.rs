//! The front ends, and the writers behind `theta convert`.

mod aiger;
mod btor2;
mod goals;
mod notation;
mod smv;

use theta_core::{Part, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.add_front_end(aiger::Aiger);
    registry.add_front_end(btor2::Btor2);
    registry.add_front_end(notation::Specification);
    registry.add_front_end(smv::Smv);
    registry.add_writer(Part::new("aag", "ASCII AIGER"), aiger::write);
    registry.add_writer(Part::new("system", "Theta's transition systems"), notation::write);
}
