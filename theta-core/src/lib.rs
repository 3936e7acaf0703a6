//! The formalism-independent half of Theta in Rust.
//!
//! `docs/architecture.md` says how the modules fit together, and `docs/extending.md` how to add a part.
//!
//! What is documented here stays through every 1.x release. Items marked `#[doc(hidden)]` are public only for Theta's
//! own crates: they are outside that promise, and may change in any release. See `docs/compatibility.md`.

pub mod art;
pub mod automaton;
pub mod blocks;
pub mod cegar;
#[doc(hidden)]
pub mod circuit;
pub mod conformance;
#[doc(hidden)]
pub mod digraph;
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
#[doc(hidden)]
pub mod zone;

pub use error::{Error, Reason, Result};
pub use model::{FrontEnd, Model, Property};
pub use registry::{Part, Registry};
pub use run::{Budget, Config, Run, Setting, Stats};
pub use state_space::StateSpace;
#[doc(hidden)]
pub use state_space::Transition;
