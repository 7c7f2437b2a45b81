//! Peak resident memory and processor time, sampled from /proc. Other systems report none.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

/// The unit of the times in /proc.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Of the largest process, in bytes.
    pub memory: Option<u64>,
    /// Of all processes together.
    pub cpu: Duration,
}

/// The latest sample of each process of one program. It misses only what a process uses just before it exits.
#[derive(Default)]
pub struct Samples(BTreeMap<String, (u64, u32)>);

impl Samples {
    pub fn take(&mut self, pid: &str) {
        self.0.extend(peak_memory(pid).zip(ticks(pid)).map(|sample| (pid.to_owned(), sample)));
    }

    pub fn usage(&self) -> Usage {
        let memory = self.0.values().map(|(memory, _)| *memory).max();
        Usage { memory, cpu: TICK * self.0.values().map(|(_, ticks)| ticks).sum() }
    }
}

/// The processes of the providers that a CLI has started.
pub fn providers(cli: &str) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{cli}/task")).into_iter().flatten().flatten();
    let children: String = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
    // Until it has executed the provider, a child has the CLI's name and memory.
    let is_provider = |pid: &&str| read(pid, "comm").is_some_and(|name| name.starts_with("terraform-prov"));
    children.split_whitespace().filter(is_provider).map(String::from).collect()
}

fn peak_memory(pid: &str) -> Option<u64> {
    let status = read(pid, "status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}

/// In user mode and in the kernel: the 12th and 13th fields after the name.
fn ticks(pid: &str) -> Option<u32> {
    read(pid, "stat")?.rsplit_once(')')?.1.split_whitespace().skip(11).take(2).map(|it| it.parse::<u32>().ok()).sum()
}

fn read(pid: &str, file: &str) -> Option<String> {
    fs::read_to_string(format!("/proc/{pid}/{file}")).ok()
}
