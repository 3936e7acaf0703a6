//! The formalism-independent half of Theta in Rust.
//!
//! `docs/architecture.md` says how the modules fit together.

pub mod art;
pub mod automaton;
mod error;
pub mod evidence;
pub mod expr;
mod model;
mod registry;
mod run;
pub mod syntax;

pub use error::{Error, Reason, Result};
pub use model::{FrontEnd, Model, Property};
pub use registry::Registry;
pub use run::{Budget, Config, Run, Setting, Stats};
