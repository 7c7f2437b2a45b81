//! Noticing that the provider is connected to another cluster or subscription than a state was written against.
//!
//! Without this check, a wrong kubeconfig context would make every object look deleted, and an apply would create them
//! all in the wrong cluster.

/// The cluster, the subscription or both that hold a resource's objects.
///
/// The state stores a target in `ownership.home`, as `subscription <ID> and cluster <UID> at <URL>`. A resource that
/// uses only one of the two APIs has only that half. The UID is that of the namespace `kube-system`, and is absent if
/// the user may not read that namespace.
#[derive(Debug, PartialEq, Eq)]
struct Target<'a> {
    subscription: Option<&'a str>,
    cluster_uid: Option<&'a str>,
    cluster_url: Option<&'a str>,
}

impl<'a> Target<'a> {
    fn parse(text: &'a str) -> Self {
        let word_after = |keyword| text.split(' ').skip_while(|word| *word != keyword).nth(1);
        Self {
            subscription: word_after("subscription"),
            cluster_uid: word_after("cluster").filter(|word| *word != "at"),
            cluster_url: word_after("at"),
        }
    }

    /// Compares the UIDs if both are known, since a cluster's address may change. Otherwise it compares the addresses.
    fn has_cluster_of(&self, other: &Self) -> bool {
        match self.cluster_uid.zip(other.cluster_uid) {
            Some((uid, other_uid)) => uid == other_uid,
            None => self.cluster_url == other.cluster_url,
        }
    }
}

/// Which of a resource's objects are now looked for in another place than the state names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    None,
    /// An Azure resource is in the same subscription as before, but its Secret is looked for in another cluster.
    OfParts,
    OfMainObject,
}

pub fn compare(then: &str, now: &str) -> Move {
    let (then, now) = (Target::parse(then), Target::parse(now));
    match (then.subscription == now.subscription, then.has_cluster_of(&now)) {
        (true, true) => Move::None,
        (true, false) if then.subscription.is_some() => Move::OfParts,
        _ => Move::OfMainObject,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_is_known_by_its_uid_and_failing_that_by_its_address() {
        let cases = [
            ("cluster u1 at https://a", "cluster u1 at https://b", Move::None),
            ("cluster u1 at https://a", "cluster u2 at https://a", Move::OfMainObject),
            ("cluster at https://a", "cluster u1 at https://a", Move::None),
            ("cluster at https://a", "cluster at https://b", Move::OfMainObject),
            ("subscription s1", "subscription s1", Move::None),
            ("subscription s1", "subscription s2", Move::OfMainObject),
            ("subscription s1 and cluster at https://a", "subscription s1 and cluster at https://b", Move::OfParts),
            ("subscription s1 and cluster u1 at https://a", "subscription s1 and cluster at https://a", Move::None),
            (
                "subscription s1 and cluster at https://a",
                "subscription s2 and cluster at https://a",
                Move::OfMainObject,
            ),
        ];
        for (then, now, expected) in cases {
            assert_eq!(compare(then, now), expected, "from {then} to {now}");
        }
    }
}
