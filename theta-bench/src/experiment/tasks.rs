//! From the `[[models]]` blocks to tasks: a model, what to check, and the known answer.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{Experiment, Models, Options, svcomp, table};
use crate::error::Result;
use crate::files::{absolute, ending, name_of};

/// A row of the heatmap.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Task {
    pub name: String,
    pub group: String,
    pub model: String,
    /// The files that an SV-COMP task names.
    pub inputs: Vec<String>,
    /// Further files whose change makes a result stale.
    pub depends: Vec<String>,
    pub options: Options,
    pub expected: Option<Expected>,
    pub discrete_states: Option<u64>,
}

/// A known answer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Expected {
    Verdict(String),
    /// A number, as text since JSON has no infinity.
    Value(String),
}

impl Expected {
    pub fn parse(text: &str) -> std::result::Result<Option<Self>, String> {
        let word = text.to_lowercase();
        Ok(Some(match word.as_str() {
            "" | "-" | "?" => return Ok(None),
            "safe" | "holds" | "true" => Expected::Verdict("holds".into()),
            "unsafe" | "fails" | "false" => Expected::Verdict("fails".into()),
            "explored" => Expected::Verdict(word),
            _ if text.parse::<f64>().is_ok_and(|number| !number.is_nan()) => Expected::Value(text.into()),
            _ => return Err(format!("`{text}` is no answer: write safe, unsafe, holds, fails, explored or a number")),
        }))
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Expected::Verdict(text) | Expected::Value(text)) = self;
        out.write_str(text)
    }
}

impl Task {
    pub fn of(model: &Path) -> Result<Self> {
        Ok(Task { model: absolute(model)?, ..Task::default() })
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().find(|(option, _)| option == name).map(|(_, value)| value.as_str())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.options.retain(|(option, _)| option != name);
        self.options.push((name.into(), value.into()));
    }
}

/// A property as `--property` takes it from any folder: the whole path if it names a file, else the text.
pub fn property(text: &str, folder: &Path) -> Result<String> {
    if folder.join(text).is_file() { absolute(&folder.join(text)) } else { Ok(text.into()) }
}

/// The files that a pattern names below a folder. A file of exactly that name wins over the pattern.
pub fn expand(folder: &Path, pattern: &str) -> std::result::Result<Vec<PathBuf>, String> {
    if folder.join(pattern).is_file() {
        return Ok(vec![folder.join(pattern)]);
    }
    let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let found = glob::glob(&whole.to_string_lossy()).map_err(|cause| format!("bad pattern: {}", cause.msg))?;
    let found = found.collect::<std::result::Result<Vec<_>, _>>().map_err(|cause| cause.to_string())?;
    Ok(found.into_iter().filter(|path| path.is_file()).collect())
}

impl Experiment {
    /// Every task, in the order of the file, once, and under a name of its own.
    pub(crate) fn tasks(&self) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for block in &self.file.models {
            let found = self.tasks_of(block.get_ref())?;
            match &block.get_ref().name {
                _ if found.is_empty() => return Err(self.error(block, "these models give no task")),
                Some(name) if found.len() > 1 => {
                    return Err(self.error(name, format!("`name` is for one task, and here are {}", found.len())));
                }
                _ => tasks.extend(found),
            }
        }
        if tasks.is_empty() {
            return Err(self.source.error(0, "the experiment has no [[models]]"));
        }
        let mut seen = HashSet::new();
        tasks.retain(|task| seen.insert((task.model.clone(), task.options.clone())));
        name(&mut tasks);
        Ok(tasks)
    }

    fn files(&self, pattern: &Spanned<String>) -> Result<Vec<PathBuf>> {
        let (folder, rest) = match (pattern.get_ref().strip_prefix("{corpus}/"), &self.corpus) {
            (Some(rest), Some(corpus)) => (corpus.as_path(), rest),
            (Some(_), None) => return Err(self.error(pattern, "this experiment needs a corpus: give --corpus FOLDER")),
            (None, _) => (self.source.folder(), pattern.get_ref().as_str()),
        };
        match expand(folder, rest).map_err(|cause| self.error(pattern, cause))? {
            found if found.is_empty() => {
                Err(self.error(pattern, format!("no file matches {}", folder.join(rest).display())))
            }
            found => Ok(found),
        }
    }

    fn tasks_of(&self, block: &Models) -> Result<Vec<Task>> {
        let pattern = block.pattern.as_ref().map(|pattern| self.regex(pattern)).transpose()?;
        let is_wanted = |text: &str| pattern.as_ref().is_none_or(|pattern| pattern.is_match(text));
        let mut options = self.options(&block.options)?;
        let written = options.iter().position(|(name, _)| name == "property").map(|index| options.remove(index).1);
        let asked = block.property.clone().or(written).map(|text| property(&text, self.source.folder())).transpose()?;
        let mut tasks = Vec::new();
        for file in &block.files {
            for path in self.files(file)? {
                let models = match ending(&path).as_str() {
                    "tsv" => {
                        tasks.extend(table::read(&path, asked.as_deref(), is_wanted)?);
                        continue;
                    }
                    "set" => svcomp::read_set(&path)?,
                    _ => vec![path],
                };
                for model in models.iter().filter(|model| is_wanted(&model.to_string_lossy())) {
                    if svcomp::is_task(model) {
                        tasks.extend(svcomp::read_task(model, asked.as_deref())?);
                    } else {
                        let options = asked.iter().map(|text| ("property".into(), text.clone())).collect();
                        tasks.push(Task { options, ..Task::of(model)? });
                    }
                }
            }
        }

        let expected = block.expected.as_ref().map(|written| {
            let text = written.get_ref().as_str().map_or_else(|| written.get_ref().to_string(), String::from);
            Expected::parse(&text).map_err(|cause| self.error(written, cause))
        });
        let (expected, mut depends) = (expected.transpose()?, Vec::new());
        for pattern in &block.depends {
            depends.extend(self.files(pattern)?.iter().map(|path| absolute(path)).collect::<Result<Vec<_>>>()?);
        }
        for task in &mut tasks {
            task.name = block.name.as_ref().map_or(String::new(), |name| name.get_ref().clone());
            task.group.clone_from(&block.group);
            task.depends.clone_from(&depends);
            task.expected = expected.clone().unwrap_or(task.expected.take());
            task.options.retain(|(name, _)| options.iter().all(|(other, _)| other != name));
            task.options.extend(options.iter().cloned());
        }
        Ok(tasks)
    }
}

/// Names each task after its file, and adds only what tells it from its namesakes.
fn name(tasks: &mut [Task]) {
    fn extend(tasks: &mut [Task], longer: impl Fn(usize, &Task) -> String) {
        let mut namesakes: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, task) in tasks.iter().enumerate() {
            namesakes.entry(task.name.clone()).or_default().push(index);
        }
        for indices in namesakes.into_values() {
            let names: Vec<String> = indices.iter().map(|&index| longer(index, &tasks[index])).collect();
            if names.iter().any(|name| *name != names[0]) {
                indices.into_iter().zip(names).for_each(|(index, name)| tasks[index].name = name.trim_end().into());
            }
        }
    }
    for task in tasks.iter_mut().filter(|task| task.name.is_empty()) {
        task.name = format!("{} {}", name_of(&task.model), task.option("const").unwrap_or_default()).trim_end().into();
    }
    extend(tasks, |_, task| format!("{}/{}", task.model.rsplit('/').nth(1).unwrap_or_default(), task.name));
    extend(tasks, |_, task| {
        let property = task.option("property").unwrap_or_default();
        format!("{} {}", task.name, if property.starts_with('/') { name_of(property) } else { property })
    });
    extend(tasks, |_, task| {
        let others = task.options.iter().filter(|(name, _)| !["property", "const"].contains(&name.as_str()));
        others.fold(task.name.clone(), |all, (name, value)| format!("{all} {name}={value}"))
    });
    extend(tasks, |index, task| format!("{} ({})", task.name, index + 1));
}
