//! How a state entry recognises its own objects, and what it left unfinished.

use schema::{Choice, Schema};

/// What a state knows of its own objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Schema)]
pub struct Ownership {
    /// The ID of the create that made the object; null if the object was imported.
    pub attempt: Option<String>,
    /// The ID of an earlier create whose object this resource took over, by resuming that create or by an import.
    pub resumes: Option<String>,
    /// The object's own unique ID.
    pub uid: Option<String>,
    /// For an imported object, an ID that a restore from a backup keeps, such as a hosted cluster's `clusterID`.
    pub lasting_id: Option<String>,
    /// Whether an unfinished create has made its main object, if that has no unique ID to show it.
    pub made_main: Option<bool>,
    /// The cluster or subscription that holds the object.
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

/// What is behind a resource's name.
#[derive(Clone, Debug)]
pub enum Found {
    Nothing,
    /// There is no main object, but there are parts that were made for an object of this name.
    Leftovers(Vec<Leftover>),
    Object(Marks),
    /// Something that the provider adjusts or waits for, and that is nobody's to create or delete.
    Unowned,
}

impl Found {
    /// What a resource that has no main object finds.
    pub fn without_main(leftovers: impl IntoIterator<Item = Leftover>) -> Self {
        let leftovers = Vec::from_iter(leftovers);
        if leftovers.is_empty() { Self::Nothing } else { Self::Leftovers(leftovers) }
    }
}

/// What a part says about its origin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leftover {
    /// The create with this ID made the part, and went on to make the main object.
    MadeBy(String),
    /// The create with this ID made the part, and has not made the main object. Nothing can have used the part yet.
    Provisional(String),
    /// The part bears only the resource's name, as Azure's parts do, and as all parts did in release 0.1.0.
    Named,
    /// A by-product that holds no data, such as an empty resource group.
    Incidental,
}

/// What the main object says about itself.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub uid: Option<String>,
    /// See [`Ownership::lasting_id`].
    pub lasting_id: Option<String>,
    /// The ID of the create that made the object, or that last resumed it.
    pub attempt: Option<String>,
    /// The ID of the create cannot be read: the object takes no marks, or only the other parts of its bundle exist.
    pub unmarked: bool,
    pub progress: Progress,
    /// What holds up its deletion, if it is being deleted.
    pub terminating: Option<String>,
}

/// How far an object's create has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Finished,
    /// The create is running, or was killed. No state is known to hold the object.
    Unfinished,
    /// The create failed or was interrupted, and left the object in a state.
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

    /// Whether no main object with a UID was ever seen, so that the parts of an earlier namesake cannot be this entry's.
    pub fn never_had_main(&self) -> bool {
        self.uid.is_none() && matches!(self.pending, Some(Pending::Create | Pending::Cleanup))
    }

    pub(super) fn has_uid_of(&self, marks: &Marks) -> bool {
        same(&self.uid, &marks.uid)
    }

    /// Whether the main object is this entry's. `moved` says that it was found in another cluster or subscription than
    /// the state names.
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

    /// Takes note of the main object, which this entry owns.
    pub(super) fn recognise(&mut self, marks: &Marks) {
        self.uid.clone_from(&marks.uid);
        if self.is_imported() {
            self.resumes = self.resumes.take().or_else(|| marks.attempt.clone());
            self.lasting_id = self.lasting_id.take().or_else(|| marks.lasting_id.clone());
        }
        // The object is back, as after a restore.
        if self.pending == Some(Pending::Cleanup) {
            self.pending = (marks.progress != Progress::Finished && !self.is_imported()).then_some(Pending::Create);
        }
    }
}

/// Two missing IDs are not the same ID.
fn same(ours: &Option<String>, theirs: &Option<String>) -> bool {
    ours.is_some() && ours == theirs
}
