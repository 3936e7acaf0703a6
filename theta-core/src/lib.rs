//! The formalism-independent half of Theta in Rust.
//!
//! `docs/architecture.md` says how the modules fit together.

pub mod art;
pub mod automaton;
pub mod blocks;
pub mod cegar;
pub mod circuit;
pub mod conformance;
mod encode;
mod error;
pub mod evidence;
pub mod expr;
pub mod first_order;
mod model;
mod registry;
mod run;
pub mod solver;
mod state_space;
pub mod syntax;
pub mod zone;

pub use error::{Error, Reason, Result};
pub use model::{FrontEnd, Model, Property};
pub use registry::{Part, Registry};
pub use run::{Budget, Config, Run, Setting, Stats};
pub use state_space::{StateSpace, Transition};
