//! Why a request failed, and whether it is worth repeating.

use std::error::Error as StdError;
use std::fmt;
use std::time::Duration;

use azure_core::error::ErrorKind;
use http::{HeaderMap, Method};
use schema::Diagnostic;
use serde_json::Value as Json;

use super::object::member;
use crate::causes::causes;
use crate::operation::{Failure, Retry, retry_after};
use crate::redact::Redactor;

/// For how many grace periods a new object may be unknown to Azure's other services. [`RELEASE`] is for how many a
/// deleted object may keep another in use.
pub(super) const LAG: u32 = 4;
const RELEASE: u32 = 10;
/// Long enough to try again with a new token.
const REFUSED_TOKEN: Duration = Duration::from_secs(1);
const UNREGISTERED: [&str; 3] =
    ["MissingSubscriptionRegistration", "MissingRegistrationForResourceProvider", "SubscriptionNotRegistered"];

#[derive(Debug)]
pub enum AzureError {
    Settings(Diagnostic),
    SignIn {
        message: String,
        retry: Retry,
    },
    /// No reply came, or none that Azure would give.
    Unreachable {
        message: String,
        retry: Retry,
    },
    Refused(Box<ErrorReply>),
}

#[derive(Debug)]
pub struct ErrorReply {
    /// As in `create the subnet default`.
    action: String,
    status: u16,
    /// The error's code, and then those of its details.
    codes: Vec<String>,
    message: String,
    retry: Retry,
}

/// What [`ErrorReply::classify`] needs to know of the request.
pub(super) struct Circumstances<'a> {
    pub action: &'a str,
    pub method: &'a Method,
    /// Set if the object was made a moment ago. A "not found" then means that Azure lags, and is retried.
    pub just_made: bool,
    pub grace: Duration,
}

impl ErrorReply {
    /// From an error reply, or from the status of an operation that failed.
    pub(super) fn new(request: &Circumstances, status: u16, headers: &HeaderMap, body: &Json) -> Self {
        // Most services wrap the error in `error`. Public DNS does not, and a group's deletion capitalises every name.
        let error = Some(member(body, "error")).filter(|wrapped| wrapped.is_object()).unwrap_or(body);
        let details = member(error, "details").as_array().into_iter().flatten();
        let errors: Vec<_> = [error].into_iter().chain(details).collect();
        let all = |name| errors.iter().filter_map(move |error| member(error, name).as_str());
        // Blob storage answers in XML, and repeats the code in a header.
        let in_header = headers.get("x-ms-error-code").and_then(|code| code.to_str().ok());
        let mut codes: Vec<_> = all("code").chain(in_header).map(str::to_owned).collect();
        let mut messages: Vec<_> = all("message").collect();
        codes.dedup();
        messages.dedup();
        let (action, message) = (request.action.to_owned(), messages.join(" "));
        let mut refusal = Self { action, status, codes, message, retry: Retry::Never };
        refusal.retry = match (refusal.classify(request), retry_after(headers)) {
            (Retry::WithBackoff, Some(delay)) => Retry::After(delay),
            (retry, _) => retry,
        };
        refusal
    }

    /// Decides whether the request is tried again, and for how long.
    fn classify(&self, request: &Circumstances) -> Retry {
        let says = |words: &[&str]| words.iter().any(|words| self.message.contains(words));
        let busy = self.has(&[
            "AnotherOperationInProgress",
            "ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity",
            "ContainerBeingDeleted",
            "Directory_ConcurrencyViolation",
            "InternalServerError",
            "RetryableError",
            "RetryableErrorDueToAnotherOperation",
            "StorageAccountIsNotProvisioned",
            "StorageAccountOperationInProgress",
        ]) || says(&["Another operation is pending", "requires exclusive access"])
            || (self.has(&["Canceled"]) && request.method == Method::DELETE);
        let lagging = self.has(&[
            "AuthorizationPermissionMismatch",
            "PrincipalNotFound",
            "PublicAccessNotPermitted",
            "RoleDefinitionDoesNotExist",
        ]) || says(&["does not reference a valid application object", "must in the local tenant"]);
        let held = self.has(&[
            "CannotDeleteResource",
            "InUseNetworkSecurityGroupCannotBeDeleted",
            "InUseSubnetCannotBeDeleted",
            "PublicIPAddressCannotBeDeleted",
        ]);
        let reads = request.method == Method::GET;
        let needs_target = request.just_made || !(reads || request.method == Method::DELETE);
        match self.status {
            408 | 429 | 500 | 502..=504 => Retry::WithBackoff,
            401 => Retry::For(REFUSED_TOKEN),
            _ if busy || (!reads && self.has(&UNREGISTERED)) => Retry::WithBackoff,
            _ if needs_target && (lagging || self.is_not_found()) => Retry::For(request.grace.saturating_mul(LAG)),
            _ if held => Retry::For(request.grace.saturating_mul(RELEASE)),
            _ => Retry::Never,
        }
    }

    fn has(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.iter().any(|wanted| wanted.eq_ignore_ascii_case(code)))
    }

    /// Whether Azure says that the object does not exist. A 404 without Azure's code may come from a proxy, and does
    /// not count. Nor does `SubscriptionNotFound`, which Azure also tells a caller who has no role in the subscription.
    fn is_not_found(&self) -> bool {
        let absent = |code: &String| code.ends_with("NotFound") && code != "SubscriptionNotFound";
        self.status == 404 && self.codes.first().is_some_and(absent)
    }
}

impl AzureError {
    pub fn has_code(&self, code: &str) -> bool {
        self.refusal().is_some_and(|refusal| refusal.has(&[code]))
    }

    /// Whether Azure itself says that the object does not exist.
    pub fn is_not_found(&self) -> bool {
        self.refusal().is_some_and(ErrorReply::is_not_found)
    }

    /// Whether another writer came first, so that the object must be read again. Private DNS accepts the write,
    /// and says so only when its operation is polled.
    pub fn is_outdated(&self) -> bool {
        self.status() == Some(412) || self.has_code("PreconditionFailed") || self.has_code("Canceled")
    }

    /// Whether the subscription has never used the service.
    pub fn is_unregistered(&self) -> bool {
        self.refusal().is_some_and(|refusal| refusal.has(&UNREGISTERED))
    }

    pub(super) fn status(&self) -> Option<u16> {
        self.refusal().map(|refusal| refusal.status)
    }

    pub(super) fn says(&self, words: &str) -> bool {
        self.refusal().is_some_and(|refusal| refusal.message.contains(words))
    }

    fn refusal(&self) -> Option<&ErrorReply> {
        if let Self::Refused(refusal) = self { Some(refusal) } else { None }
    }

    /// A reply that Azure would not give.
    pub(super) fn malformed(action: &str, what: &str) -> Self {
        Self::Unreachable { message: format!("Cannot {action}: {what}."), retry: Retry::Never }
    }

    /// The error for a request that got no reply. `patience` is the retry policy to use if the cause is an outage.
    pub(super) fn transport(action: &str, error: &reqwest::Error, patience: Retry) -> Self {
        let message = format!("Cannot {action}: {}", describe(error));
        if is_untrusted(error) {
            let message = format!("{message}. To trust a private CA, name its certificate in SSL_CERT_FILE.");
            return Self::Unreachable { message, retry: Retry::Never };
        }
        Self::Unreachable { message, retry: if error.is_builder() { Retry::Never } else { patience } }
    }

    pub(super) fn sign_in(error: &azure_core::Error, patience: Retry) -> Self {
        let passes = |status: u16| matches!(status, 408 | 429 | 500..);
        let outage = causes(error).any(|cause| {
            let from_entra = cause.downcast_ref::<azure_core::Error>().map(azure_core::Error::kind);
            match (from_entra, cause.downcast_ref::<reqwest::Error>()) {
                (Some(ErrorKind::HttpResponse { status, .. }), _) => passes((*status).into()),
                (_, Some(error)) => error.status().is_none_or(|status| passes(status.as_u16())),
                _ => false,
            }
        });
        // The error may quote all that `az` printed, tokens included.
        let message = Redactor::default().redact(&describe(error));
        Self::SignIn { retry: if outage && !is_untrusted(error) { patience } else { Retry::Never }, message }
    }
}

/// Whether the server's certificate was refused, which no retry can change.
fn is_untrusted(error: &(dyn StdError + 'static)) -> bool {
    causes(error).any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))))
}

/// The error's text, followed by the text of each cause that adds something new.
pub(super) fn describe(error: &(dyn StdError + 'static)) -> String {
    let texts = causes(error).map(|cause| cause.to_string());
    texts.reduce(|all, text| if all.contains(text.trim()) { all } else { format!("{all}: {text}") }).unwrap_or_default()
}

impl From<ErrorReply> for AzureError {
    fn from(refusal: ErrorReply) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

impl fmt::Display for AzureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settings(problem) => f.write_str(&problem.detail),
            Self::SignIn { message, .. } | Self::Unreachable { message, .. } => f.write_str(message),
            Self::Refused(refusal) => {
                let ErrorReply { action, status, codes, message, .. } = &**refusal;
                let reason = if codes.is_empty() { format!("HTTP {status}") } else { codes.join(", ") };
                write!(f, "Cannot {action}: {reason}. {message}")
            }
        }
    }
}

impl Failure for AzureError {
    fn retry(&self) -> Retry {
        match self {
            Self::Settings(_) => Retry::Never,
            Self::SignIn { retry, .. } | Self::Unreachable { retry, .. } => *retry,
            Self::Refused(refusal) => refusal.retry,
        }
    }
}

const REFUSED: &str = "Azure refused a request";

impl From<AzureError> for Diagnostic {
    fn from(error: AzureError) -> Self {
        use schema::ErrorKind::{Conflict, Denied, Invalid, Other, Unreachable};

        let advice = [
            ("AuthorizationFailed", "The guide \"Signing in to Azure\" lists the roles that each resource needs."),
            ("Authorization_RequestDenied", "The caller needs Graph's permission Application.ReadWrite.OwnedBy."),
            ("AuthorizationPermissionMismatch", "Without shared keys, the caller needs Storage Blob Data Contributor."),
            ("PrincipalNotFound", "A role takes the identity's principal ID, which is not its client ID."),
            ("PublicAccessNotPermitted", "Entra ID reads an issuer anonymously, so its account must allow that."),
            ("RequestDisallowedByPolicy", "Meet the policy, or ask its owner to exempt the resource group."),
            ("StorageAccountAlreadyTaken", "The name must be unique in all of Azure. Choose another."),
        ];
        let advice = advice.iter().find(|(code, _)| error.has_code(code)).map(|(_, advice)| format!("\n\n{advice}"));
        let (summary, kind) = match error {
            AzureError::Settings(problem) => return problem,
            AzureError::SignIn { .. } => ("Cannot sign in to Azure", Denied),
            AzureError::Unreachable { .. } => ("Cannot reach Azure", Unreachable),
            AzureError::Refused(_) if error.has_code("AuthorizationFailed") => (REFUSED, Denied),
            AzureError::Refused(ref reply) => match reply.status {
                401 | 403 => (REFUSED, Denied),
                404 | 409 | 412 => (REFUSED, Conflict),
                400 | 422 => (REFUSED, Invalid),
                _ => (REFUSED, Other),
            },
        };
        Self::error(summary, format!("{error}{}", advice.unwrap_or_default())).of_kind(kind)
    }
}
