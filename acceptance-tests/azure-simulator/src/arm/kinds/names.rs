//! Azure's rules for names.

use std::ops::RangeInclusive;

fn made_of(name: &str, length: RangeInclusive<usize>, punctuation: &str) -> bool {
    length.contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn starts_plainly(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
}

pub fn group(name: &str) -> bool {
    made_of(name, 1..=90, "-_.()") && !name.ends_with('.')
}

pub fn identity(name: &str) -> bool {
    made_of(name, 3..=128, "-_") && starts_plainly(name)
}

pub fn credential(name: &str) -> bool {
    identity(name) && name.len() <= 120
}

pub fn network_resource(name: &str) -> bool {
    made_of(name, 1..=80, "-_.") && starts_plainly(name) && !name.ends_with(['-', '.'])
}

pub fn virtual_network(name: &str) -> bool {
    network_resource(name) && (2..=64).contains(&name.len())
}

pub fn zone(name: &str) -> bool {
    (2..=34).contains(&name.split('.').count()) && name.split('.').all(|label| made_of(label, 1..=63, "-_"))
}

pub fn account(name: &str) -> bool {
    made_of(name, 3..=24, "") && name == name.to_lowercase()
}

pub fn container(name: &str) -> bool {
    made_of(name, 3..=63, "-") && name == name.to_lowercase() && !name.split('-').any(str::is_empty)
}
