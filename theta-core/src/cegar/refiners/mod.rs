//! The built-in refiners. They use the public [`Refiner`](super::Refiner) trait and nothing more.

mod binary;
mod cores;
mod newton;
mod sequence;

use newton::Newton;

use crate::{Part, Registry};

pub(super) fn register(registry: &mut Registry) {
    registry.add_refiner(Part::new("seq-itp", "An interpolant at each position"), |_| {
        Ok(sequence::Sequence { all_paths: false })
    });
    registry.add_refiner(Part::new("multi-seq", "Finish the tree, then seq-itp on every path to the error"), |_| {
        Ok(sequence::Sequence { all_paths: true })
    });
    registry.add_refiner(Part::new("fw-bin-itp", "One interpolant, after the longest feasible prefix"), |_| {
        Ok(binary::Forward)
    });
    registry.add_refiner(Part::new("bw-bin-itp", "One interpolant, before the longest feasible suffix"), |_| {
        Ok(binary::Backward)
    });
    registry.add_refiner(Part::new("unsat-core", "The variables of an unsat core"), |_| Ok(cores::UnsatCore));
    registry.add_refiner(Part::new("ucb", "Weakest preconditions, cut down by unsat cores"), |_| Ok(cores::Ucb));
    for (name, about) in [
        ("nwt-sp", "Newton: strongest postconditions"),
        ("nwt-wp", "Newton: weakest preconditions"),
        ("nwt-sp-lv", "nwt-sp over the variables that the rest of the path reads"),
        ("nwt-wp-lv", "nwt-wp over the variables that the path has mentioned so far"),
        ("nwt-it-sp", "nwt-sp on the statements in an unsat core"),
        ("nwt-it-wp", "nwt-wp on the statements in an unsat core"),
        ("nwt-it-sp-lv", "nwt-sp-lv on the statements in an unsat core"),
        ("nwt-it-wp-lv", "nwt-wp-lv on the statements in an unsat core"),
    ] {
        let newton =
            Newton { forward: name.contains("-sp"), only_core: name.contains("-it"), only_live: name.contains("-lv") };
        registry.add_refiner(Part::new(name, about), move |_| Ok(newton));
    }
}
