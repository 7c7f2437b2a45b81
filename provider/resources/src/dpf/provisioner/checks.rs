//! Checks that need no cluster. Most find mistakes that the CRD accepts, and on which the operator would then wait for
//! ever.

use std::net::Ipv4Addr;

use engine::values::{DnsLabel, DomainName, ReleaseImage};
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind};

use super::settings::Reference;
use super::{Provisioner, Status};
use crate::hosted::{Availability, check_move};

pub fn has_top_level_domain(domain: &DomainName) -> Result<(), String> {
    let rule = "must have two or more labels, and the last must be two or more letters, as in example.com.";
    domain.is_qualified().then_some(()).ok_or_else(|| rule.to_owned())
}

/// Refuses a tag with which the provisioner would never become ready. The operator strips the architectures that it
/// knows from the tag, and waits until the cluster reports exactly the rest as its version.
pub fn can_become_ready(release: &ReleaseImage) -> Result<(), String> {
    match release.tag() {
        Some(tag) if release.version().is_none() || tag.ends_with("-aarch64") => Err(format!(
            "with the tag {tag}, the operator would never report the cluster ready. Use a digest, or the version \
             followed by -multi, -arm64 or -x86_64."
        )),
        _ => Ok(()),
    }
}

pub fn is_given_if_needed(address: &Option<Ipv4Addr>, availability: &Availability) -> Result<(), String> {
    if address.is_none() && *availability == Availability::HighlyAvailable {
        return Err("is required, unless `control_plane_availability` is SingleReplica.".into());
    }
    Ok(())
}

pub fn is_elsewhere(dpu_cluster: &Reference, namespace: &DnsLabel) -> Result<(), String> {
    if dpu_cluster.namespace == *namespace {
        return Err(format!(
            "cannot be in the provisioner's own namespace, {namespace}: the kubeconfig Secrets of both have the same \
             name, so the DPUCluster's would never be written."
        ));
    }
    Ok(())
}

/// Checks that a new release is a supported upgrade, and that `machine_os_url` does not stay at the old release. The
/// operator checks neither.
pub fn upgrade(prior: &Provisioner, status: &Draft<Status>, next: &Draft<Provisioner>) -> Diagnostics {
    let mut found = Diagnostics::default();
    let Some(release) = next.get(Provisioner::RELEASE_IMAGE).filter(|release| *release != prior.release_image) else {
        return found;
    };
    let running = status.get(Status::VERSION).flatten();
    let allowed = next.get(Provisioner::ALLOW_UNSUPPORTED_UPGRADE).is_none_or(|allowed| allowed == Some(true));
    let refusal = check_move(running.as_deref(), release.version(), allowed);
    found.add(refusal.map(|refusal| refusal.at(Provisioner::RELEASE_IMAGE)));
    let versions = running.zip(release.version());
    let stays_pinned =
        prior.machine_os_url.is_some() && next.get(Provisioner::MACHINE_OS_URL) == Some(prior.machine_os_url.clone());
    if stays_pinned && versions.is_none_or(|(running, wanted)| running != wanted.to_string()) {
        let detail =
            "pins the DPUs to the image of the old release. Change or remove it together with `release_image`.";
        found.add(
            Diagnostic::error("The machine image would stay behind", detail)
                .of_kind(ErrorKind::Invalid)
                .at(Provisioner::MACHINE_OS_URL),
        );
    }
    found
}
