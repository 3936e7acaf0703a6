//! Zones: convex sets of clock valuations, held as canonical difference bound matrices (DBMs).
//!
//! The operations are those of Bengtsson and Yi, "Timed Automata: Semantics, Algorithms and Tools" (2004). Clock 0 is
//! the constant zero. A [`Dbm`] is a working matrix, a [`Zone`] a borrowed one, and a [`Pool`] stores each distinct
//! matrix once. All are generic in the [`Width`] of their integers, and report an [`Overflow`] rather than wrap.

mod bound;
mod dbm;
mod interpolation;
mod kernels;
mod pool;
mod simulation;

pub use bound::{Assignment, Bound, Constraint, Overflow, Width};
pub use dbm::{Dbm, Zone};
pub use interpolation::{Interpolator, Step, rewind};
pub use pool::Pool;
pub use simulation::LuBounds;

#[cfg(test)]
mod tests;
