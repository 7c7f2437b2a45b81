//! Child processes that cannot outlive this one.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// The leader of the group waits for its input to close, which happens however this process ends, SIGKILL included.
const LEADER: &str = r#"trap '' INT TERM HUP; read _; rm -rf "$0"; kill -s KILL 0"#;

/// A temporary folder and the processes that work in it. Both go when this is dropped or the program dies.
pub struct ProcessGroup {
    leader: Child,
    members: Vec<Child>,
    directory: PathBuf,
}

impl ProcessGroup {
    pub fn new() -> Result<Self> {
        let directory = tempfile::Builder::new().prefix("hcp-sandbox-").tempdir()?.keep();
        let leader = Command::new("sh")
            .args(["-c", LEADER])
            .arg(&directory)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { leader, members: Vec::new(), directory })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Starts a member in the group's folder, with its output in the file `log` there.
    pub fn spawn(&mut self, command: &mut Command, log: &str) -> Result<()> {
        let log = std::fs::File::create(self.directory.join(log))?;
        command.current_dir(&self.directory).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        command.process_group(self.leader.id().try_into()?);
        self.members.push(command.spawn().with_context(|| format!("starting {:?}", command.get_program()))?);
        Ok(())
    }

    pub fn all_running(&mut self) -> bool {
        self.members.iter_mut().all(|member| matches!(member.try_wait(), Ok(None)))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Members go first, so that none writes to the folder while the leader removes it.
        for member in &mut self.members {
            let _ = member.kill();
            let _ = member.wait();
        }
        let _ = self.leader.wait();
    }
}
