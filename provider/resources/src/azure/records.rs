//! Keeps a DNS zone from being deleted while it holds records that other people have added.

use engine::Context;
use engine::azure::kind::{PRIVATE_RECORDS, PUBLIC_RECORDS};
use engine::azure::{Key, Object};
use schema::{Diagnostic, Result};

use super::users::would_delete;

/// external-dns marks each of its records with a TXT record, which this file calls a claim. Under HyperShift the claim
/// of `api.x` is named `api-external-dns.x`.
const CLAIM_SUFFIX: &str = "-external-dns";

/// Refuses to delete a public zone that holds records which external-dns did not write. The records of external-dns are
/// no obstacle: they often outlast their cluster, because external-dns is removed before it has cleaned up.
pub async fn refuse_foreign_public(zone: &Key, cx: &Context) -> Result<Option<Diagnostic>> {
    let records = cx.azure()?.list(&PUBLIC_RECORDS, &zone.id).await?.unwrap_or_default();
    Ok(refusal(zone, &records, |record| is_of_external_dns(record, &records)))
}

/// Refuses to delete a cluster's private zone that holds records which its ingress operator did not write.
pub async fn refuse_foreign_private(zone: &Key, infra_id: &str, cx: &Context) -> Result<Option<Diagnostic>> {
    let records = cx.azure()?.list(&PRIVATE_RECORDS, &zone.id).await?.unwrap_or_default();
    let label = format!("kubernetes.io_cluster.{infra_id}");
    Ok(refusal(zone, &records, |record| {
        record.name() == "*.apps" || record.entry("properties.metadata", &label).is_some()
    }))
}

fn refusal(zone: &Key, records: &[Object], is_ours: impl Fn(&Object) -> bool) -> Option<Diagnostic> {
    let came_with_zone = |record: &Object| record.name() == "@" && ["NS", "SOA"].contains(&type_of(record));
    let foreign = records.iter().filter(|record| !came_with_zone(record) && !is_ours(record));
    would_delete(zone, foreign.map(|record| format!("{} record set {}", type_of(record), record.name())))
}

/// The record's type, such as `CNAME`.
fn type_of(record: &Object) -> &str {
    record.text("type").rsplit('/').next().unwrap_or_default()
}

/// Whether the record is a claim of external-dns, or has a claim. Newer versions start a claim's name with the record's
/// type, as in `cname-api-external-dns`.
fn is_of_external_dns(record: &Object, all: &[Object]) -> bool {
    let is_claim = |record: &Object| {
        type_of(record) == "TXT" && record.at("properties").to_string().contains("heritage=external-dns")
    };
    let untyped = match record.name().split_once('.') {
        Some((first, rest)) => format!("{first}{CLAIM_SUFFIX}.{rest}"),
        None => format!("{}{CLAIM_SUFFIX}", record.name()),
    };
    let typed = format!("{}-{untyped}", type_of(record));
    let names_it = |claim: &Object| [&untyped, &typed].iter().any(|name| name.eq_ignore_ascii_case(claim.name()));
    is_claim(record) || all.iter().any(|other| names_it(other) && is_claim(other))
}
