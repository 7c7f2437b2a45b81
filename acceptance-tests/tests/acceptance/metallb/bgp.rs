use acceptance_tests::*;

fn routed(peer: &str, pool: &str) -> String {
    format!(
        r#"variable "password" {{
             default   = "{SECRET_MARKER}\r\n"
             ephemeral = true
           }}
           resource "metallb_bgp_peer" "router" {{
             provider     = hcp
             name         = "router"
             namespace    = local.namespace
             my_asn       = 4200000000
             peer_asn     = 64501
             peer_address = "${{local.subnet}}.1"
             {peer}
           }}
           resource "metallb_pool" "routed" {{
             provider  = hcp
             name      = "routed"
             namespace = local.namespace
             addresses = ["${{local.subnet}}.16/28", "2001:DB8:1::/120"]
             {pool}
           }}
        "#
    )
}

const PEER: &str = r#"
    password_wo   = var.password
    hold_time     = "90s"
    node_selector = { rack = "a" }
    bfd { receive_interval = 200 }"#;

const POOL: &str = r#"
    advertise = ["bgp"]
    bgp {
      peers              = [metallb_bgp_peer.router.name]
      communities        = ["65535:65282", "large:1:2:3"]
      aggregation_length = 28
    }"#;

fn a_pool_is_announced_to_a_peer_whose_password_stays_secret(cli: Cli) {
    let test = Test::new(cli);
    test.config(routed(PEER, POOL)).apply();
    let (peer, secret) = (test.get(BGP_PEER, "router"), test.get(SECRET, "router-bgp-password"));
    assert_eq!((peer.text("/spec/passwordSecret/name"), peer.text("/spec/bfdProfile")), (secret.name(), "router"));
    assert_eq!(
        (secret.text("/type"), secret.secret_data("password")),
        ("kubernetes.io/basic-auth", SECRET_MARKER.into())
    );
    let routes = &test.get(BGP_ADVERTISEMENT, "routed")["spec"];
    assert_eq!((&routes["ipAddressPools"], &routes["peers"]), (&json!(["routed"]), &json!(["router"])));
    assert!(!test.exists(L2_ADVERTISEMENT, "routed"));

    test.patch(BGP_PEER, "router", json!({"spec": {"passwordSecret": null}}));
    test.patch(BGP_ADVERTISEMENT, "routed", json!({"spec": {"peers": null}}));
    test.apply();
    assert_eq!(test.get(BGP_PEER, "router")["spec"], peer["spec"]);
    assert_eq!(test.get(BGP_ADVERTISEMENT, "routed")["spec"], *routes);
    test.env("TF_VAR_password", format!("{SECRET_MARKER}2"));
    test.apply();
    assert_eq!(test.get(SECRET, secret.name()).secret_data("password"), format!("{SECRET_MARKER}2").as_bytes());

    let importer = test.sibling();
    let import =
        |to, name| format!("import {{\nprovider = hcp\nto = {to}.{name}\nid = \"{}/{name}\"\n}}\n", test.namespace);
    importer.config(routed("", "") + &import("metallb_bgp_peer", "router") + &import("metallb_pool", "routed")).apply();
    assert_eq!(test.get(BGP_PEER, "router")["spec"], peer["spec"]);
    assert_eq!(importer.state("metallb_pool.routed")["advertise"], json!(["bgp"]));

    test.config(routed("", "")).apply();
    let spec = &test.get(BGP_PEER, "router")["spec"];
    assert!(
        ["passwordSecret", "bfdProfile", "holdTime", "nodeSelectors"].iter().all(|it| spec[it].is_null()),
        "{spec}"
    );
    assert!([SECRET, BFD_PROFILE, BGP_ADVERTISEMENT].iter().all(|kind| test.names(*kind).is_empty()));
    assert!(test.exists(L2_ADVERTISEMENT, "routed"));
}

fn settings_that_metallb_would_misread_are_refused(cli: Cli) {
    let test = Test::new(cli);
    let peer = "hold_time = \"2s\"\nkeepalive_time = \"5s\"\ninterface = \"eth0\"";
    let outcome = test.config(routed(peer, "advertise = [\"bgp\"]\nbgp {\npeers = []\n}")).validate_fails();
    test.config(routed("", &POOL.replace("= 28", "= 24")))
        .plan_fails()
        .assert_error(&["aggregation_length", "at least 28"]);
    outcome.assert_error_at("hold_time", &["3s"]).assert_error_at("keepalive_time", &["hold_time"]);
    outcome.assert_error(&["peer_address", "interface"]).assert_error_at("peers", &["at least 1"]);
    test.config(routed("keepalive_time = \"500ms\"", ""))
        .validate_fails()
        .assert_error_at("keepalive_time", &["three times", "3s"]);

    let aliased = "advertise = [\"bgp\"]\nbgp {\ncommunities = [\"no-export\"]\n}";
    let outcome = test.config(routed("password_secret_name = \"absent\"", aliased)).apply_fails();
    outcome.assert_error_at("password_secret_name", &["basic-auth"]).assert_error_at("communities", &["no-export"]);
    assert!(test.names(BGP_PEER).is_empty() && test.names(IP_ADDRESS_POOL).is_empty());
}

/// MetalLB's webhook accepts a peer with two passwords, and its speakers then stop loading changes.
#[test]
fn a_password_in_the_peer_itself_stays_until_a_secret_replaces_it() {
    let test = Test::new(Cli::Tofu);
    let address = format!("{}.1", test.subnet);
    let spec = json!({"myASN": 64500, "peerASN": 64501, "peerAddress": address, "password": SECRET_MARKER});
    test.create(BGP_PEER, "router", json!({"spec": spec}));
    let passwords = || {
        let peer = test.get(BGP_PEER, "router");
        ["/spec/password", "/spec/passwordSecret/name"].map(|path| peer.text(path).to_owned())
    };
    let import =
        format!("import {{\nprovider = hcp\nto = metallb_bgp_peer.router\nid = \"{}/router\"\n}}\n", test.namespace);
    test.config(routed("", "") + &import).apply();
    assert_eq!(passwords(), [SECRET_MARKER, ""]);

    test.config(routed("password_wo = var.password", "")).apply();
    assert_eq!(passwords(), ["", "router-bgp-password"]);

    test.create(SECRET, "shared", json!({"type": "kubernetes.io/basic-auth", "stringData": {"password": "other"}}));
    test.config(routed("password_secret_name = \"shared\"", "")).apply();
    test.patch(BGP_PEER, "router", json!({"spec": {"password": SECRET_MARKER}}));
    test.apply();
    assert_eq!(passwords(), ["", "shared"]);
}

const ECHO: &str = "bfd { echo_mode = true }";
const ROUTED: &str = r#"advertise = ["bgp"]"#;

/// MetalLB's webhooks accept both objects, in either order, and its speakers then stop loading changes.
#[test]
fn bfd_echo_and_an_ipv6_pool_are_never_both_written() {
    let test = Test::new(Cli::Terraform);
    let words = ["IPv6", "echo_mode", "BGPPeer", "/router", "IPAddressPool", "/routed"];
    test.config(routed(ECHO, ROUTED)).apply_fails().assert_error(&words);
    assert_ne!(test.exists(BFD_PROFILE, "router"), test.exists(BGP_ADVERTISEMENT, "routed"));

    let on_layer2 = "advertise = [\"l2\"]";
    test.config(routed("", on_layer2)).apply();
    test.config(routed(ECHO, on_layer2)).apply();
    test.config(routed(ECHO, ROUTED)).apply_fails().assert_error_at("addresses", &words);
    assert!(!test.exists(BGP_ADVERTISEMENT, "routed"));

    test.config(routed("bfd {}", &format!("{ROUTED}\ndepends_on = [metallb_bgp_peer.router]"))).apply();
    test.config(routed(ECHO, ROUTED)).apply_fails().assert_error_at("bfd", &words);
    assert!(test.get(BFD_PROFILE, "router")["spec"]["echoMode"].is_null());
}

/// The webhook for pools does not look at advertisements.
#[test]
fn a_pool_is_refused_if_it_is_too_small_for_the_routes_of_an_advertisement_of_all_pools() {
    let test = Test::new(Cli::Tofu);
    test.create(BGP_ADVERTISEMENT, "all", json!({"spec": {"aggregationLength": 24}}));
    let pool = |length: u8| crate::hcl::named_pool("api", &format!(r#"["${{local.subnet}}.0/{length}"]"#), "");
    test.config(pool(28)).apply_fails().assert_error_at("addresses", &["BGPAdvertisement", "/all", "/24"]);
    assert!(!test.exists(IP_ADDRESS_POOL, "api"));
    test.config(pool(24)).apply();
}

on_both_clis!(
    a_pool_is_announced_to_a_peer_whose_password_stays_secret,
    settings_that_metallb_would_misread_are_refused
);
