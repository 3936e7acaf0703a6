//! Files that release 1.0 wrote or read, which every later one must open whole. See `docs/compatibility.md`.
//!
//! If one of these tests fails, mend the code and leave the files as they are.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Folder, Output};

/// An entry of `evidence.toml`.
#[derive(Deserialize)]
struct Case {
    model: Vec<String>,
    #[serde(default)]
    status: i32,
}

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => _ = std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

impl Folder {
    fn golden() -> Self {
        let folder = Folder::new();
        copy(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/v1")), &folder.path(""));
        folder
    }

    /// Each evidence file, by its path.
    fn cases(&self) -> Vec<(String, Case)> {
        let cases: BTreeMap<String, Case> = toml::from_str(&self.read("evidence.toml")).unwrap();
        assert_eq!(cases.len(), self.path("evidence").read_dir().unwrap().count());
        cases.into_iter().map(|(name, case)| (format!("evidence/{name}.json"), case)).collect()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// Whether a query's result has every node and edge of a stored graph or fixpoint proof, and every label of a node.
#[track_caller]
fn assert_whole(shown: &Value, stored: &Value, file: &str) {
    for part in ["nodes", "edges"] {
        assert_eq!(items(&shown[part]).len(), items(&stored[part]).len(), "{part} of {file}");
    }
    for (shown, stored) in items(&shown["nodes"]).iter().zip(items(&stored["nodes"])) {
        for (name, value) in stored.as_object().into_iter().flatten() {
            assert_eq!(shown[name], *value, "`{name}` in {file}");
        }
    }
}

#[test]
fn every_certified_answer_is_still_valid() {
    let folder = Folder::golden();
    for (file, Case { model, status }) in folder.cases() {
        let output = folder.command("validate").arg(&model[0]).arg(&file).args(&model[1..]).output().unwrap();
        let output = Output::from(output);
        assert_eq!(output.status, status, "{file}: {}{}", output.out, output.err);
        for property in items(&folder.json(&file)["properties"]) {
            let word = if property["answer"]["certified"] == true { "VALID" } else { "UNKNOWN" };
            let line = format!("{}: {word}", property["name"].as_str().unwrap());
            assert!(output.out.contains(&line), "{file}: {}", output.out);
        }
    }
}

#[test]
fn every_graph_can_still_be_queried_and_explored() {
    let folder = Folder::golden();
    for (file, _) in folder.cases() {
        folder.theta(&format!("explore {file} -o page.html")).expect(0);
        for (property, number) in items(&folder.json(&file)["properties"]).iter().zip(1..) {
            let name = property["name"].to_string().replace('<', "\\u003c");
            assert!(folder.read("page.html").contains(&name), "{name} of {file}");
            let answer = &property["answer"];
            if let Some(stored) = answer.get("graph").or(answer["proof"].get("fixpoint")) {
                let shown = folder.theta(&format!("query {file} evidence --json --property {number}")).expect(0);
                assert_whole(&shown.json(), stored, &file);
            }
        }
    }
}

#[test]
fn every_iteration_of_a_recording_can_still_be_seen() {
    let folder = Folder::golden();
    folder.theta("explore evidence/cfa-trace.json --film recording.json -o page.html").expect(0);
    assert!(folder.read("page.html").contains("CEGAR film"));
    for (iteration, number) in items(&folder.json("recording.json")["iterations"]).iter().zip(1..) {
        let shown =
            folder.theta(&format!("query recording.json evidence --json --iteration {number}")).expect(0).json();
        assert_whole(&shown, &iteration["art"], "the recording");
        for lemma in items(&iteration["lemmas"]) {
            let node = &shown["nodes"][lemma[0].as_u64().unwrap() as usize];
            assert!(node["lemma"].as_str().unwrap().contains(lemma[1].as_str().unwrap()));
        }
    }
}

#[test]
fn every_option_of_a_configuration_is_still_in_force() {
    let folder = Folder::golden();
    folder.theta("check models/fill.c --config config.toml").expect(0);
    let printed = folder.theta("check models/fill.c --config config.toml --print-config").expect(0).out;
    let [given, printed] = [folder.read("config.toml"), printed].map(|text| text.parse::<toml::Table>().unwrap());
    let text = |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    for (name, value) in given.iter().filter(|(name, _)| *name != "version") {
        assert_eq!(text(&printed[name]), text(value), "{name}");
    }
}

#[test]
fn a_schedule_still_picks_the_member_for_a_model() {
    let folder = Folder::golden();
    let config =
        |model| folder.theta(&format!("check {model} --schedule schedule.toml --json")).json()["config"].take();
    let [program, system] = ["models/fill.c", "models/counter.btor2"].map(config);
    assert_eq!([&program["engine"], &program["domain"]], [&json!("cegar"), &json!("expl")]);
    assert_eq!([&system["engine"], &system["invariants"]], [&json!("kind"), &json!("false")]);
}

#[test]
fn stored_results_still_give_the_same_table() {
    let folder = Folder::golden();
    let stored = folder.rows("results/results.csv");
    std::fs::remove_file(folder.path("results/results.csv")).unwrap();
    folder.theta("report results").expect(0);
    let drawn = folder.rows("results/results.csv");
    assert_eq!((stored.len(), drawn.len()), (9, 9));
    for (stored, drawn) in stored.iter().zip(&drawn) {
        for (column, value) in stored.iter().filter(|(column, _)| *column != "format_version") {
            assert_eq!(drawn[column], *value, "{column}");
        }
    }
}

#[test]
fn an_experiment_still_has_the_same_runs_and_outcomes() {
    let folder = Folder::golden();
    let stored = folder.rows("results/results.csv");
    folder.theta("bench experiment.toml --out results --workers 1 --unpinned").expect(0);
    let essence = |row: &BTreeMap<String, String>| {
        ["model", "group", "property", "column", "encoding", "outcome", "verdict", "expected", "validation"]
            .map(|column| row[column].clone())
    };
    let again = folder.rows("results/results.csv");
    assert_eq!(Vec::from_iter(again.iter().map(essence)), Vec::from_iter(stored.iter().map(essence)));
}

#[test]
fn a_newer_version_is_refused_as_such_whatever_else_it_holds() {
    let folder = Folder::golden();
    folder.write("new.json", r#"{"format":"theta-evidence","version":99,"properties":7}"#);
    folder.write("film.json", r#"{"format":"theta-recording","version":99,"iterations":7}"#);
    folder.write("new.toml", "novelty = 7\nversion = 99\n");
    folder.write("results/plan.json", r#"{"version":99}"#);
    for arguments in [
        "validate models/arbiter.aag new.json",
        "explore new.json -o page.html",
        "query new.json evidence",
        "query film.json evidence",
        "explore evidence/aiger.json --film film.json -o page.html",
        "check models/arbiter.aag --config new.toml",
        "check models/arbiter.aag --schedule new.toml",
        "bench new.toml --out fresh",
        "report results",
        "bench experiment.toml --out results",
    ] {
        let message = folder.theta(arguments).expect(2).err;
        assert!(message.contains("only") && message.contains("1 can be read"), "{arguments}: {message}");
    }
    assert_eq!(folder.json("results/plan.json"), json!({ "version": 99 }));
}

#[test]
fn a_rejection_names_the_other_release_that_wrote_the_evidence() {
    let folder = Folder::golden();
    let mut evidence = folder.json("evidence/btor2-trace.json");
    evidence["release"] = json!("1.999.0");
    folder.write("other.json", evidence.to_string());
    assert_eq!(folder.theta("validate models/counter.btor2 other.json").expect(0).err, "");
    evidence["properties"][0]["answer"]["proof"]["trace"]["steps"][0]["edge"] = json!(99);
    folder.write("other.json", evidence.to_string());
    assert!(folder.theta("validate models/counter.btor2 other.json").expect(10).err.contains("1.999.0"));
}
