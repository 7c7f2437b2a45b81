//! Where in a value something is.

use std::fmt;

/// The way from the top of a configuration to one of its parts, printed as `node_pool["a"].taint[0].key`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(Vec<Step>);

/// One step of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// An attribute or block of an object.
    Attribute(String),
    /// An entry of a map, or a labelled block.
    Key(String),
    /// An item of a list.
    Index(usize),
}

impl Path {
    /// The steps, outermost first.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// This path, continued by `rest`.
    pub fn join(&self, rest: impl Into<Path>) -> Self {
        Self(self.0.iter().cloned().chain(rest.into().0).collect())
    }

    /// This path, continued by a map's key or a block's label.
    pub fn key(&self, key: impl fmt::Display) -> Self {
        self.join(Step::Key(key.to_string()))
    }
}

impl From<Step> for Path {
    fn from(step: Step) -> Self {
        Self(vec![step])
    }
}

impl From<&str> for Path {
    fn from(attribute: &str) -> Self {
        Step::Attribute(attribute.to_owned()).into()
    }
}

impl From<usize> for Path {
    fn from(index: usize) -> Self {
        Step::Index(index).into()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Attribute(name) if position == 0 => write!(f, "{name}"),
            Step::Attribute(name) => write!(f, ".{name}"),
            Step::Key(key) => write!(f, "[{key:?}]"),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
