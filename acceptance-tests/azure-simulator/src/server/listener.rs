//! HTTP over TLS for one service.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};

use super::Cloud;
use crate::message::{Request, Service};
use crate::world::guid;

pub async fn serve(cloud: Arc<Cloud>, service: Service, listener: TcpListener) {
    while let Ok((stream, _)) = listener.accept().await {
        tokio::spawn(converse(cloud.clone(), service, stream));
    }
}

async fn converse(cloud: Arc<Cloud>, service: Service, stream: TcpStream) -> Result<()> {
    stream.set_nodelay(true)?;
    let stream = TokioIo::new(cloud.certificates.acceptor.accept(stream).await?);
    let responder = service_fn(|request| respond(cloud.clone(), service, request));
    Ok(http1::Builder::new().serve_connection(stream, responder).await?)
}

/// An error closes the connection.
async fn respond(
    cloud: Arc<Cloud>,
    service: Service,
    request: http::Request<Incoming>,
) -> Result<http::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let url = format!("{}{}", cloud.world().origin(service), head.uri).parse()?;
    let body = body.collect().await?.to_bytes();
    let request = Request { service, method: head.method.to_string(), url, headers: head.headers, body, doom: None };
    // In a task of its own, a request takes effect even if its client is killed meanwhile.
    let reply = tokio::spawn(cloud.exchange(request)).await?.context("disconnected by a fault")?;
    let mut response = http::Response::builder().status(reply.status).header("x-ms-request-id", guid());
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    Ok(response.body(Full::new(reply.body))?)
}
