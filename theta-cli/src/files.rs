//! Writing: files atomically, and the standard streams without a panic.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use theta_core::{Error, Result};

fn cannot_write(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot write {}: {cause}", path.display()))
}

/// A new file in the folder of `path`, and the path that it is to replace once symbolic links are followed.
fn beside(path: &Path) -> Result<(tempfile::NamedTempFile, PathBuf)> {
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let file = tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o666)).tempfile_in(folder);
    Ok((file.map_err(|cause| cannot_write(path, cause.kind()))?, target))
}

/// Whether a path is a device or a pipe, which must be written into rather than replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Finds out before a long run that its results can be written, and would replace neither an input nor each other.
pub fn check_outputs(outputs: &[&Path], inputs: &[PathBuf]) -> Result<()> {
    for (index, &path) in outputs.iter().enumerate().filter(|(_, path)| !is_stream(path)) {
        let target = beside(path)?.1;
        if target.is_dir() {
            return Err(cannot_write(path, "it is a folder"));
        } else if outputs[..index].contains(&path)
            || inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
        {
            return Err(cannot_write(path, "it is an input, or is named for two results"));
        }
    }
    Ok(())
}

/// Replaces a file as a whole or not at all.
pub fn write(path: &Path, contents: &str) -> Result<()> {
    if is_stream(path) {
        return std::fs::write(path, contents).map_err(|cause| cannot_write(path, cause));
    }
    let (mut file, target) = beside(path)?;
    file.as_file_mut().write_all(contents.as_bytes()).map_err(|cause| cannot_write(path, cause))?;
    file.persist(target).map(drop).map_err(|cause| cannot_write(path, cause.error))
}

/// Writes to standard output. A reader that has gone away is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(cannot_write(Path::new("the standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, if that can be done.
pub fn tell(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
