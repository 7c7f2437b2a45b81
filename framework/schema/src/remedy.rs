//! What a user can do about an error, where the steps depend on the tool that they use.

/// The engine names the remedy, and the front end words it. For example, a command-line front end words
/// [`Self::LookAgain`] as "Plan again", while a controller would look again by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Import the object that has the name already.
    Import(Importable),
    /// Choose another name, or import the object that has this name.
    RenameOrImport(Importable),
    /// Finish the create from the state that began it, or import the object if that state is lost.
    FinishOrImport(Importable),
    /// Import the object once a restore has brought it back.
    ImportOnceRestored(Importable),
    /// What was planned is out of date, so compare again.
    LookAgain,
    /// Try again once the object's deletion has ended.
    RetryOnceGone,
    /// Run the operation again. It goes on from where it stopped.
    Resume,
    /// Run the operation again, and raise the entry of `timeouts` that has this name.
    ResumeWithMoreTime(&'static str),
    /// Turn `deletion_protection` off.
    LiftProtection,
    /// Undo the change, or turn `deletion_protection` off.
    UndoOrLiftProtection,
    /// Set `allow_replace`, or withdraw the request for a replacement.
    AllowReplace,
    /// Configure the value that the object has, or ask for a replacement.
    MatchOrReplace,
    /// Permit a new object in place of one that is missing.
    StartAfresh,
    /// Remove what uses the resource, or set `force_destroy`.
    RemoveUsersOrForce,
    /// Set `allow_cluster_change`.
    AllowClusterChange,
    /// Restore the state, or drop the resource from it and import the object.
    RepairState,
    /// Have the read wait until the provider's configuration is known.
    AwaitConfiguration,
    /// If the aim is only to delete the resource, skip the check that failed.
    DeleteRegardless,
}

/// What an import needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Importable {
    /// The name of the resource's type.
    pub resource_type: &'static str,
    /// The ID that imports the object.
    pub id: String,
}
