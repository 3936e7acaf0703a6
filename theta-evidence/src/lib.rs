//! Evidence that can be explored, after Dong, Ramakrishnan and Smolka, *Model Checking and Evidence Exploration*
//! (ECBS 2003): a checker for the modal mu-calculus, an algebra of graphs with a query language, and the explorer.

pub mod algebra;
mod document;
mod explorer;
mod mu;
mod query;

pub use document::Document;
pub use explorer::{Explorer, Server};
pub use mu::Reader;
pub use query::{Outcome, query};

/// Adds the front end for `.aut` files.
pub fn register(registry: &mut theta_core::Registry) {
    registry.add_front_end(mu::Aldebaran);
}
