//! What a backend finds under a resource's name, in terms that are the same for every API.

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
    /// See [`super::Ownership::lasting_id`].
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
