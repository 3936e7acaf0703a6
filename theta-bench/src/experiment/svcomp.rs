//! SV-COMP's `.set` files and task definitions.

use std::path::{Path, PathBuf};

use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, Yaml, YamlLoader};

use super::tasks::{Expected, Task, expand};
use crate::error::Result;
use crate::files::{Source, absolute, ending, name_of};

pub fn is_task(path: &Path) -> bool {
    matches!(ending(path).as_str(), "yml" | "yaml")
}

/// The files that the patterns of a set name. Published sets name folders that a partial copy lacks, which is no error.
pub fn read_set(path: &Path) -> Result<Vec<PathBuf>> {
    let (source, mut files) = (Source::read(path)?, Vec::new());
    for (index, line) in source.text.lines().map(str::trim).enumerate() {
        if !line.is_empty() && !line.starts_with('#') {
            files.extend(expand(source.folder(), line).map_err(|cause| source.error_at(index + 1, 1, cause))?);
        }
    }
    Ok(files)
}

/// A task for each property of a definition, or for the one whose file has the name of `wanted`.
pub fn read_task(path: &Path, wanted: Option<&str>) -> Result<Vec<Task>> {
    let source = Source::read(path)?;
    // Aliases would let a small file fill the memory.
    let mut parser = Parser::new_from_str(&source.text);
    let mut events = std::iter::from_fn(|| parser.next_token().ok().filter(|(event, _)| *event != Event::StreamEnd));
    if let Some((_, mark)) = events.find(|(event, _)| matches!(event, Event::Alias(_))) {
        return Err(source.error_at(mark.line(), mark.col() + 1, "aliases are not supported"));
    }
    let documents = YamlLoader::load_from_str(&source.text)
        .map_err(|cause| source.error_at(cause.marker().line(), cause.marker().col() + 1, cause.info()))?;
    let definition = documents.first().unwrap_or(&Yaml::Null);
    let error = |near: &str, cause: String| source.error(source.text.find(near).unwrap_or(0), cause);

    let mut task = Task::of(path)?;
    let patterns = &definition["input_files"];
    for pattern in patterns.as_vec().map_or(std::slice::from_ref(patterns), Vec::as_slice) {
        let pattern = pattern.as_str().ok_or_else(|| error("input_files", "`input_files` must name files".into()))?;
        let files = expand(source.folder(), pattern).map_err(|cause| error(pattern, cause))?;
        if files.is_empty() {
            return Err(error(pattern, format!("no file matches {pattern}")));
        }
        task.inputs.extend(files.iter().map(|file| absolute(file)).collect::<Result<Vec<_>>>()?);
    }

    let mut tasks = Vec::new();
    for entry in definition["properties"].as_vec().into_iter().flatten() {
        let file = entry["property_file"].as_str();
        let file = file.ok_or_else(|| error("properties", "each property needs a `property_file`".into()))?;
        if wanted
            .is_none_or(|wanted| name_of(wanted).trim_end_matches(".prp") == name_of(file).trim_end_matches(".prp"))
        {
            let mut task = task.clone();
            task.set("property", &absolute(&source.folder().join(file))?);
            task.expected = match &entry["expected_verdict"] {
                Yaml::Boolean(holds) => Some(Expected::Verdict(if *holds { "holds" } else { "fails" }.into())),
                Yaml::BadValue | Yaml::Null => None,
                _ => return Err(error("expected_verdict", "`expected_verdict` must be true or false".into())),
            };
            tasks.push(task);
        }
    }
    Ok(if tasks.is_empty() && wanted.is_none() { vec![task] } else { tasks })
}
