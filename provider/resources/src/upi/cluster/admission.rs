//! Decides which certificate requests to approve, from all the requests and the Nodes that exist.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use engine::kubernetes::{NODE, Object, Snapshot};
use engine::values::{DnsLabel, GoDuration};
use jiff::Timestamp;

use super::REQUEST;
use super::request::{self, Claim, Round};
use crate::upi::site::Site;

/// Nothing is approved while the pending requests of the last hour outnumber the hosts by more than this margin.
const FLOOD_MARGIN: usize = 100;
const FLOOD_WINDOW: Duration = Duration::from_hours(1);

pub struct Approval<'a> {
    pub request: &'a Object,
    pub host: &'a DnsLabel,
    pub round: Round,
}

pub struct Admission<'a> {
    site: &'a Site,
    /// The Nodes that are hosts of the inventory.
    pub nodes: BTreeMap<&'a DnsLabel, &'a Object>,
    pub approvals: Vec<Approval<'a>>,
    /// By the request's name, why each pending request that is not approved stays pending.
    pub refusals: BTreeMap<String, String>,
    /// For each host and round, when the newest approved request was made. Requests that other people approved count
    /// too.
    approved: BTreeMap<(&'a DnsLabel, Round), Timestamp>,
}

impl<'a> Admission<'a> {
    pub fn new(site: &'a Site, live: &'a Snapshot, max_age: Duration, now: Timestamp) -> Self {
        let nodes = live.all(NODE).filter_map(|node| Some((request::host_named(site, &node.key.name)?.0, node)));
        let (approvals, refusals, approved) = Default::default();
        let mut admission = Self { site, nodes: nodes.collect(), approvals, refusals, approved };
        let age = |request: &Object| Duration::try_from(now.duration_since(created(request))).unwrap_or_default();
        let recent = live.all(REQUEST).filter(|request| is_pending(request) && age(request) < FLOOD_WINDOW).count();
        let flooded = recent > site.nodes().count().max(live.all(NODE).count()) + FLOOD_MARGIN;

        // Newest first. A timestamp has whole seconds, so the version breaks ties.
        let mut requests: Vec<_> = live.all(REQUEST).collect();
        let version = |request: &Object| request.text("metadata.resourceVersion").and_then(|it| it.parse::<u64>().ok());
        requests.sort_by_cached_key(|request| std::cmp::Reverse((created(request), version(request))));
        let mut answered = BTreeSet::new();
        for request in requests.into_iter().filter(|request| is_pending(request) || is_approved(request)) {
            let examined = request::examine(request, site);
            if is_approved(request) {
                if let Ok(Claim { round, host, .. }) = examined {
                    admission.approved.entry((host, round)).or_insert(created(request));
                    answered.insert((host, round));
                }
                continue;
            }
            let verdict =
                examined.and_then(|Claim { round, host, node_name }| match (round, admission.nodes.get(host)) {
                    (Round::Client, Some(node)) => Err(format!(
                        "{} exists. If the host was reinstalled, delete that Node yourself and apply again",
                        node.key
                    )),
                    (Round::Client, None) if age(request) > max_age => {
                        Err(format!("it is older than `max_request_age`, {}", GoDuration(max_age)))
                    }
                    // A request to join does not prove which machine sent it, so only the host's newest is approved.
                    (Round::Client, None) if !answered.insert((host, round)) => {
                        Err(format!("{host} has a newer request"))
                    }
                    (Round::Serving, _) if live.get(&NODE.named(&node_name)).is_none() => {
                        Err(format!("there is no Node {node_name}"))
                    }
                    _ if flooded => {
                        Err(format!("{recent} requests of the last hour are pending, far more than there are hosts"))
                    }
                    _ => Ok(Approval { request, host, round }),
                });
            match verdict {
                Ok(approval) => admission.approvals.push(approval),
                Err(why) => drop(admission.refusals.insert(request.key.name.clone(), format!("{why}."))),
            }
        }
        admission
    }

    /// The hosts that have no Node.
    pub fn absent(&self) -> impl Iterator<Item = &'a DnsLabel> {
        self.site.nodes().map(|(host, _)| host).filter(|host| !self.nodes.contains_key(host))
    }

    pub fn was_admitted(&self, host: &DnsLabel) -> bool {
        self.approved.contains_key(&(host, Round::Client))
    }

    /// Whether a serving request of the host has been approved since it last asked to join.
    pub fn serves(&self, host: &DnsLabel) -> bool {
        let [joined, serving] = [Round::Client, Round::Serving].map(|round| self.approved.get(&(host, round)));
        serving.is_some() && serving >= joined
    }
}

fn created(request: &Object) -> Timestamp {
    request.text("metadata.creationTimestamp").and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn is_pending(request: &Object) -> bool {
    ["Approved", "Denied", "Failed"].iter().all(|outcome| request.condition(outcome).is_none())
}

fn is_approved(request: &Object) -> bool {
    request.is("Approved") && request.condition("Failed").is_none()
}
