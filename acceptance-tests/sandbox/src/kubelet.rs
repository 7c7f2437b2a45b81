//! A node whose kubelet does nothing but forward ports, by the WebSocket protocol `v4.channel.k8s.io`.
//!
//! Its pods share the host's network, so a pod's port is that port on loopback.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use futures::{SinkExt, StreamExt};
use http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, UPGRADE};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use crate::Cluster;
use crate::https::{Request, Response, Server};
use crate::kinds::NODE;
use crate::pki::SERVER_NAMES;

const PROTOCOL: &str = "v4.channel.k8s.io";

// Each message starts with its channel's number.
const DATA: u8 = 0;
const ERROR: u8 = 1;

/// Serves until it is dropped.
pub struct Kubelet {
    forwarded: Arc<Mutex<Vec<String>>>,
    _server: Server,
}

impl Kubelet {
    /// Also creates its Node, by which the API server finds it.
    pub fn start(cluster: &Cluster, node: &str) -> Result<Self> {
        let forwarded = Arc::<Mutex<Vec<String>>>::default();
        let record = Arc::clone(&forwarded);
        let identity = cluster.authority().server(&SERVER_NAMES)?;
        let server = Server::start(&identity, move |request| std::future::ready(upgrade(request, &record)))?;
        cluster.create(&NODE.key("", node).object(json!({"status": {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.port()}},
        }})))?;
        Ok(Self { forwarded, _server: server })
    }

    /// The pod of each connection so far, as `namespace/name`.
    pub fn forwarded(&self) -> Vec<String> {
        self.forwarded.lock().unwrap().clone()
    }
}

fn upgrade(mut request: Request, forwarded: &Mutex<Vec<String>>) -> Result<Response> {
    let pod = request.uri().path().strip_prefix("/portForward/").context("only port forwarding is served")?.to_owned();
    let port = request.uri().query().and_then(|query| query.strip_prefix("port=")).context("no port")?.parse()?;
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    ensure!(header(SEC_WEBSOCKET_PROTOCOL).split(',').any(|offer| offer.trim() == PROTOCOL), "no protocol in common");
    let response = http::Response::builder()
        .status(http::StatusCode::SWITCHING_PROTOCOLS)
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_ACCEPT, derive_accept_key(header(SEC_WEBSOCKET_KEY).as_bytes()))
        .header(SEC_WEBSOCKET_PROTOCOL, PROTOCOL);
    forwarded.lock().unwrap().push(pod.clone());
    tokio::spawn(forward(hyper::upgrade::on(&mut request), pod, port));
    Ok(response.body(Default::default())?)
}

async fn forward(upgraded: OnUpgrade, pod: String, port: u16) -> Result<()> {
    let mut socket = WebSocketStream::from_raw_socket(TokioIo::new(upgraded.await?), Role::Server, None).await;
    let message = |channel: u8, content: &[u8]| Message::binary([&[channel], content].concat());
    // Both channels open with the port's number, before the pod is tried.
    for channel in [DATA, ERROR] {
        socket.send(message(channel, &port.to_le_bytes())).await?;
    }
    match TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await {
        Err(error) => {
            socket
                .send(message(ERROR, format!("error forwarding port {port} to pod {pod}: {error}").as_bytes()))
                .await?
        }
        Ok(mut target) => {
            let mut buffer = vec![0; 32 * 1024];
            loop {
                tokio::select! {
                    read = target.read(&mut buffer) => match read? {
                        0 => break,
                        length => socket.send(message(DATA, &buffer[..length])).await?,
                    },
                    received = socket.next() => match received.transpose()? {
                        Some(Message::Binary(bytes)) if bytes.first() == Some(&DATA) => target.write_all(&bytes[1..]).await?,
                        Some(Message::Close(_)) | None => break,
                        Some(_) => {}
                    },
                }
            }
        }
    }
    Ok(socket.close(None).await?)
}
