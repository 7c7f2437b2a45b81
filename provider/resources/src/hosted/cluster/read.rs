//! From a cluster's objects back to the inputs that no `at` path covers.

use engine::kubernetes::{Object, Snapshot};
use engine::values::find;
use schema::{Draft, Schema, Value};

use super::agent::{self, Agent};
use super::azure::Azure;
use super::kubevirt::KubeVirt;
use super::objects::{TRUST_BUNDLE, trust_bundle_key};
use super::proxy::Proxy;
use super::publishing::{self, Publishing};
use super::settings::Networking;
use super::{HostedCluster, certificates, identity, rollout, services};
use crate::hosted::extra_spec;

type Seen = Draft<HostedCluster>;

pub fn rest(seen: &mut Seen, prior: Option<&HostedCluster>, main: &Object, live: &Snapshot) {
    domains(seen, prior, main);
    seen.set_raw(HostedCluster::NETWORKING, Networking::read_host_prefix(seen.part(HostedCluster::NETWORKING), main));
    if let Some(azure) = seen.optional(HostedCluster::AZURE) {
        seen.set_raw(HostedCluster::AZURE, Azure::read(azure, prior, main));
    }
    if let Some(mut agent) = seen.optional(HostedCluster::AGENT) {
        agent.set_raw(Agent::API_ADDRESS, find(services::strategy(main, "APIServer"), "nodePort.address"));
        seen.set_raw(HostedCluster::AGENT, agent);
    }
    seen.set_raw(HostedCluster::PROXY, Proxy::read(seen.part(HostedCluster::PROXY), prior, main, live));
    leave_out_foreign_lists(seen, prior);
    let Some(prior) = prior else { return import(seen, main) };
    keep_overridden(seen, prior);
    seen.set(HostedCluster::PUBLISHING, Publishing::read(prior, main));
    own_secrets(seen, prior, main, live);
    seen.set(HostedCluster::EXTRA_SPEC, extra_spec::read(prior.extra_spec.as_ref(), main));
    let pools = prior.node_pool.keys().zip(prior.pools()).filter_map(|(label, (key, pool))| {
        let object = live
            .get(&key)
            .filter(|object| object.text("spec.clusterName") == Some(&prior.name) && !object.is_terminating())?;
        let mut seen = pool.read(object, main, prior.cluster_facts(), live);
        rollout::hide_deferral(&mut seen, pool, prior, main);
        Some((label.to_string(), seen.into()))
    });
    seen.set_raw(HostedCluster::NODE_POOL, pools.collect::<Value>());
}

/// An import takes over no Secrets and no pools. It refers to the Secrets by name.
fn import(seen: &mut Seen, main: &Object) {
    if let Ok(mut cluster) = seen.complete() {
        cluster.publishing = Publishing::read(&cluster, main);
        // Endpoints that the block cannot describe go into `extra_spec` instead.
        let differs = publishing::first_difference(&publishing::render(&cluster), main.at("spec.services")).is_some();
        if !differs && !publishing::check(&cluster).has_errors() {
            seen.set(HostedCluster::PUBLISHING, cluster.publishing);
        }
    }
    seen.set(HostedCluster::EXTRA_SPEC, extra_spec::import(seen, main));
}

/// A list that the blocks cannot describe, such as one with a GitLab provider, is left to `extra_spec`. If the
/// configuration has such blocks, the list is drift instead.
fn leave_out_foreign_lists(seen: &mut Seen, prior: Option<&HostedCluster>) {
    let is_invalid = |seen: &Seen, name| {
        HostedCluster::block().field(name).is_some_and(|field| field.ty.validate(seen.value().get(name)).has_errors())
    };
    let breaks_a_rule = seen.get(HostedCluster::IDENTITY_PROVIDER).is_none_or(|it| identity::check(&it).has_errors());
    if prior.is_none_or(|prior| prior.identity_provider.is_empty())
        && (breaks_a_rule || is_invalid(seen, HostedCluster::IDENTITY_PROVIDER.name()))
    {
        seen.set(HostedCluster::IDENTITY_PROVIDER, Vec::new());
    }
    if prior.is_none_or(|prior| prior.api_certificate.is_empty())
        && is_invalid(seen, HostedCluster::API_CERTIFICATE.name())
    {
        seen.set(HostedCluster::API_CERTIFICATE, Vec::new());
    }
}

fn domains(seen: &mut Seen, prior: Option<&HostedCluster>, main: &Object) {
    let domain = main.text("spec.dns.baseDomain");
    let is_default = match main.text("spec.platform.type") {
        Some("Agent") => domain == Some(agent::BASE_DOMAIN),
        Some("Azure") => true,
        // With `baseDomainPassthrough` and no domain given, the operator fills in the management cluster's domain for
        // applications. An import cannot know who set the domain, and goes by whether it starts with `apps.`.
        _ => {
            let may_be_filled_in = prior.is_some() || domain.is_none_or(|domain| domain.starts_with("apps."));
            main.at("spec.platform.kubevirt.baseDomainPassthrough") == true && may_be_filled_in
        }
    };
    if is_default && prior.is_none_or(|prior| prior.base_domain.is_none()) {
        seen.set(HostedCluster::BASE_DOMAIN, None);
    }
    let configured = prior.and_then(|prior| prior.external_dns_domain.as_ref());
    seen.set(HostedCluster::EXTERNAL_DNS_DOMAIN, services::external_dns_domain(main, configured));
}

/// Some attributes are read from `spec.services`. Once `publishing` or `extra_spec` has changed that list, it no longer
/// shows them, so they stay as configured.
fn keep_overridden(seen: &mut Seen, prior: &HostedCluster) {
    if !prior.publishing.is_stated() && !prior.has_services_in_extra_spec() {
        return;
    }
    let stated = Draft::from(prior);
    seen.set(HostedCluster::EXTERNAL_DNS_DOMAIN, prior.external_dns_domain.clone());
    if let Some((mut agent, stated)) = seen.optional(HostedCluster::AGENT).zip(stated.optional(HostedCluster::AGENT)) {
        agent.set(Agent::API_ADDRESS, stated.get(Agent::API_ADDRESS).flatten());
        seen.set_raw(HostedCluster::AGENT, agent);
    }
    if let Some((mut azure, stated)) = seen.optional(HostedCluster::AZURE).zip(prior.azure.as_ref()) {
        azure.set(Azure::OAUTH_PUBLISHING, stated.oauth_publishing);
        seen.set_raw(HostedCluster::AZURE, azure);
    }
}

/// Reads the inputs that were given as values, such as `ssh_public_key`, from the objects that were made of them. The
/// attributes that would name those objects stay unset.
fn own_secrets(seen: &mut Seen, prior: &HostedCluster, main: &Object, live: &Snapshot) {
    prior.pull_secret().read_name(seen, HostedCluster::PULL_SECRET_NAME);
    if let Some((mut kubevirt, before)) = seen.optional(HostedCluster::KUBEVIRT).zip(prior.kubevirt.as_ref()) {
        before.infra_kubeconfig(prior).read_name(&mut kubevirt, KubeVirt::INFRA_KUBECONFIG_SECRET_NAME);
        seen.set_raw(HostedCluster::KUBEVIRT, kubevirt);
    }
    if let Some(mut providers) = seen.get(HostedCluster::IDENTITY_PROVIDER) {
        identity::read(&mut providers, prior, live);
        seen.set(HostedCluster::IDENTITY_PROVIDER, providers);
    }
    if let Some(mut blocks) = seen.get(HostedCluster::API_CERTIFICATE) {
        certificates::read(&mut blocks, prior, live);
        seen.set(HostedCluster::API_CERTIFICATE, blocks);
    }
    let referred = |key, reference| live.get(&key).filter(|object| main.text(reference) == Some(&object.key.name));
    if prior.ssh_public_key.is_some() {
        let secret = referred(prior.ssh_key().own_key().clone(), "spec.sshKey.name");
        let key = secret.and_then(|secret| secret.secret_text("id_rsa.pub"));
        seen.set_raw(HostedCluster::SSH_PUBLIC_KEY, key.map_or(Value::Null, Value::String));
        prior.ssh_key().read_name(seen, HostedCluster::SSH_KEY_SECRET_NAME);
    }
    if prior.additional_trust_bundle.is_some() {
        let config_map = referred(trust_bundle_key(prior), "spec.additionalTrustBundle.name");
        let bundle = config_map.and_then(|config_map| config_map.at("data").get("ca-bundle.crt"));
        seen.set_raw(HostedCluster::ADDITIONAL_TRUST_BUNDLE, bundle.map_or(Value::Null, Value::from));
        if prior.additional_trust_bundle_name.is_none()
            && main.text("spec.additionalTrustBundle.name") == Some(&prior.own_name(TRUST_BUNDLE))
        {
            seen.set(HostedCluster::ADDITIONAL_TRUST_BUNDLE_NAME, None);
        }
    }
}
