//! `metallb_bgp_peer`.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{Object, SECRET, Snapshot, mapping};
use engine::values::{DnsLabel, GoDuration, Labels, ObjectName, clean_text, put, text_type};
use engine::{
    Context, Definition, Dependents, Desired, InUse, KubeResource, MainObject, Metadata, Reading, Role, SecretInput,
    Successor, Type, unmanaged_settings,
};
use schema::{Choice, Diagnostics, Draft, Result, Schema, Secret, Since, Value};
use serde_json::{Value as Json, json};

use super::selectors::{NODE_SELECTORS, Selector};
use super::{BFD_PROFILE, BGP_ADVERTISEMENT, BGP_PEER, clusters, selectors, speakers};

const BASIC_AUTH: &str = "kubernetes.io/basic-auth";

const UNNUMBERED_BGP: &[Since] = &[Since::release("the MetalLB of OpenShift 4.19 or later").adds("spec.interface")];

/// A router that MetalLB announces addresses to. A pool is announced if its `advertise` includes `"bgp"`.
#[derive(Clone, Debug, Schema)]
#[schema(exactly_one_of(peer_asn, dynamic_asn), exactly_one_of(peer_address, interface))]
#[schema(at_most_one_of(password_wo, password_secret_name), at_most_one_of(node_selector, nodes))]
pub struct BgpPeer {
    /// The name of the BGPPeer, and of its BFD profile.
    #[schema(identity)]
    name: ObjectName,
    /// The namespace that MetalLB runs in.
    #[schema(identity, default = "metallb-system")]
    namespace: DnsLabel,
    /// The cluster's AS number.
    #[schema(min = 1, at = "spec.myASN")]
    my_asn: u32,
    /// The router's AS number.
    #[schema(min = 1, at = "spec.peerASN")]
    peer_asn: Option<u32>,
    /// Accept the cluster's own AS number from the router, or any other.
    #[schema(at = "spec.dynamicASN")]
    dynamic_asn: Option<DynamicAsn>,
    /// The router's address.
    #[schema(at = "spec.peerAddress")]
    peer_address: Option<IpAddr>,
    /// The nodes' interface on which to find the router, for unnumbered BGP.
    #[schema(min = 1, at = "spec.interface", since = UNNUMBERED_BGP)]
    interface: Option<String>,
    /// The router's port.
    #[schema(min = 1, max = 16384, default = 179, at = "spec.peerPort")]
    peer_port: u16,
    /// The address to connect from. It belongs to one node, so set `node_selector` too.
    #[schema(at = "spec.sourceAddress")]
    source_address: Option<IpAddr>,
    /// The router ID that the nodes present. It must be the same for all peers of a node.
    #[schema(at = "spec.routerID")]
    router_id: Option<Ipv4Addr>,
    /// The nodes' VRF in which to connect.
    #[schema(min = 1, at = "spec.vrf")]
    vrf: Option<String>,
    /// The labels of the nodes that connect. By default, all nodes.
    #[schema(exact)]
    node_selector: Labels,
    /// A set of nodes that connect, for what `node_selector` cannot say. A node must match one of the blocks.
    #[schema(block, at = "spec.nodeSelectors")]
    nodes: Vec<Selector>,
    /// How long a silent session lasts: `0s` for ever, or at least `3s`.
    #[schema(at = "spec.holdTime", check = is_hold_time)]
    hold_time: Option<GoDuration>,
    /// The time between keepalives. By default, a third of `hold_time`.
    #[schema(at = "spec.keepaliveTime", check = is_within_hold_time(hold_time))]
    keepalive_time: Option<GoDuration>,
    /// The time between attempts to connect, in whole seconds.
    #[schema(at = "spec.connectTime", check = is_connect_time)]
    connect_time: Option<GoDuration>,
    /// The router is in another AS, and more than one hop away.
    #[schema(default = false, at = "spec.ebgpMultiHop", check = is_external(my_asn, peer_asn))]
    ebgp_multihop: bool,
    /// Have the router keep its routes while a speaker restarts. A change replaces the peer, and so resets the session.
    #[schema(immutable, default = false, at = "spec.enableGracefulRestart")]
    graceful_restart: bool,
    /// The session's TCP MD5 password. It is kept in the Secret `<name>-bgp-password`. A final newline is dropped.
    password_wo: Option<Secret<Password>>,
    /// An existing Secret in `namespace`, of type `kubernetes.io/basic-auth`, with the key `password`.
    #[schema(exact, at = "spec.passwordSecret.name")]
    password_secret_name: Option<ObjectName>,
    /// Detect a lost router quickly, with BFD.
    #[schema(block)]
    bfd: Option<Bfd>,
    #[schema(flatten)]
    metadata: Metadata,
}

#[derive(Clone, Copy, Debug, Choice)]
enum DynamicAsn {
    #[schema(rename = "internal")]
    Internal,
    #[schema(rename = "external")]
    External,
}

#[derive(Clone, Debug, Schema)]
struct Bfd {
    /// The shortest time between packets that a node accepts, in milliseconds.
    #[schema(min = 10, max = 60000, at = "spec.receiveInterval")]
    receive_interval: Option<u32>,
    /// The shortest time between packets that a node sends, in milliseconds.
    #[schema(min = 10, max = 60000, at = "spec.transmitInterval")]
    transmit_interval: Option<u32>,
    /// How many packets must be lost for the session to end.
    #[schema(min = 2, at = "spec.detectMultiplier")]
    detect_multiplier: Option<u8>,
    /// Send echo packets. This is refused for a peer that is sent a pool with IPv6 addresses.
    #[schema(at = "spec.echoMode")]
    echo_mode: Option<bool>,
    /// The shortest time between echo packets, in milliseconds.
    #[schema(min = 10, max = 60000, at = "spec.echoInterval")]
    echo_interval: Option<u32>,
    /// Wait for the router to begin.
    #[schema(at = "spec.passiveMode")]
    passive_mode: Option<bool>,
    /// The lowest TTL that is accepted, for a router several hops away.
    #[schema(min = 1, max = 254, at = "spec.minimumTtl")]
    minimum_ttl: Option<u8>,
}

text_type!(
    /// A TCP MD5 key, which Linux limits to 80 bytes. MetalLB writes it into one line of FRR's configuration.
    Password,
    |text| {
        let text = clean_text(text)?;
        let password = text.trim_end_matches('\n');
        let valid = (1..=80).contains(&password.len()) && !password.contains(char::is_control);
        valid.then(|| password.to_owned()).ok_or_else(|| "expected one line of 1 to 80 bytes".to_owned())
    }
);

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn is_hold_time(time: &Option<GoDuration>) -> Result<(), String> {
    require(time.is_none_or(|time| time.0.is_zero() || time.0 >= Duration::from_secs(3)), "must be 0s, or at least 3s.")
}

fn is_within_hold_time(time: &Option<GoDuration>, hold_time: &Option<GoDuration>) -> Result<(), String> {
    match (time, hold_time) {
        (None, _) => Ok(()),
        (Some(time), Some(hold_time)) => require(time <= hold_time, "must not exceed `hold_time`."),
        (Some(time), None) => is_hold_time(&Some(GoDuration(time.0.saturating_mul(3))))
            .map_err(|rule| format!("gives a `hold_time` three times as long, which {rule}")),
    }
}

fn is_connect_time(time: &Option<GoDuration>) -> Result<(), String> {
    let valid = time.is_none_or(|time| time.0.subsec_nanos() == 0 && (1..=65535).contains(&time.0.as_secs()));
    require(valid, "must be a whole number of seconds, from 1s to 65535s.")
}

fn is_external(multihop: &bool, my_asn: &u32, peer_asn: &Option<u32>) -> Result<(), String> {
    require(!multihop || *peer_asn != Some(*my_asn), "is for a router in another AS, but `peer_asn` equals `my_asn`.")
}

impl BgpPeer {
    fn password(&self) -> SecretInput {
        let own = self.key().beside(SECRET, &format!("{}-bgp-password", self.name));
        SecretInput::write_only(own, "password", self.password_wo.as_ref().map(|password| &**password.expose()))
            .with("type", BASIC_AUTH.into())
            .or_named(self.password_secret_name.as_ref().filter(|_| self.password_wo.is_none()))
            .optional()
    }

    /// The webhook passes a Secret that cannot be used. MetalLB then ignores this change, and every later one.
    async fn check_password_secret(&self, cx: &Context) -> Result<Diagnostics> {
        let Some(name) = &self.password_secret_name else { return Ok(Diagnostics::default()) };
        let key = self.key().beside(SECRET, name);
        let found = cx.kubernetes()?.list_for_check(&key.clone().into()).await?;
        let usable =
            |secret: &Object| secret.text("type") == Some(BASIC_AUTH) && secret.text("data.password").is_some();
        let detail = format!(
            "{key} must exist, with the type {BASIC_AUTH} and the key `password`. Without it, MetalLB stops loading \
             changes to any of its configuration."
        );
        let unusable = found.is_some_and(|found| !found.iter().any(usable));
        Ok(unusable
            .then(|| cx.error_at_apply("Unusable password Secret", detail).at(Self::PASSWORD_SECRET_NAME))
            .into())
    }

    /// `node_selector` shows only the first of a peer's selectors, and a change to it replaces them all.
    async fn check_selectors(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let replaces_unseen = |prior: &Self| {
            prior.nodes.is_empty() && (prior.node_selector != self.node_selector || !self.nodes.is_empty())
        };
        if !prior.is_some_and(replaces_unseen) {
            return Ok(Diagnostics::default());
        }
        Ok(selectors::warn_of_unseen(self.key(), "To keep them all, write them as `nodes` blocks.", cx).await?.into())
    }

    /// Of a peer's settings, only BFD can conflict with the pools that are announced to it.
    async fn check_bfd(&self, cx: &Context) -> Result<Diagnostics> {
        let Some(bfd) = &self.bfd else { return Ok(Diagnostics::default()) };
        let profile = self.key().beside(BFD_PROFILE, &self.name);
        let changes = [(self.key(), Some(self.render())), (profile, Some(mapping::render(bfd)))];
        Ok(speakers::check(&self.namespace, &changes, cx).await?.at(Bfd::ECHO_MODE).at(Self::BFD))
    }

    /// A password in the object itself gives way to a Secret, since the speakers cannot load a peer that has both.
    fn exact_paths(&self) -> &'static [&'static str] {
        match self.password_wo.is_some() || self.password_secret_name.is_some() {
            true => &["spec.passwordSecret.name", "spec.password"],
            false => &["spec.passwordSecret.name"],
        }
    }
}

#[async_trait]
impl Definition for BgpPeer {
    const TYPE: Type<Self> = Type { in_use: Some(&Users), is_serial: true, ..Type::named("metallb_bgp_peer") };
    type Outputs = ();

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let (mut found, bfd) = futures::try_join!(self.check_password_secret(cx), self.check_bfd(cx))?;
        found.add(bfd);
        found.add(self.check_selectors(prior, cx).await?);
        Ok(found)
    }

    async fn losses(&self, successor: Successor<'_, Self>, cx: &Context) -> Result<Vec<String>> {
        let Successor::Replacement = successor else { return Ok(Vec::new()) };
        unmanaged_settings(self, cx).await
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<BgpPeer> for Users {
    async fn dependents<'a>(&self, bgp_peer: &'a BgpPeer, _: &Context) -> Result<Option<Dependents<'a>>> {
        let is_announced_to_it = |pool: &Object, live: &Snapshot| {
            live.get(&bgp_peer.key()).is_some_and(|peer| speakers::is_announced_to(pool, peer, live))
        };
        let evidence = [BGP_ADVERTISEMENT.all().within(&bgp_peer.namespace), bgp_peer.key().into()];
        Ok(Some(clusters::served_by(&bgp_peer.namespace, is_announced_to_it).reading(evidence)))
    }
}

impl KubeResource for BgpPeer {
    const MAIN: MainObject<Self> =
        MainObject { is_listed: true, exact_paths: Self::exact_paths, ..MainObject::of(BGP_PEER) };

    fn render(&self) -> Json {
        let mut peer = mapping::render(self);
        if let Some(name) = self.password().name() {
            put(&mut peer, "spec.passwordSecret.name", name.into());
        }
        if self.nodes.is_empty() {
            put(&mut peer, NODE_SELECTORS, selectors::render(&self.node_selector));
        }
        let rest = json!({
            "bfdProfile": self.bfd.as_ref().map(|_| &self.name),
            // Older CRDs lack this field, and would refuse even `false`.
            "enableGracefulRestart": self.graceful_restart.then_some(true),
        });
        put(&mut peer, "spec", rest);
        peer
    }

    fn parts(&self, _: &Snapshot) -> Vec<Desired> {
        let profile = self.key().beside(BFD_PROFILE, &self.name);
        let profile = match &self.bfd {
            Some(bfd) => Desired::new(Role::Support, profile, mapping::render(bfd)),
            None => Desired::unwanted(profile),
        };
        vec![self.password().part_or_unwanted(), profile]
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, live: &Snapshot) {
        let uses_blocks = prior.map_or(!selectors::is_plain(main, NODE_SELECTORS), |prior| !prior.nodes.is_empty());
        if uses_blocks {
            reading.inputs.set(Self::NODE_SELECTOR, Labels::default());
        } else {
            reading.inputs.set_raw(Self::NODE_SELECTOR, selectors::read(main, NODE_SELECTORS));
            reading.inputs.set(Self::NODES, Vec::new());
        }
        // Unless the configuration names the peer's own Secret, a reference to it stands for `password_wo`.
        if let Some(password) = prior.map(Self::password).filter(|password| !password.is_handed_over()) {
            password.or_named(None).read_name(&mut reading.inputs, Self::PASSWORD_SECRET_NAME);
        }
        // A profile of another name may serve other peers too, so it is not this resource's.
        let mut bfd = Value::Null;
        if main.text("spec.bfdProfile") == Some(&main.key.name) {
            let mut profile = Draft::<Bfd>::default();
            match live.get(&main.key.beside(BFD_PROFILE, &main.key.name)) {
                Some(found) => mapping::read(&mut profile, found.json()),
                None => profile = prior.and_then(|prior| prior.bfd.as_ref()).map(Draft::from).unwrap_or_default(),
            }
            bfd = profile.into();
        }
        reading.inputs.set_raw(Self::BFD, bfd);
    }
}
