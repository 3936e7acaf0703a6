//! A run of a command that must end, and take every process that it started with it.

use std::fs::File;
use std::io::{PipeReader, Read, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};

use crate::Output;

/// Far more than any run here needs, so that only a hang reaches it.
const PATIENCE_MS: i32 = 20_000;

pub struct Watched {
    child: Child,
    /// Each process of the run inherits the other end, so this one closes when the last is gone.
    alive: PipeReader,
    streams: [File; 2],
}

impl Watched {
    pub fn start(mut command: Command) -> Self {
        let (alive, held) = std::io::pipe().unwrap();
        let streams = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command.stdin(Stdio::null()).stdout(streams[0].try_clone().unwrap()).stderr(streams[1].try_clone().unwrap());
        // SAFETY: `fcntl` may be called between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::fcntl(held.as_raw_fd(), libc::F_SETFD, 0);
                Ok(())
            });
        }
        Watched { child: command.spawn().unwrap(), alive, streams }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What the command printed, with a signal as a negative status, or how it failed to end.
    pub fn finish(mut self) -> Result<Output, String> {
        let mut pipe = libc::pollfd { fd: self.alive.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one live structure.
        if unsafe { libc::poll(&mut pipe, 1, PATIENCE_MS) } != 1 {
            let has_ended = self.child.try_wait().unwrap().is_some();
            self.child.kill().and_then(|()| self.child.wait()).unwrap();
            return Err(if has_ended { "it left a process behind" } else { "it did not end" }.into());
        }
        let status = self.child.wait().unwrap();
        let [out, err] = self.streams.map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Ok(Output { status: status.code().unwrap_or_else(|| -status.signal().unwrap()), out, err })
    }
}
