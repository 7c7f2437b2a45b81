//! Wording that errors and warnings share.

const MOST_NAMED: usize = 20;

/// The first few of what may be thousands of items, and how many more there are.
pub fn abridged(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<_> = items.by_ref().take(MOST_NAMED).map(|item| item.to_string()).collect();
    named.extend(Some(items.count()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more")));
    named.join(separator)
}

/// `heading`, and under it the items, one to a line; `None` if there are none.
pub fn listing(heading: &str, items: impl IntoIterator<Item: ToString>) -> Option<String> {
    let list = abridged(items, "\n  ");
    (!list.is_empty()).then(|| format!("{heading}\n  {list}"))
}
