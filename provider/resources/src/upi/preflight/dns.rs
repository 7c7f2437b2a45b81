//! Compares what a DNS server answers with a site's records.
//!
//! The questions go straight to the server. The system's resolver would answer some of them from its cache or from
//! `/etc/hosts`.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use hickory_resolver::config::{NameServerConfig, ResolverOpts};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::xfer::FirstAnswer;
use hickory_resolver::net::{DnsHandle, NetError};
use hickory_resolver::proto::op::{DnsRequestOptions, Query};
use hickory_resolver::proto::rr::{Name, RecordType};
use hickory_resolver::system_conf::read_system_conf;
use hickory_resolver::{NameServerPool, PoolContext, TlsConfig};
use schema::{Diagnostic, ErrorKind, Result};

use crate::upi::records::{self, Record, RecordKind};
use crate::upi::site::Site;

const AT_ONCE: usize = 16;
/// A name that only the wildcard covers.
const ANY_ROUTE: &str = "upi-preflight";

type Client = NameServerPool<TokioRuntimeProvider>;

pub fn system_servers() -> Result<Vec<IpAddr>> {
    let unknown = |error| {
        Diagnostic::error(
            "No DNS server",
            format!("This machine's DNS server is not known: {error}. Set `dns_server`."),
        )
        .of_kind(ErrorKind::Invalid)
    };
    Ok(read_system_conf().map_err(unknown)?.0.name_servers().iter().take(1).map(|server| server.ip).collect())
}

pub async fn mismatches(server: SocketAddr, site: &Site, records: &[Record], patience: Duration) -> Vec<String> {
    let client = match connect(server, site, patience).await {
        Ok(client) => client,
        Err(error) => {
            return vec![format!("The DNS server at {server} does not answer for {}: {error}.", site.domain())];
        }
    };
    let mut expected = BTreeMap::<_, BTreeSet<_>>::new();
    for record in records {
        expected.entry((record.kind, record.name.clone())).or_default().insert(record.value.clone());
    }
    let own_names: BTreeSet<_> =
        records::named_by_reverse_lookup(site).into_iter().map(records::reverse_name).collect();
    let (client, own_names) = (&client, &own_names);
    let checks = expected.into_iter().map(|((kind, name), expected)| async move {
        // The load balancer's address may have further PTR records. A node's address may not, because the node might
        // take the wrong name.
        let exact = kind != RecordKind::Ptr || own_names.contains(&name);
        let found = match ask(client, &name.replace('*', ANY_ROUTE), kind).await {
            Ok(found) if found == expected || !exact && found.is_superset(&expected) => return None,
            Ok(found) if found.is_empty() => "has no such record".to_owned(),
            Ok(found) => format!("answers {}", listed(found)),
            Err(error) => format!("fails: {error}"),
        };
        Some(format!("{name} {kind} must be {}, and {server} {found}", listed(expected)))
    });
    let verdicts: Vec<_> = stream::iter(Vec::from_iter(checks)).buffered(AT_ONCE).collect().await;
    verdicts.into_iter().flatten().collect()
}

/// Connects and asks one question, so that a silent server is reported once and not after a timeout for every record.
async fn connect(server: SocketAddr, site: &Site, patience: Duration) -> Result<Client, NetError> {
    let mut config = NameServerConfig::udp_and_tcp(server.ip());
    config.connections.iter_mut().for_each(|connection| connection.port = server.port());
    let mut options = ResolverOpts::default();
    options.timeout = patience;
    let context = Arc::new(PoolContext::new(options, TlsConfig::new()?));
    let client = Client::from_config([config], context, TokioRuntimeProvider::default());
    ask(&client, &format!("{}.", site.full_name("api")), RecordKind::A).await?;
    Ok(client)
}

/// The values of type `kind` in the server's answer. CNAME records in the answer are passed over.
async fn ask(client: &Client, name: &str, kind: RecordKind) -> Result<BTreeSet<String>, NetError> {
    let kind = match kind {
        RecordKind::A => RecordType::A,
        RecordKind::Aaaa => RecordType::AAAA,
        RecordKind::Ptr => RecordType::PTR,
    };
    let query = Query::query(Name::from_ascii(name)?, kind);
    match client.lookup(query, DnsRequestOptions::default()).first_answer().await {
        Ok(reply) => {
            let answers = reply.answers.iter().filter(|answer| answer.record_type() == kind);
            Ok(answers.map(|answer| answer.data.to_string().to_ascii_lowercase()).collect())
        }
        Err(error) if error.is_no_records_found() => Ok(BTreeSet::new()),
        Err(error) => Err(error),
    }
}

fn listed(values: BTreeSet<String>) -> String {
    Vec::from_iter(values).join(" and ")
}
