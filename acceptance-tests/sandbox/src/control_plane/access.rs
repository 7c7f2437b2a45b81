//! What a client needs to reach an API server.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::pki::Identity;

#[derive(Clone)]
pub enum Credential {
    Anonymous,
    Token(String),
    Certificate(Identity),
}

#[derive(Clone)]
pub struct Access {
    /// The server's port on 127.0.0.1.
    pub port: u16,
    /// The authority that signed the server's certificate, in PEM.
    pub ca_certificate: String,
    pub credential: Credential,
}

impl Access {
    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// The same server, as another user.
    pub fn with(&self, credential: Credential) -> Self {
        Self { credential, ..self.clone() }
    }

    /// A kubeconfig in YAML, whose one cluster, user and context are all named `sandbox`.
    pub fn kubeconfig(&self) -> String {
        let user = match &self.credential {
            Credential::Anonymous => json!({}),
            Credential::Token(token) => json!({"token": token}),
            Credential::Certificate(identity) => json!({
                "client-certificate-data": BASE64_STANDARD.encode(&identity.certificate),
                "client-key-data": BASE64_STANDARD.encode(&identity.key),
            }),
        };
        let (server, authority) = (self.url(), BASE64_STANDARD.encode(&self.ca_certificate));
        format!(
            "\
apiVersion: v1
kind: Config
current-context: sandbox
clusters:
- name: sandbox
  cluster:
    server: {server}
    certificate-authority-data: {authority}
contexts:
- name: sandbox
  context:
    cluster: sandbox
    user: sandbox
users:
- name: sandbox
  user: {user}
"
        )
    }
}
