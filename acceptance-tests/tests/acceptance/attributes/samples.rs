//! Two values for each attribute. The first is never the default, so that its removal shows.

use std::sync::LazyLock;

use acceptance_tests::{Value, json};
use sandbox::pki::Authority;
use schema::{Field, Primitive, Scalar, Type};

use super::catalogue::{Attribute, POOL};
use super::scenarios::Subject;

pub type Pair = [Value; 2];

pub const NEWEST_RELEASE: &str = "registry.example.test/release:4.20.3-multi";
/// Secrets by these names exist, for the attributes that refer to one.
pub const NAMES: [&str; 2] = ["first", "second"];

const GUIDS: [&str; 2] = ["11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"];

/// Text is sampled with the first of these that its type accepts.
const FORMS: [[&str; 2]; 7] = [
    NAMES,
    ["first.example.test", "second.example.test"],
    ["first/network", "second/network"],
    ["20Gi", "24Gi"],
    ["11m0s", "12m0s"],
    GUIDS,
    ["https://first.example.test/issuer", "https://second.example.test/issuer"],
];

static CERTIFICATES: LazyLock<Pair> = LazyLock::new(|| both(NAMES, |_| Authority::new().unwrap().certificate()));

pub fn of(attribute: &Attribute, subject: &Subject) -> Pair {
    let pair = listed(attribute, subject).or_else(|| derived(attribute.field(), &attribute.field().ty));
    pair.unwrap_or_else(|| panic!("the schema gives no samples of {}: add them to the table", attribute.path))
}

/// What the schema cannot give: files, IDs of one type, and values that must fit others.
fn listed(attribute: &Attribute, subject: &Subject) -> Option<Pair> {
    let (name, namespace, scenario) = (&subject.name, &subject.namespace, subject.scenario);
    let is_pool = scenario.resource == POOL || attribute.path.starts_with("node_pool.");
    let release = |patch| NEWEST_RELEASE.replace(".3-", &format!(".{patch}-"));
    let arm_id = |kind: &str| both(NAMES, |name| arm_id(kind, name));
    Some(match attribute.short_path() {
        "name" if attribute.path == "name" => [json!(name), json!("renamed")],
        "name" => both(NAMES, |suffix| format!("{name}-{suffix}")),
        "namespace" | "agent.namespace" => [json!(namespace), json!("elsewhere")],
        "cluster_name" => [json!(scenario.platform.to_lowercase()), json!("another")],
        "platform" => [json!(scenario.platform), json!(if scenario.platform == "Azure" { "Agent" } else { "Azure" })],
        "release_image" => both(if is_pool { [0, 1] } else { [2, 3] }, release),
        "pull_secret_wo" => both(NAMES, |name| json!({"auths": {name: {"auth": "dXNlcjpwYXNz"}}}).to_string()),
        "ssh_public_key" => both(NAMES, |name| format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{} {name}\n", "A".repeat(48))),
        "proxy.http_proxy" | "proxy.https_proxy" => both(NAMES, |name| format!("http://{name}.example.test:3128")),
        "additional_trust_bundle" | "proxy.trusted_ca" => CERTIFICATES.clone(),
        // Clusters of one name in two namespaces cannot share a domain.
        "external_dns_domain" => both(NAMES, |name| format!("{name}.{namespace}.dns.test")),
        "base_domain" | "azure.infra.base_domain" => both(NAMES, |name| format!("{name}.{namespace}.test")),
        "paused_until" => [json!("2020-01-31T08:00:00Z"), json!("false")],
        "extra_spec" if is_pool => both(NAMES, |name| json!({"tuningConfig": [{"name": name}]}).to_string()),
        "extra_spec" => both(NAMES, |name| format!("updateService: https://{name}.example.test")),
        "networking.cluster_cidrs" => both([40, 44], |second| [format!("10.{second}.0.0/14")]),
        "networking.host_prefix" => [json!(24), json!(25)],
        "networking.service_cidrs" => both([50, 51], |second| [format!("10.{second}.0.0/16")]),
        "networking.machine_cidrs" => both([60, 61], |second| [format!("10.{second}.0.0/24")]),
        "control_plane.toleration.operator" => [json!("Equal"), json!("Exists")],
        "control_plane.toleration.value" => [json!("first"), json!("")],
        "networking.type" => [json!("Calico"), json!("Other")],
        "arch" if scenario.platform == "KubeVirt" => [json!("s390x"), json!("amd64")],
        "arch" if scenario.platform == "Azure" => [json!("arm64"), json!("amd64")],
        "arch" => [json!("ppc64le"), json!("amd64")],
        "kubevirt.infra_kubeconfig_wo" => {
            both(NAMES, |name| format!("clusters:\n- name: {name}\n  cluster:\n    server: https://127.0.0.1:1\n"))
        }
        "kubevirt.infra_kubeconfig_secret_name" => [json!("first"), json!("first")],
        "azure.signing_key_secret" => [
            json!({"namespace": namespace, "name": "first"}),
            json!({"namespace": format!("{namespace}-keys"), "name": "second"}),
        ],
        "azure.encryption_key_id" => both([2, 3], vault_key),
        "azure.previous_encryption_key_id" => both([1, 2], vault_key),
        "azure.allowed_subscriptions" => both(["3", "4"], |digit| [GUIDS[0].replace('1', digit)]),
        "azure.infra.vnet_id" => arm_id("Network/virtualNetworks"),
        "azure.infra.subnet_id" | "azure.nat_subnet_id" | "cluster_subnet_id" => arm_id(SUBNETS),
        "azure.subnet_id" => arm_id("Network/virtualNetworks/pools/subnets"),
        "azure.infra.network_security_group_id" => arm_id("Network/networkSecurityGroups"),
        "azure.infra.public_zone_id" => arm_id("Network/dnszones"),
        "azure.infra.private_zone_id" => arm_id("Network/privateDnsZones"),
        "azure.os_disk.encryption_set_id" => arm_id("Compute/diskEncryptionSets"),
        path if path.ends_with(".resource_id") => arm_id("ManagedIdentity/userAssignedIdentities"),
        "azure.vm_size" => both([8, 16], |cores| format!("Standard_D{cores}s_v5")),
        "azure.image.version" => both([1, 2], |patch| format!("420.0.{patch}")),
        "azure.diagnostics.storage_account_uri" => both(NAMES, |name| format!("https://{name}.blob.core.windows.net")),
        "azure.diagnostics.storage_account_type" if scenario.omitted.contains(&DIAGNOSTICS_URI) => {
            [json!("Managed"), json!("Disabled")]
        }
        "azure.diagnostics.storage_account_type" => [json!("UserManaged"), json!("UserManaged")],
        _ => return None,
    })
}

pub const DIAGNOSTICS_URI: &str = "azure.diagnostics.storage_account_uri";
const SUBNETS: &str = "Network/virtualNetworks/nodes/subnets";

pub fn vault_key(version: u8) -> String {
    format!("https://demo.vault.azure.net/keys/etcd/version{version}")
}

fn arm_id(kind: &str, name: &str) -> String {
    format!("/subscriptions/{}/resourceGroups/demo/providers/Microsoft.{kind}/{name}", GUIDS[0])
}

fn both<T, U: serde::Serialize>(seeds: [T; 2], make: impl Fn(T) -> U) -> Pair {
    seeds.map(|seed| json!(make(seed)))
}

fn derived(field: &Field, ty: &Type) -> Option<Pair> {
    match ty {
        Type::Scalar(scalar) => of_scalar(field, scalar),
        Type::List(item) | Type::Set(item) => Some(both(derived(field, item)?, |item| [item])),
        Type::Map(key, item) => {
            let ([first, second], [one, two]) = (text(key)?, derived(field, item)?);
            Some([json!({first: one}), json!({second: two})])
        }
        Type::Object(_) => None,
    }
}

fn of_scalar(field: &Field, scalar: &Scalar) -> Option<Pair> {
    let default = field.default.to_json();
    match (scalar.primitive, scalar.choices) {
        (Primitive::Bool, _) => Some([json!(default != true), json!(default == true)]),
        // The bounds themselves, where the schema has both: the CRD must accept them.
        (Primitive::Number, _) => Some(match field.min.zip(field.max) {
            Some((min, max)) => [json!(min), json!(max)],
            None => both([1, 2], |step| default.as_i64().unwrap_or(0) + step),
        }),
        (Primitive::String, []) => Some(text(scalar)?.map(Value::from)),
        (Primitive::String, choices) => {
            let mut choices = choices.to_vec();
            choices.sort_by_key(|choice| default == *choice);
            Some([json!(choices.first()?), json!(choices.get(1)?)])
        }
    }
}

fn text(scalar: &Scalar) -> Option<[&'static str; 2]> {
    FORMS.into_iter().find(|pair| pair.iter().all(|text| (scalar.canonical)(&(*text).into()).is_ok()))
}
