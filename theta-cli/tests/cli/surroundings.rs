//! A full disk, a closed pipe, a signal or a lack of memory ends a command cleanly.
#![cfg(target_os = "linux")]

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::limits::{CHECK, folder};
use crate::watched::Watched;
use crate::{Folder, Output};

const EXPERIMENT: &str = "version = 1\nlimits.cpu = 60\n[[models]]\nfiles = ['arbiter.aag']\n[[columns]]\n";

/// The command as `ulimit` would start it.
fn under_ulimit(folder: &Folder, limit: &str, arguments: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ulimit {limit} && exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_theta")]);
    command.current_dir(folder.path(""));
    Watched::start(command).finish().unwrap()
}

/// Waits for a descendant of a process, that many generations below it.
fn descendant(process: u32, generations: u32) -> u32 {
    fn find(process: u32, generations: u32) -> Option<u32> {
        let Some(below) = generations.checked_sub(1) else { return Some(process) };
        let threads = std::fs::read_dir(format!("/proc/{process}/task")).ok()?.flatten();
        let children: String =
            threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children"))).collect();
        children.split_whitespace().find_map(|child| find(child.parse().unwrap(), below))
    }
    let look = |_| {
        std::thread::sleep(std::time::Duration::from_millis(2));
        find(process, generations)
    };
    (0..10_000).find_map(look).expect("no such process was started")
}

fn send(process: u32, signal: libc::c_int) {
    // SAFETY: `kill` has no preconditions. The process is one that the test started, and that cannot end by itself.
    unsafe { libc::kill(process as i32, signal) };
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_one_is() {
    let folder = Folder::new();
    folder.write("experiment.toml", EXPERIMENT);
    for (arguments, status) in [
        ("check arbiter.aag --evidence evidence.json", 10),
        ("check --print-config", 0),
        ("validate arbiter.aag evidence.json", 0),
        ("query evidence.json trace", 0),
        ("convert arbiter.aag --to dot", 0),
        ("bench experiment.toml --dry-run", 0),
        ("list", 0),
        ("generate bash", 0),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = folder.command(arguments);
        command.stderr(closed.try_clone().unwrap()).stdout(closed);
        assert_eq!(command.status().unwrap().code(), Some(status), "{arguments}");
        let full = folder.command(arguments).stdout(File::create("/dev/full").unwrap()).output().unwrap();
        assert!(Output::from(full).expect(2).err.contains("cannot write the standard output"), "{arguments}");
    }
}

#[test]
fn a_file_that_does_not_fit_is_an_error_and_leaves_the_old_one() {
    let folder = Folder::new();
    folder.write("page.html", "old");
    let files = || folder.path("").read_dir().unwrap().count();
    let (before, output) = (files(), under_ulimit(&folder, "-f 8", "check arbiter.aag --html page.html"));
    assert!(output.expect(2).err.contains("cannot write page.html"));
    assert_eq!((folder.read("page.html").as_str(), files()), ("old", before));
    assert!(folder.theta("check arbiter.aag --evidence /dev/full").expect(2).err.contains("cannot write /dev/full"));
}

#[test]
fn a_read_only_folder_is_found_out_before_the_run() {
    let folder = folder();
    folder.write("experiment.toml", EXPERIMENT);
    std::fs::create_dir(folder.path("locked")).unwrap();
    std::fs::set_permissions(folder.path("locked"), Permissions::from_mode(0o555)).unwrap();
    for arguments in [&format!("{CHECK} --evidence locked/evidence.json"), "bench experiment.toml --out locked"] {
        let mut command = folder.command(arguments);
        // SAFETY: `prctl` may be called between fork and exec. It drops the right of root to write anywhere.
        unsafe {
            command.pre_exec(|| {
                const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
                Ok(())
            });
        }
        let err = Watched::start(command).finish().unwrap().expect(2).err;
        assert!(err.contains("locked") && err.to_lowercase().contains("permission denied"), "{err}");
    }
}

/// The preprocessor waits for ever for a header that is a pipe.
fn write_stuck_program(folder: &Folder) {
    assert!(Command::new("mkfifo").arg(folder.path("pipe.h")).status().unwrap().success());
    folder.write("stuck.c", "#include \"pipe.h\"\n");
}

#[test]
fn a_signal_leaves_no_worker_preprocessor_or_solver() {
    let folder = folder();
    write_stuck_program(&folder);
    folder.write("solver.sh", "exec sleep 600\n");
    folder.write("solver.toml", "solver = 'smtlib'\nsolver-command = 'sh solver.sh'\n");
    let with_solver = format!("{CHECK} --config solver.toml");
    for (arguments, generations) in [(CHECK, 1), ("check stuck.c --json", 2), (&with_solver, 2)] {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
            let run = Watched::start(folder.command(arguments));
            descendant(run.id(), generations);
            send(run.id(), signal);
            let output = run.finish().unwrap_or_else(|fault| panic!("{arguments}, signal {signal}: {fault}"));
            match signal {
                libc::SIGKILL => _ = output.expect(-signal),
                _ => assert_eq!(output.expect(20).json()["reason"], "interrupted"),
            }
        }
    }
}

#[test]
fn the_limits_cover_the_preprocessor() {
    let folder = Folder::new();
    write_stuck_program(&folder);
    folder.write("doubling.c", format!("#define D(a) a + a\nint x = {}1{};\n", "D(".repeat(40), ")".repeat(40)));
    for (arguments, reason) in [("stuck.c --timeout 0.5", "timeout"), ("doubling.c --memory 60", "memory")] {
        let output = Watched::start(folder.command(&format!("check {arguments} --json"))).finish().unwrap();
        assert_eq!(output.expect(20).json()["reason"], reason);
    }
}

#[test]
fn the_portfolio_goes_on_without_a_killed_member() {
    let folder = folder();
    let members = "version = 1\n[[member]]\noptions = { engine = 'cegar', domain = 'expl', initprec = 'allvars' }\n\
        [[member]]\nafter = 1000\noptions = { engine = 'kind' }\n";
    folder.write("members.toml", members);
    for signal in [libc::SIGKILL, libc::SIGABRT] {
        let run = Watched::start(folder.command("check endless.system --schedule members.toml"));
        send(descendant(run.id(), 1), signal);
        assert!(run.finish().unwrap().expect(0).out.contains("found by --engine kind"));
    }
}

#[test]
fn a_cap_on_the_address_space_gives_an_answer_or_unknown() {
    let folder = Folder::new();
    folder.write("small.i", "void reach_error(void); int main() { reach_error(); }");
    under_ulimit(&folder, "-v 900000", "check small.i").expect(10);
    under_ulimit(&folder, "-v 3000000", "check arbiter.aag --engine bdd").expect(10);
    under_ulimit(&folder, "-v 900000", "check arbiter.aag --engine bdd").expect(20);
    // This file has no blocks on the disk, but must be held in memory.
    File::create(folder.path("large.smv")).unwrap().set_len(600 << 20).unwrap();
    folder.write("long.smv", format!("MODULE main VAR {} : array 0..1000000 of boolean;", "x".repeat(10_000)));
    for model in ["large.smv", "long.smv"] {
        let output = under_ulimit(&folder, "-v 900000", &format!("check {model} --json"));
        assert_eq!(output.expect(20).json()["reason"], "memory");
    }
}
