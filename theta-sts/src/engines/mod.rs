//! Engines other than CEGAR. They serve every first-order formalism.

mod bmc;
mod ic3;
mod impact;
mod invariants;
mod kind;
mod pdr;
mod simulation;
mod unrolling;

use theta_core::{Part, Registry};

pub(crate) fn register(registry: &mut Registry) {
    let large = |name, about| {
        let reason = "this engine counts steps between locations of the model";
        Part::new(name, about).prefers("encoding", "abe").conflicts_with("encoding", "sbe", reason)
    };
    let on_bits = |name, about| large(name, about).prefers("arithmetic", "bitvector");
    registry.add_engine(on_bits("bmc", "Bounded model checking; proves only models whose runs all end"), bmc::check);
    registry.add_engine(large("kind", "k-induction, strengthened with guessed invariants"), kind::check);
    registry.add_engine(on_bits("ic3", "IC3 on bits, for finite models"), ic3::check);
    registry.add_engine(large("pdr", "Property-directed reachability on words, by model-based projection"), pdr::check);
    registry.add_engine(on_bits("sim", "Random simulation; finds bugs and proves nothing"), simulation::check);
    let impact = Part::new("impact", "Lazy abstraction with interpolants").prefers("encoding", "abe");
    registry.add_engine(impact.with_settings([theta_core::cegar::SEARCH]), impact::check);
}
