//! Traces and certificates as they are stored, and their validation. Nothing here uses an engine, a reduction or the
//! block encoding.

mod executor;
mod stored;
mod validate;

pub use stored::Proof;
pub use validate::validate_certificate;
