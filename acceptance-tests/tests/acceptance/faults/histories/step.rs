//! What can happen in a history.

use super::settings::Edit;

/// One of the two workspaces. Each is a user of its own to the API server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    A,
    B,
}

impl Who {
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    pub fn other(self) -> Self {
        if self == Self::A { Self::B } else { Self::A }
    }

    pub fn user(self) -> &'static str {
        if self == Self::A { "workspace-a" } else { "workspace-b" }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Edit(Who, Edit),
    /// Taints the cluster, or untaints it if it is tainted.
    ToggleTaint(Who),
    /// Puts back the state as it was this many versions ago.
    Revert(Who, usize),
    Import(Who),
    /// Saves a plan. Other steps may come before it is applied.
    Plan(Who, Command),
    /// Applies the saved plan.
    Apply(Who, Mishap),
    Outsider(Meddling),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Apply,
    ApplyWithoutRefresh,
    Replace,
    RefreshOnly,
    Destroy,
}

/// What befalls an apply. A number is how many writes come before the one that meets the mishap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    None,
    /// The cluster and its machines come up only after the run has given up.
    Timeout,
    KilledWhileWaiting,
    Killed(usize),
    Interrupted(usize),
    Denied(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Meddling {
    /// Makes a cluster by hand, under the name that the workspaces start with.
    MakeNamesake,
    /// Adds a large pool to that cluster, under a name that a workspace may want.
    AddPool,
    /// Makes another cluster, which names that cluster's pull secret.
    SharePullSecret,
    /// Makes a Service that takes an address from the address pool.
    UseAddress,
    /// Backs the cluster up, and deletes this much of it.
    Lose(Portion),
    Restore(Portion),
    /// Backs the cluster up, and points everybody at a second hub, which is empty.
    ChangeHub,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portion {
    Whole,
    ClusterAndPools,
    Secrets,
}
