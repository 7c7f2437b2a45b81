//! The API server's *objections* to an object: the fields that fail validation, and why. They are parsed out of the
//! server's message, which may also quote the whole object.

use std::fmt;

use serde_json::Value as Json;

use crate::values::find;

const STRICT_DECODING: &str = "strict decoding error: ";
/// A cause that the API server adds after the real causes, and that tells the user nothing.
const RULES_NOT_CHECKED: &str = "some validation rules were not checked";
const MAX_REASON_CHARS: usize = 300;

/// One field that does not fit the kind's schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    /// As the server writes it: `spec.taints[0].key`. Empty for a rule about the whole object.
    pub field: String,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The schema has no such field.
    Unknown,
    /// The schema requires the field.
    Missing,
    /// The value breaks a rule, for this reason.
    Invalid(String),
}

impl Objection {
    /// Reads the message and the `Status` of a refusal by the API server's own validation.
    pub(super) fn all_in(message: &str, status: &Json) -> Vec<Self> {
        // The refusal of a patch quotes the whole patched object first, so the list is what follows the last marker.
        if let Some((_, list)) = message.rsplit_once(STRICT_DECODING) {
            let fields = list.split("unknown field \"").skip(1).filter_map(|rest| rest.split_once('"'));
            return fields.map(|(field, _)| Self { field: field.to_owned(), problem: Problem::Unknown }).collect();
        }
        let causes = find(status, "details.causes").as_array().filter(|_| find(status, "reason") == "Invalid");
        causes.into_iter().flatten().filter_map(Self::from_cause).collect()
    }

    fn from_cause(cause: &Json) -> Option<Self> {
        let text = |member| find(cause, member).as_str().unwrap_or_default();
        let problem = match text("reason") {
            _ if text("message").contains(RULES_NOT_CHECKED) => return None,
            "FieldValueRequired" => Problem::Missing,
            _ => Problem::Invalid(abridge(text("message"), MAX_REASON_CHARS)),
        };
        Some(Self { field: text("field").replace("<nil>", ""), problem })
    }

    pub fn is_unknown_field(&self) -> bool {
        self.problem == Problem::Unknown
    }

    /// The field as a dotted path: `spec.taints.0.key`.
    pub fn path(&self) -> String {
        self.field.replace('[', ".").replace(']', "")
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = abridge(&self.field, MAX_REASON_CHARS);
        match &self.problem {
            Problem::Unknown => write!(f, "unknown field {field}"),
            Problem::Missing => write!(f, "{field} is required"),
            Problem::Invalid(reason) if field.is_empty() => f.write_str(reason),
            Problem::Invalid(reason) => write!(f, "{field}: {reason}"),
        }
    }
}

/// The first few objections, for an error that must fit on a screen.
pub fn summarize<'a>(objections: impl ExactSizeIterator<Item = &'a Objection>) -> String {
    const SHOWN: usize = 4;
    let hidden = objections.len().saturating_sub(SHOWN);
    let shown = objections.take(SHOWN).map(|objection| objection.to_string().trim_end_matches('.').to_owned());
    Vec::from_iter(shown.chain((hidden > 0).then(|| format!("and {hidden} more")))).join("; ")
}

/// Cuts the middle out of a long text. Servers quote the value first and give their reason last, so most of what is
/// kept is the end.
pub(super) fn abridge(text: &str, max_chars: usize) -> String {
    let length = text.chars().count();
    if length <= max_chars {
        return text.to_owned();
    }
    let head_length = max_chars / 3;
    let head: String = text.chars().take(head_length).collect();
    let tail: String = text.chars().skip(length - (max_chars - head_length)).collect();
    format!("{head} … {tail}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use properties::runner;

    #[test]
    fn the_object_that_a_refused_patch_quotes_is_left_out() {
        let quoted = json!({ "note": "strict decoding error: unknown field \"decoy\"" }).to_string();
        let message =
            format!(r#"patch: Invalid value: {quoted:?}: {STRICT_DECODING}unknown field "a[0].b", unknown field "c""#);
        let objections = Objection::all_in(&message, &Json::Null);
        assert_eq!(summarize(objections.iter()), "unknown field a[0].b; unknown field c");
        assert_eq!(Vec::from_iter(objections.iter().map(Objection::path)), ["a.0.b", "c"]);
    }

    #[test]
    fn each_cause_keeps_its_field_and_its_reason() {
        let causes = json!([
            { "reason": "FieldValueRequired", "field": "spec.a", "message": "Required value" },
            { "reason": "FieldValueInvalid", "field": "spec.b", "message": format!("{}: too big", "x".repeat(9000)) },
            { "reason": "FieldValueInvalid", "field": "<nil>", "message": RULES_NOT_CHECKED },
        ]);
        let objections = Objection::all_in("", &json!({ "reason": "Invalid", "details": { "causes": causes } }));
        let summary = summarize(objections.iter());
        assert!(summary.starts_with("spec.a is required; spec.b: xx") && summary.ends_with("x: too big"), "{summary}");
        assert!(summary.len() < 400, "{summary}");
    }

    #[test]
    fn any_message_gives_a_short_summary() {
        let property = |fields: Vec<String>| {
            let list: String = fields.iter().map(|field| format!("unknown field \"{field}\", ")).collect();
            let objections = Objection::all_in(&format!("{STRICT_DECODING}{list}"), &Json::Null);
            prop_assert!(summarize(objections.iter()).chars().count() < 1400);
            Ok(())
        };
        runner().run(&prop::collection::vec(".{0,400}", 0..8), property).unwrap();
    }
}
