//! Tests of `theta-core` through its public interface.

mod cegar;
mod hooks;
mod kit;
mod operators;
mod solvers;

use theta_core::{Config, Registry, Run};

/// A run with options written as on the command line, without the dashes.
fn run(options: &str) -> Run {
    let words: Vec<&str> = options.split_whitespace().collect();
    Run::new(Registry::default(), words.chunks(2).map(|pair| (pair[0], pair[1])).collect::<Config>())
}
