//! A port on loopback that leads to a hosted cluster's API server, through the management cluster's port forwarding.

use std::fmt::Display;
use std::net::Ipv4Addr;

use engine::kubernetes::{Cluster, Kind, Object, SERVICE};
use engine::values::find;
use http::StatusCode;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::Portforwarder;
use kube::client::UpgradeConnectionError;
use schema::{Diagnostic, ErrorKind, Result};
use serde_json::Value as Json;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

const POD: Kind = Kind::new("v1", "Pod", "pods");

/// Dropping it closes the port and every connection.
pub struct Tunnel {
    port: u16,
    _tasks: JoinSet<()>,
}

#[derive(Clone)]
struct Destination {
    cluster: Cluster,
    /// The control plane's namespace.
    namespace: String,
}

impl Tunnel {
    pub async fn open(cluster: Cluster, namespace: String) -> Result<Self> {
        let destination = Destination { cluster, namespace };
        // Tried once now, since a failure later shows only as a reset connection in another provider.
        destination.connect().await?.0.abort();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failure)?;
        let port = listener.local_addr().map_err(failure)?.port();
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((connection, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                connections.spawn(destination.clone().relay(connection));
            }
        });
        Ok(Self { port, _tasks: tasks })
    }

    /// The API server's certificate is valid for `localhost`.
    pub fn url(&self) -> String {
        format!("https://localhost:{}", self.port)
    }
}

impl Destination {
    async fn relay(self, mut connection: TcpStream) {
        let relayed = async {
            let (mut forwarder, port) = self.connect().await?;
            let mut remote = forwarder.take_stream(port).ok_or_else(|| failure("the port is not forwarded"))?;
            let copied = tokio::io::copy_bidirectional(&mut connection, &mut remote).await;
            forwarder.abort();
            copied.map_err(failure)
        };
        if let Err(error) = relayed.await {
            tracing::warn!("{error}");
        }
    }

    /// The pod is chosen anew each time, as the Service would, so that the tunnel outlives a rollout.
    async fn connect(&self) -> Result<(Portforwarder, u16)> {
        let key = SERVICE.key(&self.namespace, "kube-apiserver");
        let service = self.cluster.get(&key).await?.ok_or_else(|| failure(format!("{key} does not exist")))?;
        let selector = service.at("spec.selector").as_object().into_iter().flatten();
        let query = selector.fold(POD.all().within(&self.namespace), |query, (label, value)| {
            query.labelled(label, value.as_str().unwrap_or_default())
        });
        let pods = self.cluster.list(&query).await?;
        let mut ready =
            pods.iter().filter(|pod| !pod.is_terminating() && pod.condition("Ready").is_some_and(|c| c.is_true()));
        let target = ready.find_map(|pod| Some((pod, target_port(&service, pod)?)));
        let (pod, port) = target.ok_or_else(|| failure(format!("{key} has no ready pod")))?;
        let api = Api::<Pod>::namespaced(self.cluster.client().await?, &self.namespace);
        let refused = |error| match error {
            kube::Error::UpgradeConnection(UpgradeConnectionError::ProtocolSwitch(StatusCode::FORBIDDEN)) => failure(
                format!("The user needs the right to `get` and `create` pods/portforward in {}", self.namespace),
            )
            .of_kind(ErrorKind::Denied),
            error => failure(format!("The management cluster cannot reach {}: {error}", pod.key)),
        };
        Ok((api.portforward(&pod.key.name, &[port]).await.map_err(refused)?, port))
    }
}

fn target_port(service: &Object, pod: &Object) -> Option<u16> {
    let number = match service.at("spec.ports.0.targetPort") {
        name @ Json::String(_) => {
            let mut ports = pod
                .items("spec.containers")
                .iter()
                .filter_map(|container| find(container, "ports").as_array())
                .flatten();
            find(ports.find(|port| find(port, "name") == name)?, "containerPort")
        }
        number => number,
    };
    number.as_u64()?.try_into().ok()
}

fn failure(cause: impl Display) -> Diagnostic {
    Diagnostic::error("Cannot forward to the hosted cluster", format!("{cause}.")).of_kind(ErrorKind::Unreachable)
}
