//! Room for passes that recurse on the nesting of a program.

use std::thread::{Builder, scope};

use theta_core::{Error, Reason, Result};

/// Does `work` on a stack of `bytes`. Where the address space is capped, an eighth does for all but extreme programs.
pub(crate) fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let mut work = Some(work);
    let attempt = |bytes: usize| {
        scope(|scope| {
            let thread = Builder::new().stack_size(bytes).spawn_scoped(scope, || work.take().map(|work| work()));
            thread.ok()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    };
    let refused = || Err(Error::Unknown(Reason::Memory, "the system refused the memory for a stack".into()));
    [bytes, bytes / 8].into_iter().find_map(attempt).unwrap_or_else(refused)
}
