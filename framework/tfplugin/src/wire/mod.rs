//! Translation between the framework's types and the protocol's messages.

mod blocks;
mod codec;

pub use blocks::{identity_block, identity_schema, resource_schema, schema};
pub use codec::{decode, encode};
use schema::{Diagnostics, Path, Severity, Step};
use tfplugin_proto as proto;

pub fn path(path: &Path) -> proto::Path {
    use proto::path::step::Selector;
    let steps = path.steps().iter().map(|step| match step {
        Step::Attribute(name) => Selector::Attribute(name.clone()),
        Step::Key(key) => Selector::Key(key.clone()),
        Step::Index(index) => Selector::Index(i64::try_from(*index).unwrap_or(i64::MAX)),
    });
    proto::Path { steps: steps.map(|selector| proto::path::Step { selector: Some(selector) }).collect() }
}

pub fn diagnostics(diagnostics: Diagnostics) -> Vec<proto::Diagnostic> {
    let messages = diagnostics.into_iter().map(|diagnostic| proto::Diagnostic {
        severity: match diagnostic.severity {
            Severity::Error => proto::diagnostic::Severity::Error.into(),
            Severity::Warning | Severity::Deferred => proto::diagnostic::Severity::Warning.into(),
        },
        detail: diagnostic.message(),
        path: (!diagnostic.path.steps().is_empty()).then(|| path(&diagnostic.path)),
        summary: diagnostic.summary,
    });
    messages.collect()
}
