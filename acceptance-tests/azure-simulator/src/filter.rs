//! The part of OData's `$filter` that ARM and Graph clients use.

use std::sync::LazyLock;

use regex::Regex;

use crate::message::{Refusal, Request, refuse};

/// `atScope()`, `field eq 'text'` or `field/any(x:x eq 'text')`, and the `and` after it.
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    let comparison = r"(?<field>[A-Za-z]+)(?:/any\([a-z]+: ?[a-z]+)? eq '(?<text>(?:[^']|'')*)'\)?";
    Regex::new(&format!(r"^(?:atScope\(\)|{comparison})(?: and |$)")).expect("the pattern is valid")
});

/// Clauses that must all hold.
pub struct Filter(Vec<(String, String)>);

impl Filter {
    pub fn of(request: &Request) -> Result<Self, Refusal> {
        Self::parse(&request.query("$filter").unwrap_or_default())
    }

    pub fn parse(mut rest: &str) -> Result<Self, Refusal> {
        let mut clauses = Vec::new();
        while !rest.is_empty() {
            let Some(clause) = CLAUSE.captures(rest) else {
                return refuse(400, "BadRequest", format!("Invalid filter clause: {rest}"));
            };
            let field = clause.name("field").map_or("atScope", |field| field.as_str());
            let text = clause.name("text").map_or("", |text| text.as_str());
            clauses.push((field.into(), text.replace("''", "'")));
            rest = &rest[clause[0].len()..];
        }
        Ok(Self(clauses))
    }

    pub fn clauses(&self) -> Vec<(&str, &str)> {
        self.0.iter().map(|(field, text)| (field.as_str(), text.as_str())).collect()
    }
}
