//! `hcp_hypershift_config`.
//!
//! The multicluster engine's HyperShift add-on looks at one ConfigMap and at Secrets of fixed names every two minutes,
//! and installs the operator again when they have changed.

mod flags;
mod release;

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{CONFIG_MAP, Key, Object, SECRET, Snapshot, mapping};
use engine::values::{
    AzureCredentials, DnsLabel, DomainName, Guid, LabelValue, ObjectName, ResourceGroupName, SecretReference, find, put,
};
use engine::{
    Context, Definition, Dependents, Desired, InUse, KubeResource, MainObject, Metadata, Readiness, Reading, Related,
    SecretInput, Type,
};
use flags::Flag;
use schema::{Diagnostic, Diagnostics, Draft, Path, Result, Schema, Secret};
use serde_json::{Value as Json, json};

use super::external_dns::CREDENTIALS;
use super::lookups::management_group;
use crate::hosted::needs;
use crate::hosted::releases::MCE_2_17;
use crate::platform::DEPLOYMENT;

const DNS_SECRET: &str = "hypershift-operator-external-dns-credentials";
const PRIVATE_LINK_SECRET: &str = "hypershift-operator-azure-credentials";

/// How the multicluster engine installs the HyperShift operator: with external DNS, with Private Link, and with other
/// flags. A change restarts the operator.
#[derive(Clone, Debug, Schema)]
pub struct HyperShiftConfig {
    /// The namespace of the ManagedCluster that stands for the management cluster.
    #[schema(identity, default = "local-cluster")]
    namespace: DnsLabel,
    /// Runs external-dns, which publishes the clusters' endpoints in an Azure DNS zone.
    #[schema(block)]
    external_dns: Option<ExternalDns>,
    /// Lets the operator make Azure Private Link services, which private clusters need.
    #[schema(block, exact, since = &[MCE_2_17])]
    private_link: Option<PrivateLink>,
    /// Further flags for `hypershift install`, each as `--name` or `--name=value`.
    #[schema(exact, max = 100, check = flags::are_effective)]
    extra_flags: Vec<Flag>,
    /// Flags that the add-on passes by default and should not, such as `--enable-uwm-telemetry-remote-write`.
    #[schema(max = 100)]
    removed_flags: Vec<Flag>,
    #[schema(flatten)]
    metadata: Metadata,
}

#[derive(Clone, Debug, Schema)]
struct ExternalDns {
    /// The zone that it manages.
    domain_filter: DomainName,
    /// A Secret that holds its `azure.json` as `credentials`. It is copied to where the add-on looks.
    #[schema(check = is_not_the_copy)]
    credentials_secret: SecretReference,
    /// Anything that changes when that Secret does, such as the `password_id` of an `hcp_azure_external_dns`, so that
    /// the same apply renews the copy. Without it, the next one does.
    #[schema(local)]
    credentials_revision: Option<String>,
    /// The name under which it claims its records. By default, each installation draws a new one.
    #[schema(min = 1)]
    txt_owner_id: Option<LabelValue>,
}

#[derive(Clone, Debug, Schema)]
#[schema(exactly_one_of(credentials_wo, secret_name, client_id))]
struct PrivateLink {
    /// The contents of a credentials file, as `hcp --azure-creds` takes it.
    credentials_wo: Option<Secret<AzureCredentials>>,
    /// A Secret in `namespace` that holds such a file as `credentials`.
    secret_name: Option<ObjectName>,
    /// A managed identity that trusts the service account `hypershift/operator`.
    #[schema(requires(subscription_id))]
    client_id: Option<Guid>,
    /// That identity's subscription.
    #[schema(requires(client_id))]
    subscription_id: Option<Guid>,
    /// The group in which the services are made. By default, the management cluster's.
    #[schema(computed)]
    resource_group_name: Option<ResourceGroupName>,
}

fn is_not_the_copy(secret: &SecretReference) -> Result<(), String> {
    if &*secret.name == DNS_SECRET {
        Err(format!("{DNS_SECRET} is the name of the copy. Use another."))
    } else {
        Ok(())
    }
}

impl PrivateLink {
    fn flags(&self) -> String {
        use flags::{CLIENT_ID, PRIVATE_PLATFORM, RESOURCE_GROUP, SUBSCRIPTION_ID};
        let group = self.resource_group_name.as_ref().map(ToString::to_string).unwrap_or_default();
        // The add-on recognises only a value after a space. It then demands its Secret and passes that on, which the
        // installer refuses beside a client ID.
        match self.client_id.as_ref().zip(self.subscription_id.as_ref()) {
            Some((client, subscription)) => {
                format!(
                    "{PRIVATE_PLATFORM}=Azure {RESOURCE_GROUP}={group} {CLIENT_ID}={client} {SUBSCRIPTION_ID}={subscription}"
                )
            }
            None => format!("{PRIVATE_PLATFORM} Azure {RESOURCE_GROUP} {group}"),
        }
    }

    fn read(mut seen: Draft<Self>, is_new: bool, found: &[String]) -> Draft<Self> {
        let value = |flag| json!(flags::value(found, flag));
        seen.set_raw(Self::RESOURCE_GROUP_NAME, &value(flags::RESOURCE_GROUP));
        seen.set_raw(Self::CLIENT_ID, &value(flags::CLIENT_ID));
        seen.set_raw(Self::SUBSCRIPTION_ID, &value(flags::SUBSCRIPTION_ID));
        if is_new && value(flags::CLIENT_ID).is_null() {
            seen.set_raw(Self::SECRET_NAME, PRIVATE_LINK_SECRET);
        }
        seen
    }
}

impl HyperShiftConfig {
    fn secret(&self, name: &str) -> Key {
        SECRET.key(&self.namespace, name)
    }

    /// The Secrets that the user supplies, with the attributes that name them.
    fn sources(&self) -> [Option<(Key, Path)>; 2] {
        let dns = self.external_dns.as_ref().map(|dns| &dns.credentials_secret);
        let link = self.private_link.as_ref().and_then(|link| link.secret_name.as_ref());
        [
            dns.map(|it| {
                (
                    SECRET.key(&it.namespace, &it.name),
                    Path::from(Self::EXTERNAL_DNS).join(ExternalDns::CREDENTIALS_SECRET),
                )
            }),
            link.map(|name| (self.secret(name), Path::from(Self::PRIVATE_LINK).join(PrivateLink::SECRET_NAME))),
        ]
    }

    /// The Deployments that show the settings, each with the texts that its first container then holds.
    fn evidence(&self) -> Vec<(Key, Vec<String>)> {
        let dns = self
            .external_dns
            .iter()
            .map(|dns| ("external-dns", vec![format!("--domain-filter={}", dns.domain_filter)]));
        let link = self.private_link.iter().map(|link| {
            let group = link.resource_group_name.iter().map(ToString::to_string);
            let client = link.client_id.iter().map(ToString::to_string);
            ("operator", group.chain(client).chain([format!("{}=Azure", flags::PRIVATE_PLATFORM)]).collect())
        });
        dns.chain(link).map(|(name, texts)| (DEPLOYMENT.key("hypershift", name), texts)).collect()
    }

    /// A flag such as `--tech-preview-no-upgrade` installs CRDs with more fields.
    fn may_change_crds(inputs: &Draft<Self>) -> bool {
        inputs.get(Self::EXTRA_FLAGS).is_none_or(|flags| !flags.is_empty())
    }
}

#[async_trait]
impl Definition for HyperShiftConfig {
    const TYPE: Type<Self> =
        Type { in_use: Some(&Users), timeout: Duration::from_mins(15), ..Type::named("hcp_hypershift_config") };
    type Outputs = ();

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        if let Some(link) = self.private_link.as_mut().filter(|link| link.resource_group_name.is_none()) {
            let attribute = Path::from(Self::PRIVATE_LINK).join(PrivateLink::RESOURCE_GROUP_NAME);
            link.resource_group_name = Some(management_group(attribute, cx).await?);
        }
        Ok(())
    }

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let mut found = Diagnostics::default();
        if self.private_link.is_some() && prior.is_none_or(|prior| prior.private_link.is_none()) {
            found.add(release::check_private_link(cx).await?.map(|refusal| refusal.at(Self::PRIVATE_LINK)));
        }
        for (key, attribute) in self.sources().into_iter().flatten() {
            let problem = match cx.kubernetes()?.get(&key).await? {
                None if !cx.is_planning() => Diagnostic::error("Missing Secret", format!("{key} does not exist.")),
                Some(secret) if secret.secret_text(CREDENTIALS).is_none() => {
                    cx.error_at_apply("Unusable Secret", format!("{key} has no entry {CREDENTIALS:?}."))
                }
                _ => continue,
            };
            found.add(problem.at(attribute));
        }
        Ok(found)
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<HyperShiftConfig> for Users {
    async fn dependents<'a>(&self, _: &'a HyperShiftConfig, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(needs::clusters("the settings and credentials of its operator", |_| true).surviving_recreation()))
    }

    async fn ensure_unused(
        &self,
        config: &HyperShiftConfig,
        next: Option<&HyperShiftConfig>,
        cx: &Context,
    ) -> Result<Diagnostics> {
        let mut found = Diagnostics::default();
        let Some(next) = next else { return Ok(found) };
        if config.private_link.is_some() && next.private_link.is_none() {
            found.add(needs::clusters("its Private Link service", needs::has_private_link).refuse(false, cx).await?);
        }
        let [before, after] = [config, next].map(|config| config.external_dns.as_ref().map(|dns| &dns.domain_filter));
        if let Some(before) = before.filter(|_| before != after) {
            let loses_names = |cluster: &Object| {
                needs::is_published_in(cluster, before) && !after.is_some_and(|it| needs::is_published_in(cluster, it))
            };
            found.add(needs::clusters("the names of its endpoints", loses_names).refuse(false, cx).await?);
        }
        Ok(found)
    }
}

impl KubeResource for HyperShiftConfig {
    const MAIN: MainObject<Self> = MainObject {
        name: "hypershift-operator-install-flags",
        may_change_crds: Self::may_change_crds,
        ..MainObject::of(CONFIG_MAP)
    };

    fn render(&self) -> Json {
        let added =
            self.private_link.iter().map(PrivateLink::flags).chain(self.extra_flags.iter().map(Flag::to_string));
        let removed: Vec<_> = self.removed_flags.iter().map(Flag::to_string).collect();
        let mut body = mapping::render(self);
        let data =
            json!({ "installFlagsToAdd": Vec::from_iter(added).join(" "), "installFlagsToRemove": removed.join(" ") });
        put(&mut body, "data", data);
        body
    }

    fn parts(&self, _: &Snapshot) -> Vec<Desired> {
        let [dns_source, link_source] = self.sources().map(|source| source.map(|(key, _)| key));
        let dns = match self.external_dns.as_ref().zip(dns_source.clone()) {
            None => Desired::unwanted(self.secret(DNS_SECRET)),
            Some((dns, source)) => {
                let owner = dns.txt_owner_id.iter().map(|id| ("txt-owner-id", &**id));
                let settings = [("provider", "azure"), ("domain-filter", &*dns.domain_filter)].into_iter().chain(owner);
                let copy = Desired::copied_secret(self.secret(DNS_SECRET), source);
                settings
                    .fold(copy, |copy, (entry, text)| copy.with("data", Desired::secret_data(entry, text.as_bytes())))
            }
        };
        let key = self.secret(PRIVATE_LINK_SECRET);
        let link = match self.private_link.as_ref().filter(|link| link.client_id.is_none()) {
            None => Desired::unwanted(key),
            Some(link) => {
                let credentials = link.credentials_wo.as_ref().map(|credentials| credentials.expose().to_string());
                let input = SecretInput::write_only(key.clone(), CREDENTIALS, credentials.as_deref())
                    .or_named(link.secret_name.as_ref());
                // The add-on reads only the Secret of the fixed name, so any other is copied to it.
                match input.named_key().filter(|_| !input.is_handed_over()).cloned() {
                    Some(source) => Desired::copied_secret(key, source),
                    None => input.part_or_unwanted(),
                }
            }
        };
        let link_source = link_source.filter(|source| *source != link.key);
        dns_source.into_iter().chain(link_source).map(Desired::referenced).chain([dns, link]).collect()
    }

    fn related(&self) -> Related {
        Related::for_readiness(self.evidence().into_iter().map(|(key, _)| key.into()))
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, _: &Snapshot) {
        let list = |entry| flags::split(find(main.at("data"), entry).as_str().unwrap_or_default());
        let mut added = list("installFlagsToAdd");
        if flags::value(&added, flags::PRIVATE_PLATFORM).is_some_and(|platform| platform.eq_ignore_ascii_case("Azure"))
        {
            let is_new = prior.is_none_or(|prior| prior.private_link.is_none());
            let link =
                PrivateLink::read(reading.inputs.optional(Self::PRIVATE_LINK).unwrap_or_default(), is_new, &added);
            reading.inputs.set_raw(Self::PRIVATE_LINK, link);
            added.retain(|flag| !flags::PRIVATE_LINK.contains(&flags::name(flag)));
        } else {
            reading.inputs.set(Self::PRIVATE_LINK, None);
        }
        reading.inputs.set_raw(Self::EXTRA_FLAGS, &json!(added));
        reading.inputs.set_raw(Self::REMOVED_FLAGS, &json!(list("installFlagsToRemove")));
    }

    fn readiness(&self, _: &Object, live: &Snapshot) -> Readiness {
        self.evidence().iter().map(|(key, texts)| rollout(key, texts, live)).collect()
    }
}

fn rollout(key: &Key, texts: &[String], live: &Snapshot) -> Readiness {
    let is_installed = |deployment: &&Object| {
        let container = deployment.at("spec.template.spec.containers.0").to_string().to_lowercase();
        texts.iter().all(|text| container.contains(&format!("\"{}\"", text.to_lowercase())))
    };
    let Some(deployment) = live.get(key).filter(is_installed) else {
        return Readiness::Pending(format!(
            "{key} does not have the new settings yet. The HyperShift add-on looks every two minutes; if this lasts, see \
             its install job in the namespace open-cluster-management-agent-addon."
        ));
    };
    let count = |field| deployment.at("status").get(field).and_then(Json::as_i64).unwrap_or_default();
    let is_current = deployment.is_observed() && count("updatedReplicas") == count("replicas");
    if is_current && count("availableReplicas") > 0 {
        Readiness::Ready
    } else {
        Readiness::Pending(format!("{key} has not rolled out yet."))
    }
}
