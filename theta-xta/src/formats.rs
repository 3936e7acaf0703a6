//! The two file formats, and which properties a model is loaded with.

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use theta_core::syntax::{Source, Span};
use theta_core::{Error, FrontEnd, Model, Result, Run, Setting};

use crate::lower::{Lowerer, Task};
use crate::model::{Query, TimedModel};
use crate::network::Symmetry;
use crate::notation::{Notation, parse_uppaal};
use crate::options::SETTINGS;
use crate::syntax::{query, tck};

/// The value of `--property` that asks for the whole state space, whatever queries the model carries.
const NO_PROPERTY: &str = "none";

pub(crate) struct Uppaal;

impl FrontEnd for Uppaal {
    fn name(&self) -> &'static str {
        "uppaal"
    }

    fn about(&self) -> &'static str {
        "UPPAAL timed automata, as text or XML"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["xta", "ta", "xml"]
    }

    fn settings(&self) -> Vec<Setting> {
        SETTINGS.into_iter().chain([Setting::CONST]).collect()
    }

    fn is_first_order(&self) -> bool {
        false
    }

    fn takes_registered_parts(&self) -> bool {
        true
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let file = read(paths)?;
        let (source, system, mut embedded) = parse_uppaal(&file, run)?;
        embedded.retain(|&span| !query::summary(&source, span).is_empty());
        let mut lowerer = Lowerer::uppaal(source.clone(), &system, run)?;
        let queries = match property(run) {
            None => queries(&mut lowerer, &source, &embedded)?,
            Some(NO_PROPERTY) => Vec::new(),
            Some(text) => match text.parse::<usize>() {
                Ok(number @ 1..) if number <= embedded.len() => {
                    queries(&mut lowerer, &source, &embedded[number - 1..number])?
                }
                Ok(number) => {
                    return Err(Error::usage(format!("there is no query {number}: the model has {}", embedded.len())));
                }
                Err(_) => given_queries(&mut lowerer, text)?,
            },
        };
        Ok(Box::new(TimedModel::new(file, Notation::Uppaal, lowerer, queries, Vec::new())))
    }
}

pub(crate) struct TChecker;

impl FrontEnd for TChecker {
    fn name(&self) -> &'static str {
        "tchecker"
    }

    fn about(&self) -> &'static str {
        "TChecker timed automata"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["tck"]
    }

    fn settings(&self) -> Vec<Setting> {
        SETTINGS.into()
    }

    fn is_first_order(&self) -> bool {
        false
    }

    fn takes_registered_parts(&self) -> bool {
        true
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let (file, mut warnings) = (read(paths)?, Vec::new());
        let (source, lines) = tck::parse(&file)?;
        let mut lowerer = Lowerer::tchecker(source, &lines, run, &mut warnings)?;
        let queries = match property(run) {
            None => Vec::new(),
            Some(NO_PROPERTY) if !lowerer.has_label(NO_PROPERTY) => Vec::new(),
            Some(text) if text.ends_with(".q") || text.contains(['[', '>']) => given_queries(&mut lowerer, text)?,
            Some(labels) => {
                lowerer.switch_to(Source::new("--property", labels));
                vec![Query {
                    name: labels.into(),
                    task: Task::Decide { question: lowerer.labels_question()?, holds_if: false },
                    symmetry: Symmetry::default(),
                }]
            }
        };
        Ok(Box::new(TimedModel::new(file, Notation::TChecker, lowerer, queries, warnings)))
    }
}

fn read(paths: &[PathBuf]) -> Result<Source> {
    match paths {
        [path] => Source::read(path),
        _ => Err(Error::usage("a network of timed automata is one file; give its queries with --property")),
    }
}

fn property(run: &Run) -> Option<&str> {
    run.config.text(&Setting::PROPERTY).map(str::trim)
}

/// The queries in the value of `--property`, or in the file that it names.
fn given_queries(lowerer: &mut Lowerer, text: &str) -> Result<Vec<Query>> {
    let is_path = text.ends_with(".q") && !text.contains(['[', '>']);
    let source = if is_path { Source::read(text.as_ref())? } else { Source::from_option("property", text)? };
    let spans = query::split(&source);
    if spans.is_empty() {
        return Err(source.error(0..0, "there is no query here"));
    }
    lowerer.switch_to(source.clone());
    queries(lowerer, &source, &spans)
}

/// A query that cannot be read stays open, so that it does not block the others. If none can be read, that is an error.
fn queries(lowerer: &mut Lowerer, source: &Source, spans: &[Span]) -> Result<Vec<Query>> {
    let mut queries = Vec::new();
    let mut faults = Vec::new();
    for &span in spans {
        match read_query(lowerer, source, span) {
            Ok(parts) => queries.extend(parts),
            Err(Error::Input(fault)) => {
                let place = fault.position().map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column));
                let why = format!("the query cannot be read: {}{}", place.unwrap_or_default(), fault.message());
                let name = query::summary(source, span);
                queries.push(Query { name, task: Task::Open(why), symmetry: Symmetry::default() });
                faults.push(fault);
            }
            Err(error) => return Err(error),
        }
    }
    if !faults.is_empty() && faults.len() == spans.len() {
        return Err(Error::Input(faults.remove(0)));
    }
    let mut uses = FxHashMap::default();
    for query in &mut queries {
        let count = *uses.entry(query.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            query.name += &format!(" #{count}");
        }
    }
    Ok(queries)
}

/// One query, or one for each value that it measures.
fn read_query(lowerer: &mut Lowerer, source: &Source, span: Span) -> Result<Vec<Query>> {
    let written = query::parse(source, span, lowerer.needs_brackets)?;
    let names = match &written {
        query::Query::Measure { measured, .. } if measured.len() > 1 => {
            let head = query::summary(source, Span { end: measured[0].span.start, ..span });
            measured.iter().map(|value| format!("{head} {}", query::summary(source, value.span))).collect()
        }
        _ => vec![query::summary(source, span)],
    };
    let tasks = lowerer.tasks(&written)?.into_iter().zip(names);
    Ok(tasks.map(|((task, symmetry), name)| Query { name, task, symmetry }).collect())
}
