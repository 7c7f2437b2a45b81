//! Whose `allow_replace` counts for a deposed entry, whose own state does not allow its replacement.
//!
//! Under `create_before_destroy` the successor is created first, and the CLI does not say which resource the successor
//! is. It must be among the resources of that type which the same run created. So the deposed entry may be deleted only
//! if all of those resources allow it.

use std::collections::BTreeSet;

/// Which resources of one type have allowed a replacement in this run, and which have not. Each is named by its
/// `State::subject`.
#[derive(Clone, Debug, Default)]
pub struct Consents {
    /// The resources that were created with `allow_replace`, have had it turned on, or are being destroyed.
    pub given: BTreeSet<String>,
    /// The resources that were created without `allow_replace`.
    pub withheld: BTreeSet<String>,
}

impl Consents {
    /// Whether a deposed entry may be deleted. If an earlier run has refused the delete, `successors` are the resources
    /// that withheld their consent then. From then on, only the consent of one of those resources counts.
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
