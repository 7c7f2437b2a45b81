//! `install-config.yaml`.

use std::collections::BTreeMap;

use engine::values::{Document, PullSecret};
use minijinja::value::Serde;
use schema::{Diagnostic, Result, Typed};
use serde_json::{Value as Json, json};

use super::render;
use crate::upi::proxy::ProxyCredentials;
use crate::upi::site::{Role, Site};

/// A value of the template that is a default, and not the value of an attribute.
const REPLACEABLE: &str = "networking.networkType";

/// What only the installer's copy of the file holds.
#[derive(Clone, Copy, Default)]
pub struct Secrets<'a> {
    pub pull_secret: Option<&'a PullSecret>,
    pub proxy_credentials: Option<&'a ProxyCredentials>,
}

/// It fails if `extra_install_config` contradicts an attribute.
pub fn install_config(site: &Site, secrets: Secrets) -> Result<String> {
    let proxy_ca = site.proxy.as_ref().and_then(|proxy| proxy.trusted_ca.as_ref());
    let mirrors = site.image_mirrors.iter().flatten();
    let values = json!({
        "site": Site { hosts: BTreeMap::new(), ..site.clone() }.encode().to_json(),
        "replicas": site.with_role(Role::ControlPlane).count(),
        "networks": Vec::from_iter(site.networks().map(|network| network.cidr.to_string())),
        "proxy": site.proxy.as_ref().map(|proxy| proxy.render(&site.domain(), secrets.proxy_credentials)),
        "mirrors": Json::from_iter(mirrors.map(|(source, mirrors)| json!({ "source": source, "mirrors": mirrors }))),
        "trust_bundle": String::from_iter(site.additional_trust_bundle.iter().chain(proxy_ca).map(|it| &**it)),
        "pull_secret": secrets.pull_secret,
    });
    let text = render(include_str!("install-config.yaml.j2"), Serde(values).into())?;
    site.extra_install_config.as_ref().map_or_else(|| Ok(text.clone()), |extra| with_extra(&text, extra))
}

fn with_extra(text: &str, extra: &Document) -> Result<String> {
    // The parser's own message could quote the pull secret.
    let bug =
        || Diagnostic::error("Cannot render a file", "install-config.yaml is not YAML. This is a bug in the provider.");
    let mut config: Json = serde_saphyr::from_str(text).map_err(|_| bug())?;
    merge(&mut config, &Json::Object(extra.0.clone()), "")?;
    serde_saphyr::to_string(&config).map_err(|_| bug())
}

/// Adds `extra` to `config`. Lists of equal length are merged item by item, which reaches the one entry of `compute`.
fn merge(config: &mut Json, extra: &Json, path: &str) -> Result<()> {
    let below = |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
    match (config, extra) {
        (Json::Object(ours), Json::Object(theirs)) => {
            theirs.iter().try_for_each(|(key, it)| merge(ours.entry(key).or_insert(Json::Null), it, &below(key)))
        }
        (Json::Array(ours), Json::Array(theirs)) if ours.len() == theirs.len() => {
            let mut pairs = ours.iter_mut().zip(theirs).enumerate();
            pairs.try_for_each(|(index, (ours, theirs))| merge(ours, theirs, &below(&index.to_string())))
        }
        (ours, _) if ours.is_null() || ours == extra || path == REPLACEABLE => {
            ours.clone_from(extra);
            Ok(())
        }
        _ => Err(Diagnostic::invalid(format!(
            "sets `{path}`, which follows from the inventory's other attributes. Leave it out."
        ))),
    }
}
