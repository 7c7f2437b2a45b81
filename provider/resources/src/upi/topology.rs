//! Where the routers of a small cluster can run.
//!
//! The installer is told of no workers, so the size of the control plane alone decides the routers' number and place.

/// How many hosts become Nodes, by role.
#[derive(Clone, Copy)]
pub struct Topology {
    pub control_plane: usize,
    pub workers: usize,
}

impl Topology {
    /// Why an installation cannot finish unless the control plane is schedulable, if that is so.
    pub fn needs_schedulable_control_plane(self) -> Option<&'static str> {
        match self {
            Self { workers: 0, .. } => Some("there are no workers"),
            Self { control_plane: 1, .. } => Some("the installer pins the router to a single control-plane host"),
            Self { workers: 1, .. } => Some("the two routers need a node each, and there is one worker"),
            _ => None,
        }
    }
}
