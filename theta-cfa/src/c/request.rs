//! Reads the files of a program, and the options that say what is asked of it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use theta_core::svcomp::TaskDefinition;
use theta_core::syntax::Source;
use theta_core::{Config, Error, Result, Run, Setting};

use super::evidence;
use super::input::{self, DATABASE, File, Flags, Project, Specification, Task, Unit, Violation, WitnessFile};
use super::types::DataModel;
use crate::checks::ENTRY;

const DATA_MODEL: Setting = Setting::choice(
    "data-model",
    &["lp64", "ilp32", "arm-eabi", "arm32", "arm64"],
    "C: the ABI, if no task or project says it",
)
.optional()
.of_model();
const INCLUDE: Setting =
    Setting::text("include", "DIR", "C: a folder to search for headers").repeatable(Some('I')).of_model();
const DEFINE: Setting =
    Setting::text("define", "NAME[=VALUE]", "C: a macro for the preprocessor").repeatable(Some('D')).of_model();
const STUB: Setting =
    Setting::text("stub", "FILE", "C: a file whose functions replace those of the program").repeatable(None).of_model();

/// The value of `--property` that splits `safety`.
const EACH: &str = "each";

/// `--follow`, which `theta validate` gives for a witness.
pub const FOLLOW: Setting =
    Setting::text("follow", "WITNESS.yml", "C: check the program's product with an SV-COMP witness").of_model();

pub(super) const SETTINGS: [Setting; 6] = [DATA_MODEL, INCLUDE, DEFINE, ENTRY, STUB, FOLLOW];

/// The parser and the passes after it recurse on the nesting of the program, which `input` bounds.
const LEAST_STACK_BYTES: usize = 32 << 20;
const STACK_BYTES_A_LEVEL: usize = 48 << 10;

/// A parsed program and what is asked of it.
pub(super) struct Request {
    /// Its first file.
    pub path: PathBuf,
    pub unit: Unit,
    pub model: DataModel,
    pub specifications: Vec<Specification>,
    /// The names that the program's expressions mention, and whether they call them.
    pub names: IndexMap<String, bool>,
    /// Whether each assertion and each kind of run-time error is to be a property of its own.
    pub wants_each: bool,
    /// The files and properties that are left out.
    pub warnings: Vec<String>,
    /// How much stack the passes over its syntax need.
    pub stack_bytes: usize,
}

/// What the paths on the command line stand for.
#[derive(Default)]
struct Inputs {
    files: Vec<File>,
    properties: Vec<PathBuf>,
    data_model: Option<DataModel>,
    warnings: Vec<String>,
    /// Those of a database's first file, which serve the files that it does not list.
    flags: Flags,
    has_loose_floats: bool,
}

impl Inputs {
    fn read(paths: &[PathBuf], given: Option<DataModel>) -> Result<Self> {
        let (mut inputs, mut plain) = (Inputs::default(), Vec::new());
        for path in paths {
            if path.ends_with(DATABASE) {
                let Project { files, data_model, others, has_loose_floats } = Project::read(path, given)?;
                inputs.has_loose_floats |= has_loose_floats;
                inputs.warnings.extend(
                    others.iter().map(|path| format!("{} is not C, so its functions have no body", path.display())),
                );
                (inputs.flags, inputs.data_model) =
                    (files.first().map(|file| file.flags.clone()).unwrap_or_default(), data_model);
                inputs.files.extend(files);
            } else if TaskDefinition::is_named(path) {
                if paths.len() > 1 {
                    return Err(Error::usage(format!(
                        "{} is a task, and cannot be read together with other files",
                        path.display()
                    )));
                }
                let Task { programs, properties, data_model } = Task::parse(&Source::read(path)?)?;
                (plain, inputs.properties, inputs.data_model) = (programs, properties, data_model);
            } else {
                plain.push(path.clone());
            }
        }
        inputs.files.extend(plain.into_iter().map(|path| File { path, flags: inputs.flags.clone() }));
        Ok(inputs)
    }

    /// Those properties of a task that can be checked. It is an error if there is none.
    fn specifications(&mut self) -> Result<Vec<Specification>> {
        let (mut specifications, mut first_error) = (Vec::new(), None);
        for path in &self.properties {
            match Source::read(path).and_then(|source| Specification::parse(&source)) {
                Ok(each) if specifications.iter().all(|known: &Specification| known.name() != each.name()) => {
                    specifications.push(each)
                }
                other => {
                    let name = path.file_name().unwrap_or_default().display();
                    self.warnings.push(format!("the task's property {name} is not checked"));
                    first_error = first_error.or(other.err());
                }
            }
        }
        first_error.filter(|_| specifications.is_empty()).map_or(Ok(specifications), Err)
    }
}

fn specifications(config: &Config, inputs: &mut Inputs, witness: Option<&WitnessFile>) -> Result<Vec<Specification>> {
    let mut all = match (config.text(&Setting::PROPERTY), witness) {
        (Some(EACH), None) => vec![Specification::from_main(Violation::Assertion)],
        (Some(property), _) => vec![Specification::parse(&Source::from_option("property", property)?)?],
        (None, Some(witness)) => vec![witness.specification()?],
        _ if !inputs.properties.is_empty() => inputs.specifications()?,
        _ => vec![Specification::from_main(Violation::Assertion)],
    };
    if let Some(entry) = config.text(&ENTRY) {
        all.iter_mut().for_each(|each| each.entry = entry.into());
    }
    all.iter_mut().for_each(|each| each.has_loose_floats = inputs.has_loose_floats);
    Ok(all)
}

impl Request {
    pub fn read(paths: &[PathBuf], run: &Run) -> Result<Self> {
        let config = &run.config;
        let given =
            config.text(&DATA_MODEL).map(|_| config.choice(&DATA_MODEL)).transpose()?.and_then(DataModel::named);
        let mut inputs = Inputs::read(paths, given)?;
        let witness = config.text(&FOLLOW).map(|path| WitnessFile::read(Path::new(path))).transpose()?;
        let model = given
            .or(inputs.data_model)
            .or(witness.as_ref().and_then(WitnessFile::data_model))
            .unwrap_or(DataModel::Lp64);
        let mut specifications = specifications(config, &mut inputs, witness.as_ref())?;
        let Inputs { files, flags, warnings, .. } = inputs;
        let path = files.first().ok_or_else(|| Error::usage("there is no C file to check"))?.path.clone();
        let stubs = config.list(&STUB).map(|path| (File { path: path.into(), flags: flags.clone() }, true));
        let tokenise = |(File { path, mut flags }, is_stub): (File, bool)| {
            flags.includes.extend(config.list(&INCLUDE).map(String::from));
            flags.defines.extend(config.list(&DEFINE).map(String::from));
            Ok((input::tokenise(input::preprocess(Source::read(&path)?, model, &flags, &run.budget)?)?, is_stub))
        };
        let files =
            files.into_iter().map(|file| (file, false)).chain(stubs).map(tokenise).collect::<Result<Vec<_>>>()?;
        let levels = files.iter().map(|(tokens, _)| tokens.levels).max().unwrap_or(0);
        let levels = levels + witness.as_ref().map_or(Ok(0), WitnessFile::levels)?;
        let stack_bytes = LEAST_STACK_BYTES + levels * STACK_BYTES_A_LEVEL;
        crate::stack::with_stack(stack_bytes, || {
            let unit = input::parse(files)?;
            if let Some(file) = witness {
                specifications[0].witness = Some(file.resolve(&unit, &specifications[0])?.into());
            }
            let names = evidence::mentioned_names(&unit.syntax);
            let wants_each = config.text(&Setting::PROPERTY) == Some(EACH);
            Ok(Request { path, unit, model, specifications, names, wants_each, warnings, stack_bytes })
        })
    }
}
