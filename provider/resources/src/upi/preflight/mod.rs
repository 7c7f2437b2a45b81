//! `data "upi_preflight"`.

mod dns;
mod served;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use async_trait::async_trait;
use engine::values::{FolderUrl, GoDuration};
use engine::{Context, DataSource};
use futures::future::join_all;
use schema::{Diagnostic, ErrorKind, Remedy, Result, Schema};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::records;
use super::site::{Phase, Site};

/// Checks, from the machine that runs the CLI, that DNS answers for the cluster in both directions, that the load
/// balancer listens, and optionally that the web server has the right Ignition files. It reports every problem at once:
/// as an error while `phase` is `bootstrap`, and as a warning once it is `installed`.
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
    /// The `base_url` of the `upi_ignition`, to check the files that are served there. The CLI must run in the machine
    /// network. A `bootstrap.ign` that is refused counts as correct, and once `phase` is `installed` it must be gone.
    #[schema(requires(ignition_hashes))]
    base_url: Option<FolderUrl>,
    /// The `ignition_hashes` of the `upi_ignition`.
    #[schema(requires(base_url))]
    ignition_hashes: BTreeMap<String, String>,
    /// How long to wait for each answer or connection.
    #[schema(default = "3s")]
    timeout: GoDuration,
}

#[derive(Schema)]
pub struct Checked {
    /// How many DNS records were checked.
    records_checked: u32,
    /// The load balancer's addresses and ports that were checked.
    endpoints_checked: Vec<String>,
    /// What was found to be wrong. While `phase` is `bootstrap` this is empty, because any problem is an error.
    problems: Vec<String>,
}

#[async_trait]
impl DataSource for Preflight {
    const TYPE: &'static str = "upi_preflight";
    type Outputs = Checked;

    async fn read(&self, cx: &Context) -> Result<Checked> {
        let (site, patience) = (&self.inventory, self.timeout.0);
        let records = records::of(site);
        let servers = match self.dns_server {
            Some(server) => vec![server],
            None if site.dns_servers.is_empty() => dns::system_servers()?,
            None => site.dns_servers.clone(),
        };
        let servers = servers.into_iter().map(|server| SocketAddr::new(server, self.dns_port));
        // A single node that has the load balancer's address answers only once it is installed.
        let is_installed = site.phase == Phase::Installed;
        let addresses = if is_installed { site.load_balancers.clone() } else { site.haproxy_addresses() };
        let endpoints = addresses.iter().flat_map(|it| self.ports.iter().map(|port| SocketAddr::new(*it, *port)));
        let endpoints: Vec<_> = endpoints.collect();
        let (wrong, closed, misserved) = futures::join!(
            join_all(servers.map(|server| dns::mismatches(server, site, &records, patience))),
            join_all(endpoints.iter().map(|endpoint| refusal(*endpoint, patience))),
            join_all(self.base_url.iter().map(|url| served::mismatches(
                url,
                &self.ignition_hashes,
                site.phase,
                patience
            ))),
        );
        let problems: Vec<_> =
            wrong.into_iter().chain(misserved).flatten().chain(closed.into_iter().flatten()).collect();
        if !problems.is_empty() {
            let advice = "The inventory's `files` and `dns_records` hold what the servers must have.";
            let summary = format!("The network is not ready for {}", site.domain());
            let detail = format!("  {}\n\n{advice}", problems.join("\n  "));
            // Every plan reads a data source, a destroy's too, and by then the helper may be gone.
            if !is_installed {
                return Err(Diagnostic::error(summary, detail)
                    .of_kind(ErrorKind::NeedsAttention)
                    .with_remedy(Remedy::DeleteRegardless));
            }
            cx.report(Diagnostic::warning(summary, detail));
        }
        Ok(Checked {
            records_checked: records.len().try_into().unwrap_or(u32::MAX),
            endpoints_checked: endpoints.iter().map(ToString::to_string).collect(),
            problems,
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
