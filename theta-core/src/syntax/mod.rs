//! What every front end shares: source files, diagnostics, a token cursor, and safe ways to write text back.

mod cursor;
mod diagnostic;
mod source;
mod text;

pub use cursor::{Cursor, MAX_NESTING, Token};
pub use diagnostic::Diagnostic;
pub use source::{MAX_FILE_BYTES, Position, Source, Span, read_bytes};
pub use text::{dot_string, suggestion, table};
