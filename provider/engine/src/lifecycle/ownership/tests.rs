use super::*;

fn id(text: &str) -> Option<String> {
    Some(text.to_owned()).filter(|text| !text.is_empty())
}

/// An entry whose create, `ours`, made the object `uid1`.
fn made(pending: Option<Pending>) -> Ownership {
    Ownership { attempt: id("ours"), uid: id("uid1"), pending, ..Ownership::default() }
}

/// An import that has not been refreshed yet.
fn new_import() -> Ownership {
    Ownership { pending: Some(Pending::Import), ..Ownership::default() }
}

/// An applied import of the object `uid1`, which another state's create, `earlier`, had made.
fn imported() -> Ownership {
    Ownership { resumes: id("earlier"), uid: id("uid1"), lasting_id: id("cluster1"), ..Ownership::default() }
}

/// The marks of a finished object. An empty ID stands for none.
fn object(attempt: &str, uid: &str) -> Marks {
    Marks { attempt: id(attempt), uid: id(uid), ..Marks::default() }
}

fn held(attempt: &str, uid: &str) -> Marks {
    Marks { progress: Progress::Held, ..object(attempt, uid) }
}

#[test]
fn an_entry_owns_an_object_only_on_proof() {
    let (finished, creating, missing) = (made(None), made(Some(Pending::Create)), made(Some(Pending::Cleanup)));
    let resuming = Ownership { resumes: id("earlier"), ..creating.clone() };
    let (new_import, imported) = (new_import(), imported());
    let azure_import = Ownership { uid: None, lasting_id: None, ..imported.clone() };
    let azure_create = Ownership { uid: None, ..finished.clone() };
    let unmarked = Marks { unmarked: true, ..Marks::default() };
    let restored = |lasting_id| Marks { lasting_id: id(lasting_id), ..object("", "uid2") };
    let (here, moved) = (false, true);
    #[rustfmt::skip]
    let cases = [
        ("the attempt survives a restore, which changes the UID", &finished, object("ours", "uid2"), here, true),
        ("the attempt is proof in another cluster too", &finished, object("ours", "uid2"), moved, true),
        ("the UID is proof if somebody has stripped the marks", &finished, object("", "uid1"), here, true),
        ("an object that was made anew has neither", &finished, object("theirs", "uid2"), here, false),
        ("two missing UIDs are not the same UID", &azure_create, object("", ""), here, false),
        ("an unfinished create owns what bears its ID", &creating, held("ours", "uid1"), here, true),
        ("it loses the object to a create that resumes it", &creating, held("theirs", "uid1"), here, false),
        ("a resuming create owns the object before it has marked it", &resuming, held("earlier", "uid1"), here, true),
        ("but not if the earlier create has finished meanwhile", &resuming, object("earlier", "uid1"), here, false),
        ("a new import has only the name to go by", &new_import, object("theirs", "uid2"), here, true),
        ("a name is no proof in another cluster", &new_import, object("theirs", "uid2"), moved, false),
        ("a restore keeps the marks that an import found", &imported, object("earlier", "uid2"), here, true),
        ("a restore keeps a cluster's own ID", &imported, restored("cluster1"), here, true),
        ("a new cluster of the same name has another ID", &imported, restored("cluster2"), here, false),
        ("an Azure import has no UID, and goes by the name", &azure_import, object("", ""), here, true),
        ("unless another create has marked the object since", &azure_import, object("theirs", ""), here, false),
        ("an object that takes no marks goes by the name", &finished, unmarked.clone(), here, true),
        ("but not once our object has been seen to be missing", &missing, unmarked, here, false),
    ];
    for (reason, entry, marks, moved, expected) in cases {
        assert_eq!(entry.owns(&marks, moved), expected, "{reason}");
    }
}

#[test]
fn an_entry_owns_only_the_leftovers_that_it_can_have_made() {
    use Leftover::{Incidental, MadeBy, Named, Provisional};
    let (finished, imported, new_import) = (made(None), imported(), new_import());
    let (starting, unfinished) = (Ownership::of_create("ours".into()), made(Some(Pending::Create)));
    let gave_up = Ownership { pending: Some(Pending::Cleanup), ..starting.clone() };
    #[rustfmt::skip]
    let cases = [
        ("the part bears the entry's attempt", &finished, MadeBy("ours".into()), true),
        ("the part bears another attempt", &finished, MadeBy("theirs".into()), false),
        ("a create owns what it made ahead of the main object", &starting, Provisional("ours".into()), true),
        ("but not what a concurrent create made", &starting, Provisional("theirs".into()), false),
        ("an import owns the parts of the create that it took over", &imported, MadeBy("earlier".into()), true),
        ("the name is enough for an entry that had its main object", &finished, Named, true),
        ("even if its create did not finish", &unfinished, Named, true),
        ("the name is not enough for a create that never got that far", &starting, Named, false),
        ("nor after a refresh has found only that create's parts", &gave_up, Named, false),
        ("a by-product holds no data, so it needs no proof", &starting, Incidental, true),
        ("an import that was never applied has made nothing", &new_import, Incidental, false),
    ];
    for (reason, entry, leftover, expected) in cases {
        assert_eq!(entry.owns_leftover(&leftover), expected, "{reason}");
    }
}

#[test]
fn an_entry_records_what_it_needs_to_recognise_its_object_again() {
    let with_lasting_id = |marks| Marks { lasting_id: id("cluster1"), ..marks };
    let restored = |entry| Ownership { uid: id("uid2"), ..entry };
    let pending = |pending, entry| Ownership { pending: Some(pending), ..entry };
    let missing = || made(Some(Pending::Cleanup));
    #[rustfmt::skip]
    let cases = [
        ("a create needs only the new UID", made(None), with_lasting_id(object("ours", "uid2")), restored(made(None))),
        ("an import records every ID", new_import(), with_lasting_id(object("earlier", "uid1")), pending(Pending::Import, imported())),
        ("an import keeps the IDs that it first saw", imported(), object("theirs", "uid1"), imported()),
        ("a restore ends the wait for the main object", missing(), object("ours", "uid2"), restored(made(None))),
        ("a restored unfinished create is pending again", missing(), held("ours", "uid2"), restored(made(Some(Pending::Create)))),
        ("an import has no create to resume", pending(Pending::Cleanup, imported()), held("earlier", "uid2"), restored(imported())),
        ("an unfinished update stays pending", made(Some(Pending::Update)), object("ours", "uid1"), made(Some(Pending::Update))),
    ];
    for (reason, mut entry, marks, expected) in cases {
        entry.recognise(&marks);
        assert_eq!(entry, expected, "{reason}");
    }
}
