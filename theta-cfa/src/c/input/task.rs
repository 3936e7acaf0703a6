//! SV-COMP task definitions (`.yml`) and property files (`.prp`).

use std::path::PathBuf;
use std::rc::Rc;

use theta_core::Result;
use theta_core::svcomp::{TaskDefinition, error_near};
use theta_core::syntax::Source;

use super::Witness;
use crate::c::focus::Focus;
use crate::c::types::DataModel;

/// What must never happen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Violation {
    /// A call of `reach_error` or `__VERIFIER_error`, or a failing `assert`.
    Assertion,
    /// A call of this function.
    Call(String),
    /// A signed integer operation whose result does not fit its type.
    Overflow,
    /// One of these parts of memory safety: `valid-deref`, `valid-free` and `valid-memtrack`.
    Memory(Vec<&'static str>),
    /// A block that is still allocated when the program ends.
    Cleanup,
    /// Two threads that access the same byte at the same time.
    Race,
    /// Threads that all wait.
    Deadlock,
    /// A run that never ends.
    Endless,
}

pub(crate) const MEMORY_SAFETY: [&str; 3] = ["valid-free", "valid-deref", "valid-memtrack"];

/// A property, and the function at which the program starts.
#[derive(Clone)]
pub(crate) struct Specification {
    pub entry: String,
    pub violation: Violation,
    /// Whether it was named by a word, which stands for both of SV-COMP's error functions.
    pub is_word: bool,
    /// The witness that a run has to follow, or whose invariants count too.
    pub witness: Option<Rc<Witness>>,
    /// The errors that count, if not all do.
    pub focus: Option<Focus>,
    /// Whether the project's compiler may fuse operations on floats, or keep more bits of them.
    pub has_loose_floats: bool,
}

impl Specification {
    /// A property of runs from `main`.
    pub fn from_main(violation: Violation) -> Self {
        Specification {
            entry: "main".into(),
            violation,
            is_word: true,
            witness: None,
            focus: None,
            has_loose_floats: false,
        }
    }

    /// Reads SV-COMP's notation, or the name of one of its properties.
    pub fn parse(source: &Source) -> Result<Self> {
        let text: String = source.text().split_whitespace().collect();
        let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let checked = || {
            let (entry, formula) = text.strip_prefix("CHECK(init(")?.split_once("()),LTL(G!")?;
            let violation = match formula.strip_suffix("))")? {
                "overflow" => Violation::Overflow,
                "data-race" => Violation::Race,
                "deadlock" => Violation::Deadlock,
                call => Violation::Call(call.strip_prefix("call(")?.strip_suffix("())").filter(is_name)?.into()),
            };
            let entry = Some(entry).filter(is_name)?.into();
            Some(Specification { entry, is_word: false, ..Self::from_main(violation) })
        };
        let ending = || {
            let entry = text.strip_prefix("CHECK(init(")?.strip_suffix("()),LTL(Fend))").filter(is_name)?;
            Some(Specification { entry: entry.into(), ..Self::from_main(Violation::Endless) })
        };
        let about_memory = || {
            let formulas = text
                .strip_prefix("CHECK(init(")?
                .split("CHECK(init(")
                .map(|line| line.strip_suffix("))")?.split_once("()),LTL(G"));
            let (entries, names): (Vec<&str>, Vec<&str>) = formulas.collect::<Option<Vec<_>>>()?.into_iter().unzip();
            let violation = match names[..] {
                ["valid-memcleanup"] => Violation::Cleanup,
                _ => Violation::Memory(
                    names
                        .iter()
                        .map(|name| MEMORY_SAFETY.into_iter().find(|part| part == name))
                        .collect::<Option<_>>()?,
                ),
            };
            let entry =
                Some(entries[0]).filter(|first| is_name(first) && entries.iter().all(|entry| entry == first))?;
            Some(Specification { entry: entry.into(), is_word: false, ..Self::from_main(violation) })
        };
        match text.as_str() {
            "valid-memsafety" => Ok(Self::from_main(Violation::Memory(MEMORY_SAFETY.into()))),
            "valid-memcleanup" => Ok(Self::from_main(Violation::Cleanup)),
            "unreach-call" => Ok(Self::from_main(Violation::Call("reach_error".into()))),
            "no-data-race" => Ok(Self::from_main(Violation::Race)),
            "no-deadlock" => Ok(Self::from_main(Violation::Deadlock)),
            "termination" => Ok(Self::from_main(Violation::Endless)),
            "no-overflow" => Ok(Self::from_main(Violation::Overflow)),
            _ => checked().or_else(ending).or_else(about_memory).ok_or_else(|| {
                let known = [
                    ("COVER", "test coverage properties are not supported"),
                    (".prp", "there is no such property file"),
                ];
                let cause = known.iter().find(|(mark, _)| text.contains(mark)).map_or("unknown property", |k| k.1);
                source.error(
                    0..source.line(1).len(),
                    format!("{cause}; C has each, unreach-call, no-overflow, valid-memsafety, valid-memcleanup, termination, no-data-race and no-deadlock"),
                )
            }),
        }
    }

    /// The name of the result, which says so if it is about a witness.
    pub fn result_name(&self) -> &'static str {
        match self.witness.as_ref().map(|witness| witness.target.is_some()) {
            Some(true) => "violation-witness",
            Some(false) => "correctness-witness",
            None => self.name(),
        }
    }

    /// The property's usual name.
    pub fn name(&self) -> &'static str {
        match self.violation {
            Violation::Assertion | Violation::Call(_) => "unreach-call",
            Violation::Overflow => "no-overflow",
            Violation::Memory(_) => "valid-memsafety",
            Violation::Cleanup => "valid-memcleanup",
            Violation::Endless => "termination",
            Violation::Race => "no-data-race",
            Violation::Deadlock => "no-deadlock",
        }
    }
}

/// What a task definition says.
pub(crate) struct Task {
    pub programs: Vec<PathBuf>,
    pub properties: Vec<PathBuf>,
    pub data_model: Option<DataModel>,
}

impl Task {
    pub fn parse(source: &Source) -> Result<Self> {
        let TaskDefinition { input_files, properties, language, data_model } = TaskDefinition::parse(source)?;
        if language.is_some_and(|language| !language.eq_ignore_ascii_case("c")) {
            return Err(error_near(source, "language", "only tasks in C are supported"));
        }
        let unknown_model = || error_near(source, "data_model", "the data model must be ILP32 or LP64");
        let data_model = data_model.map(|name| DataModel::named(&name).ok_or_else(unknown_model)).transpose()?;
        Ok(Task {
            programs: input_files,
            properties: properties.into_iter().map(|property| property.file).collect(),
            data_model,
        })
    }
}
