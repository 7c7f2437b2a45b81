//! Peak resident memory, sampled from /proc. Other systems report none.

use std::fs;

/// In bytes.
#[derive(Clone, Copy, Default)]
pub struct Peaks {
    pub cli: Option<u64>,
    /// The largest of the provider's processes.
    pub provider: Option<u64>,
}

impl Peaks {
    /// The kernel keeps each process's peak, so sampling misses only growth just before an exit.
    pub fn sample(&mut self, cli: u32) {
        let threads = fs::read_dir(format!("/proc/{cli}/task")).into_iter().flatten().flatten();
        let children: String = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
        // Until it has executed the provider, a child has the CLI's name and memory.
        let provider = children.split_whitespace().filter_map(|child| peak(child, "terraform-prov")).max();
        *self = self.max(Self { cli: peak(&cli.to_string(), ""), provider });
    }

    pub fn max(self, other: Self) -> Self {
        Self { cli: self.cli.max(other.cli), provider: self.provider.max(other.provider) }
    }
}

fn peak(pid: &str, name_prefix: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next();
    field("Name:").filter(|name| name.starts_with(name_prefix))?;
    Some(field("VmHWM:")?.parse::<u64>().ok()? * 1024)
}
