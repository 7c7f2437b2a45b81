//! How a state entry recognises its own objects, and what work it has left unfinished.
//!
//! A name does not prove that an object is ours: somebody may have deleted our object and made another of the same
//! name. So each create has a unique ID, its *attempt*, which it writes both on the main object and into the state.

use schema::{Choice, Schema};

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

/// What exists under a resource's name.
#[derive(Clone, Debug)]
pub enum Found {
    Nothing,
    /// There is no main object, but there are parts that were made for an object of this name.
    Leftovers(Vec<Leftover>),
    Object(Marks),
    /// An object that the provider only patches or waits for, and never creates or deletes. It bears no marks.
    Unowned,
}

impl Found {
    /// What is found when the main object does not exist.
    pub fn without_main(leftovers: impl IntoIterator<Item = Leftover>) -> Self {
        let leftovers = Vec::from_iter(leftovers);
        if leftovers.is_empty() { Self::Nothing } else { Self::Leftovers(leftovers) }
    }
}

/// Where a part comes from, according to its marks, when its main object is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leftover {
    /// The create with this ID made the part, and went on to make the main object.
    MadeBy(String),
    /// The create with this ID made the part, and has not made the main object. Nothing can have used the part yet.
    Provisional(String),
    /// The part is marked with the resource's name, but with no create's ID. That holds for parts in Azure, and for
    /// every part that release 0.1.0 made.
    Named,
    /// A by-product that holds no data, such as an empty resource group.
    Incidental,
}

/// What the marks and the metadata of a main object say about who made it.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub uid: Option<String>,
    /// See [`Ownership::lasting_id`].
    pub lasting_id: Option<String>,
    /// The ID of the create that made the object, or that last resumed it.
    pub attempt: Option<String>,
    /// Set if there is nowhere to read `attempt` from: the object cannot be tagged, or it is a missing main part whose
    /// other parts exist.
    pub unmarked: bool,
    pub progress: Progress,
    /// If the object is being deleted, a message that says what holds up the deletion.
    pub terminating: Option<String>,
}

/// How far an object's create has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Finished,
    /// The create is running, or was killed. No state is known to hold the object.
    Unfinished,
    /// The create failed or was interrupted, and stored a state. Only that state may resume the create.
    Held,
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
        let made_it = same(&self.attempt, &marks.attempt);
        let took_it_over = same(&self.resumes, &marks.attempt);
        if self.is_creating() {
            // The UID is no proof here: a create that resumes this one keeps the object, and stamps its own ID on it.
            return made_it || (took_it_over && marks.progress != Progress::Finished);
        }
        // A restore from a backup changes the UID, and keeps the marks and the spec.
        let imported_it = self.is_imported() && (took_it_over || same(&self.lasting_id, &marks.lasting_id));
        // An import's first refresh has no UID to compare yet, and Azure's objects have none at all.
        let has_attempts_to_compare = self.resumes.is_some() && marks.attempt.is_some();
        let has_only_the_name =
            marks.unmarked || (self.is_imported() && self.uid.is_none() && !has_attempts_to_compare);
        let name_will_do = has_only_the_name && !moved && self.pending != Some(Pending::Cleanup);
        made_it || imported_it || self.has_uid_of(marks) || name_will_do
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
