//! `hcp_azure_iam`.

use async_trait::async_trait;
use engine::arm::{Arm, AzureResource, Inventory, Live, Part, Tagged, fingerprint};
use engine::azure::Key;
use engine::azure::kind::{FEDERATED_CREDENTIAL, IDENTITY, group};
use engine::kubernetes::Object;
use engine::values::{ArmId, DnsLabel, Guid, Identities, Identity, IssuerUrl, Location, ResourceGroupName};
use engine::{Backend, Context, Definition, Dependents, InUse, Ownership, Protection, Successor, Type};
use schema::{Diagnostics, Draft, Result, Schema, Text, Typed, Value};
use serde_json::json;

use super::components::{Component, KMS, Workload};
use super::lookups::{cannot_import, given, group_named, group_of};
use super::users;
use crate::hosted::needs;

const LONGEST_IDENTITY_NAME: usize = 128;

/// The managed identities of a hosted cluster's components, and the federated credentials by which their service
/// accounts sign in. It replaces `hcp create iam azure`.
#[derive(Clone, Debug, Schema)]
pub struct Iam {
    /// The hosted cluster's name.
    #[schema(identity)]
    name: DnsLabel,
    /// The suffix of each identity's name. By default it is derived from the subscription, the resource group and
    /// `name`.
    #[schema(identity, computed, check = fits_identity_names(name))]
    infra_id: Option<DnsLabel>,
    /// The resource group that holds the identities. It is created if absent.
    #[schema(identity)]
    resource_group_name: ResourceGroupName,
    /// The identities' region.
    #[schema(immutable)]
    location: Location,
    /// The issuer of the cluster's service-account tokens, exactly as the cluster has it.
    oidc_issuer_url: IssuerUrl,
    /// Also make the identity that encrypts etcd with a Key Vault key. Grant it `Key Vault Crypto User` on the vault.
    #[schema(default = false)]
    kms: bool,
    #[schema(flatten)]
    tagged: Tagged,
}

#[derive(Debug, Schema)]
pub struct Outputs {
    /// The identities, for `hcp_azure_infra` and `hcp_hosted_cluster`.
    #[schema(follows(kms))]
    identities: Option<Identities>,
}

fn identity_name(name: &str, workload: &Workload, infra_id: &str) -> String {
    format!("{name}-{}-{infra_id}", workload.suffix)
}

fn fits_identity_names(infra_id: &Option<DnsLabel>, name: &DnsLabel) -> Result<(), String> {
    let longest =
        identity_name(name, &Component::ControlPlaneOperator.workload(), infra_id.as_deref().unwrap_or_default());
    let problem =
        || format!("gives the identity {longest} more than {LONGEST_IDENTITY_NAME} characters. Shorten it, or `name`.");
    (longest.len() <= LONGEST_IDENTITY_NAME).then_some(()).ok_or_else(problem)
}

/// The default `infra_id`. It is derived and not random, so that a run that was killed is resumed under the same names.
fn derived_infra_id(name: &DnsLabel, group: &Key) -> Result<DnsLabel> {
    let digits: String = fingerprint(&format!("{} {name}", group.id)).to_string().chars().take(5).collect();
    name.infra_id(&digits)
}

impl Iam {
    fn identity(&self, workload: &Workload, subscription: &Guid) -> Key {
        let name = identity_name(&self.name, workload, self.infra_id.as_deref().unwrap_or_default());
        IDENTITY.under(&group(subscription, &self.resource_group_name).id, name)
    }

    /// The managed identity of one workload, and its federated credentials.
    fn workload_parts(&self, workload: &Workload, subscription: &Guid) -> Vec<Part> {
        let identity = self.identity(workload, subscription);
        let credentials = workload.accounts.iter().map(|(suffix, account)| {
            let subject = format!("system:serviceaccount:{}:{account}", workload.namespace);
            let trust = json!({ "issuer": self.oidc_issuer_url, "subject": subject, "audiences": ["openshift"] });
            Part::new(
                FEDERATED_CREDENTIAL.under(&identity.id, format!("{}-{suffix}", self.name)),
                json!({ "properties": trust }),
            )
            .keeping(&["properties.issuer", "properties.subject", "properties.audiences"])
        });
        credentials.chain([Part::new(identity.clone(), json!({ "location": self.location }))]).collect()
    }

    fn described(&self, workload: &Workload, live: &Inventory) -> Option<Identity> {
        let key = self.identity(workload, &live.account.subscription);
        let found = live.get(&key)?;
        let (client_id, principal_id) = (found.parse("properties.clientId")?, found.parse("properties.principalId"));
        Some(Identity { client_id, principal_id, resource_id: Some(key.id) })
    }

    /// The `identities` output. It is `None` while any identity is missing, so that the plan of a repair shows the
    /// whole output as unknown to the resources that use it.
    fn identities(&self, live: &Inventory) -> Option<Identities> {
        let mut all: Value = Component::ALL
            .iter()
            .map(|component| Some((component.to_string(), self.described(&component.workload(), live)?.encode())))
            .collect::<Option<_>>()?;
        if self.kms {
            Identities::KMS.encode(&mut all, &Some(self.described(&KMS, live)?));
        }
        Identities::decode(&all).ok()
    }
}

#[async_trait]
impl Definition for Iam {
    const TYPE: Type<Self> =
        Type { protection: Protection::Always, in_use: Some(&Users), ..Type::named("hcp_azure_iam") };
    type Outputs = Outputs;

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        let derived = derived_infra_id(&self.name, &group_named(&self.resource_group_name, cx).await?)?;
        self.infra_id.get_or_insert(derived);
        Ok(())
    }

    async fn losses(&self, successor: Successor<'_, Self>, _: &Context) -> Result<Vec<String>> {
        let Successor::Update(next) = successor else { return Ok(Vec::new()) };
        let name = identity_name(&self.name, &KMS, self.infra_id.as_deref().unwrap_or_default());
        let loses_kms = self.kms && next.get(Self::KMS) == Some(false);
        Ok(Vec::from_iter(loses_kms.then(|| format!("the identity {name}, which unlocks the key of etcd"))))
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<Iam> for Users {
    async fn dependents<'a>(&self, iam: &'a Iam, cx: &Context) -> Result<Option<Dependents<'a>>> {
        iam.clusters_cut_off(None, cx).await
    }

    async fn ensure_unused(&self, iam: &Iam, next: Option<&Iam>, cx: &Context) -> Result<Diagnostics> {
        let may_cut_off = |next: &&Iam| next.oidc_issuer_url != iam.oidc_issuer_url || (iam.kms && !next.kms);
        let Some(next) = next.filter(may_cut_off) else { return Ok(Diagnostics::default()) };
        match iam.clusters_cut_off(Some(next), cx).await? {
            Some(clusters) => clusters.refuse(false, cx).await,
            None => Ok(Diagnostics::default()),
        }
    }
}

impl Iam {
    /// The clusters that could no longer sign in to Azure after an update to `next`, or after a delete if `next` is
    /// `None`.
    async fn clusters_cut_off<'a>(&'a self, next: Option<&'a Self>, cx: &Context) -> Result<Option<Dependents<'a>>> {
        if users::clusters(cx).await?.is_empty() {
            return Ok(None);
        }
        let live = Arm::observe(self, &Ownership::default(), cx).await?;
        let is_cut_off = move |cluster: &Object| {
            let spec = cluster.at("spec").to_string().to_lowercase();
            let uses = |workload: &Workload| {
                self.described(workload, &live.arm).is_some_and(|identity| spec.contains(&*identity.client_id))
            };
            let loses_trust = next.is_none_or(|next| cluster.text("spec.issuerURL") != Some(&next.oidc_issuer_url));
            let uses_a_component = Component::ALL.iter().any(|component| uses(&component.workload()));
            let loses_kms = next.is_none_or(|next| !next.kms) && uses(&KMS);
            (loses_trust && uses_a_component) || loses_kms
        };
        Ok(Some(needs::clusters("signing in to Azure", is_cut_off)))
    }
}

#[async_trait]
impl AzureResource for Iam {
    const ID_FORM: &'static str =
        "Microsoft.ManagedIdentity/userAssignedIdentities/<name>-control-plane-operator-<infra ID>";
    type Companion = ();

    fn main(&self, subscription: &Guid) -> Key {
        self.identity(&Component::ControlPlaneOperator.workload(), subscription)
    }

    fn parts(&self, live: &Live) -> Vec<Part> {
        let subscription = &live.arm.account.subscription;
        let usual =
            Component::ALL.iter().flat_map(|component| self.workload_parts(&component.workload(), subscription));
        let kms = self.workload_parts(&KMS, subscription).into_iter().map(|part| part.only_if(self.kms));
        usual.chain(kms).chain([Part::group(group(subscription, &self.resource_group_name), &self.location)]).collect()
    }

    fn outputs(&self, live: &Live) -> Draft<Outputs> {
        Draft::from(&Outputs { identities: self.identities(&live.arm) })
    }

    fn parse_id(id: &ArmId) -> Option<Draft<Self>> {
        let middle = identity_name("", &Component::ControlPlaneOperator.workload(), "");
        let (name, infra_id) = IDENTITY.recognise(id).and(id.name().split_once(&middle))?;
        let mut inputs = Draft::default();
        inputs.set(Self::NAME, DnsLabel::parse(name).ok()?);
        inputs.set(Self::INFRA_ID, Some(DnsLabel::parse(infra_id).ok()?));
        inputs.set(Self::RESOURCE_GROUP_NAME, group_of(id)?);
        Some(inputs)
    }

    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()> {
        let (azure, name) = (cx.azure()?, given(inputs, Self::NAME)?);
        let group = group_named(&given(inputs, Self::RESOURCE_GROUP_NAME)?, cx).await?;
        let infra_id = given(inputs, Self::INFRA_ID)?.map_or_else(|| derived_infra_id(&name, &group), Ok)?;
        let identities = azure.list(&IDENTITY, &group.id).await?.unwrap_or_default();
        let find =
            |workload| identities.iter().find(|found| found.name() == identity_name(&name, &workload, &infra_id));
        let any = Component::ALL.iter().find_map(|component| find(component.workload()));
        let any = any.ok_or_else(|| cannot_import(format!("The {group} holds no identity {name}-…-{infra_id}.")))?;
        let credentials = azure.list(&FEDERATED_CREDENTIAL, &IDENTITY.under(&group.id, any.name()).id).await?;
        let ours = credentials.iter().flatten().find(|credential| credential.name().contains("-fed-id"));
        // If no federated credential names the issuer, the import uses a placeholder. The first apply replaces it with
        // the configured issuer.
        let issuer = ours.map_or("https://unknown.invalid", |credential| credential.text("properties.issuer"));
        inputs.set_raw(Self::OIDC_ISSUER_URL, issuer);
        inputs.set_raw(Self::LOCATION, any.at("location"));
        inputs.set(Self::KMS, find(KMS).is_some());
        inputs.set(Self::INFRA_ID, Some(infra_id));
        Ok(())
    }
}
