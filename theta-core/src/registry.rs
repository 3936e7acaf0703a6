//! The one list of the parts that options can name.

use std::sync::Arc;

use crate::FrontEnd;

/// Every part that options can name.
#[derive(Clone, Default)]
pub struct Registry {
    front_ends: Vec<Arc<dyn FrontEnd>>,
}

impl Registry {
    /// Adds a file format.
    pub fn add_front_end(&mut self, front_end: impl FrontEnd + 'static) {
        self.front_ends.push(Arc::new(front_end));
    }

    /// The file formats.
    pub fn front_ends(&self) -> impl Iterator<Item = &dyn FrontEnd> {
        self.front_ends.iter().map(Arc::as_ref)
    }
}
