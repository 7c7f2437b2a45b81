//! Why a request failed, whether to try again, and how to say it without giving away a secret.

use std::fmt;
use std::time::Duration;

use kube::client::AuthError;
use schema::{Diagnostic, ErrorKind};
use serde_json::Value as Json;

use super::objection::abridge;
use super::{Kind, Objection, summarize};
use crate::causes::causes;
use crate::operation::{Failure, Retry};
use crate::redact::Redactor;

/// Long enough to fetch credentials afresh once or twice.
const REAUTHENTICATION: Duration = Duration::from_millis(500);
/// A webhook may quote a whole object in its message.
const MAX_MESSAGE_CHARS: usize = 900;
const NO_CREDENTIALS: &str = "Cannot get Kubernetes credentials";
const REFUSED: &str = "The cluster refused a request";

#[derive(Clone, Debug)]
pub enum ApiError {
    /// The provider's settings do not lead to a client.
    Settings(Diagnostic),
    /// The program that gives credentials did not finish.
    NoCredentials { message: String, retry: Retry },
    /// No answer came.
    Unreachable { message: String, retry: Retry },
    /// The kind has no CRD.
    NotServed(Kind),
    /// The API server refused.
    Refused(Box<ErrorReply>),
}

#[derive(Clone, Debug)]
pub struct ErrorReply {
    /// What was asked, as in `create Secret a/b`.
    pub action: String,
    pub code: u16,
    /// Kubernetes' `Status`; null if the reply was something else, such as a proxy's page.
    pub status: Json,
    pub message: String,
    /// The delay that the reply's header or its `Status` asks for.
    pub retry_after: Option<Duration>,
}

impl ErrorReply {
    /// If the server says that a named object does not exist, the plural of that object's kind.
    fn missing(&self) -> Option<&str> {
        let details = self.status.get("details").filter(|details| self.code == 404 && details.get("name").is_some())?;
        details.get("kind")?.as_str()
    }

    pub(super) fn is_unexplained_404(&self) -> bool {
        self.code == 404 && self.missing().is_none()
    }

    /// Whether an admission webhook or a ValidatingAdmissionPolicy refused. Either may answer with any code.
    fn is_denial(&self) -> bool {
        ["denied the request", "denied request"].iter().any(|words| self.message.contains(words))
    }

    /// Whether this 403 may come from an API server that is still starting, and has not loaded its roles or the caches
    /// of its admission plugins. A 403 from a quota or a policy cannot.
    pub(super) fn may_be_premature(&self) -> bool {
        let says = |words| self.message.contains(words);
        let lacks_a_right = says("User \"") && says("\" cannot ");
        let lacks_a_cache = says("not yet ready to handle request") || says("caches not synchronized");
        self.code == 403 && !self.is_denial() && (lacks_a_right || lacks_a_cache)
    }

    fn objections(&self) -> Vec<Objection> {
        let is_validation = [400, 422].contains(&self.code) && !self.is_denial();
        if is_validation { Objection::all_in(&self.message, &self.status) } else { Vec::new() }
    }

    /// Why the server refused, in a few lines.
    fn reason(&self) -> String {
        match self.objections().as_slice() {
            [] => abridge(self.message.trim_end_matches('.'), MAX_MESSAGE_CHARS),
            objections => summarize(objections.iter()),
        }
    }

    /// Hides the data of `secret` in the message, since a webhook may quote the Secret that it refuses.
    pub(super) fn redact(&mut self, secret: &Json) {
        let entries = secret.get("data").and_then(Json::as_object).into_iter().flatten();
        let redactor = Redactor::new(entries.filter_map(|(_, encoded)| encoded.as_str()));
        self.message = redactor.redact(&self.message);
        for cause in self.status.pointer_mut("/details/causes").and_then(Json::as_array_mut).into_iter().flatten() {
            if let Some(Json::String(text)) = cause.get_mut("message") {
                *text = redactor.redact(text);
            }
        }
    }
}

impl ApiError {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused(refusal) => Some(refusal.code),
            _ => None,
        }
    }

    /// Whether the API server itself says that an object of `kind` does not exist.
    pub fn is_missing(&self, kind: Kind) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.missing() == Some(kind.plural))
    }

    /// Whether an admission webhook or policy refused.
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.is_denial())
    }

    /// The fields that do not fit the kind's schema; none if the request failed for another reason.
    pub fn objections(&self) -> Vec<Objection> {
        match self {
            Self::Refused(refusal) => refusal.objections(),
            _ => Vec::new(),
        }
    }

    pub fn names_unknown_fields(&self) -> bool {
        self.objections().iter().any(Objection::is_unknown_field)
    }

    /// Whether the server refused the credentials, or says that the user lacks the right.
    pub(super) fn denies_access(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.code == 401 || refusal.may_be_premature())
    }

    pub(super) fn bad_credentials(detail: String) -> Self {
        Self::Settings(Diagnostic::error(NO_CREDENTIALS, detail).of_kind(ErrorKind::Denied))
    }

    /// Classifies a request that failed without a reply. `retry` is the policy to use if the network is at fault.
    pub(super) fn transport(error: &kube::Error, retry: Retry) -> Self {
        let causes = || causes(error).skip(1);
        let settings = |summary: &str, detail: String| {
            Self::Settings(Diagnostic::error(summary, detail).of_kind(ErrorKind::Invalid))
        };
        if let Some(problem) = causes().find_map(|cause| cause.downcast_ref::<AuthError>()) {
            return Self::bad_credentials(describe_credentials(problem));
        }
        match (error, causes().find_map(|cause| cause.downcast_ref::<rustls::Error>())) {
            (
                kube::Error::HyperError(_) | kube::Error::Service(_),
                Some(tls @ rustls::Error::InvalidCertificate(_)),
            ) => {
                let detail = format!(
                    "{tls}.\nThe kubeconfig's certificate-authority, or cluster_ca_certificate, must hold the CA that \
                     signed the API server's certificate. If the certificate is for another \
                     name than the server's address, set tls-server-name, or tls_server_name."
                );
                settings("The API server's certificate is not trusted", detail)
            }
            (kube::Error::HyperError(_) | kube::Error::Service(_), Some(rustls::Error::AlertReceived(alert))) => {
                let message =
                    format!("The server ended the TLS handshake with {alert:?}. Check the client certificate.");
                Self::Unreachable { message, retry: Retry::For(Duration::from_secs(5)) }
            }
            (kube::Error::HyperError(_) | kube::Error::Service(_), Some(rustls::Error::InvalidMessage(_))) => {
                let message = "The server does not speak TLS. If it serves plain HTTP, start its address with http://.";
                Self::Unreachable { message: message.to_owned(), retry }
            }
            (kube::Error::HyperError(_) | kube::Error::Service(_), _) => {
                let cause = causes().last().map_or_else(|| error.to_string(), ToString::to_string);
                Self::Unreachable { message: format!("The API server cannot be reached: {cause}."), retry }
            }
            _ => settings("Unusable Kubernetes settings", format!("{error}.")),
        }
    }
}

/// Describes a failure to get credentials. Kube's own text is not used as it is, because it quotes all that an
/// auth-provider's command printed, which may hold a credential.
fn describe_credentials(problem: &AuthError) -> String {
    let description = match problem {
        AuthError::AuthExecRun { out, .. } => {
            format!("The auth-provider failed with {}: {}", out.status, String::from_utf8_lossy(&out.stderr).trim())
        }
        other => format!("{other}."),
    };
    Redactor::default().redact(&description)
}

impl Failure for ApiError {
    fn retry(&self) -> Retry {
        match self {
            Self::Settings(_) => Retry::Never,
            Self::NoCredentials { retry, .. } | Self::Unreachable { retry, .. } => *retry,
            Self::NotServed(_) => Retry::WithBackoff,
            Self::Refused(refusal) if refusal.is_denial() => Retry::Never,
            // The server may have finished starting just after it refused.
            Self::Refused(refusal) if refusal.may_be_premature() => Retry::Once,
            Self::Refused(refusal) => match (refusal.code, refusal.retry_after) {
                (401, _) => Retry::For(REAUTHENTICATION),
                (404, _) if refusal.is_unexplained_404() => Retry::For(Duration::from_secs(5)),
                (408 | 429 | 500.., Some(delay)) => Retry::After(delay),
                (408 | 429 | 500.., None) => Retry::WithBackoff,
                _ => Retry::Never,
            },
        }
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settings(diagnostic) => f.write_str(&diagnostic.detail),
            Self::NoCredentials { message, .. } | Self::Unreachable { message, .. } => f.write_str(message),
            Self::NotServed(kind) => {
                write!(f, "The cluster does not serve {}: the CRD {}.", kind.name, kind.plural)?;
                write!(f, "{} is missing.", kind.group().unwrap_or_default())?;
                kind.supplier.map_or(Ok(()), |supplier| write!(f, " It comes with {supplier}; install that first."))
            }
            Self::Refused(refusal) => {
                write!(f, "Cannot {}: {} (HTTP {}).", refusal.action, refusal.reason(), refusal.code)
            }
        }
    }
}

impl From<ApiError> for Diagnostic {
    fn from(error: ApiError) -> Self {
        let (summary, kind) = match &error {
            ApiError::Settings(diagnostic) => return diagnostic.clone(),
            ApiError::NoCredentials { .. } => (NO_CREDENTIALS, ErrorKind::Denied),
            ApiError::Unreachable { .. } => ("Cannot reach the cluster", ErrorKind::Unreachable),
            ApiError::NotServed(_) => ("Missing CRD", ErrorKind::NeedsAttention),
            ApiError::Refused(refusal) => match refusal.code {
                401 => ("The cluster refused the credentials", ErrorKind::Denied),
                403 => (REFUSED, ErrorKind::Denied),
                404 | 409 => (REFUSED, ErrorKind::Conflict),
                400 | 422 => (REFUSED, ErrorKind::Invalid),
                _ => (REFUSED, ErrorKind::Other),
            },
        };
        Self::error(summary, error.to_string()).of_kind(kind)
    }
}
