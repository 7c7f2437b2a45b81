//! The processor architecture of a cluster's nodes.

use schema::Choice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Architecture {
    #[schema(rename = "amd64")]
    Amd64,
    #[schema(rename = "arm64")]
    Arm64,
    #[schema(rename = "ppc64le")]
    Ppc64le,
    #[schema(rename = "s390x")]
    S390x,
}

impl Architecture {
    /// The name that CoreOS's images have for it.
    pub fn coreos_name(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "aarch64",
            Self::Ppc64le => "ppc64le",
            Self::S390x => "s390x",
        }
    }
}
