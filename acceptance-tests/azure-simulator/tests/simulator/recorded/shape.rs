//! What a client can tell from a reply, less its prose and its generated values.

use azure_simulator::recordings::Recording;
use serde_json::Value;

use crate::caller::Answer;

const HEADERS: [&str; 3] = ["azure-asyncoperation", "location", "x-ms-error-code"];

#[derive(Debug, PartialEq)]
pub struct Shape {
    status: Option<u16>,
    headers: Vec<&'static str>,
    /// Each telling member, as its place and its value. The place of an error's code shows the envelope.
    body: Vec<String>,
}

impl Shape {
    /// The shapes of both replies, as far as the recording shows one.
    pub fn pair(recording: &Recording, answer: &Answer) -> (Self, Self) {
        let present = |has: &dyn Fn(&str) -> bool| {
            HEADERS.into_iter().filter(|name| recording.headers.is_some() && has(name)).collect()
        };
        // A report of the blob service's headers does not show the XML that came with them.
        let shows_body = !(recording.says("anonymous read") && recording.body.is_null());
        let body = |body: &Value| if shows_body { outline(body) } else { Vec::new() };
        let is_xml = answer.json.is_null() && !answer.text.is_empty();
        let answered = if is_xml { answer.text.as_str().into() } else { answer.json.clone() };
        let recorded = Self {
            status: recording.status,
            headers: present(&|name| recording.header(name).is_some()),
            body: body(&recording.body),
        };
        let simulated = Self {
            status: recording.status.and(Some(answer.status)),
            headers: present(&|name| answer.header(name).is_some()),
            body: body(&answered),
        };
        (recorded, simulated)
    }
}

fn outline(body: &Value) -> Vec<String> {
    match body {
        Value::Null => vec!["empty".to_owned()],
        Value::String(xml) => {
            vec![format!("XML {:?}", xml.split("<Code>").nth(1).and_then(|rest| rest.split('<').next()))]
        }
        _ => ["", "/value/0"].iter().flat_map(|prefix| members(body, prefix)).collect(),
    }
}

fn members(body: &Value, prefix: &str) -> Vec<String> {
    let text = |place: &str| body.pointer(&format!("{prefix}{place}")).and_then(Value::as_str);
    let errors = ["/code", "/error/code", "/error/details/0/code", "/Error/Code"];
    let states = ["/status", "/properties/provisioningState", "/registrationState"];
    // Graph's IDs are generated. ARM's are the request's, respelt.
    let is_of_arm = text("/type").is_some();
    let spelling = ["/id", "/name", "/type"].into_iter().filter(|_| is_of_arm);
    let values = errors.into_iter().chain(states).chain(spelling);
    let values = values.filter_map(|place| Some(format!("{prefix}{place} = {}", text(place)?)));
    let generated =
        ["/appId", "/keyId", "/secretText", "/keys/0/value", "/properties/clientId", "/properties/principalId"];
    let generated = generated.into_iter().filter(|place| text(place).is_some()).map(|place| format!("{prefix}{place}"));
    let etag = text("/etag").map(|etag| match etag.find('"') {
        Some(0) => "a quoted ETag",
        Some(_) => "a weak ETag",
        None => "a bare ETag",
    });
    values.chain(generated).chain(etag.map(str::to_owned)).collect()
}
