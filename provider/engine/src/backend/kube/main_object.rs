//! The facts about a resource's main object.

use schema::{Draft, Schema, Value};
use serde_json::Value as Json;

use crate::kubernetes::{Key, Kind, Object};

/// The main object of the resources of type `R`. Start from [`MainObject::of`], and set the facts that differ.
pub struct MainObject<R> {
    pub kind: Kind,
    /// Its name, if the resource has no attribute `name`.
    pub name: &'static str,
    /// Its namespace, if its kind has one and the resource has no attribute `namespace`.
    pub namespace: &'static str,
    /// Whether a missing namespace is created. It is never deleted.
    pub creates_namespace: bool,
    /// Whether users can list the objects of its kind, in order to import them.
    pub is_listed: bool,
    /// Why an object of its kind cannot be imported, if it cannot. Such an object is still listed.
    pub check_importable: fn(&Object) -> Result<(), String>,
    /// The labels and annotations that its operator or the resource itself sets, and that an import therefore leaves
    /// out. A final `*` stands for any ending.
    pub operator_keys: &'static [&'static str],
    /// The path of an ID that survives a restore from a backup. An imported object is recognised by it once the restore
    /// has changed the UID.
    pub lasting_id: Option<&'static str>,
    /// Whether the object belongs to the cluster, so that it is patched, and never created or deleted.
    pub is_only_patched: fn(&R) -> bool,
    /// The path of a list whose entries have a `name`, and to which others add entries or fields. The list is edited
    /// entry by entry, so that those additions survive.
    pub named_list: Option<&'static str>,
    /// The paths that a write sets exactly as rendered, removing whatever somebody else has put there. Elsewhere, a
    /// write removes only what the previous inputs had set.
    ///
    /// Use this for fields that exclude one another, such as a BGP peer's `password` and `passwordSecret`. Use it too
    /// for a field that follows from a write-only input, since no state holds that input's previous value.
    pub exact_paths: fn(&R) -> &'static [&'static str],
    /// Changes a rendered object to match the live one wherever the two differ only in form, such as the order of a
    /// list that the CRD holds immutable. No patch is then sent for that difference.
    pub match_live: fn(&mut Json, &Object),
    /// A merge patch to send when the resource is deleted, before any object is.
    pub before_delete: fn(&R, &Object) -> Option<Json>,
    /// The kinds of the resource's parts, if their names depend on its inputs. An unfinished write lists such parts on the
    /// main object, so that a resumed run finds those that are no longer configured.
    pub part_kinds: &'static [Kind],
    /// The label that makes the operator delete a part together with the main object. It is taken off a part that must
    /// outlive the resource.
    pub disposal_label: Option<&'static str>,
    /// Whether writing the object with these inputs can install or upgrade CRDs, as a Subscription does. If so, the
    /// plan only warns of other objects that the cluster's present CRDs refuse.
    pub may_change_crds: fn(&Draft<R>) -> bool,
}

impl<R: Schema> MainObject<R> {
    pub const fn of(kind: Kind) -> Self {
        Self {
            kind,
            name: "",
            namespace: "",
            creates_namespace: false,
            is_listed: false,
            check_importable: |_| Ok(()),
            operator_keys: &[],
            lasting_id: None,
            is_only_patched: |_| false,
            named_list: None,
            exact_paths: |_| &[],
            match_live: |_, _| {},
            before_delete: |_, _| None,
            part_kinds: &[],
            disposal_label: None,
            may_change_crds: |_| false,
        }
    }

    /// The key of the object that `inputs` name.
    pub(super) fn key(&self, inputs: &Value) -> Key {
        let attribute = |name| R::block().field(name).and_then(|field| field.or_default(inputs.get(name)).as_str());
        self.kind.key(attribute("namespace").unwrap_or(self.namespace), attribute("name").unwrap_or(self.name))
    }
}
