//! What an Azure cluster's configuration may say, and how it may change.

use engine::values::{DnsLabel, DomainName, Identities, Infra};
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Remedy, Text};

use super::{Access, Azure, HostedCluster};

impl Azure {
    /// Checks the attributes that can change only from some values to others: `endpoint_access` and the encryption key.
    pub fn review(&self, cluster: &HostedCluster, next: &Draft<Self>) -> Diagnostics {
        let refuse = |detail: String| {
            Diagnostic::error("This change cannot be made in place", detail).of_kind(ErrorKind::Invalid)
        };
        let mut found = Diagnostics::default();
        if let Some(access) = next.get(Self::ENDPOINT_ACCESS).filter(|access| *access != self.endpoint_access) {
            let why = match [access, self.endpoint_access].contains(&Access::Public) {
                true => Some(""),
                // The API server would move between a Route and a load balancer, and `spec.services` is immutable.
                false => cluster.external_dns_domain.is_none().then_some(" unless it has an `external_dns_domain`"),
            };
            let detail = why.map(|why| {
                format!("a cluster cannot go from {} to {access}{why}. Create another cluster.", self.endpoint_access)
            });
            found.add(detail.map(|detail| refuse(detail).at(Self::ENDPOINT_ACCESS)));
        }
        let problem = match (
            &self.encryption_key_id,
            next.get(Self::ENCRYPTION_KEY_ID),
            next.get(Self::PREVIOUS_ENCRYPTION_KEY_ID),
        ) {
            (Some(_), Some(None), _) | (None, Some(Some(_)), _) => {
                Some("cannot be added or removed: etcd's data would be unreadable.".to_owned())
            }
            (Some(old), Some(Some(new)), _) if (&old.vault, &old.domain) != (&new.vault, &new.domain) => {
                Some("must stay in the same vault.".to_owned())
            }
            (Some(old), Some(Some(new)), Some(previous)) if *old != new && previous.as_ref() != Some(old) => {
                Some(format!(
                    "to rotate the key, also set `previous_encryption_key_id = \"{old}\"`, or etcd's data is unreadable."
                ))
            }
            _ => None,
        };
        found.add(problem.map(|detail| refuse(detail).at(Self::ENCRYPTION_KEY_ID)));
        found
    }
}

/// The rules that tie the `azure` block to the rest of the cluster.
pub fn check(config: &Draft<HostedCluster>) -> Diagnostics {
    let mut found = Diagnostics::default();
    let Some(azure) = config.optional(HostedCluster::AZURE) else { return found };
    if azure.get(Azure::ENDPOINT_ACCESS) == Some(Access::Public) {
        let private = [Azure::NAT_SUBNET_ID.name(), Azure::ALLOWED_SUBSCRIPTIONS.name()].into_iter();
        let set = private.filter(|name| azure.value().get(name).is_known() && !azure.value().get(name).is_unset());
        found.add(
            set.map(|name| within("needs `endpoint_access` to be Private or PublicAndPrivate.", name))
                .collect::<Diagnostics>(),
        );
    }
    let uses_hsm = azure.get(Azure::ENCRYPTION_KEY_ID).flatten().is_some_and(|key| key.is_in_managed_hsm());
    let version = config.get(HostedCluster::RELEASE_IMAGE).and_then(|release| release.version());
    if let Some(version) = version.filter(|version| uses_hsm && (version.major, version.minor) < (4, 22)) {
        let detail = format!("a key in a Managed HSM needs OpenShift 4.22 or later, and the release is {version}.");
        found.add(within(&detail, Azure::ENCRYPTION_KEY_ID.name()));
    }
    if let Some((name, external)) = external_names(config) {
        let too_long = DomainName::parse(&format!("konnectivity-{name}.{external}")).err();
        found.add(too_long.map(|why| {
            Diagnostic::invalid(format!("is too long for the host konnectivity-{name}: {why}.")).at(HostedCluster::NAME)
        }));
    }
    found.add(
        check_foundations(config, &azure)
            .into_iter()
            .map(|error| error.with_remedy(Remedy::DeleteRegardless))
            .collect::<Diagnostics>(),
    );
    found
}

/// The rules that read `infra` and `identities`. Those are outputs of other resources, so an error may appear only once
/// those resources exist. It then also fails the plan that precedes a destroy, so the caller adds how to destroy
/// regardless.
fn check_foundations(config: &Draft<HostedCluster>, azure: &Draft<Azure>) -> Diagnostics {
    let mut found = Diagnostics::default();
    let lacks_identity = matches!(azure.part(Azure::IDENTITIES).get(Identities::KMS), Some(None));
    if lacks_identity && azure.get(Azure::ENCRYPTION_KEY_ID).flatten().is_some() {
        found.add(within(
            "needs `identities.kms`. Set `kms = true` on the hcp_azure_iam.",
            Azure::ENCRYPTION_KEY_ID.name(),
        ));
    }
    let is_private = azure.get(Azure::ENDPOINT_ACCESS).is_some_and(|access| access != Access::Public);
    if is_private && matches!(azure.part(Azure::IDENTITIES).get(Identities::CONTROL_PLANE_OPERATOR), Some(None)) {
        found.add(within("needs `identities.control_plane_operator` for Private Link.", Azure::ENDPOINT_ACCESS.name()));
    }
    let infra = azure.part(Azure::INFRA);
    let contradiction = || Diagnostic::invalid("differs from that of `azure.infra`. Leave it out.");
    if config
        .get(HostedCluster::INFRA_ID)
        .flatten()
        .zip(infra.get(Infra::INFRA_ID))
        .is_some_and(|(own, infra)| own != infra)
    {
        found.add(contradiction().at(HostedCluster::INFRA_ID));
    }
    let base_domain = infra.get(Infra::BASE_DOMAIN);
    if config
        .get(HostedCluster::BASE_DOMAIN)
        .flatten()
        .zip(base_domain.as_ref())
        .is_some_and(|(own, infra)| own != *infra)
    {
        found.add(contradiction().at(HostedCluster::BASE_DOMAIN));
    }
    if let Some((name, external)) = external_names(config) {
        let own = base_domain.and_then(|base| DomainName::parse(&format!("{name}.{base}")).ok());
        let shadowed = own.filter(|own| own.is_within(&external));
        let detail =
            |own| format!("a zone for {external} would shadow the cluster's own domain, {own}. Use one beside it.");
        found.add(shadowed.map(|own| Diagnostic::invalid(detail(own)).at(HostedCluster::EXTERNAL_DNS_DOMAIN)));
    }
    found
}

/// The cluster's name, and the domain that its endpoints are published in.
fn external_names(config: &Draft<HostedCluster>) -> Option<(DnsLabel, DomainName)> {
    config.get(HostedCluster::NAME).zip(config.get(HostedCluster::EXTERNAL_DNS_DOMAIN).flatten())
}

/// An error at an attribute of the `azure` block.
fn within(detail: &str, name: &str) -> Diagnostic {
    Diagnostic::invalid(detail).at(name).at(HostedCluster::AZURE)
}
