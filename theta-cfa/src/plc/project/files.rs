//! Finding the sources of a project from a folder, a project file or a list of files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use theta_core::syntax::Source;
use theta_core::{Error, Result};

use super::xml::{Xml, text_of};

/// The endings that only PLC files have.
pub const ENDINGS: [&str; 18] = [
    "st", "scl", "udt", "db", "awl", "il", "sfc", "exp", "plcproj", "tcpou", "tcdut", "tcgvl", "tcio", "tctto",
    "tctleo", "ld", "lad", "fbd",
];

/// The endings that count in a folder only if the file starts like a PLC source, since other programs use them too.
const SHARED_ENDINGS: [&str; 4] = ["xml", "db", "ld", "exp"];

/// How much of a file shows what it is.
const HEAD_BYTES: u64 = 4096;
const MAX_FOLDER_DEPTH: usize = 32;

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_project_file(path: &Path) -> bool {
    ending(path) == "plcproj"
}

fn starts_like_a_source(path: &Path) -> bool {
    let mut bytes = Vec::new();
    // A pipe can be read only once.
    if !path.is_file() || File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut bytes)).is_err() {
        return false;
    }
    let head = Source::from_bytes("", &bytes).text().to_uppercase();
    match &*ending(path) {
        "xml" => head.contains("<PROJECT") && head.contains("PLCOPEN.ORG"),
        _ => ["DATA_BLOCK", "(* @", "END_VAR", "END_TYPE"].iter().any(|sign| head.contains(sign)),
    }
}

fn is_source(path: &Path) -> bool {
    let ending = ending(path);
    if SHARED_ENDINGS.contains(&&*ending) { starts_like_a_source(path) } else { ENDINGS.contains(&&*ending) }
}

/// Whether a path is PLCopen XML, or a folder with PLC files.
pub fn is_recognised(path: &Path) -> bool {
    match path.is_dir() {
        true => sources_in(path, 0).is_ok_and(|found| !found.is_empty()),
        false => ending(path) == "xml" && starts_like_a_source(path),
    }
}

/// The PLC files in a folder and below it, in the order of their names. Hidden folders and links to folders are left out.
fn sources_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let unreadable = |cause| Error::usage(format!("cannot read {}: {cause}", folder.display()));
    let mut entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(unreadable)?;
    entries.sort_by_key(|entry| entry.file_name());
    let mut found = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        if !entry.file_type().map_err(unreadable)?.is_dir() {
            found.extend(Some(entry.path()).filter(|path| path.is_file() && is_source(path)));
        } else if depth == MAX_FOLDER_DEPTH {
            return Err(unreadable(std::io::Error::other(format!("it is more than {MAX_FOLDER_DEPTH} folders deep"))));
        } else {
            found.extend(sources_in(&entry.path(), depth + 1)?);
        }
    }
    Ok(found)
}

/// The files of a folder. A project file stands for all TwinCAT files, since it may leave some out on purpose.
fn files_of_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = sources_in(folder, 0)?;
    if paths.iter().any(|path| is_project_file(path)) {
        paths.retain(|path| !ending(path).starts_with("tc"));
    }
    if paths.is_empty() { Err(Error::usage(format!("{} has no PLC files", folder.display()))) } else { Ok(paths) }
}

/// The files that a TwinCAT project compiles.
pub fn files_of_project(project: &Source) -> Result<Vec<PathBuf>> {
    let xml = Xml::parse(project, 0)?;
    let folder = Path::new(project.name()).parent().unwrap_or(Path::new(""));
    let mut paths = Vec::new();
    for item in xml.root().descendants().filter(|node| node.has_tag_name("Compile")) {
        let is_excluded =
            item.children().any(|child| child.has_tag_name("ExcludeFromBuild") && text_of(child).trim() == "true");
        let path = folder.join(xml.attribute(item, "Include")?.replace('\\', "/").replace("%20", " "));
        if !is_excluded && ENDINGS.contains(&&*ending(&path)) && !is_project_file(&path) {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Reads what the paths stand for, each file once.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let mut pending: Vec<PathBuf> = paths.iter().rev().cloned().collect();
    let (mut sources, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    while let Some(path) = pending.pop() {
        if !seen.insert(path.canonicalize().unwrap_or(path.clone())) {
            continue;
        } else if path.is_dir() {
            pending.extend(files_of_folder(&path)?.into_iter().rev());
            continue;
        }
        let source = Source::read(&path)?;
        if is_project_file(&path) {
            pending.extend(files_of_project(&source)?.into_iter().rev().filter(|listed| listed.is_file()));
        } else if ["ld", "lad", "fbd"].contains(&&*ending(&path)) && !source.text().trim_start().starts_with('<') {
            return Err(source.error(0..0, "a diagram in this format is not supported; export it as PLCopen XML"));
        } else if ending(&path).starts_with("tc") && source.text().trim().is_empty() {
            return Err(source.error(0..0, "this file is empty, and TwinCAT saves none so; export it again"));
        }
        sources.push(source);
    }
    Ok(sources)
}
