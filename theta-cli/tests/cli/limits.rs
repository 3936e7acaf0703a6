//! A run that is cut short is `unknown`, with the reason and the statistics so far.

use std::process::Stdio;

use crate::{Folder, Output};

/// Explicit values count for ever on this model.
const CHECK: &str = "check endless.system --domain expl --initprec allvars --json";

fn folder() -> Folder {
    let folder = Folder::new();
    let model = "specification S { property p : { var x : int initial x = 0 transition x' = x + 1 } models G(x >= 0) }";
    folder.write("endless.system", model);
    folder
}

#[test]
fn time_and_memory_limits_give_unknown() {
    for (limit, reason) in [("--timeout 2", "timeout"), ("--memory 40", "memory")] {
        let json = folder().theta(&format!("{CHECK} {limit}")).expect(20).json();
        assert_eq!([&json["verdict"], &json["reason"]], ["unknown", reason]);
        assert!(json["stats"]["expanded"].as_u64() > Some(0) && json["detail"].is_string(), "{json}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_gives_unknown_and_leaves_no_worker() {
    let folder = folder();
    let child = folder.command(CHECK).stdout(Stdio::piped()).spawn().unwrap();
    let children = || std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", child.id())).unwrap();
    let worker = std::iter::repeat_with(children).find(|workers| !workers.is_empty()).unwrap();
    // SAFETY: the process is our child, and has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    assert_eq!(Output::from(child.wait_with_output().unwrap()).expect(20).json()["reason"], "interrupted");
    assert!(!std::path::Path::new("/proc").join(worker.trim()).exists());
}
