//! Whose `allow_replace` counts for a deposed entry that lacks its own.
//!
//! Under `create_before_destroy` the successor is created first, and the CLI does not say which resource that is. It
//! is one of those that the same run created, so the entry may go only if all of those allow it.

use std::collections::BTreeSet;

/// What the resources of one type have said in this run. Each is named as it is in messages.
#[derive(Clone, Debug, Default)]
pub struct Consents {
    /// Those that were created with `allow_replace`, were given it, or are being destroyed.
    pub given: BTreeSet<String>,
    /// Those that were created without `allow_replace`.
    pub withheld: BTreeSet<String>,
}

impl Consents {
    /// Whether a deposed entry may be deleted. `successors` are the resources that withheld their consent in an earlier
    /// run, if one has refused the delete. From then on, no other resource speaks for the entry.
    pub fn permit(&self, successors: &BTreeSet<String>) -> bool {
        if successors.is_empty() {
            !self.given.is_empty() && self.withheld.is_empty()
        } else {
            !self.given.is_disjoint(successors)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_resource_that_may_be_the_successor_speaks_for_a_deposed_entry() {
        let names = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        for (reason, given, withheld, successors, expected) in [
            ("nobody has spoken", "", "", "", false),
            ("the only new resource allows it", "new", "", "", true),
            ("the only new resource does not", "", "new", "", false),
            ("a neighbour cannot overrule it", "neighbour", "new", "", false),
            ("nor can it in a later run", "neighbour", "", "new", false),
            ("the successor relents", "new", "", "new", true),
            ("whatever else that run creates", "new", "neighbour", "new", true),
        ] {
            let consents = Consents { given: names(given), withheld: names(withheld) };
            assert_eq!(consents.permit(&names(successors)), expected, "{reason}");
        }
    }
}
