//! A proxy before the API server that records requests and injects faults.
//!
//! It ends TLS, so clients authenticate by token, which it passes on.

use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use axum::body::Body;
use futures::future::select_all;
use futures::{StreamExt, stream};
use http::header;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::https::{self, Server, json_response};
use crate::pki::SERVER_NAMES;
use crate::{Access, Api, Cluster, Credential};

/// One request, as the proxy saw it.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    pub token: String,
    pub body: String,
    pub received: Instant,
    /// `None` if the client got no reply, or has none yet.
    pub status: Option<u16>,
}

impl Request {
    pub fn is_watch(&self) -> bool {
        self.path.contains("watch=true") || self.path.contains("watch=1")
    }

    /// Whether the request can change anything. A dry run cannot.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.path.contains("dryRun=")
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Hangs up without passing the request on.
    Refuse,
    /// Passes the request on, then hangs up in place of the reply.
    DropReply,
    /// Passes the request on, and never replies. [`Proxy::held_replies`] counts it once it has taken effect.
    HoldReply,
    /// Answers with this status, such as 429, 500 or 410, without passing the request on.
    Status(u16),
    /// Answers with a 429 that names this many seconds in `Retry-After`, and nowhere else.
    Throttle(u16),
    /// Answers with the 403 of an API server that has not loaded its roles yet.
    RolesNotLoaded,
}

struct Rule {
    fault: Fault,
    remaining: usize,
    applies: Box<dyn FnMut(&Request) -> bool + Send>,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    /// How many of them `take_requests` has handed out.
    taken: usize,
    rules: Vec<Rule>,
    held: usize,
    latency: Duration,
    open_watches: OpenWatches,
}

/// What can befall the watches that are open now.
#[derive(Clone, Default)]
struct OpenWatches {
    closed: CancellationToken,
    silenced: CancellationToken,
}

pub struct Proxy {
    server: Server,
    access: Access,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub fn start(cluster: &Cluster) -> Result<Self> {
        Self::start_as(cluster, &SERVER_NAMES)
    }

    /// Starts a proxy whose certificate is good for `names` only.
    pub fn start_as(cluster: &Cluster, names: &[&str]) -> Result<Self> {
        let upstream = Api::connect(&cluster.admin().with(Credential::Anonymous).kubeconfig())?.client;
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        let server = Server::start(&cluster.authority().server(names)?, move |request| {
            handle(request, upstream.clone(), Arc::clone(&shared))
        })?;
        Ok(Self { access: Access { port: server.port(), ..cluster.admin().clone() }, server, state })
    }

    /// The administrator's access through this proxy.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// The requests since the start, or since [`Self::take_requests`].
    pub fn requests(&self) -> Vec<Request> {
        let state = self.state.lock().unwrap();
        state.requests[state.taken..].to_vec()
    }

    /// Like [`Self::requests`], and starts the record afresh.
    pub fn take_requests(&self) -> Vec<Request> {
        let mut state = self.state.lock().unwrap();
        let end = state.requests.len();
        let start = std::mem::replace(&mut state.taken, end);
        state.requests[start..].to_vec()
    }

    /// Meets the next `times` requests that `applies` picks with `fault`. `usize::MAX` is for good.
    pub fn inject(&self, fault: Fault, times: usize, applies: impl FnMut(&Request) -> bool + Send + 'static) {
        self.state.lock().unwrap().rules.push(Rule { fault, remaining: times, applies: Box::new(applies) });
    }

    pub fn held_replies(&self) -> usize {
        self.state.lock().unwrap().held
    }

    pub fn clear_faults(&self) {
        self.state.lock().unwrap().rules.clear();
    }

    /// Holds every request this long before passing it on.
    pub fn set_latency(&self, latency: Duration) {
        self.state.lock().unwrap().latency = latency;
    }

    /// Ends the watches that are open, as the API server does at their timeout.
    pub fn close_watches(&self) {
        std::mem::take(&mut self.state.lock().unwrap().open_watches).closed.cancel();
    }

    /// Passes on nothing more of the watches that are open, not even their end, as if a firewall had forgotten them.
    pub fn silence_watches(&self) {
        std::mem::take(&mut self.state.lock().unwrap().open_watches).silenced.cancel();
    }

    /// Cuts every connection and refuses new ones, until [`Self::come_back`].
    pub fn go_away(&self) -> Result<()> {
        self.server.go_away()
    }

    pub fn come_back(&self) -> Result<()> {
        self.server.come_back()
    }
}

async fn handle(request: https::Request, upstream: kube::Client, state: Arc<Mutex<State>>) -> Result<https::Response> {
    let (mut head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let authorization = head.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let record = Request {
        method: head.method.to_string(),
        path: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        token: authorization.unwrap_or_default().trim_start_matches("Bearer ").into(),
        body: String::from_utf8_lossy(&body).into(),
        received: Instant::now(),
        status: None,
    };
    (head.uri, head.version) = (record.path.parse()?, http::Version::HTTP_11);
    head.headers.remove(header::HOST);
    let is_watch = record.is_watch();
    let (index, fault, latency, watches) = {
        let mut state = state.lock().unwrap();
        let fault = state.rules.iter_mut().find_map(|rule| {
            (rule.remaining > 0 && (rule.applies)(&record)).then(|| {
                rule.remaining -= 1;
                rule.fault
            })
        });
        state.requests.push(record);
        (state.requests.len() - 1, fault, state.latency, state.open_watches.clone())
    };
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let request = http::Request::from_parts(head, body.into());
    let response = match fault {
        None => forward(request, &upstream, if is_watch { watches } else { OpenWatches::default() }).await?,
        Some(Fault::Status(code)) => refusal(code, "injected by the proxy")?,
        Some(Fault::Throttle(seconds)) => {
            let mut response = refusal(429, "injected by the proxy")?;
            response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
            response
        }
        Some(Fault::RolesNotLoaded) => {
            refusal(403, &format!("User \"someone\" cannot get path \"{}\"", request.uri()))?
        }
        Some(Fault::Refuse) => bail!("refused"),
        Some(Fault::DropReply) => {
            upstream.send(request).await?;
            bail!("reply dropped")
        }
        Some(Fault::HoldReply) => {
            upstream.send(request).await?;
            state.lock().unwrap().held += 1;
            std::future::pending().await
        }
    };
    state.lock().unwrap().requests[index].status = Some(response.status().as_u16());
    Ok(response)
}

async fn forward(
    mut request: http::Request<kube::client::Body>,
    upstream: &kube::Client,
    OpenWatches { closed, silenced }: OpenWatches,
) -> Result<https::Response> {
    let client_side = hyper::upgrade::on(&mut request);
    let mut response = upstream.send(request).await?;
    if response.status() == http::StatusCode::SWITCHING_PROTOCOLS {
        let server_side = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            let (mut client, mut server) = (TokioIo::new(client_side.await?), TokioIo::new(server_side.await?));
            anyhow::Ok(tokio::io::copy_bidirectional(&mut client, &mut server).await?)
        });
    }
    let ends = [closed.cancelled_owned(), silenced.clone().cancelled_owned()];
    let silence = stream::poll_fn(move |_| if silenced.is_cancelled() { Poll::Pending } else { Poll::Ready(None) });
    let first_end = select_all(ends.map(Box::pin));
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_until(first_end).chain(silence))))
}

fn refusal(code: u16, why: &str) -> Result<https::Response> {
    let reason = match code {
        410 => "Expired".into(),
        500 => "InternalError".into(),
        _ => http::StatusCode::from_u16(code)?.canonical_reason().unwrap_or_default().replace(' ', ""),
    };
    let status = json!({
        "apiVersion": "v1",
        "kind": "Status",
        "status": "Failure",
        "code": code,
        "message": format!("{reason}, {why}"),
        "reason": reason,
    });
    json_response(code, &status)
}
