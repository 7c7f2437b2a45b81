//! An HTTPS server on loopback that can go away and come back on the same port.

use std::future::Future;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::body::Body;
use futures::FutureExt;
use futures::future::BoxFuture;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use crate::pki::Identity;
use crate::runtime;

pub type Request = http::Request<hyper::body::Incoming>;
pub type Response = http::Response<Body>;

type Handler = Arc<dyn Fn(Request) -> BoxFuture<'static, Result<Response>> + Send + Sync>;

enum Presence {
    Serving(JoinHandle<()>),
    /// A socket that is bound and does not listen keeps the port, and has connections refused.
    Away(TcpSocket),
}

/// Serves until it is dropped. When its handler fails, the client gets no reply.
pub struct Server {
    port: u16,
    tls: TlsAcceptor,
    handler: Handler,
    presence: std::sync::Mutex<Option<Presence>>,
}

impl Server {
    pub fn start<F>(identity: &Identity, handler: impl Fn(Request) -> F + Send + Sync + 'static) -> Result<Self>
    where
        F: Future<Output = Result<Response>> + Send + 'static,
    {
        let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes())?;
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
        let mut tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)?;
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        let socket = bind(0)?;
        let server = Self {
            port: socket.local_addr()?.port(),
            tls: Arc::new(tls).into(),
            handler: Arc::new(move |request| handler(request).boxed()),
            presence: Some(Presence::Away(socket)).into(),
        };
        server.come_back()?;
        Ok(server)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Cuts every connection and refuses new ones.
    pub fn go_away(&self) -> Result<()> {
        let mut presence = self.presence.lock().unwrap();
        if let Some(Presence::Serving(task)) = presence.take_if(|it| matches!(it, Presence::Serving(_))) {
            task.abort();
            let _ = runtime().block_on(task);
            *presence = Some(Presence::Away(bind_again(self.port)?));
        }
        Ok(())
    }

    pub fn come_back(&self) -> Result<()> {
        let mut presence = self.presence.lock().unwrap();
        if let Some(Presence::Away(socket)) = presence.take_if(|it| matches!(it, Presence::Away(_))) {
            let _runtime = runtime().enter();
            let task = tokio::spawn(accept(socket.listen(1024)?, self.tls.clone(), Arc::clone(&self.handler)));
            *presence = Some(Presence::Serving(task));
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Ok(Some(Presence::Serving(task))) = self.presence.get_mut() {
            task.abort();
        }
    }
}

fn bind(port: u16) -> Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))?;
    Ok(socket)
}

/// A child process that another thread is starting holds a copy of the closed listener, until it runs its program.
fn bind_again(port: u16) -> Result<TcpSocket> {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        match bind(port) {
            Err(_) if Instant::now() < deadline => sleep(Duration::from_millis(10)),
            outcome => return outcome,
        }
    }
}

async fn accept(listener: TcpListener, tls: TlsAcceptor, handler: Handler) {
    // Dropping the set, when this task is aborted, cuts the connections.
    let mut connections = JoinSet::new();
    loop {
        if let Ok((stream, _)) = listener.accept().await {
            connections.spawn(serve(stream, tls.clone(), Arc::clone(&handler)));
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(stream: TcpStream, tls: TlsAcceptor, handler: Handler) -> Result<()> {
    stream.set_nodelay(true)?;
    let stream = TokioIo::new(tls.accept(stream).await?);
    let service = service_fn(move |request| handler(request));
    let builder = auto::Builder::new(TokioExecutor::new());
    builder.serve_connection_with_upgrades(stream, service).await.map_err(anyhow::Error::from_boxed)
}

/// A reply with a JSON body.
pub fn json_response(status: u16, body: &serde_json::Value) -> Result<Response> {
    let builder = http::Response::builder().status(status).header(http::header::CONTENT_TYPE, "application/json");
    Ok(builder.body(body.to_string().into())?)
}
