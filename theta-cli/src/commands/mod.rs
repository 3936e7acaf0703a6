//! The commands, one to a file.

pub mod bench;
mod check;
pub mod explore;
pub mod generate;
mod list;
mod validate;

use std::sync::Arc;

use clap::ArgMatches;
use theta_core::{FrontEnd, Model, Registry, Result, Run};

use crate::options::Options;
use crate::supervisor::Limits;
use crate::{files, status};

/// Runs a command and gives its exit status.
pub fn run(name: &str, matches: &ArgMatches, registry: Arc<Registry>) -> Result<u8> {
    match name {
        "check" => check::run(matches, &registry),
        "validate" => validate::run(matches, &registry),
        "explore" => explore::explore(matches),
        "query" => explore::query(matches),
        "bench" => bench::bench(matches),
        "report" => bench::report(matches),
        "bench-worker" => bench::worker(),
        "generate" => generate::run(matches, &registry),
        "convert" => convert(matches, &registry),
        _ => files::print(&list::text(&registry)).map(|()| status::HOLDS),
    }
}

/// The surroundings for the model that the options name.
fn prepare(options: &Options, registry: &Arc<Registry>, limits: &Limits) -> Result<Run> {
    let config = options.config_for(&options.front_end(registry)?, registry)?;
    Ok(Run::new(registry.clone(), config).with_budget(limits.budget()))
}

/// Reads the model within the limits.
fn load(options: &Options, run: &Run, limits: &Limits) -> Result<Arc<dyn Model>> {
    let (options, run) = (Options { paths: options.paths.clone(), given: options.given.clone() }, run.clone());
    limits.watch(move || {
        run.stats.time("front_end_s", || options.front_end(&run.registry)?.load(&options.paths, &run).map(Arc::from))
    })
}

fn convert(matches: &ArgMatches, registry: &Arc<Registry>) -> Result<u8> {
    let options = Options::read(matches, registry)?;
    let (limits, format) =
        (options.limits()?, matches.get_one::<String>("to").map_or(String::new(), |to| to.to_lowercase()));
    let run = prepare(&options, registry, &limits)?;
    let model = load(&options, &run, &limits)?;
    files::print(&limits.watch(move || model.convert(&format, &run))?).map(|()| status::HOLDS)
}
