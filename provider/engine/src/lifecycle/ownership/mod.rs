//! How a state entry recognises its own objects, and what work it has left unfinished.
//!
//! A name does not prove that an object is ours: somebody may have deleted our object and made another of the same
//! name. So each create has a unique ID, its *attempt*, which it writes both on the main object and into the state.

#[cfg(test)]
mod tests;

use schema::{Choice, Schema};

use super::{Leftover, Marks, Progress};

/// What a state entry knows of its own objects. The names of the fields are stored in states, and must not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Schema)]
pub struct Ownership {
    /// The ID of the create that made the object; null if the object was imported.
    pub attempt: Option<String>,
    /// The ID of an earlier create whose object this resource took over, by resuming that create or by an import.
    pub resumes: Option<String>,
    /// The object's own unique ID.
    pub uid: Option<String>,
    /// For an imported object, which bears no attempt of ours: an ID that survives a restore from a backup, such as a
    /// hosted cluster's `clusterID`.
    pub lasting_id: Option<String>,
    /// Whether an unfinished create has made its main object. It is set only for objects that have no UID, as in Azure.
    pub made_main: Option<bool>,
    /// The target: the cluster or subscription that holds the object.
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
    /// No configuration has been applied to the object yet.
    #[schema(rename = "import")]
    Import,
    /// The main object is missing, and parts of ours remain.
    #[schema(rename = "cleanup")]
    Cleanup,
}

impl Ownership {
    pub(super) fn of_create(attempt: String) -> Self {
        Self { attempt: Some(attempt), pending: Some(Pending::Create), ..Self::default() }
    }

    pub fn is_creating(&self) -> bool {
        self.pending == Some(Pending::Create)
    }

    pub fn is_imported(&self) -> bool {
        self.attempt.is_none()
    }

    /// Whether this entry has never seen its main object. If so, a part that is marked only with the resource's name
    /// was made for an earlier object of that name, and is not this entry's.
    pub fn never_had_main(&self) -> bool {
        self.uid.is_none() && matches!(self.pending, Some(Pending::Create | Pending::Cleanup))
    }

    pub(super) fn has_uid_of(&self, marks: &Marks) -> bool {
        same(&self.uid, &marks.uid)
    }

    /// Whether the main object with these marks is this entry's. `moved` says that the object was found in another
    /// cluster or subscription than the entry was written against.
    pub(crate) fn owns(&self, marks: &Marks, moved: bool) -> bool {
        if self.is_creating() {
            // The UID is no proof here: a create that resumes this create keeps the object, and writes its own ID on it.
            let is_still_to_resume = self.took_over(marks) && marks.progress != Progress::Finished;
            return self.made(marks) || is_still_to_resume;
        }
        self.made(marks) || self.imported(marks) || self.has_uid_of(marks) || self.must_go_by_name(marks, moved)
    }

    /// Whether the object bears the ID of this entry's create.
    fn made(&self, marks: &Marks) -> bool {
        same(&self.attempt, &marks.attempt)
    }

    /// Whether the object bears the ID of the earlier create that this entry resumed or imported.
    fn took_over(&self, marks: &Marks) -> bool {
        same(&self.resumes, &marks.attempt)
    }

    /// Whether this entry imported the object. The UID is not enough to tell, because a restore from a backup changes
    /// the UID. The marks and the spec survive a restore.
    fn imported(&self, marks: &Marks) -> bool {
        self.is_imported() && (self.took_over(marks) || same(&self.lasting_id, &marks.lasting_id))
    }

    /// Whether there is no ID to compare, so that the name has to count as proof. That is so for an object that cannot
    /// be marked, in the first refresh of an import, and for an import in Azure, where objects have no UID.
    fn must_go_by_name(&self, marks: &Marks, moved: bool) -> bool {
        let has_attempts_to_compare = self.resumes.is_some() && marks.attempt.is_some();
        let is_import_without_ids = self.is_imported() && self.uid.is_none() && !has_attempts_to_compare;
        // In another cluster, or once our object has been seen to be missing, the name may be anybody's.
        let name_is_trustworthy = !moved && self.pending != Some(Pending::Cleanup);
        (marks.unmarked || is_import_without_ids) && name_is_trustworthy
    }

    /// Whether a part whose main object is missing is this entry's.
    pub fn owns_leftover(&self, leftover: &Leftover) -> bool {
        match leftover {
            // An import that was never applied has made nothing.
            _ if self.pending == Some(Pending::Import) => false,
            Leftover::MadeBy(id) | Leftover::Provisional(id) => {
                [&self.attempt, &self.resumes].into_iter().flatten().any(|ours| ours == id)
            }
            Leftover::Named => !self.never_had_main(),
            Leftover::Incidental => true,
        }
    }

    /// Records the UID and the IDs of a main object that this entry [owns](Self::owns), for later comparisons.
    pub(super) fn recognise(&mut self, marks: &Marks) {
        self.uid.clone_from(&marks.uid);
        if self.is_imported() {
            self.resumes = self.resumes.take().or_else(|| marks.attempt.clone());
            self.lasting_id = self.lasting_id.take().or_else(|| marks.lasting_id.clone());
        }
        // The missing main object is back, as after a restore. If its create had not finished, that create is pending
        // again.
        if self.pending == Some(Pending::Cleanup) {
            self.pending = (marks.progress != Progress::Finished && !self.is_imported()).then_some(Pending::Create);
        }
    }
}

/// Two missing IDs are not the same ID.
fn same(ours: &Option<String>, theirs: &Option<String>) -> bool {
    ours.is_some() && ours == theirs
}
