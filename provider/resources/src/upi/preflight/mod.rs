//! `data "upi_preflight"`.

mod dns;

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use async_trait::async_trait;
use engine::values::GoDuration;
use engine::{Context, DataSource};
use futures::future::join_all;
use schema::{Diagnostic, ErrorKind, Result, Schema};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::records;
use super::site::Site;

/// Checks, from the machine that runs the CLI, that DNS answers for the cluster in both directions and that the load
/// balancer listens. It fails with every mismatch at once.
#[derive(Debug, Schema)]
pub struct Preflight {
    /// The `inventory` output of a `upi_inventory`.
    inventory: Site,
    /// The DNS server to ask. By default, each of the inventory's `dns_servers`, or if there are none, the first DNS
    /// server of the machine that runs the CLI.
    dns_server: Option<IpAddr>,
    /// The DNS server's port.
    #[schema(default = 53, min = 1)]
    dns_port: u16,
    /// The load balancer's ports that must accept a connection. Outside the machine network, a firewall may hide 22623.
    #[schema(default = [80, 443, 6443, 22623])]
    ports: BTreeSet<u16>,
    /// How long to wait for each answer or connection.
    #[schema(default = "3s")]
    timeout: GoDuration,
}

#[derive(Schema)]
pub struct Checked {
    /// How many DNS records were found to be right.
    records_checked: u32,
    /// The load balancer's addresses and ports that accepted a connection.
    endpoints_checked: Vec<String>,
}

#[async_trait]
impl DataSource for Preflight {
    const TYPE: &'static str = "upi_preflight";
    type Outputs = Checked;

    async fn read(&self, _: &Context) -> Result<Checked> {
        let (site, patience) = (&self.inventory, self.timeout.0);
        let records = records::of(site);
        let servers = match self.dns_server {
            Some(server) => vec![server],
            None if site.dns_servers.is_empty() => dns::system_servers()?,
            None => site.dns_servers.clone(),
        };
        let servers = servers.into_iter().map(|server| SocketAddr::new(server, self.dns_port));
        let endpoints =
            site.load_balancers.iter().flat_map(|it| self.ports.iter().map(|port| SocketAddr::new(*it, *port)));
        let endpoints: Vec<_> = endpoints.collect();
        let (wrong, closed) = futures::join!(
            join_all(servers.map(|server| dns::mismatches(server, site, &records, patience))),
            join_all(endpoints.iter().map(|endpoint| refusal(*endpoint, patience))),
        );
        let problems: Vec<_> = wrong.into_iter().flatten().chain(closed.into_iter().flatten()).collect();
        if !problems.is_empty() {
            let advice = "The inventory's `files` and `dns_records` hold what the servers must have.";
            let summary = format!("The network is not ready for {}", site.domain());
            return Err(Diagnostic::error(summary, format!("  {}\n\n{advice}", problems.join("\n  ")))
                .of_kind(ErrorKind::NeedsAttention));
        }
        Ok(Checked {
            records_checked: records.len().try_into().unwrap_or(u32::MAX),
            endpoints_checked: endpoints.iter().map(ToString::to_string).collect(),
        })
    }
}

async fn refusal(endpoint: SocketAddr, patience: Duration) -> Option<String> {
    let cause = timeout(patience, TcpStream::connect(endpoint)).await.unwrap_or_else(|late| Err(late.into())).err()?;
    // A reset proves that HAProxy listens: it resets connections to the machine config server from outside the machine
    // network.
    let listens = cause.kind() == io::ErrorKind::ConnectionReset;
    (!listens).then(|| format!("The load balancer takes no connection at {endpoint}: {}.", cause.kind()))
}
