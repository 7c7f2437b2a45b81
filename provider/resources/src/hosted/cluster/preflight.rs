//! What the management cluster lacks, found before the long wait rather than at its end.

use engine::kubernetes::{CONFIG_MAP, Cluster, INGRESS_CONTROLLER, NETWORK, Object, STORAGE_CLASS, Snapshot};
use engine::messages::listing;
use engine::values::{Cidr, ReleaseImage, find};
use engine::{Context, KubeResource, Readiness};
use schema::{Diagnostic, Diagnostics, ErrorKind, Path, Result, Text};

use super::settings::{Etcd, Networking};
use super::upgrade::IMMUTABLE_EXTRAS;
use super::{HostedCluster, disjoint_networks, pools};
use crate::hosted::{NODE_POOL, collisions, extra_spec, versions};
use crate::storage::missing_class;

pub async fn check(cluster: &HostedCluster, prior: Option<&HostedCluster>, cx: &Context) -> Result<Diagnostics> {
    let mut found = pools::check(cluster, prior, cx).await?;
    let Some(prior) = prior else {
        let (key, object) = (cluster.key(), cluster.render());
        let clashes = cx.check_cached_first(|management| collisions::of_cluster(&key, &object, management, cx)).await?;
        found.add(clashes.at(HostedCluster::NAME));
        if cluster.kubevirt.is_some() {
            found.add(cx.check_cached_first(|management| prerequisites(cluster, management, cx)).await?);
        }
        return Ok(found);
    };
    if prior.release_image != cluster.release_image {
        found.add(unlisted_pools(cluster, cx).await?);
        let live = cx.kubernetes()?.list_for_check(&cluster.key().into()).await?.unwrap_or_default();
        let allowed = cluster.allow_unsupported_upgrade == Some(true);
        let refusal = live.first().and_then(|live| versions::check_live_move(live, &cluster.release_image, allowed));
        found.add(refusal.map(|refusal| refusal.at(HostedCluster::RELEASE_IMAGE)));
    }
    if !cx.is_planning() {
        await_new_references(cluster, prior, cx).await?;
    }
    found.add(warn_of_replaced_lists(cluster, prior, cx).await?);
    if prior.extra_spec != cluster.extra_spec {
        let live = cx.kubernetes()?.list_for_check(&cluster.key().into()).await?.unwrap_or_default();
        let refusal = live
            .first()
            .and_then(|live| extra_spec::check_against(cluster.extra_spec.as_ref(), live, IMMUTABLE_EXTRAS));
        found.add(refusal.map(|refusal| refusal.at(HostedCluster::EXTRA_SPEC)));
    }
    Ok(found)
}

/// The first `identity_provider` or `api_certificate` block replaces the whole list in the spec. The plan shows only an
/// addition, so this names the entries that were set in some other way, and that go.
async fn warn_of_replaced_lists(cluster: &HostedCluster, prior: &HostedCluster, cx: &Context) -> Result<Diagnostics> {
    let lists = [
        (
            HostedCluster::IDENTITY_PROVIDER.name(),
            prior.identity_provider.is_empty() && !cluster.identity_provider.is_empty(),
            "spec.configuration.oauth.identityProviders",
            "name",
        ),
        (
            HostedCluster::API_CERTIFICATE.name(),
            prior.api_certificate.is_empty() && !cluster.api_certificate.is_empty(),
            "spec.configuration.apiServer.servingCerts.namedCertificates",
            "servingCertificate.name",
        ),
    ];
    let mut found = Diagnostics::default();
    for (block, _, path, name_path) in lists.into_iter().filter(|(_, is_first, ..)| *is_first) {
        let live = cx.kubernetes()?.list_for_check(&cluster.key().into()).await?.unwrap_or_default();
        let wanted = cluster.render();
        let is_wanted =
            |name| find(&wanted, path).as_array().into_iter().flatten().any(|it| find(it, name_path) == name);
        let names = live.iter().flat_map(|main| main.items(path)).map(|entry| find(entry, name_path));
        let heading = "replaces the cluster's whole list. Give these a block too, or they are removed:";
        let list = listing(heading, names.filter(|name| !is_wanted(*name)));
        found.add(
            list.map(|list| {
                Diagnostic::warning("This change removes settings that were made elsewhere", list).at(block)
            }),
        );
    }
    Ok(found)
}

/// Waits for the Secrets and ConfigMaps that an update newly names. If one were missing, the operator would stop
/// reconciling the running cluster. Each has the grace period to appear, since another controller may be about to make
/// it.
async fn await_new_references(cluster: &HostedCluster, prior: &HostedCluster, cx: &Context) -> Result<()> {
    let references = |cluster: &HostedCluster| {
        let bundle =
            cluster.additional_trust_bundle_name.as_ref().filter(|_| cluster.additional_trust_bundle.is_none());
        let bundle = bundle
            .map(|name| (HostedCluster::ADDITIONAL_TRUST_BUNDLE_NAME.into(), CONFIG_MAP.key(&cluster.namespace, name)));
        let named = cluster.secret_inputs().into_iter().filter_map(|(path, it)| Some((path, it.named_key()?.clone())));
        Vec::from_iter(named.chain(bundle))
    };
    let before = references(prior);
    for (attribute, key) in references(cluster).into_iter().filter(|(_, key)| before.iter().all(|(_, it)| it != key)) {
        if cx.kubernetes()?.list_for_check(&key.clone().into()).await?.is_none_or(|found| !found.is_empty()) {
            continue;
        }
        let exists = |live: &Snapshot| match live.get(&key) {
            Some(_) => Readiness::Ready,
            None => Readiness::Failed(format!("{key} does not exist. Create it, or correct the name.")),
        };
        cx.watch(vec![key.clone().into()])?.until(exists).await.map_err(|problem| problem.at(attribute))?;
    }
    Ok(())
}

/// Checks the storage, networks and ingress that a new KubeVirt cluster needs. A check is skipped if its objects may
/// not be read, or do not exist because the management cluster is not OpenShift.
async fn prerequisites(cluster: &HostedCluster, management: Cluster, cx: &Context) -> Result<Diagnostics> {
    let queries = [
        STORAGE_CLASS.all(),
        NETWORK.named("cluster").into(),
        INGRESS_CONTROLLER.key("openshift-ingress-operator", "default").into(),
    ];
    let [classes, network, ingress] = &queries;
    let (classes, network, ingress) = futures::try_join!(
        management.list_for_check(classes),
        management.list_for_check(network),
        management.list_for_check(ingress)
    )?;
    let (network, ingress) = (network.and_then(|mut found| found.pop()), ingress.and_then(|mut found| found.pop()));
    let runs_machines = cluster.kubevirt.as_ref().is_some_and(|kubevirt| kubevirt.infra_namespace.is_none());
    let mut found = Diagnostics::default();
    if let Some(classes) = classes.filter(|classes| !classes.is_empty() || network.is_some()) {
        let etcd = (Path::from(HostedCluster::ETCD).join(Etcd::STORAGE_CLASS), &cluster.etcd.storage_class);
        let pools = cluster.node_pool.iter().filter(|(_, pool)| runs_machines && pool.spec.size().1 > 0).map(
            |(label, pool)| {
                let path = Path::from(HostedCluster::NODE_POOL)
                    .key(label)
                    .join("kubevirt")
                    .join("root_volume")
                    .join("storage_class");
                (path, &pool.spec.kubevirt.root_volume.storage_class)
            },
        );
        for (path, class) in [etcd].into_iter().chain(pools) {
            found.add(
                missing_class(class.as_ref(), &classes, cx)
                    .map(|why| cx.error_at_apply("Missing storage class", why).of_kind(ErrorKind::Conflict).at(path)),
            );
        }
    }
    let on_pod_network = cluster.node_pool.is_empty()
        || cluster.node_pool.values().any(|pool| pool.spec.kubevirt.attach_default_network);
    if let Some(network) = network.filter(|_| runs_machines && on_pod_network) {
        found.add(overlaps(&cluster.networking, &network).at(HostedCluster::NETWORKING));
    }
    // If the same apply changes the controller's policy, the new policy counts.
    let planned = cx.planned_objects(INGRESS_CONTROLLER);
    let ingress = ingress.map(|live| planned.into_iter().find(|it| it.key == live.key).unwrap_or(live));
    let needs_wildcards = runs_machines && cluster.base_domain.is_none();
    let admits_wildcards =
        |ingress: &Object| ingress.text("spec.routeAdmission.wildcardPolicy") == Some("WildcardsAllowed");
    if needs_wildcards && ingress.is_some_and(|ingress| !admits_wildcards(&ingress)) {
        let why = "Without `base_domain`, the cluster's applications are reached by a wildcard route, which the default \
                   IngressController does not admit. Add an hcp_ingress_policy with `allow_wildcards = true`.";
        found.add(cx.error_at_apply("Wildcard routes are not allowed", why.to_owned()).of_kind(ErrorKind::Conflict));
    }
    Ok(found)
}

/// Refuses guest networks that overlap the management cluster's. The machines have addresses in its pod network and use
/// its DNS Service, so they must be able to reach both.
fn overlaps(guest: &Networking, management: &Object) -> Diagnostics {
    let networks = |name: &str| {
        let entries = ["spec", "status"].into_iter().flat_map(|part| management.items(&format!("{part}.{name}")));
        entries
            .filter_map(|entry| Cidr::parse(entry.as_str().or(find(entry, "cidr").as_str())?).ok())
            .collect::<Vec<_>>()
    };
    let (pods, services) = (networks("clusterNetwork"), networks("serviceNetwork"));
    let theirs = [
        ("the management cluster's pod network", &pods[..]),
        ("the management cluster's service network", &services[..]),
    ];
    let ours = [(Networking::CLUSTER_CIDRS, &guest.cluster_cidrs), (Networking::SERVICE_CIDRS, &guest.service_cidrs)];
    let problems = ours.into_iter().filter_map(|(field, own)| {
        let why = disjoint_networks(own, &theirs).err()?;
        Some(
            Diagnostic::error(
                "Overlapping networks",
                format!("{why} The nodes could not reach it, so choose another range."),
            )
            .of_kind(ErrorKind::Invalid)
            .at(field),
        )
    });
    problems.collect()
}

/// Refuses an upgrade that would leave a pool too far behind, among the pools that this resource does not manage.
async fn unlisted_pools(cluster: &HostedCluster, cx: &Context) -> Result<Diagnostics> {
    let pools = cx.kubernetes()?.list_for_check(&NODE_POOL.all().within(&cluster.namespace)).await?.unwrap_or_default();
    let unlisted = pools.iter().filter(|pool| {
        pool.text("spec.clusterName") == Some(&cluster.name) && cluster.pools().all(|(key, _)| key != pool.key)
    });
    let stranded = unlisted.filter_map(|pool| {
        let version = ReleaseImage::parse(pool.text("spec.release.image")?).ok()?.version()?;
        let why = versions::check_not_far_behind(&version, &cluster.release_image.version()?).err()?;
        Some(
            Diagnostic::error("Unsupported version skew", format!("{why} Upgrade {} first.", pool.key))
                .of_kind(ErrorKind::Invalid)
                .at(HostedCluster::RELEASE_IMAGE),
        )
    });
    Ok(stranded.collect())
}
