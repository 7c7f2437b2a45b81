//! An inventory of many hosts, and the check of its records against a real DNS server.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use acceptance_tests::{Object, Running, Test, find_system_program};
use anyhow::Result;

use crate::measure;
use crate::options::Options;
use crate::report::{self, Row};

pub fn compare(options: &Options) -> Result<()> {
    for &hosts in &options.hosts {
        for &cli in &options.clis {
            let test = Test::offline(cli);
            test.config(include_str!("inventory.tf")).env("TF_VAR_hosts", hosts.to_string());
            let row = |name| {
                anyhow::Ok(Row {
                    name,
                    measurement: measure::repeat(options.runs, || measure::configuration(&test, &|| 0))?,
                })
            };
            let alone = row("upi_inventory")?;
            let checked = serve_dns(&test)?.map(|_server| row("with upi_preflight")).transpose()?;
            report::print(
                &format!("An inventory of {hosts} hosts, {}", cli.program()),
                &alone,
                None,
                checked.as_slice(),
            );
        }
    }
    Ok(())
}

/// Starts dnsmasq on the inventory's own file, and points the configuration at it.
fn serve_dns(test: &Test) -> Result<Option<Running>> {
    let Some(dnsmasq) = find_system_program("dnsmasq") else { return Ok(None) };
    test.run(&["apply", "-auto-approve", "-json"]).expect_success();
    let file = test.write("dnsmasq.conf", test.state("upi_inventory.okd").text("/files/dnsmasq.conf"));
    test.write("terraform.tfstate", "");

    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    let mut command = Command::new(dnsmasq);
    command.args(["--no-daemon", "--no-resolv", "--no-hosts", "--bind-interfaces", "--listen-address=127.0.0.1"]);
    command.args([format!("--port={port}"), format!("--conf-file={}", file.display())]);
    let mut server = Running::start(command);
    server.until("dnsmasq listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    test.env("TF_VAR_dns_port", port.to_string());
    Ok(Some(server))
}
