//! Limits, clearing up, and resuming.

use std::os::unix::fs::PermissionsExt;

use crate::support::{CIRCUITS, Folder, HEADER, Row, SAFE, UNSAFE, eventually, script};

fn one_run(limits: &str, text: &str) -> Row {
    let experiment = format!("version = 1\nlimits = {{ {limits} }}\n{CIRCUITS}{}", script("tool", text));
    let folder = Folder::with(&[("a.aag", SAFE), ("e.toml", &experiment)]);
    folder.expect(0, "bench e.toml --unpinned");
    assert_eq!(folder.survivors(), [""; 0]);
    folder.rows().remove(0)
}

fn number(row: &Row, field: &str) -> f64 {
    row[field].parse().unwrap()
}

#[test]
fn a_tool_that_hangs_and_ignores_signals_is_a_timeout() {
    let row = one_run("wall = 2", "trap '' TERM; sleep 600 & echo $$ $! > pids; wait");
    assert_eq!([&row["outcome"], &row["detail"]], ["timeout", "the limit on wall time was reached"]);
}

#[test]
fn the_cpu_time_of_a_daemon_counts_against_the_run() {
    let row = one_run("cpu = 0.3, wall = 60", "(setsid sh -c 'echo $$ > pids; while :; do :; done' &); sleep 600");
    assert_eq!([&row["outcome"], &row["detail"]], ["timeout", "the limit on CPU time was reached"]);
    assert!(number(&row, "cpu_s") > 0.3);
}

#[test]
fn a_tool_that_forks_and_answers_leaves_nothing_behind() {
    let row = one_run("wall = 60", "for i in 1 2 3 4 5; do (setsid sleep 600 & echo $! >> pids); done; echo yes");
    assert_eq!([&row["outcome"], &row["verdict"]], ["solved", "holds"]);
}

#[test]
fn children_that_eat_memory_together_reach_the_limit() {
    // Each `tail` holds one line of 30 MB, which is below the limit.
    let eater = "(head -c 30000000 /dev/zero; sleep 600) | tail -n 1 & echo $! >> pids";
    let row = one_run("wall = 60, memory = 80", &format!("for i in 1 2 3 4; do {eater}; done; wait"));
    assert_eq!(row["outcome"], "memory");
    assert!(number(&row, "memory_mb") > 80.0);
}

#[test]
fn a_tool_that_crashes_has_no_verdict_whatever_it_printed() {
    let row = one_run("wall = 60", "sleep 600 & echo $$ $! > pids; echo yes; kill -SEGV $$");
    assert_eq!([&row["outcome"], &row["signal"], &row["verdict"]], ["crash", "11", ""]);
}

#[test]
fn each_way_to_end_has_a_cell_of_its_own() {
    let scripts = ["echo yes", "echo no", "exit 3", "exit 4", "true", "echo yes; echo no"];
    let columns: String = scripts.iter().map(|text| script(text, text)).collect();
    let folder =
        Folder::with(&[("a.aag", SAFE), ("e.toml", &format!("{HEADER}{CIRCUITS}expected = 'safe'\n{columns}"))]);
    assert!(folder.expect(10, "bench e.toml").contains("WRONG: echo no says fails on a.aag"));
    assert_eq!(folder.table(&["outcome"]), ["solved", "wrong", "unknown", "refused", "crash", "crash"]);
    assert!(folder.read("results/heatmap.svg").contains(">WRONG<"));
}

#[test]
fn a_runner_that_is_stopped_halfway_resumes_with_nothing_lost_or_repeated() {
    let text = r#"name=$(basename "$0" .aag)
        if [ $name = c ] && [ ! -e pids ]; then setsid sleep 600 & echo $$ $! > ids; mv ids pids; wait; fi
        printf $name >> done; echo yes"#;
    for (signal, status) in [(libc::SIGKILL, None), (libc::SIGINT, Some(20))] {
        let folder = Folder::with(&[("e.toml", &format!("{HEADER}{CIRCUITS}{}", script("tool", text)))]);
        "abcde".chars().for_each(|name| folder.write(&format!("{name}.aag"), SAFE));
        let mut runner = folder.theta("bench e.toml --workers 1").spawn().unwrap();
        eventually(|| folder.path("pids").exists());
        assert!(folder.expect(2, "bench e.toml").contains("another `theta bench` is using"));
        // SAFETY: the id is that of a child that has not been waited for.
        unsafe { libc::kill(runner.id() as libc::pid_t, signal) };
        assert_eq!(runner.wait().unwrap().code(), status);
        eventually(|| folder.survivors().is_empty());
        assert!(folder.expect(0, "report results").contains("2 solved, 3 not run"));

        assert!(folder.expect(0, "bench e.toml --workers 1").contains("3 runs to do, 2 stored"));
        assert_eq!(folder.read("done"), "abcde");
        assert_eq!(folder.table(&["outcome"]), ["solved"; 5]);
    }
}

#[test]
fn only_what_changed_or_is_asked_for_runs_again() {
    let folder = Folder::with(&[("a.aag", SAFE), ("b.aag", SAFE)]);
    let columns = "[[columns]]\nname = 'base'\nbinary = './mine'\npin = 'baseline'\noptions.domain = 'expl'\n\
                   [[columns]]\nname = 'new'\nbinary = './mine'\noptions.domain = 'pred-cart'\n";
    let build = |remark: &str| {
        folder.write("mine", format!("#!/bin/sh\n# {remark}\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_theta")));
        std::fs::set_permissions(folder.path("mine"), std::fs::Permissions::from_mode(0o755)).unwrap();
    };
    let runs = |options: &str| {
        let said = folder.expect(0, &format!("bench e.toml -v --workers 1 {options}"));
        said.lines().filter_map(|line| Some(line.split_once(" s  ")?.1)).collect::<Vec<_>>().join(", ")
    };
    build("first");
    folder.write("e.toml", format!("{HEADER}{CIRCUITS}{columns}"));
    assert_eq!(runs("--only ^a --only new"), "new on a.aag");
    assert_eq!(runs(""), "base on a.aag, base on b.aag, new on b.aag");
    assert_eq!(runs("--rerun timeouts"), "");
    folder.write("b.aag", UNSAFE);
    assert_eq!(runs(""), "base on b.aag, new on b.aag");
    build("second");
    assert_eq!(runs(""), "new on a.aag, new on b.aag");
    assert_eq!(runs("--repin"), "base on a.aag, base on b.aag");
    folder.write("e.toml", format!("{HEADER}{CIRCUITS}{columns}options.search = 'dfs'\n"));
    assert_eq!(runs(""), "new on a.aag, new on b.aag");
    assert_eq!(runs("--rerun solved --only base"), "base on a.aag, base on b.aag");
}

#[test]
fn timeouts_can_be_run_again() {
    let tool = script("tool", "[ -e ready ] || sleep 600; echo yes");
    let folder =
        Folder::with(&[("a.aag", SAFE), ("e.toml", &format!("version = 1\nlimits.wall = 2\n{CIRCUITS}{tool}"))]);
    assert!(folder.expect(0, "bench e.toml").contains("1 timeout"));
    folder.write("ready", "");
    assert!(folder.expect(0, "bench e.toml").contains("1 timeout"));
    assert!(folder.expect(0, "bench e.toml --rerun timeouts").contains("1 solved"));
}

#[test]
fn a_run_sees_one_core() {
    let tool = script("tool", "grep -Eq '^Cpus_allowed_list:.[0-9]+$' /proc/self/status && echo yes");
    let folder = Folder::with(&[("a.aag", SAFE), ("b.aag", SAFE), ("e.toml", &format!("{HEADER}{CIRCUITS}{tool}"))]);
    assert!(folder.expect(0, "bench e.toml").contains("2 solved"));
}

#[test]
fn a_timeout_of_theta_keeps_its_statistics() {
    let model = concat!(env!("CARGO_MANIFEST_DIR"), "/../benchmarks/timed/fischer.xta");
    let experiment = format!(
        "version = 1\nlimits = {{ cpu = 0.5, wall = 60 }}\n[[models]]\nfiles = ['{model}']\noptions.const = 'N=16'\n[[columns]]\n"
    );
    let folder = Folder::with(&[("e.toml", &experiment)]);
    folder.expect(0, "bench e.toml --unpinned");
    let row = folder.rows().remove(0);
    assert_eq!(row["outcome"], "timeout");
    assert!(number(&row, "expanded") > 0.0);
}

#[test]
fn evidence_is_validated_on_request_and_bad_evidence_shows() {
    let experiment = format!("{HEADER}{CIRCUITS}[[columns]]\n[[columns]]\nname = 'forger'\nbinary = './forger'\n");
    // The forger checks the other model, and hands that evidence in.
    let forger = format!(
        "#!/bin/sh\n[ \"$3\" = --json ] && shift 2 && set -- check other \"$@\" --format=aag\nexec '{}' \"$@\"\n",
        env!("CARGO_BIN_EXE_theta")
    );
    let folder = Folder::with(&[("a.aag", SAFE), ("other", UNSAFE), ("e.toml", &experiment), ("forger", &forger)]);
    std::fs::set_permissions(folder.path("forger"), std::fs::Permissions::from_mode(0o755)).unwrap();
    folder.expect(10, "bench e.toml");
    assert_eq!(folder.table(&["outcome"]), ["conflict"; 2]);
    folder.expect(10, "bench e.toml --validate");
    assert_eq!(folder.table(&["outcome", "validation"]), ["solved|accepted", "rejected|rejected"]);
}
