//! The settings of the `kubernetes` block, and the environment.

use std::io;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;

use acceptance_tests::*;
use sandbox::proxy::Proxy;
use sandbox::{Credential, pki};

use super::{EXEC_API, Probe, credential_plugin, exec_credential, kubeconfig, server_settings};
use crate::azure::fixtures::iam;
use crate::hcl::pool;

const NO_BLOCK: &str = "provider \"hcp\" {}\n";

/// An HTTP proxy that tunnels to `port` on loopback, whatever it is asked. Gives its URL and its request lines.
fn tunnelling_proxy(port: u16) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (requests, received) = mpsc::channel();
    std::thread::spawn(move || -> io::Result<()> {
        for client in listener.incoming() {
            let mut client = client?;
            let head = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let _ = requests.send(head.collect::<Vec<_>>().join("\n"));
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            relay(client, port)?;
        }
        Ok(())
    });
    (url, received)
}

/// A SOCKS5 proxy to `port` on loopback, for the user `me` with the password `pw`. Gives its address.
fn socks_proxy(port: u16) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let connect = [&b"\x05\x01\x00\x03\x10api.sandbox.test"[..], &port.to_be_bytes()].concat();
    std::thread::spawn(move || -> io::Result<()> {
        let dialogue: [(&[u8], &[u8]); 3] = [
            (b"\x05\x01\x02", b"\x05\x02"),
            (b"\x01\x02me\x02pw", b"\x01\x00"),
            (&connect, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
        ];
        for client in listener.incoming() {
            let mut client = client?;
            for (expected, reply) in dialogue {
                let mut received = vec![0; expected.len()];
                client.read_exact(&mut received)?;
                assert_eq!(received, expected);
                client.write_all(reply)?;
            }
            relay(client, port)?;
        }
        Ok(())
    });
    address
}

fn relay(client: TcpStream, port: u16) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client)] {
        std::thread::spawn(move || io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write)));
    }
    Ok(())
}

fn every_setting_connects(cli: Cli) {
    let probe = Probe::new(cli);
    let (test, sandbox) = (&probe.0, probe.0.sandbox());
    let (server, token) = (server_settings(sandbox.admin()), format!("token = {:?}\n", sandbox.admin_token()));
    probe.connects("config_raw", "config_raw = file(local.kubeconfig)");
    probe.connects("a path under ~", "config_path = \"~/kubeconfig\"");
    probe.connects("a relative path", "config_path = \"kubeconfig\"");
    probe.connects("a token", &format!("{server}{token}"));
    probe.connects("a token read from a file", &format!("{server}token = \"{}\\n\"", sandbox.admin_token()));

    let pki::Identity { certificate, key } = sandbox.authority().user("me", "system:masters").unwrap();
    let identity = format!("client_certificate = {certificate:?}\nclient_key = {key:?}");
    probe.connects("a client certificate", &format!("{server}{identity}"));
    probe.connects("PEM with CRLF", &format!("{server}{identity}").replace("\\n", "\\r\\n"));

    test.write("credential.json", exec_credential(json!({"token": sandbox.admin_token()})));
    let exec = format!(
        "exec {{\napi_version = {EXEC_API:?}\ncommand = \"sh\"\nargs = [\"-c\", \"sh $PLUGIN\"]\nenv = {{ PLUGIN = {:?} }}\n}}",
        credential_plugin(test)
    );
    probe.connects("a plugin that gives a token", &format!("{server}{exec}"));
    test.write("credential.json", exec_credential(json!({"clientCertificateData": certificate, "clientKeyData": key})));
    probe.connects("a plugin that gives a certificate", &format!("{server}{exec}"));

    let powerless = sandbox.admin().with(Credential::Token("stale".into())).kubeconfig();
    probe.connects("a token over a kubeconfig's", &format!("config_raw = {powerless:?}\n{token}"));
}

fn a_server_name_and_a_proxy_are_honoured(cli: Cli) {
    let probe = Probe::new(cli);
    let (test, sandbox) = (&probe.0, probe.0.sandbox());
    let token = format!("token = {:?}\n", sandbox.admin_token());
    let by_kubeconfig = |server: &sandbox::Access, field: &str, value: &str| {
        let authority = test.write("ca.crt", &server.ca_certificate);
        let cluster = json!({"server": server.url(), "certificate-authority": authority, field: value});
        format!("config_raw = {:?}", kubeconfig(cluster, json!({"token": sandbox.admin_token()})).to_string())
    };

    let named = Proxy::start_as(sandbox, &["api.sandbox.test"]).unwrap();
    let server = server_settings(named.access());
    probe.fails(&format!("{server}{token}"), &["certificate", "tls_server_name"]);
    probe.connects("tls_server_name", &format!("{server}{token}tls_server_name = \"api.sandbox.test\""));
    probe.connects("tls-server-name", &by_kubeconfig(named.access(), "tls-server-name", "api.sandbox.test"));

    let (url, requests) = tunnelling_proxy(sandbox.admin().port);
    let expected = format!("CONNECT 127.0.0.1:{} ", sandbox.admin().port);
    let by_setting = format!("{}{token}proxy_url = {url:?}", server_settings(sandbox.admin()));
    for settings in [by_setting, by_kubeconfig(sandbox.admin(), "proxy-url", &url)] {
        probe.connects("a proxy", &settings);
        assert!(requests.try_iter().filter(|head| head.starts_with(&expected)).count() > 0, "the proxy was passed by");
    }
}

#[test]
fn the_proxy_variables_are_read_as_kubectl_reads_them() {
    let probe = Probe::new(Cli::Terraform);
    let (test, admin) = (&probe.0, probe.0.sandbox().admin());
    let (url, requests) = tunnelling_proxy(admin.port);
    let token = format!("token = {:?}\n", test.sandbox().admin_token());
    let on_loopback = format!("{}{token}", server_settings(admin));
    test.env("HTTPS_PROXY", url.replace("http://", "me:p%40ss@")).env("NO_PROXY", "other.test, 10.0.0.0/8,");

    probe.connects("loopback", &on_loopback);
    assert_eq!(requests.try_iter().count(), 0, "loopback is never proxied");

    // Only the proxy can find this name.
    probe.connects("a proxy with no scheme", &on_loopback.replace("127.0.0.1", "api.sandbox.test"));
    let head = requests.try_recv().unwrap();
    assert!(head.starts_with("CONNECT api.sandbox.test:") && head.contains("Basic bWU6cEBzcw=="), "{head}");

    test.env("HTTPS_PROXY", format!("socks5://me:pw@{}", socks_proxy(admin.port)));
    probe.connects("SOCKS5 with a password", &on_loopback.replace("127.0.0.1", "api.sandbox.test"));

    test.env("NO_PROXY", "*");
    requests.try_iter().for_each(drop);
    probe.connects("proxy_url whatever NO_PROXY says", &format!("{on_loopback}proxy_url = {url:?}"));
    assert!(requests.try_recv().is_ok(), "the proxy was passed by");
    probe.fails(&format!("{on_loopback}proxy_url = \"ftp://127.0.0.1\""), &["proxy_url must be", "socks5://"]);
}

#[test]
fn azure_is_reached_by_the_same_proxy_rules() {
    let test = Test::offline(Cli::Tofu);
    let azure = test.azure_with(azure::Settings::instant());
    let (_, metadata_host) = azure.variables().into_iter().find(|(name, _)| *name == "ARM_METADATA_HOSTNAME").unwrap();
    let port = metadata_host.rsplit_once(':').unwrap().1.parse().unwrap();
    let (url, requests) = tunnelling_proxy(port);
    test.env("https_proxy", url.replace("http://", "me:p%40ss@")).env("HTTPS_PROXY", "").env("NO_PROXY", "other.test,");
    test.config(iam("demo", "common", "")).apply();
    assert_eq!(requests.try_iter().count(), 0, "loopback is never proxied");

    test.env("ARM_METADATA_HOSTNAME", format!("api.sandbox.test:{port}"));
    let (mut apply, mut head) = (test.start_apply(), String::new());
    apply.until("the proxy is asked", || requests.try_recv().map(|received| head = received).is_ok());
    apply.kill();
    assert!(head.starts_with("CONNECT api.sandbox.test:") && head.contains("Basic bWU6cEBzcw=="), "{head}");

    // Only the proxy can find this name, and the simulator's certificate, which is for another, shows that it did.
    test.env("https_proxy", format!("socks5://me:pw@{}", socks_proxy(port)));
    test.plan_fails().assert_error(&["certificate not valid for name", "api.sandbox.test"]);
}

fn the_environment_is_read_only_where_the_manual_says(cli: Cli) {
    let probe = Probe::new(cli);
    let test = &probe.0;
    let proxy = test.proxy();
    let good = test.read("kubeconfig");
    let needs_context = test.write("contexts", good.replace("current-context: sandbox", "current-context: other"));

    test.write(".kube/config", &good);
    probe.connects("an empty block and ~/.kube/config", "");
    test.env("KUBECONFIG", test.path("kubeconfig"));
    proxy.take_requests();
    test.config(pool("") + NO_BLOCK).plan_fails().assert_error(&["kubernetes", "KUBE_CONFIG_PATH"]);
    assert_eq!(proxy.requests().len(), 0, "with no block, kubectl's kubeconfig must not be used");

    test.write(".kube/config", "not: [a kubeconfig");
    probe.connects("an empty block and KUBECONFIG", "");
    test.env("KUBECONFIG", std::env::join_paths([test.path("absent"), test.path("kubeconfig")]).unwrap());
    probe.connects("KUBECONFIG with a file that is absent", "");
    probe.connects("config_context", &format!("config_path = {needs_context:?}\nconfig_context = \"sandbox\""));
    test.env("KUBE_CONFIG_PATH", needs_context).env("KUBE_CTX", "sandbox");
    probe.connects_as("KUBE_CONFIG_PATH and KUBE_CTX", NO_BLOCK);
}

fn a_broken_setting_names_its_cause_and_never_falls_back(cli: Cli) {
    let probe = Probe::new(cli);
    let (test, sandbox) = (&probe.0, probe.0.sandbox());
    let decoy = test.proxy();
    let fallback = test.write(".kube/config", test.read("kubeconfig"));
    test.env("KUBE_CONFIG_PATH", &fallback).env("KUBECONFIG", &fallback);
    let (server, token) = (server_settings(sandbox.admin()), format!("token = {:?}\n", sandbox.admin_token()));
    let stranger =
        sandbox::Access { ca_certificate: pki::Authority::new().unwrap().certificate(), ..sandbox.admin().clone() };
    test.write("garbled", format!("users: [{{token: {SECRET_MARKER}"));
    let nobody = sandbox.user("nobody", "nothing").unwrap().kubeconfig();
    test.write("nobody", nobody);
    let exec = |command: &str| format!("{server}exec {{\napi_version = {EXEC_API:?}\n{command}\n}}");

    probe.fails("config_path = \"no-such-file\"", &["no-such-file"]);
    probe.fails("config_paths = [\"no-such-file\"]", &["no-such-file"]);
    probe.fails("config_path = \"\"", &["config_path"]);
    probe.fails("config_path = \"garbled\"", &["garbled"]);
    probe.fails("config_raw = file(\"garbled\")", &["config_raw"]);
    probe.fails("config_path = local.kubeconfig\nconfig_context = \"typo\"", &["typo"]);
    probe.fails("config_path = \"nobody\"", &["nobody", "forbidden"]);
    probe.fails("in_cluster = true", &["in_cluster"]);
    probe.fails(&format!("{server}token = \"wrong\""), &["Unauthorized"]);
    probe.fails(&format!("{server}client_key = \"x\""), &["client_certificate"]);
    probe.fails(&format!("{}{token}", server_settings(&stranger)), &["certificate"]);
    probe.fails(&exec("command = \"no-such-plugin\""), &["no-such-plugin"]);
    probe.fails(
        &exec("command = \"sh\"\nargs = [\"-c\", \"echo log in $0 >&2; exit 1\", \"first\"]"),
        &["log in first"],
    );
    assert_eq!(decoy.requests().len(), 0);
}

on_both_clis!(
    every_setting_connects,
    a_server_name_and_a_proxy_are_honoured,
    the_environment_is_read_only_where_the_manual_says,
    a_broken_setting_names_its_cause_and_never_falls_back,
);
