//! MetalLB takes lists of label selectors. An attribute such as `node_selector` stands for a list of one selector that
//! only has `matchLabels`. [`Selector`] blocks can express any list.

use engine::Context;
use engine::kubernetes::{Key, Object};
use engine::values::{Labels, find};
use schema::{Choice, Diagnostic, Schema};
use serde_json::{Value as Json, json};

pub const NODE_SELECTORS: &str = "spec.nodeSelectors";

#[derive(Clone, Debug, Schema)]
pub struct Selector {
    /// Labels that must all be there.
    #[schema(at = "matchLabels")]
    labels: Labels,
    /// A further condition on one label.
    #[schema(block, at = "matchExpressions")]
    expression: Vec<Expression>,
}

#[derive(Clone, Debug, Schema)]
struct Expression {
    /// The label's key.
    #[schema(min = 1, at = "key")]
    key: String,
    /// How the label is tested.
    #[schema(at = "operator")]
    operator: Operator,
    /// The values for `In` and `NotIn`.
    #[schema(at = "values", check = suits(operator))]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, Choice)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

fn suits(values: &[String], operator: &Operator) -> Result<(), String> {
    match (operator, values.is_empty()) {
        (Operator::In | Operator::NotIn, true) => Err(format!("is required with {operator}.")),
        (Operator::Exists | Operator::DoesNotExist, false) => Err(format!("must be left out with {operator}.")),
        _ => Ok(()),
    }
}

/// Whether the list at `path` is simple enough for an attribute, so that [`read`] loses nothing of it.
pub fn is_plain(object: &Object, path: &str) -> bool {
    match object.items(path) {
        [] => true,
        [only] => find(only, "matchExpressions").as_array().is_none_or(Vec::is_empty),
        _ => false,
    }
}

/// The warning for a write that replaces the node selectors of `key`, if they hold more than the attribute showed.
pub async fn warn_of_unseen(key: Key, remedy: &str, cx: &Context) -> schema::Result<Option<Diagnostic>> {
    let found = cx.kubernetes()?.list_for_check(&key.into()).await?.unwrap_or_default();
    Ok(found.iter().find(|object| !is_plain(object, NODE_SELECTORS)).map(|object| {
        let detail = format!("{} has {}. {remedy}", object.key, object.at(NODE_SELECTORS));
        Diagnostic::warning("This change replaces selectors that the plan does not show", detail)
    }))
}

/// The list for `labels`; null if there are none, which selects everything.
pub fn render(labels: &Labels) -> Json {
    if labels.is_empty() { Json::Null } else { json!([{ "matchLabels": labels }]) }
}

/// The labels of the list at `path`.
pub fn read<'a>(object: &'a Object, path: &str) -> &'a Json {
    find(object.at(path), "0.matchLabels")
}

/// Whether one selector of a list, which others may have written with expressions, selects `object`.
pub fn matches(selector: &Json, object: &Object) -> bool {
    let mut labels = find(selector, "matchLabels").as_object().into_iter().flatten();
    let mut expressions = find(selector, "matchExpressions").as_array().into_iter().flatten();
    labels.all(|(key, value)| object.label(key) == value.as_str())
        && expressions.all(|expression| satisfies(expression, object))
}

fn satisfies(expression: &Json, object: &Object) -> bool {
    let label = find(expression, "key").as_str().and_then(|key| object.label(key));
    let mut values = find(expression, "values").as_array().into_iter().flatten();
    let is_listed = label.is_some_and(|label| values.any(|value| value == label));
    match find(expression, "operator").as_str() {
        Some("In") => is_listed,
        Some("NotIn") => !is_listed,
        Some("Exists") => label.is_some(),
        Some("DoesNotExist") => label.is_none(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metallb::IP_ADDRESS_POOL;

    #[test]
    fn expressions_select_as_in_kubernetes() {
        let pool = Object::new(IP_ADDRESS_POOL, json!({ "metadata": { "labels": { "zone": "a" } } }));
        for (key, operator, values, expected) in [
            ("zone", "In", json!(["a", "b"]), true),
            ("rack", "In", json!(["a"]), false),
            ("zone", "NotIn", json!(["a"]), false),
            ("rack", "NotIn", json!(["a"]), true),
            ("zone", "Exists", Json::Null, true),
            ("zone", "DoesNotExist", Json::Null, false),
        ] {
            let selector = json!({ "matchExpressions": [{ "key": key, "operator": operator, "values": values }] });
            assert_eq!(matches(&selector, &pool), expected, "{selector}");
        }
    }
}
