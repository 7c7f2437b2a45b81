//! A command in the background.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::{Outcome, PATIENCE, eventually};

/// Dropping it kills the command and whatever that started.
pub struct Running {
    command: String,
    child: Child,
    output: [NamedTempFile; 2],
    started: Instant,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let file = || NamedTempFile::new().expect("a temporary file");
        let share = |file: &NamedTempFile| file.reopen().expect("a second handle");
        let output = [file(), file()];
        command.stdin(Stdio::null()).stdout(share(&output[0])).stderr(share(&output[1])).process_group(0);
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let text = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let started = Instant::now();
        let child = command.spawn().unwrap_or_else(|error| panic!("starting {text}: {error}"));
        Self { command: text, child, output, started }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().expect("the child is ours").is_none()
    }

    /// Waits until `holds` is true, and fails with the command's output if that ends first.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut() -> bool) {
        let mut ended = false;
        eventually(what, || {
            let was_running = self.is_running();
            holds() || {
                ended = !was_running;
                ended
            }
        });
        assert!(!ended, "the command ended before {what}: {}", self.outcome());
    }

    /// Fails if the command ends within `duration`.
    #[track_caller]
    pub fn assert_runs_for(&mut self, duration: Duration) {
        let started = Instant::now();
        self.until("it was meant to", || started.elapsed() > duration);
    }

    /// Sends SIGINT to the CLI and its providers, as Ctrl-C does.
    pub fn interrupt(self) -> Outcome {
        self.signal(Signal::SIGINT);
        self.finish()
    }

    /// Sends SIGKILL to the CLI and its providers, as a runner that is torn down does.
    pub fn kill(self) -> Outcome {
        self.signal(Signal::SIGKILL);
        self.finish()
    }

    pub fn signal(&self, signal: Signal) {
        // The group may have ended by itself.
        let _ = killpg(Pid::from_raw(self.child.id().cast_signed()), signal);
    }

    /// Waits for the command to end.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let waiting = Instant::now();
        while self.is_running() {
            assert!(waiting.elapsed() < PATIENCE, "gave up waiting: {}", self.outcome());
            std::thread::sleep(Duration::from_millis(5));
        }
        self.outcome()
    }

    /// What the command has printed so far.
    pub fn stdout(&self) -> String {
        read(&self.output[0])
    }

    fn outcome(&mut self) -> Outcome {
        let elapsed = self.started.elapsed();
        let [stdout, stderr] = self.output.each_ref().map(read);
        let exit_code = self.child.try_wait().ok().flatten().and_then(|status| status.code());
        Outcome { command: self.command.clone(), exit_code, stdout, stderr, elapsed }
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).expect("the file is ours")).into()
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.is_running() {
            self.signal(Signal::SIGKILL);
            let _ = self.child.wait();
        }
    }
}
