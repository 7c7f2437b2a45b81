//! User-provisioned clusters. The API server, the CLIs, HAProxy, BIND, dnsmasq, Kea and httpd are real. The installer, the
//! kubelets and OpenShift's operators are stand-ins.

mod approval;
mod enterprise;
mod ignition;
mod image_registry;
mod installation;
mod inventory;
mod konvoy;
mod servers;
mod workers;

use acceptance_tests::*;

/// An inventory of `okd.example.test`. Each host is a name, a role and the rest of its block.
fn inventory(name: &str, settings: &str, hosts: &[(&str, &str, String)]) -> String {
    let hosts = hosts.iter().map(|(name, role, rest)| format!("host {name:?} {{\nrole = {role:?}\n{rest}\n}}\n"));
    let hosts: String = hosts.collect();
    format!(
        "resource \"upi_inventory\" {name:?} {{\nprovider = hcp\ncluster_name = \"okd\"\nbase_domain = \"example.test\"\n\
         {settings}\n{hosts}}}\n"
    )
}

/// An inventory in the /24 that starts with `subnet`, whose load balancer is number 9. Hosts are given by number.
fn numbered(subnet: &str, settings: &str, hosts: &[(&str, &str, u8)]) -> String {
    let settings = format!("machine_network = \"{subnet}.0/24\"\nload_balancer = \"{subnet}.9\"\n{settings}");
    let block = |number| format!("address = \"{subnet}.{number}\"");
    inventory("okd", &settings, &Vec::from_iter(hosts.iter().map(|&(name, role, number)| (name, role, block(number)))))
}

fn installer_runs(test: &Test) -> usize {
    test.read("installer.log").matches("create ignition-configs").count()
}

fn use_example(test: &Test, name: &str) {
    test.copy_configuration(&sandbox::paths::repository().join("examples").join(name));
}

/// The names of the approved certificate requests, sorted.
fn approved(test: &Test) -> Vec<String> {
    let requests = test.sandbox().list(CERTIFICATE_SIGNING_REQUEST, "").unwrap();
    requests.iter().filter(|request| request.is_true("Approved")).map(|request| request.name().into()).collect()
}

/// The names and addresses that HAProxy sends a port to.
fn members(files: &Value, port: u16) -> Vec<String> {
    let servers = files["haproxy.cfg"].as_str().unwrap().lines().filter_map(|line| line.trim().strip_prefix("server "));
    servers.filter_map(|server| Some(server.split_once(&format!(":{port} "))?.0.to_owned())).collect()
}
