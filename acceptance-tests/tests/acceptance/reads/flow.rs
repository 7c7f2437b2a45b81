//! Which string literals an expression can evaluate to.
//!
//! There is no type information, so constants and functions are found by name: in the same file if it has the name, and
//! otherwise in every file. A collection or an `Option` stands for its items.

use std::collections::{BTreeSet, HashMap, HashSet};

/// Stands in a path for a step that is only known at run time.
pub const ANY_STEP: &str = "*";

/// Where an expression's value comes from.
#[derive(Clone, Default)]
pub enum Flow {
    /// From no literal, as far as can be seen.
    #[default]
    Unknown,
    Literal(Literal),
    AnyOf(Vec<Flow>),
    Tuple(Vec<Flow>),
    /// One member of a tuple.
    Member(Box<Flow>, usize),
    /// The pieces of a `format!`, and the file that it is in.
    Joined(Vec<Flow>, String),
    /// What the program puts into a slot, as seen from a file.
    From(Slot, String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Literal {
    pub file: String,
    pub text: String,
}

/// A place that values are put into at one point of the program, and taken out of at another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Slot {
    Constant(String),
    /// A function's argument, by its position after `self`.
    Argument(String, usize),
    Returned(String),
    /// A struct's field, or an associated constant. These are only followed within a file.
    Field(String),
}

/// Everything that the program puts into slots, with the file that does it.
#[derive(Default)]
pub struct Flows(HashMap<Slot, Vec<(String, Flow)>>);

impl Flows {
    pub fn put(&mut self, slot: Slot, file: &str, flow: Flow) {
        self.0.entry(slot).or_default().push((file.to_owned(), flow));
    }

    pub fn literals(&self, flow: &Flow) -> BTreeSet<Literal> {
        self.follow(flow, &[], &mut HashSet::new())
    }

    /// `members` are the tuple positions still to be taken, the next one last. `open` stops recursive functions.
    fn follow(&self, flow: &Flow, members: &[usize], open: &mut HashSet<(Slot, String)>) -> BTreeSet<Literal> {
        match (flow, members) {
            (Flow::Literal(literal), []) => BTreeSet::from([literal.clone()]),
            (Flow::AnyOf(flows), _) => flows.iter().flat_map(|flow| self.follow(flow, members, open)).collect(),
            (Flow::Tuple(flows), [rest @ .., next]) if *next < flows.len() => self.follow(&flows[*next], rest, open),
            (Flow::Member(tuple, position), _) => self.follow(tuple, &[members, &[*position]].concat(), open),
            (Flow::Joined(pieces, file), []) => {
                let texts = pieces.iter().fold(vec![String::new()], |starts, piece| {
                    let mut ends = Vec::from_iter(self.follow(piece, &[], open).into_iter().map(|found| found.text));
                    ends.extend(ends.is_empty().then(|| ANY_STEP.to_owned()));
                    starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect()
                });
                texts.into_iter().map(|text| Literal { file: file.clone(), text }).collect()
            }
            (Flow::From(slot, file), _) if open.insert((slot.clone(), file.clone())) => {
                let found = self.sources(slot, file).flat_map(|flow| self.follow(flow, members, open)).collect();
                open.remove(&(slot.clone(), file.clone()));
                found
            }
            _ => BTreeSet::new(),
        }
    }

    fn sources<'a>(&'a self, slot: &'a Slot, reader: &'a str) -> impl Iterator<Item = &'a Flow> {
        let is_visible = move |writer: &str| match slot {
            _ if writer == reader => true,
            Slot::Field(_) => false,
            Slot::Constant(_) => !self.is_filled_in(slot, reader),
            Slot::Returned(function) | Slot::Argument(function, _) => self.is_only_function_named(function),
        };
        self.0.get(slot).into_iter().flatten().filter(move |(writer, _)| is_visible(writer)).map(|(_, flow)| flow)
    }

    /// Many types have a `name` or a `new`, so a call is only followed into another file if the name is unambiguous.
    fn is_only_function_named(&self, name: &str) -> bool {
        self.0.get(&Slot::Returned(name.to_owned())).is_some_and(|functions| functions.len() == 1)
    }

    fn is_filled_in(&self, slot: &Slot, file: &str) -> bool {
        self.0.get(slot).is_some_and(|writers| writers.iter().any(|(writer, _)| writer == file))
    }
}
