//! Finds the programs to run, and copies them into the output folder so that a rebuild cannot change them under way.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Context, Result};
use crate::files;
use crate::store::Store;

/// A program as it will be run.
#[derive(Clone)]
pub struct Binary {
    pub path: String,
    pub digest: String,
}

pub struct Binaries<'a> {
    pub store: &'a Store,
    /// Whether pins are to be taken anew.
    pub repin: bool,
    /// Whether the output folder must stay as it is.
    pub dry_run: bool,
}

/// Where a program is: below `folder` if its name has a slash, else on the `PATH`.
pub fn find(name: &str, folder: &Path) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|data| data.is_file() && data.permissions().mode() & 0o111 != 0);
    match name.contains('/') {
        true => Some(folder.join(name)).filter(is_program),
        false => std::env::split_paths(&std::env::var_os("PATH")?).map(|each| each.join(name)).find(is_program),
    }
}

/// Asks a program a quick question, and gives its exit status and all that it wrote.
pub fn ask(program: &str, arguments: &[String], folder: &Path) -> Result<(Option<i32>, String)> {
    let output = Command::new(program).args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.cannot("run", program)?;
    Ok((output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().into()))
}

/// The libraries that come with the `theta` of a release archive, which also looks for them in its own folder.
fn bundled_libraries(program: &Path) -> impl Iterator<Item = PathBuf> {
    let folder = program.canonicalize().and_then(|path| path.with_file_name("../lib/theta").read_dir());
    folder.into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Binaries<'_> {
    fn pin_file(&self, label: &str, name: &str) -> PathBuf {
        self.store.folder.join("binaries").join(format!("pin-{}", files::digest(format!("{label}\n{name}"))))
    }

    /// The copy that an earlier run pinned under a label, for the program written as `name`.
    pub fn pinned(&self, label: &str, name: &str) -> Result<Option<Binary>> {
        let Some(copy) = std::fs::read_to_string(self.pin_file(label, name)).ok().filter(|_| !self.repin) else {
            return Ok(None);
        };
        let path = self.store.folder.join("binaries").join(copy);
        Ok(Some(Binary { digest: files::digest_file(&path)?, path: files::absolute(&path)? }))
    }

    /// Copies a program for good.
    pub fn pin(&self, label: &str, name: &str, original: &Path) -> Result<Binary> {
        let binary = self.copy(original)?;
        if !self.dry_run {
            files::write(&self.pin_file(label, name), format!("{}/{}", binary.digest, files::name_of(&binary.path)))?;
        }
        Ok(binary)
    }

    pub fn in_place(&self, original: &Path) -> Result<Binary> {
        Ok(Binary { path: files::absolute(original)?, digest: files::digest_file(original)? })
    }

    /// A copy of a `theta`, unless it is a script or needs its own folder to start.
    pub fn snapshot(&self, original: &Path) -> Result<Binary> {
        if !std::fs::read(original).cannot("read", original)?.starts_with(b"#!") {
            let copy = self.copy(original)?;
            if matches!(ask(&copy.path, &["--version".into()], Path::new(".")), Ok((Some(0), _))) {
                return Ok(copy);
            }
        }
        self.in_place(original)
    }

    fn copy(&self, original: &Path) -> Result<Binary> {
        if self.dry_run {
            return self.in_place(original);
        }
        let contents = std::fs::read(original).cannot("read", original)?;
        let digest = files::digest(&contents);
        let copy = self.store.folder.join("binaries").join(&digest).join(original.file_name().unwrap_or_default());
        if !copy.is_file() {
            for library in bundled_libraries(original) {
                let contents = std::fs::read(&library).cannot("read", &library)?;
                files::write(&copy.with_file_name(library.file_name().unwrap_or_default()), contents)?;
            }
            files::write_with_mode(&copy, &contents, 0o777)?;
        }
        Ok(Binary { path: files::absolute(&copy)?, digest })
    }
}
