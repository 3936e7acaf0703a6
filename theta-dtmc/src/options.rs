//! The options for Markov chains.

use theta_core::{Config, Result, Setting};

const EXACT: Setting = Setting::flag("exact", "Compute with rationals");

pub(crate) const SETTINGS: [Setting; 2] = [Setting::CONST, EXACT];

pub(crate) struct Options {
    pub is_exact: bool,
}

impl Options {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Options { is_exact: config.flag(&EXACT)? })
    }
}
