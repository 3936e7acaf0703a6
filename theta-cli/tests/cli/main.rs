//! Tests of the `theta` command, as users and scripts see it.

mod added_parts;
mod btor2;
mod c_doubts;
mod c_errors;
mod commands;
mod controllers;
mod differential;
mod explore;
mod extension;
mod fuzz;
mod golden;
mod inputs;
mod library;
mod limits;
mod memory_safety;
mod outputs;
mod products;
mod readings;
mod refusals;
mod repeated;
mod stories;
mod surroundings;
mod tampering;
mod vacuity;
mod watched;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// A scratch folder, with a space in its name, in which `theta` runs. It starts with the examples.
struct Folder(tempfile::TempDir);

struct Output {
    status: i32,
    out: String,
    err: String,
}

impl Output {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON: {}{}", self.out, self.err))
    }

    #[track_caller]
    fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }
}

impl Folder {
    fn new() -> Self {
        let folder = Folder(tempfile::Builder::new().prefix("theta test").tempdir().unwrap());
        for name in ["arbiter.aag", "transfer.system", "turnstile.cfa"] {
            folder.write(name, std::fs::read(format!("{}/../examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap());
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_theta"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env_remove("RUST_LOG");
        command
    }

    fn theta(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap().into()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { status: output.status.code().unwrap_or(-1), out, err }
    }
}
