//! Kubelets that join a cluster. Each request is sent with its requester's own credentials, so the API server decides
//! what `username` and `groups` say. Nothing signs the approved ones.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair, SanType};
use serde_json::{Value, json};

use crate::kinds::*;
use crate::{Api, Cluster, Context, Controller, Credential, Object, StandIn, Step};

pub const STAND_IN: StandIn = StandIn { name: "kubelets", kinds: &[], start };

pub const BOOTSTRAPPER: &str = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
/// The step, of the request `<node>-client`, at which a kubelet that has registered sends `<node>-serving`.
pub const ASK_TO_SERVE: &str = "ask to serve";

const ACCOUNT: (&str, &str) = ("openshift-machine-config-operator", "node-bootstrapper");
const ORGANIZATION: [u64; 4] = [2, 5, 4, 10];

/// The address of each kubelet that has booted, by its node's name.
type Booted = Mutex<HashMap<String, String>>;

/// A certificate request. A test forges one by changing a field of a kubelet's.
#[derive(Clone)]
pub struct Request {
    /// A user and its group; `None` for the bootstrapper's service account.
    pub requester: Option<(String, &'static str)>,
    pub signer: &'static str,
    pub common_name: String,
    /// One or two.
    pub organizations: Vec<&'static str>,
    pub usages: Vec<&'static str>,
    /// Addresses, DNS names, e-mail addresses and URIs.
    pub alternative_names: Vec<String>,
}

impl Request {
    pub fn client(node: &str) -> Self {
        Self {
            requester: None,
            signer: "kubernetes.io/kube-apiserver-client-kubelet",
            common_name: format!("system:node:{node}"),
            organizations: vec!["system:nodes"],
            usages: vec!["digital signature", "client auth"],
            alternative_names: Vec::new(),
        }
    }

    pub fn serving(node: &str, address: &str) -> Self {
        Self {
            requester: Some((format!("system:node:{node}"), "system:nodes")),
            signer: "kubernetes.io/kubelet-serving",
            usages: vec!["digital signature", "server auth"],
            alternative_names: vec![node.into(), address.into()],
            ..Self::client(node)
        }
    }

    pub fn submit(&self, cluster: &Cluster, name: &str) -> Result<()> {
        let access = match &self.requester {
            Some((user, group)) => cluster.user(user, group)?,
            None => {
                let path = format!("{}/token", SERVICE_ACCOUNT.key(ACCOUNT.0, ACCOUNT.1).path());
                let reply = cluster.request(Method::POST, &path, &json!({"spec": {}}))?;
                cluster.admin().with(Credential::Token(reply.text("/status/token").into()))
            }
        };
        let spec =
            json!({"signerName": self.signer, "usages": self.usages, "request": BASE64_STANDARD.encode(self.pem()?)});
        let request = CERTIFICATE_SIGNING_REQUEST.key("", name).object(json!({"spec": spec}));
        Api::connect(&access.kubeconfig())?.create_if_absent(&request)
    }

    fn pem(&self) -> Result<String> {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, &self.common_name);
        // The library keeps one value for each type, so a second organization goes by its number.
        let types = [DnType::OrganizationName, DnType::CustomDnType(ORGANIZATION.into())];
        types.into_iter().zip(&self.organizations).for_each(|(kind, name)| params.distinguished_name.push(kind, *name));
        for name in &self.alternative_names {
            params.subject_alt_names.push(match name.parse() {
                Ok(address) => SanType::IpAddress(address),
                Err(_) if name.contains("://") => SanType::URI(name.parse()?),
                Err(_) if name.contains('@') => SanType::Rfc822Name(name.parse()?),
                Err(_) => SanType::DnsName(name.parse()?),
            });
        }
        Ok(params.serialize_request(&KeyPair::generate()?)?.pem()?)
    }
}

/// Starts a kubelet. It sends `<node>-client`, and once that is approved it registers its Node and asks to serve.
pub fn boot(cluster: &Cluster, node: &str, address: &str) -> Result<()> {
    cluster.state::<Booted>().lock().unwrap().insert(node.into(), address.into());
    Request::client(node).submit(cluster, &format!("{node}-client"))
}

/// Registers a Ready Node, as the control plane's kubelets do with the bootstrap host's approval.
pub fn register(cluster: &Cluster, node: &str) -> Result<()> {
    let status = json!({"conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}]});
    cluster.create_if_absent(&NODE.key("", node).object(json!({"status": status})))
}

/// Does what `oc adm certificate deny` does.
pub fn deny(cluster: &Cluster, name: &str) -> Result<()> {
    let path = format!("{}/approval", CERTIFICATE_SIGNING_REQUEST.key("", name).path());
    let denial = json!({"status": {"conditions": [{"type": "Denied", "status": "True"}]}});
    cluster.request(Method::PATCH, &path, &denial).map(drop)
}

fn start(cluster: &Cluster) -> Result<()> {
    cluster.create_if_absent(&NAMESPACE.key("", ACCOUNT.0).object(json!({})))?;
    cluster.create_if_absent(&SERVICE_ACCOUNT.key(ACCOUNT.0, ACCOUNT.1).object(json!({})))?;
    // Any user may ask here, so that tests can send the requests that must not be approved.
    cluster.create_if_absent(&CLUSTER_ROLE_BINDING.key("", "certificate-requesters").object(json!({
        "roleRef": {"kind": "ClusterRole", "name": "system:node-bootstrapper"},
        "subjects": [{"kind": "Group", "name": "system:authenticated"}],
    })))?;
    cluster.run(Controller::new(CERTIFICATE_SIGNING_REQUEST, join))
}

fn join(context: &Context, request: Value) -> Result<()> {
    let Some(node) = request.name().strip_suffix("-client").filter(|_| request.is_true("Approved")) else {
        return Ok(());
    };
    let Some(address) = context.state::<Booted>().lock().unwrap().get(node).cloned() else { return Ok(()) };
    register(context, node)?;
    if context.step(ASK_TO_SERVE) == Step::Go {
        Request::serving(node, &address).submit(context, &format!("{node}-serving"))?;
    }
    Ok(())
}
