//! A scratch folder with an experiment in it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A latch that stays 0, and one that becomes 1.
pub const SAFE: &str = "aag 1 0 1 1 0\n2 2\n2\n";
pub const UNSAFE: &str = "aag 1 0 1 1 0\n2 3\n2\n";
pub const HEADER: &str = "version = 1\nlimits.wall = 60\n";
pub const CIRCUITS: &str = "[[models]]\nfiles = ['*.aag']\n";

pub type Row = HashMap<String, String>;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Folder(tempfile::Builder::new().prefix("an [odd] folder").tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn theta(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_theta"));
        command.args(words.split_whitespace()).current_dir(self.0.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs `theta`, requires an exit status, and gives all that it printed.
    #[track_caller]
    pub fn expect(&self, status: i32, words: &str) -> String {
        let output = self.theta(words).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(status), "{said}");
        said
    }

    pub fn rows(&self) -> Vec<Row> {
        csv::Reader::from_path(self.path("results/results.csv")).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// Some fields of each row of the results.
    pub fn table(&self, fields: &[&str]) -> Vec<String> {
        let line = |row: &Row| fields.iter().map(|field| row[*field].as_str()).collect::<Vec<_>>().join("|");
        self.rows().iter().map(line).collect()
    }

    /// The processes that wrote their ids to `pids` and still exist.
    pub fn survivors(&self) -> Vec<String> {
        let ids = self.read("pids");
        assert!(!ids.is_empty(), "no process was started");
        ids.split_whitespace().filter(|id| PathBuf::from("/proc").join(id).exists()).map(String::from).collect()
    }
}

/// A column that runs a shell script with the model as `$0`, and reads `yes` and `no` as verdicts.
pub fn script(name: &str, text: &str) -> String {
    format!(
        "[[programs]]\nname = '{name}'\ncommand = ['sh', '-c', '''{text} ''', '{{model}}']\n\
         verdicts = {{ holds.output = '^yes$', fails.output = '^no$', unknown.status = 3, refused.status = 4 }}\n"
    )
}

#[track_caller]
pub fn eventually(is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(50), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
