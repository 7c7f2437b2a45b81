//! Where the routers of a small cluster can run.
//!
//! `install-config.yaml` always declares zero workers, so the installer decides from the size of the control plane
//! alone how many routers there are, and where they run.

/// How many hosts become Nodes, by role.
#[derive(Clone, Copy)]
pub struct Topology {
    pub control_plane: usize,
    pub workers: usize,
}

impl Topology {
    /// If the installation can only finish with a schedulable control plane, the reason.
    pub fn needs_schedulable_control_plane(self) -> Option<&'static str> {
        match self {
            Self { workers: 0, .. } => Some("there are no workers"),
            Self { control_plane: 1, .. } => Some("the installer pins the router to a single control-plane host"),
            Self { workers: 1, .. } => Some("the two routers need a node each, and there is one worker"),
            _ => None,
        }
    }
}
