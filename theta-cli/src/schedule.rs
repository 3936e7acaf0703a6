//! The portfolio's schedule: which configurations `--engine auto` runs for which models.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use theta_core::syntax::Source;
use theta_core::{Config, Registry, Result};
use toml::{Spanned, Value};

use crate::options::{SCHEDULE, VERSION, from_table, parse_toml};

const BUILT_IN: &str = include_str!("schedule.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Spanned<i64>,
    #[serde(default)]
    member: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default)]
    when: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    share: Option<std::num::NonZeroU32>,
    options: IndexMap<Spanned<String>, Value>,
}

/// One configuration of a portfolio.
#[derive(Clone)]
pub struct Member {
    pub options: Config,
    /// Its part of the processor time, relative to the others'.
    pub share: u32,
    when: Vec<String>,
    unless: Vec<String>,
}

pub struct Schedule {
    pub source: Source,
    members: Vec<Member>,
}

impl Schedule {
    /// The one that `--schedule` names, or the built-in one.
    pub fn read(given: &Config, registry: &Registry) -> Result<Self> {
        let source = match given.text(&SCHEDULE) {
            Some(path) => Source::read(Path::new(path))?,
            None => Source::new("the built-in schedule", BUILT_IN),
        };
        let file: File = parse_toml(&source)?;
        if *file.version.get_ref() != VERSION {
            return Err(source.error(file.version.span(), format!("only version {VERSION} can be read")));
        }
        let member = |Entry { when, unless, share, options }| {
            Ok(Member {
                options: from_table(options, &source, registry)?,
                share: share.map_or(1, u32::from),
                when,
                unless,
            })
        };
        let members = file.member.into_iter().map(member).collect::<Result<_>>()?;
        Ok(Schedule { source, members })
    }

    /// The members for a model with these features, in the order in which they start.
    pub fn members_for(&self, features: &[&str]) -> impl Iterator<Item = &Member> {
        let has = |feature: &String| features.contains(&feature.as_str());
        self.members.iter().filter(move |member| member.when.iter().all(has) && !member.unless.iter().any(has))
    }
}
