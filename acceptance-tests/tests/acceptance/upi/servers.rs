//! The inventory's files, in the programs that they are for.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use acceptance_tests::*;

use super::{inventory, numbered};

/// Writes an inventory's files into the folder of its name, and gives their paths there.
fn unpack(test: &Test, name: &str) -> Vec<String> {
    let state = test.state(&format!("upi_inventory.{name}"));
    let files = state["files"].as_object().unwrap();
    files.iter().for_each(|(path, text)| drop(test.write(&format!("{name}/{path}"), text.as_str().unwrap())));
    files.keys().cloned().collect()
}

fn start(test: &Test, folder: &str, name: &str, arguments: &[&str]) -> Running {
    let mut command = Command::new(system_program(name));
    command.args(arguments).current_dir(test.path(folder));
    Running::start(command)
}

#[test]
#[ignore = "needs dnsmasq, haproxy, kea-dhcp4, named-checkconf, named-checkzone"]
fn the_real_programs_accept_the_files_of_every_kind_of_cluster() {
    let roles = ["bootstrap", "control-plane", "control-plane", "control-plane", "worker", "helper"];
    // Names that the programs would otherwise read as keywords or numbers.
    let names = ["boot", "in", "infinite", "12h", "42", "ignore"];
    let hosts = |count: usize, addresses: &dyn Fn(usize) -> String| {
        let block = |index| format!("{}\nmac = \"52:54:00:00:00:0{index}\"", addresses(index + 1));
        Vec::from_iter((0..count).map(|index| (names[index], roles[index], block(index))))
    };
    let services =
        "dns_servers = [\"198.51.100.53\", \"2001:db8::53\"]\nntp_servers = [\"198.51.100.123\", \"2001:db8::123\"]";
    let network =
        |cidr: &str, balancer: &str| format!("machine_network = {cidr:?}\nload_balancer = {balancer:?}\n{services}\n");
    let dual = "machine_network_ipv6 = \"fd10::/112\"\nload_balancer_ipv6 = \"fd10::9\"\ngateway = \"10.0.0.254\"";
    let inventories = [
        ("wide", network("10.0.0.0/13", "203.0.113.9"), hosts(6, &|it| format!("address = \"10.{it}.0.7\""))),
        ("compact", network("10.0.0.64/29", "10.0.0.70"), hosts(4, &|it| format!("address = \"10.0.0.{}\"", 64 + it))),
        ("ipv6", network("fd10::/48", "fd10::9"), hosts(6, &|it| format!("address = \"fd10:0:0:{it}::7\""))),
        (
            "dual",
            network("10.0.0.0/24", "10.0.0.6") + dual,
            hosts(6, &|it| format!("address = \"10.0.0.{it}\"\naddress_ipv6 = \"fd10::{it}\"")),
        ),
        (
            "routed",
            network("10.0.0.0/24", "10.0.0.9")
                + "gateway = \"10.0.0.254\"\npxe = true\nsubnet {\ncidr = \"10.1.0.0/24\"\ngateway = \"10.1.0.1\"\n}",
            hosts(6, &|it| format!("address = \"10.{}.0.{it}\"", u8::from(it == 5))),
        ),
        (
            "single",
            network("10.0.0.7/32", "10.0.0.7") + "phase = \"installed\"",
            vec![("node", "control-plane", "address = \"10.0.0.7\"".into())],
        ),
    ];
    let test = Test::offline(Cli::Tofu);
    test.config(String::from_iter(inventories.iter().map(|(name, settings, hosts)| inventory(name, settings, hosts))))
        .apply();
    for (name, ..) in inventories {
        let check = |program, arguments: &[&str]| start(&test, name, program, arguments).finish().expect_success();
        for path in unpack(&test, name) {
            if let Some(origin) = path.strip_prefix("zones/").and_then(|zone| zone.strip_suffix(".zone")) {
                check("named-checkzone", &["-i", "local", origin, &path]);
            }
        }
        check("named-checkconf", &["named.conf"]);
        check("haproxy", &["-c", "-dW", "-f", "haproxy.cfg"]);
        check("dnsmasq", &["--test", "--conf-file=dnsmasq.conf"]);
        check("kea-dhcp4", &["-t", "kea-dhcp4.conf"]);
    }
}

/// Each CLI has a network of its own, because the load balancer's ports are fixed.
fn preflight_passes_on_the_files_and_names_what_is_then_broken(cli: Cli) {
    let process = std::process::id();
    let subnet = format!("127.{}.{}", 64 + process / 128 % 128, process % 128 * 2 + u32::from(cli == Cli::Tofu));
    let hosts = [
        ("helper", "helper", 9),
        ("boot", "bootstrap", 3),
        ("cp-1", "control-plane", 4),
        ("w1", "worker", 7),
        ("w2", "worker", 8),
    ];
    let declared = numbered(&subnet, "", &hosts);
    let test = Test::offline(cli);
    test.config(&declared).apply();
    unpack(&test, "okd");

    let serve = |name: &str| {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut server = if name == "named" {
            let options = format!(
                "options {{ listen-on port {port} {{ 127.0.0.1; }}; listen-on-v6 {{ none; }}; recursion no; notify no; \
                 dnssec-validation no; pid-file none; session-keyfile none; }};\ncontrols {{ }};\ninclude \"named.conf\";\n"
            );
            test.write("okd/main.conf", options);
            start(&test, "okd", name, &["-g", "-n", "1", "-c", "main.conf"])
        } else {
            let isolated =
                ["--no-daemon", "--no-resolv", "--no-hosts", "--bind-interfaces", "--listen-address=127.0.0.1"];
            start(
                &test,
                "okd",
                name,
                &[&isolated[..], &["--conf-file=dnsmasq.conf", &format!("--port={port}")]].concat(),
            )
        };
        server.until("it listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        test.config(format!(
            "{declared}data \"upi_preflight\" \"okd\" {{\nprovider = hcp\ninventory = upi_inventory.okd.inventory\n\
             dns_server = \"127.0.0.1\"\ndns_port = {port}\n}}\n"
        ));
        server
    };
    let mut haproxy = start(&test, "okd", "haproxy", &["-db", "-f", "haproxy.cfg"]);
    haproxy.until("it listens", || TcpStream::connect((format!("{subnet}.9"), 443)).is_ok());
    for name in ["dnsmasq", "named"] {
        let _server = serve(name);
        test.apply();
        assert_eq!(test.state("data.upi_preflight.okd")["records_checked"], 15);
    }
    drop(haproxy);
    test.plan_fails().assert_error(&["does not answer", &format!("{subnet}.9:6443"), &format!("{subnet}.9:22623")]);

    let origin = format!("{}.in-addr.arpa", Vec::from_iter(subnet.rsplit('.')).join("."));
    let edit = |zone: &str, from: &str, to: &str| {
        let path = test.path(&format!("okd/zones/{zone}.zone"));
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
    };
    edit("okd.example.test", "*.apps", "console.apps");
    edit("okd.example.test", &format!("A {subnet}.7"), &format!("A {subnet}.77"));
    edit("okd.example.test", &format!("api.okd.example.test. IN A {subnet}.9"), "api IN CNAME helper");
    edit(&origin, "PTR w2.okd.example.test.", "PTR w2.okd.example.test");
    edit(&origin, "PTR cp-1.okd.example.test.", "PTR cp-1.okd.example.test.\n4 IN PTR old.example.test.");
    let _server = serve("named");
    let failure = test.plan_fails();
    failure.assert_error(&[
        &format!("*.apps.okd.example.test. A must be {subnet}.9"),
        &format!("answers {subnet}.77"),
        &format!("answers w2.okd.example.test.{origin}."),
        "answers cp-1.okd.example.test. and old.example.test.",
    ]);
    assert_eq!(failure.errors()[0].detail.matches("must be").count(), 4, "{failure}");
}

/// The status with which a web server answers a client at the loopback address `client`.
fn status_for(client: &str, server: SocketAddr, path: &str) -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let mut stream = runtime.block_on(async {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(SocketAddr::new(client.parse().unwrap(), 0)).unwrap();
        socket.connect(server).await.unwrap().into_std().unwrap()
    });
    stream.set_nonblocking(false).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer.split(' ').nth(1).unwrap().to_owned()
}

fn httpd_gives_bootstrap_ign_to_its_host_alone_and_preflight_checks_what_it_serves(cli: Cli) {
    let server = TcpListener::bind("127.0.0.9:0").unwrap().local_addr().unwrap();
    let declared = |phase: &str| {
        let settings = format!("phase = {phase:?}\nweb_port = {}\ninstall_disk = \"/dev/sda\"", server.port());
        numbered("127.0.0", &settings, &[("boot", "bootstrap", 3), ("cp-1", "control-plane", 4)])
            + &format!(
                "resource \"upi_ignition\" \"okd\" {{\nprovider = hcp\ninventory = upi_inventory.okd.inventory\n\
                 directory = \"install\"\nbase_url = \"http://{server}/a%22b\"\npull_secret_wo = var.pull_secret\n}}\n"
            )
    };
    let test = Test::offline(cli);
    test.provide_installer();
    test.config(declared("bootstrap")).apply();

    // httpd gives up root, so its files cannot be in the test's private folder.
    let root = tempfile::tempdir().unwrap();
    fs::set_permissions(root.path(), fs::Permissions::from_mode(0o755)).unwrap();
    for name in ["bootstrap.ign", "master.ign", "worker.ign"] {
        fs::write(root.path().join(name), test.read(&format!("install/{name}"))).unwrap();
        fs::set_permissions(root.path().join(name), fs::Permissions::from_mode(0o644)).unwrap();
    }
    let modules = ["mpm_prefork", "authz_core", "authz_host", "alias"];
    let modules = modules.map(|name| format!("LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"));
    let ours = test
        .state("upi_ignition.okd")
        .text("/files/httpd.conf")
        .replace("/var/www/upi/okd.example.test", root.path().to_str().unwrap());
    let main = format!(
        "{}ServerName helper\nUser nobody\nGroup nogroup\nPidFile httpd.pid\nErrorLog error.log\n{ours}",
        modules.concat()
    );
    test.write("httpd/httpd.conf", main);
    let mut httpd =
        start(&test, "httpd", "apache2", &["-X", "-d", test.path("httpd").to_str().unwrap(), "-f", "httpd.conf"]);
    httpd.until("it listens", || TcpStream::connect(server).is_ok());
    for (client, file, expected) in [
        ("127.0.0.3", "bootstrap.ign", "200"),
        ("127.0.0.4", "bootstrap.ign", "403"),
        ("127.0.0.4", "master.ign", "200"),
        ("127.0.1.4", "master.ign", "403"),
    ] {
        assert_eq!(status_for(client, server, &format!("/a%22b/{file}")), expected, "{file} for {client}");
    }

    // No DNS server listens on this port, so the preflight always has that to report too.
    let checked = |phase| {
        declared(phase)
            + "data \"upi_preflight\" \"okd\" {\nprovider = hcp\ninventory = upi_inventory.okd.inventory\nports = []\n\
                 dns_server = \"127.0.0.9\"\ndns_port = 1\nbase_url = upi_ignition.okd.base_url\n\
                 ignition_hashes = upi_ignition.okd.ignition_hashes\n}\n"
    };
    fs::write(root.path().join("worker.ign"), "{}").unwrap();
    let failure = test.config(checked("bootstrap")).plan_fails();
    failure.assert_error(&["worker.ign is not the file that the installer made", "destroy -refresh=false"]);
    assert_eq!(failure.errors()[0].detail.matches(".ign").count(), 1, "{failure}");

    drop(httpd);
    test.config(checked("installed")).apply().assert_warning(&["master.ign cannot be fetched"]);
    test.destroy();
}

on_both_clis!(
    #[ignore = "needs apache2"]
    httpd_gives_bootstrap_ign_to_its_host_alone_and_preflight_checks_what_it_serves,
    #[ignore = "needs dnsmasq, haproxy, named, port 80"]
    preflight_passes_on_the_files_and_names_what_is_then_broken
);
