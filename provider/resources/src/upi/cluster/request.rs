//! The checks on one certificate request. They follow OpenShift's machine approver and Kubernetes' signers, but compare
//! with the inventory where the approver compares with a Machine.
//!
//! The API server has verified the request's signature, and has written `username` and `groups` itself. The requester
//! wrote everything else, so messages show those values in quotes.

use std::collections::BTreeSet;
use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use engine::kubernetes::Object;
use engine::values::DnsLabel;
use schema::Text;
use serde_json::Value as Json;
use x509_parser::prelude::*;

use crate::upi::site::{Machine, Site};

const BOOTSTRAPPER: &str = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
const BOOTSTRAPPER_GROUPS: [&str; 3] =
    ["system:authenticated", "system:serviceaccounts", "system:serviceaccounts:openshift-machine-config-operator"];
const NODES: &str = "system:nodes";

/// A host sends two requests: first for the client certificate with which it joins, and then for its kubelet's serving
/// certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Round {
    Client,
    Serving,
}

/// A request that has passed every check that needs neither the other requests nor the Nodes.
pub struct Claim<'a> {
    pub round: Round,
    pub host: &'a DnsLabel,
    /// The host's short or full name.
    pub node_name: String,
}

/// What a request's PEM asks for.
#[derive(Default)]
struct Content {
    common_names: Vec<String>,
    organizations: Vec<String>,
    dns_names: Vec<String>,
    addresses: Vec<IpAddr>,
    has_other_names: bool,
}

/// The error is the first check that the request fails.
pub fn examine<'a>(request: &Object, site: &'a Site) -> Result<Claim<'a>, String> {
    let (round, purpose) = match request.text("spec.signerName").unwrap_or_default() {
        "kubernetes.io/kube-apiserver-client-kubelet" => (Round::Client, "client auth"),
        "kubernetes.io/kubelet-serving" => (Round::Serving, "server auth"),
        other => return Err(format!("its signer, {other:?}, is not one for kubelets")),
    };
    let content = request.text("spec.request").and_then(parse).ok_or("its PEM cannot be read")?;
    let node_name = match content.common_names.as_slice() {
        [name] => name.strip_prefix("system:node:").filter(|name| !name.is_empty()),
        _ => None,
    };
    let node_name = node_name.ok_or_else(|| format!("its common name, {:?}, is not a node's", content.common_names))?;
    check_requester(request, round, node_name)?;
    if content.organizations != [NODES] {
        return Err(format!("its organizations are {:?}, and not {NODES} alone", content.organizations));
    }
    let mut usages = strings(request, "spec.usages");
    usages.remove("key encipherment");
    if usages != BTreeSet::from(["digital signature", purpose]) {
        return Err(format!("its usages, {}, are not those for {purpose}", request.at("spec.usages")));
    }
    let (host, machine) = host_named(site, node_name).ok_or_else(|| stranger(node_name))?;
    check_names(&content, round, site, host, machine)?;
    Ok(Claim { round, host, node_name: node_name.to_owned() })
}

/// The host whose Node has exactly this name.
pub fn host_named<'a>(site: &'a Site, node_name: &str) -> Option<(&'a DnsLabel, &'a Machine)> {
    let (short, domain) = node_name.split_once('.').map_or((node_name, None), |(short, rest)| (short, Some(rest)));
    let found = site.hosts.get_key_value(&DnsLabel::parse(short).ok()?);
    found.filter(|(_, machine)| machine.role.is_node() && domain.is_none_or(|domain| domain == site.domain()))
}

fn stranger(node_name: &str) -> String {
    let nameless = node_name.split('.').next() == Some("localhost");
    let hint = if nameless { ". The host got no name: check its PTR record and its DHCP reservation" } else { "" };
    format!("{node_name:?} is no control-plane host or worker of the inventory{hint}")
}

fn check_requester(request: &Object, round: Round, node_name: &str) -> Result<(), String> {
    let groups = strings(request, "spec.groups");
    let (expected, in_groups) = match round {
        Round::Client => (BOOTSTRAPPER.to_owned(), groups == BOOTSTRAPPER_GROUPS.into()),
        Round::Serving => {
            (format!("system:node:{node_name}"), groups.is_superset(&[NODES, "system:authenticated"].into()))
        }
    };
    match request.text("spec.username").unwrap_or_default() {
        requester if requester != expected => Err(format!("it was sent by {requester:?}, and not by {expected:?}")),
        _ if !in_groups => Err(format!("its requester has the wrong groups, {groups:?}")),
        _ => Ok(()),
    }
}

fn check_names(content: &Content, round: Round, site: &Site, host: &str, machine: &Machine) -> Result<(), String> {
    let Content { dns_names, addresses, has_other_names, .. } = content;
    let is_own = |name: &str| [host, &site.full_name(host)].iter().any(|own| own.eq_ignore_ascii_case(name));
    if *has_other_names {
        Err("it asks for an alternative name that is neither a DNS name nor an address".to_owned())
    } else if dns_names.is_empty() && addresses.is_empty() {
        if round == Round::Client { Ok(()) } else { Err("it asks for no DNS name and no address".to_owned()) }
    } else if round == Round::Client {
        Err("it asks for alternative names, which a client certificate does not have".to_owned())
    } else if let Some(name) = dns_names.iter().find(|name| !is_own(name.strip_suffix('.').unwrap_or(name))) {
        Err(format!("it asks for the name {name:?}, which the inventory does not give to {host}"))
    } else if let Some(address) = addresses.iter().find(|address| !machine.addresses.contains(address)) {
        Err(format!("it asks for the address {address}, which the inventory does not give to {host}"))
    } else {
        Ok(())
    }
}

fn strings<'a>(request: &'a Object, path: &str) -> BTreeSet<&'a str> {
    request.items(path).iter().filter_map(Json::as_str).collect()
}

/// Reads a request's PEM. `None` if any part cannot be read, because the signer might find names in that part which
/// were never checked.
fn parse(encoded: &str) -> Option<Content> {
    // Exactly one PEM block is accepted, so that the signer cannot read another block than the one that was checked.
    let [block] = <[_; 1]>::try_from(::pem::parse_many(BASE64_STANDARD.decode(encoded).ok()?).ok()?).ok()?;
    let (_, request) = X509CertificationRequest::from_der(block.contents()).ok()?;
    let request = &request.certification_request_info;
    let text = |part: &AttributeTypeAndValue| part.as_str().ok().map(str::to_owned);
    let mut content = Content {
        common_names: request.subject.iter_common_name().map(text).collect::<Option<_>>()?,
        organizations: request.subject.iter_organization().map(text).collect::<Option<_>>()?,
        ..Content::default()
    };
    for attribute in request.iter_attributes() {
        let ParsedCriAttribute::ExtensionRequest(wanted) = attribute.parsed_attribute() else { return None };
        for extension in &wanted.extensions {
            match extension.parsed_extension() {
                ParsedExtension::SubjectAlternativeName(names) => {
                    names.general_names.iter().for_each(|it| content.add(it))
                }
                ParsedExtension::ParseError { .. } => return None,
                _ => {}
            }
        }
    }
    Some(content)
}

impl Content {
    fn add(&mut self, name: &GeneralName) {
        match name {
            GeneralName::DNSName(name) => self.dns_names.push((*name).to_owned()),
            GeneralName::IPAddress(bytes) if let Ok(v4) = <[u8; 4]>::try_from(*bytes) => self.addresses.push(v4.into()),
            GeneralName::IPAddress(bytes) if let Ok(v6) = <[u8; 16]>::try_from(*bytes) => {
                self.addresses.push(v6.into())
            }
            _ => self.has_other_names = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use properties::runner;

    #[test]
    fn a_damaged_request_never_panics_and_a_second_block_is_refused() {
        let key = rcgen::KeyPair::generate().unwrap();
        let names = rcgen::CertificateParams::new(["w1".to_owned(), "2001:db8::7".to_owned()]).unwrap();
        let request = names.serialize_request(&key).unwrap();
        let encoded = |der: &[u8], copies| {
            BASE64_STANDARD.encode(::pem::encode(&::pem::Pem::new("CERTIFICATE REQUEST", der)).repeat(copies))
        };
        let content = parse(&encoded(request.der(), 1)).unwrap();
        assert_eq!(
            (content.dns_names, content.addresses),
            (vec!["w1".into()], vec!["2001:db8::7".parse::<IpAddr>().unwrap()])
        );
        assert!(parse(&encoded(request.der(), 2)).is_none());
        let damage = |(place, byte): (prop::sample::Index, u8)| {
            let mut der = request.der().to_vec();
            *place.get_mut(&mut der) = byte;
            prop_assert!(parse(&encoded(&der, 1)).is_none_or(|content| content.dns_names.len() <= 2));
            Ok(())
        };
        runner().run(&any::<(prop::sample::Index, u8)>(), damage).unwrap();
    }
}
