use std::fmt;

use schema::Text;
use serde_json::{Map, Value as Json};

use super::clean_text;

/// An object written in JSON or YAML. Layout, comments and the order of keys mean nothing, and `5.0` is `5`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document(pub Map<String, Json>);

impl Text for Document {
    fn parse(text: &str) -> Result<Self, String> {
        let parsed = serde_saphyr::from_str::<Option<Json>>(&clean_text(text)?).map_err(|error| {
            // The parser's own message quotes the text around the mistake.
            let line = error.location().map(|place| format!(" at line {}", place.line())).unwrap_or_default();
            format!("it is neither JSON nor YAML, or repeats a key{line}")
        })?;
        match parsed.map(with_whole_numbers) {
            Some(Json::Object(entries)) => Ok(Self(entries)),
            None => Ok(Self::default()),
            Some(_) => Err("expected an object, in JSON or YAML".to_owned()),
        }
    }
}

/// Spells whole numbers as the API server returns them, with no fraction or exponent.
fn with_whole_numbers(json: Json) -> Json {
    match json {
        Json::Number(number) if number.is_f64() => {
            let whole = number.as_f64().and_then(|float| float.to_string().parse::<i64>().ok());
            whole.map_or(Json::Number(number), Json::from)
        }
        Json::Array(items) => items.into_iter().map(with_whole_numbers).collect(),
        Json::Object(entries) => entries.into_iter().map(|(key, value)| (key, with_whole_numbers(value))).collect(),
        other => other,
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(&self.0).map_err(|_| fmt::Error)?)
    }
}
