//! What a client needs to find the simulator and sign in.

use std::path::PathBuf;
use std::time::Duration;

use rcgen::{CertificateParams, KeyPair, PKCS_RSA_SHA256};
use serde_json::json;

use super::Simulator;
use crate::login::pipelines::{self, EXCHANGE_AUDIENCE, JOB_TOKEN, SERVICE_CONNECTION_ID};
use crate::login::{self, CLIENT_ID, CLIENT_SECRET, PRINCIPAL_ID, TENANT_ID};
use crate::message::Service;
use crate::settings::SUBSCRIPTION_ID;

type Variables = Vec<(&'static str, String)>;

impl Simulator {
    /// `ARM_METADATA_HOSTNAME` and `SSL_CERT_FILE`: the cloud, without credentials.
    pub fn endpoint_variables(&self) -> Variables {
        let host = self.url(Service::Arm).replace("https://", "");
        vec![("ARM_METADATA_HOSTNAME", host), ("SSL_CERT_FILE", self.ca_file().display().to_string())]
    }

    /// The endpoint variables with the subscription, the tenant and the client, but nothing that proves who that is.
    pub fn identity_variables(&self) -> Variables {
        let ids =
            [("ARM_SUBSCRIPTION_ID", SUBSCRIPTION_ID), ("ARM_TENANT_ID", TENANT_ID), ("ARM_CLIENT_ID", CLIENT_ID)];
        self.endpoint_variables().into_iter().chain(ids.map(|(name, id)| (name, id.into()))).collect()
    }

    /// All that a client needs to sign in with a secret.
    pub fn variables(&self) -> Variables {
        [self.identity_variables(), vec![("ARM_CLIENT_SECRET", CLIENT_SECRET.into())]].concat()
    }

    /// The identity variables, and what GitHub Actions gives a job that may request an ID token.
    pub fn github_variables(&self) -> Variables {
        let job = vec![
            ("ACTIONS_ID_TOKEN_REQUEST_URL", format!("{}/github/token?api-version=2.0", self.url(Service::Login))),
            ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", JOB_TOKEN.into()),
        ];
        [self.identity_variables(), job].concat()
    }

    /// The identity variables, and what an Azure DevOps job with a service connection has.
    pub fn azure_devops_variables(&self) -> Variables {
        let job = vec![
            ("SYSTEM_OIDCREQUESTURI", format!("{}/azure-devops/oidctoken", self.url(Service::Login))),
            ("SYSTEM_ACCESSTOKEN", JOB_TOKEN.into()),
            ("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", SERVICE_CONNECTION_ID.into()),
        ];
        [self.identity_variables(), job].concat()
    }

    /// The test CA's certificate, in PEM.
    pub fn ca_file(&self) -> PathBuf {
        self.write_file("ca.pem", &self.cloud.certificates.authority_pem)
    }

    /// A certificate for loopback and its key, for another server that clients are to trust alike.
    pub fn server_certificate_files(&self) -> (PathBuf, PathBuf) {
        let certificates = &self.cloud.certificates;
        (
            self.write_file("server.pem", &certificates.server_pem),
            self.write_file("server.key", &certificates.server_key_pem),
        )
    }

    /// The JSON file that `hcp --azure-creds` takes.
    pub fn credentials_file(&self) -> PathBuf {
        let credentials = json!({
            "subscriptionId": SUBSCRIPTION_ID, "tenantId": TENANT_ID, "clientId": CLIENT_ID, "clientSecret": CLIENT_SECRET,
        });
        self.write_file("azure-creds.json", &format!("{credentials:#}\n"))
    }

    /// Registers a new RSA certificate on the application, and returns a PEM file of its PKCS#8 key and itself.
    pub fn client_certificate(&self) -> PathBuf {
        let key = KeyPair::generate_for(&PKCS_RSA_SHA256).expect("RSA keys can be generated");
        let certificate = CertificateParams::default().self_signed(&key).expect("the default parameters are valid");
        self.trust_certificate(certificate.der());
        self.write_file("client.pem", &(key.serialize_pem() + &certificate.pem()))
    }

    /// Registers a DER certificate on the application.
    pub fn trust_certificate(&self, der: &[u8]) {
        self.cloud.world().keys.certificates.push(der.to_vec());
    }

    /// An assertion that the application accepts for this long.
    pub fn federated_token(&self, lifetime: Duration) -> String {
        pipelines::federated_token(&self.cloud.world(), EXCHANGE_AUDIENCE, lifetime)
    }

    /// Writes a new assertion, always to the same file, as a kubelet rotates one.
    pub fn federated_token_file(&self, lifetime: Duration) -> PathBuf {
        self.write_file("federated-token", &self.federated_token(lifetime))
    }

    /// An access token of the application, such as `az account get-access-token` prints.
    pub fn access_token(&self, service: Service) -> String {
        login::access_token(&self.cloud.world(), service, CLIENT_ID, PRINCIPAL_ID)
    }
}
