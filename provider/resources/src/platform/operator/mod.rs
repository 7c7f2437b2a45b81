//! `hcp_operator`.

pub(super) mod acm_engine;
mod operands;
pub(super) mod packages;
mod progress;
pub(super) mod version;

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{Object, Snapshot, mapping};
use engine::values::{DnsLabel, ObjectName, put};
use engine::{
    Context, Definition, Desired, InUse, KubeResource, MainObject, Metadata, Readiness, Reading, Related, Role, Type,
};
use packages::{InstallMode, conventions};
use progress::{Progress, installed, is_manual, offered};
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Importable, Remedy, Result, Schema};
use serde_json::{Value as Json, json};
use version::{OperatorVersion, is_later, number_in};

use super::checks::engine_is_acms;
use super::kinds::{CLUSTER_SERVICE_VERSION, INSTALL_PLAN, MULTI_CLUSTER_HUB, OPERATOR_GROUP, SUBSCRIPTION};

/// An annotation on an OperatorGroup that the provider made. Such a group is deleted with the last Subscription of its
/// namespace.
const MADE_HERE: &str = "terraform-provider-hcp/shared";

/// An operator, installed through the Operator Lifecycle Manager (OLM). Destroy removes its Subscription and its
/// ClusterServiceVersion, and leaves its CRDs and its namespace.
#[derive(Clone, Debug, Schema)]
pub struct Operator {
    /// The package in the catalog, such as `lvms-operator`, `metallb-operator`, `kubevirt-hyperconverged`,
    /// `multicluster-engine` or `advanced-cluster-management`.
    #[schema(immutable, at = "spec.name")]
    package: DnsLabel,
    /// The name of the Subscription. By default, the name of the package.
    #[schema(identity, computed)]
    name: Option<ObjectName>,
    /// The namespace in which the operator runs. It is created if absent. Each package that `package` lists defaults to
    /// its usual namespace, and any other package to a namespace of the package's name. For LVM Storage the default is
    /// `openshift-lvm-storage`, but releases before 4.20 usually run in `openshift-storage`.
    #[schema(identity, computed)]
    namespace: Option<DnsLabel>,
    /// The channel to follow. By default, the package's default channel.
    #[schema(min = 1, at = "spec.channel")]
    channel: Option<String>,
    /// Pins the operator to a version, such as `4.18.1`, or to a ClusterServiceVersion by its name. To upgrade, raise
    /// it to the next version that OLM offers. Without it, OLM installs the channel's latest version and keeps it up to
    /// date. Pinning ACM pins its multicluster engine too: the engine is then upgraded only when ACM moves to another
    /// minor release.
    version: Option<OperatorVersion>,
    /// The CatalogSource that offers the package.
    #[schema(default = "redhat-operators", at = "spec.source")]
    catalog: ObjectName,
    /// The namespace of the CatalogSource.
    #[schema(default = "openshift-marketplace", at = "spec.sourceNamespace")]
    catalog_namespace: DnsLabel,
    /// Which namespaces the operator serves. It counts only if the namespace has no OperatorGroup yet. Each package
    /// that `package` lists defaults to the mode that it needs, and any other package to `AllNamespaces`.
    #[schema(local)]
    install_mode: Option<InstallMode>,
    #[schema(flatten)]
    metadata: Metadata,
}

#[derive(Debug, Schema)]
pub struct Installation {
    /// The version that is installed.
    #[schema(follows(version, channel, catalog, drift))]
    installed_version: Option<String>,
    /// The name of its ClusterServiceVersion.
    #[schema(follows(version, channel, catalog, drift))]
    installed_csv: Option<String>,
}

impl Operator {
    fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(conventions(&self.package).namespace)
    }

    fn pin(&self) -> Option<String> {
        self.version.as_ref().map(|version| version.csv(conventions(&self.package).csv_stem))
    }

    fn acm_pin(&self) -> Option<String> {
        self.pin().filter(|_| *self.package == *packages::ACM)
    }

    fn progress<'a>(&self, subscription: &'a Object, live: &'a Snapshot) -> Progress<'a> {
        Progress { subscription, pin: self.pin(), live }
    }

    fn other_subscriptions<'a>(&self, live: &'a Snapshot) -> impl Iterator<Item = &'a Object> {
        let key = self.key();
        live.all(SUBSCRIPTION).filter(move |other| other.key != key && other.key.namespace == key.namespace)
    }

    /// This operator's ClusterServiceVersions (CSVs): the CSVs that its Subscription names or, if the Subscription is
    /// gone, the CSVs of its package. A CSV that another Subscription names is left out.
    fn csvs<'a>(&self, live: &'a Snapshot) -> Vec<&'a Object> {
        let names = |subscription: &Object, csv: &Object| {
            [installed(subscription), offered(subscription)].contains(&Some(&csv.key.name))
        };
        let prefix = format!("{}.v", conventions(&self.package).csv_stem);
        let is_ours = |csv: &&Object| match live.get(&self.key()) {
            Some(subscription) => names(subscription, csv),
            None => csv.key.name.starts_with(&prefix),
        };
        let originals = live.all(CLUSTER_SERVICE_VERSION).filter(|csv| csv.text("status.reason") != Some("Copied"));
        originals.filter(is_ours).filter(|csv| !self.other_subscriptions(live).any(|other| names(other, csv))).collect()
    }

    /// Describes what would make OLM stall, or install the package a second time.
    fn conflicts(&self, live: &Snapshot, cx: &Context) -> Diagnostics {
        let conflict = |why| cx.error_at_apply("The operator cannot be installed", why);
        let mut found = Diagnostics::default();
        let groups: Vec<_> = live.all(OPERATOR_GROUP).map(|group| group.key.name.as_str()).collect();
        if groups.len() > 1 {
            let (namespace, groups) = (self.namespace(), groups.join(", "));
            found.add(conflict(format!(
                "OLM needs one OperatorGroup in {namespace}, and it has these: {groups}. Keep one."
            )));
        }
        if let Some(twin) = self.other_subscriptions(live).find(|other| *other.at("spec.name") == *self.package) {
            let import = Remedy::Import(Importable { resource_type: Self::TYPE.name, id: twin.key.id() });
            found.add(conflict(format!("{} installs this package.", twin.key)).with_remedy(import));
        } else if let Some(csv) = self.csvs(live).first().filter(|_| live.get(&self.key()).is_none()) {
            found.add(conflict(format!(
                "{} has no Subscription, and OLM installs nothing over it. Delete it.",
                csv.key
            )));
        }
        found
    }

    /// What OLM leaves behind when a Subscription is deleted, and the OperatorGroup once no other operator needs it.
    fn by_products<'a>(&self, live: &'a Snapshot) -> Vec<&'a Object> {
        let is_last = self.other_subscriptions(live).next().is_none();
        let groups = live.all(OPERATOR_GROUP).filter(|group| is_last && group.annotation(MADE_HERE).is_some());
        self.csvs(live).into_iter().chain(groups).collect()
    }
}

#[async_trait]
impl Definition for Operator {
    const TYPE: Type<Self> =
        Type { in_use: Some(&Users), timeout: Duration::from_mins(20), ..Type::named("hcp_operator") };
    type Outputs = Installation;

    fn predict(inputs: &mut Draft<Self>, _: Option<&Draft<Installation>>) -> Draft<Installation> {
        if let Some(package) = inputs.get(Self::PACKAGE) {
            inputs.set_raw(Self::NAME, &*package);
            inputs.set_raw(Self::NAMESPACE, conventions(&package).namespace);
        }
        Draft::default()
    }

    fn validate_update(&self, outputs: &Draft<Installation>, next: &Draft<Self>) -> Diagnostics {
        let wanted = next.get(Self::VERSION).flatten().map(|version| version.csv(conventions(&self.package).csv_stem));
        let change = outputs.get(Installation::INSTALLED_CSV).flatten().zip(wanted);
        let downgrade = change.filter(|(installed, wanted)| is_later(installed, wanted)).map(|(installed, wanted)| {
            let detail = format!(
                "{installed} is installed, and OLM cannot go back to {wanted}. Set the version that is installed, or \
                 a later one."
            );
            Diagnostic::error("An operator cannot be downgraded", detail).of_kind(ErrorKind::Invalid).at(Self::VERSION)
        });
        downgrade.into()
    }

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        if prior.is_some() {
            return Ok(Diagnostics::default());
        }
        if *self.package == *packages::MULTICLUSTER_ENGINE
            && let Some(refusal) = engine_is_acms(cx).await?
        {
            return Ok(refusal.into());
        }
        let live = cx.kubernetes()?.snapshot_for_check(self.related().always).await?.visible;
        Ok(self.conflicts(&live, cx))
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<Operator> for Users {
    async fn ensure_unused(&self, operator: &Operator, next: Option<&Operator>, cx: &Context) -> Result<Diagnostics> {
        if next.is_some() {
            return Ok(Diagnostics::default());
        }
        let live = cx.kubernetes()?.snapshot(&operator.related().always).await?;
        let Some(csv) = operator.csvs(&live).pop() else { return Ok(Diagnostics::default()) };
        let queries = operands::queries(csv);
        if queries.is_empty() {
            return Ok(Diagnostics::default());
        }
        cx.refuse_if_blocked(true, queries.clone(), |live| operands::blockers(csv, &queries, live)).await
    }
}

#[async_trait]
impl KubeResource for Operator {
    const MAIN: MainObject<Self> = MainObject {
        creates_namespace: true,
        is_listed: true,
        may_change_crds: |_| true,
        ..MainObject::of(SUBSCRIPTION)
    };

    /// OLM reads `startingCSV` only for the first install. Afterwards the provider uses the field to record the pin.
    fn render(&self) -> Json {
        let mut subscription = mapping::render(self);
        let approval = if self.version.is_some() { "Manual" } else { "Automatic" };
        put(&mut subscription, "spec", json!({ "installPlanApproval": approval, "startingCSV": self.pin() }));
        subscription
    }

    /// Makes an OperatorGroup only if the namespace has none, since a second group would break every operator there.
    /// The group is named after the namespace, so that operators that are installed concurrently all make the same
    /// group.
    fn parts(&self, live: &Snapshot) -> Vec<Desired> {
        let by_products = self.by_products(live).into_iter().map(|object| Desired::by_product(object.key.clone()));
        if live.all(OPERATOR_GROUP).next().is_some() {
            return by_products.collect();
        }
        let namespace = self.namespace();
        let spec = match self.install_mode.unwrap_or(conventions(&self.package).install_mode) {
            InstallMode::OwnNamespace => json!({ "targetNamespaces": [namespace] }),
            InstallMode::AllNamespaces => json!({}),
        };
        let body = json!({ "metadata": { "annotations": { MADE_HERE: "true" } }, "spec": spec });
        by_products.chain([Desired::new(Role::Shared, OPERATOR_GROUP.key(namespace, namespace), body)]).collect()
    }

    fn related(&self) -> Related {
        Related {
            always: [SUBSCRIPTION, OPERATOR_GROUP, CLUSTER_SERVICE_VERSION]
                .map(|kind| kind.all().within(self.namespace()))
                .into(),
            for_readiness: match self.acm_pin() {
                Some(_) => acm_engine::watched().into_iter().chain([MULTI_CLUSTER_HUB.all()]).collect(),
                None => vec![INSTALL_PLAN.all().within(self.namespace())],
            },
        }
    }

    /// Reads `version` as the later of the pin and the installed CSV, so that an upgrade that somebody else approved
    /// shows as drift.
    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, _: &Snapshot) {
        let candidates = [main.text("spec.startingCSV"), installed(main)].into_iter().flatten();
        let pin = candidates.max_by_key(|csv| number_in(csv)).filter(|_| is_manual(main));
        if prior.is_none_or(|prior| prior.pin().as_deref() != pin) {
            let stem = conventions(main.text("spec.name").unwrap_or_default()).csv_stem;
            reading.inputs.set(Self::VERSION, pin.and_then(|csv| OperatorVersion::of_csv(csv, stem)));
        }
    }

    fn outputs(&self, main: Option<&Object>, _: &Snapshot) -> Draft<Installation> {
        let csv = main.and_then(installed);
        let installed_version = csv.and_then(number_in).map(|number| number.to_string());
        Draft::from(&Installation { installed_version, installed_csv: csv.map(str::to_owned) })
    }

    fn readiness(&self, main: &Object, live: &Snapshot) -> Readiness {
        match (self.progress(main, live).readiness(), self.acm_pin()) {
            (Readiness::Ready, Some(pin)) => acm_engine::hub_upgrade(&pin, live),
            (verdict, _) => verdict,
        }
    }

    async fn on_wait(&self, live: &Snapshot, cx: &Context) -> Result<()> {
        if let Some(main) = live.get(&self.key()) {
            self.progress(main, live).advance(cx).await?;
        }
        if self.acm_pin().is_some() { acm_engine::approve(live, cx).await } else { Ok(()) }
    }
}
