//! Which requests fail, and how, on the way to the API server and to Azure alike.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use acceptance_tests::{Object, Value, azure};
use regex::Regex;
use sandbox::proxy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The connection is closed, and the request has no effect.
    Refused,
    /// The request takes effect, and the connection is closed in place of the reply.
    Lost,
    Status429,
    Status500,
    /// A 403, which no retry mends.
    Denied,
    /// The request takes effect, and the run gets SIGINT in place of the reply.
    Interrupted,
    /// The same with SIGKILL.
    Killed,
}

impl Fault {
    /// The run that meets these must still succeed.
    pub const PASSING: [Self; 4] = [Self::Lost, Self::Refused, Self::Status429, Self::Status500];
    /// These end the run, and the next one must converge.
    pub const FATAL: [Self; 3] = [Self::Killed, Self::Denied, Self::Interrupted];

    pub fn for_kubernetes(self) -> proxy::Fault {
        match self {
            Self::Refused => proxy::Fault::Refuse,
            Self::Lost => proxy::Fault::DropReply,
            Self::Status429 => proxy::Fault::Status(429),
            Self::Status500 => proxy::Fault::Status(500),
            Self::Denied => proxy::Fault::Status(403),
            Self::Interrupted | Self::Killed => proxy::Fault::HoldReply,
        }
    }

    pub fn for_azure(self) -> azure::Fault {
        match self {
            Self::Refused => azure::Fault::refused(),
            Self::Lost => azure::Fault::lost_reply(),
            Self::Status429 => azure::Fault::status(429, "TooManyRequests").retry_after(0),
            Self::Status500 => azure::Fault::status(500, "InternalServerError"),
            Self::Denied => azure::Fault::status(403, "RequestDisallowedByPolicy"),
            Self::Interrupted | Self::Killed => azure::Fault::hold().after_effect(),
        }
    }
}

/// A request, named so that it can be found again in another run: by what it asks, and how many asked that before.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(pub String, pub usize);

impl Point {
    pub fn is_write(&self) -> bool {
        !["GET", "WATCH", "DRY-RUN"].iter().any(|method| self.0.starts_with(method)) && !self.0.ends_with("/token")
    }
}

#[derive(Clone, Debug)]
pub enum Aim {
    Nothing,
    /// The first try of every request.
    Everything,
    At(Point),
    /// The write that follows this many others.
    AtWrite(usize),
}

/// Sees each request of one run, and picks those that fail.
pub struct Trap {
    aim: Aim,
    namespace: String,
    tries: BTreeMap<String, usize>,
    pub seen: Vec<Point>,
    pub sprung: usize,
}

impl Trap {
    pub fn new(aim: Aim, namespace: &str) -> Self {
        Self { aim, namespace: namespace.into(), tries: BTreeMap::new(), seen: Vec::new(), sprung: 0 }
    }

    pub fn picks_from_kubernetes(&mut self, request: &proxy::Request) -> bool {
        let method = match &*request.method {
            _ if request.is_watch() => "WATCH",
            method if method == "GET" || request.is_write() => method,
            _ => "DRY-RUN",
        };
        let path = request.path.split('?').next().unwrap_or_default();
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        self.picks(format!("{method} {path}/{}", body.name()).trim_end_matches('/'))
    }

    pub fn picks_from_azure(&mut self, exchange: &azure::Exchange) -> bool {
        self.picks(&format!("{} {}", exchange.method, exchange.url.path()))
    }

    fn picks(&mut self, request: &str) -> bool {
        let name = general_name(request, &self.namespace);
        let point = Point(name.clone(), self.seen.iter().filter(|earlier| earlier.0 == name).count());
        let tries = self.tries.entry(request.into()).or_default();
        *tries += 1;
        let picked = match &self.aim {
            Aim::Nothing => false,
            Aim::Everything => *tries % 2 == 1,
            Aim::At(target) => *target == point,
            Aim::AtWrite(count) => point.is_write() && self.seen.iter().filter(|it| it.is_write()).count() == *count,
        };
        self.seen.push(point);
        self.sprung += usize::from(picked);
        picked
    }
}

/// `name` without what differs from one run to the next.
pub fn general_name(name: &str, namespace: &str) -> String {
    static GUID: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap());
    GUID.replace_all(&name.replace(namespace, "{namespace}"), "{id}").into()
}
