//! How a state entry recognises its own object, and what it left unfinished.

use tfplugin::{Choice, Schema};

/// The `ownership` attribute. It is in the state rather than in private data, because the CLIs withhold that from the
/// delete of a tainted resource.
#[derive(Clone, Debug, Default, PartialEq, Eq, Schema)]
pub struct Ownership {
    /// The ID of the create that made the object; null if it was imported.
    pub attempt: Option<String>,
    /// The ID of the earlier create that an unfinished one set out to resume. The object may still bear it.
    pub resumes: Option<String>,
    /// The object's own unique ID.
    pub uid: Option<String>,
    /// The cluster or subscription that holds it.
    pub home: Option<String>,
    /// What the next apply must finish.
    pub pending: Option<Pending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Pending {
    #[schema(rename = "create")]
    Create,
    #[schema(rename = "update")]
    Update,
    /// No configuration has been applied to it yet.
    #[schema(rename = "import")]
    Import,
    /// The main object is gone, and parts of ours remain.
    #[schema(rename = "cleanup")]
    Cleanup,
}

/// What is behind a resource's name.
#[derive(Clone, Debug)]
pub enum Found {
    Nothing,
    /// The main object is gone, but not everything that was made for it.
    Leftovers,
    Object(Marks),
    /// Something that the provider adjusts or waits for, and that is nobody's to create or delete.
    Unowned,
}

/// What the main object says about itself.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub uid: Option<String>,
    /// The ID of the create that made it, or last resumed.
    pub attempt: Option<String>,
    /// That create has not finished.
    pub unfinished: bool,
    /// What holds it up, if it is being deleted.
    pub terminating: Option<String>,
}

impl Ownership {
    pub(super) fn new_attempt() -> Self {
        Self { attempt: Some(uuid::Uuid::new_v4().to_string()), pending: Some(Pending::Create), ..Self::default() }
    }

    pub fn is_creating(&self) -> bool {
        self.pending == Some(Pending::Create)
    }

    pub fn is_imported(&self) -> bool {
        self.attempt.is_none()
    }

    pub(super) fn has_uid_of(&self, marks: &Marks) -> bool {
        self.uid.is_some() && self.uid == marks.uid
    }

    /// An unfinished create owns an object only until another resumes it. A finished one also recognises its object
    /// after a restore from backup, which changes the UID and keeps the attempt.
    pub(super) fn owns(&self, marks: &Marks) -> bool {
        let same_attempt = !self.is_imported() && self.attempt == marks.attempt;
        match self.pending {
            Some(Pending::Create) => {
                same_attempt || (marks.unfinished && self.resumes.is_some() && self.resumes == marks.attempt)
            }
            Some(Pending::Cleanup) => false,
            _ => same_attempt || self.has_uid_of(marks) || (self.uid.is_none() && self.is_imported()),
        }
    }
}
