//! One test: a workspace, a namespace of its own, and the sandbox that they belong to.

mod commands;
mod objects;
mod state;

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use sandbox::kinds::{HOSTED_CLUSTER, NAMESPACE};
use sandbox::proxy::Proxy;
use sandbox::stand_ins::metallb;
use sandbox::{Access, Object, SECRET_MARKER, Sandbox};
use serde_json::json;

use crate::{Cli, PROVIDER_SOURCE, Workspace, pull_secret};

/// `local.release_image` in every configuration.
pub const RELEASE_IMAGE: &str = "quay.io/openshift-release-dev/ocp-release:4.18.28-multi";

const DEFAULT_PROVIDER: &str = r#"
provider "hcp" {
  failure_grace_period = "1s"
  kubernetes { config_path = local.kubeconfig }
}
"#;

/// The sandbox that tests share, with the standard stand-ins. It starts on first use.
pub fn shared_sandbox() -> Arc<Sandbox> {
    static SHARED: LazyLock<Arc<Sandbox>> = LazyLock::new(|| Arc::new(Sandbox::standard().unwrap()));
    Arc::clone(&SHARED)
}

/// A shared sandbox for the tests that destroy a MetalLB instance, which the hosted clusters of other tests would need.
pub fn sandbox_without_clusters() -> Arc<Sandbox> {
    static SHARED: LazyLock<Arc<Sandbox>> = LazyLock::new(|| Arc::new(Sandbox::with(&[metallb::STAND_IN]).unwrap()));
    Arc::clone(&SHARED)
}

/// Deletes the hosted clusters of a namespace when it is dropped. Every plan of a new cluster lists those that exist, so
/// the leftovers of earlier tests would slow down all later ones.
struct Sweeper {
    sandbox: Arc<Sandbox>,
    namespace: String,
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        for cluster in self.sandbox.list(HOSTED_CLUSTER, &self.namespace).unwrap_or_default() {
            // A test may have left a webhook that refuses this.
            let _ = self.sandbox.delete(&cluster.key());
        }
    }
}

fn next_number() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

/// Also gives the files and the environment of its [`Workspace`].
pub struct Test {
    workspace: Workspace,
    sandbox: Option<Arc<Sandbox>>,
    /// `local.namespace`. It exists, and MetalLB counts as installed in it.
    pub namespace: String,
    /// `local.subnet`: the first three numbers of a /24 that no other test has.
    pub subnet: String,
    peers: Mutex<Vec<String>>,
    secrets: Mutex<Vec<String>>,
    /// Shared with its siblings, so that it is dropped with the last of them.
    sweeper: Option<Arc<Sweeper>>,
}

impl Deref for Test {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.workspace
    }
}

impl Test {
    /// A test on the shared sandbox.
    pub fn new(cli: Cli) -> Self {
        let test = Self::on(cli, shared_sandbox());
        let sweeper = Sweeper { sandbox: shared_sandbox(), namespace: test.namespace.clone() };
        Self { sweeper: Some(Arc::new(sweeper)), ..test }
    }

    /// A test on another sandbox: one that lacks CRDs, or whose cluster-wide objects the test changes.
    pub fn on(cli: Cli, sandbox: impl Into<Arc<Sandbox>>) -> Self {
        let test = Self { sandbox: Some(sandbox.into()), ..Self::offline(cli) };
        test.create(NAMESPACE, &test.namespace, json!({"metadata": {"labels": {metallb::INSTALLED_LABEL: "true"}}}));
        test.connect(test.sandbox().admin());
        test
    }

    /// A test with no cluster, whose provider has no `kubernetes` block.
    pub fn offline(cli: Cli) -> Self {
        let number = next_number();
        let workspace = Workspace::new(cli);
        workspace.preinstall_provider();
        // Most of a short command's time would go on the CLI's P-521 key and on collecting garbage.
        workspace.env("TF_DISABLE_PLUGIN_TLS", "1").env("GOGC", "400").env("TF_VAR_pull_secret", pull_secret("first"));
        Self {
            workspace,
            sandbox: None,
            namespace: format!("test{number}"),
            subnet: format!("100.{}.{}", 64 + number / 256 % 64, number % 256),
            peers: Mutex::default(),
            secrets: Mutex::new(vec![SECRET_MARKER.into()]),
            sweeper: None,
        }
    }

    /// A second workspace, with no state, on the same sandbox and with the same namespace and subnet.
    pub fn sibling(&self) -> Self {
        let (sandbox, namespace, subnet) = (self.sandbox.clone(), self.namespace.clone(), self.subnet.clone());
        let sibling = Self { sandbox, namespace, subnet, sweeper: self.sweeper.clone(), ..Self::offline(self.cli()) };
        if let Some(sandbox) = &sibling.sandbox {
            sibling.connect(sandbox.admin());
        }
        sibling
    }

    #[track_caller]
    pub fn sandbox(&self) -> &Sandbox {
        self.sandbox.as_ref().expect("an offline test has no sandbox")
    }

    /// Points the file `local.kubeconfig` at another server or user.
    pub fn connect(&self, access: &Access) {
        self.write("kubeconfig", access.kubeconfig());
    }

    /// Sends the provider's requests through a new proxy, which serves until it is dropped.
    #[must_use]
    pub fn proxy(&self) -> Proxy {
        let proxy = Proxy::start(self.sandbox()).unwrap();
        self.connect(proxy.access());
        proxy
    }

    /// Lets later configurations use `kubernetes`, `helm` or `azurerm`.
    pub fn require_provider(&self, name: &str) -> &Self {
        self.preinstall_peer(name);
        self.peers.lock().unwrap().push(name.into());
        self
    }

    /// Adds to what the state may never hold. Anything with [`SECRET_MARKER`] in it is covered already.
    pub fn plant_secret(&self, secret: &str) -> &Self {
        self.secrets.lock().unwrap().push(secret.into());
        self
    }

    /// Sets the configuration. The harness adds `required_providers`, the ephemeral `var.pull_secret`, the locals
    /// `namespace`, `subnet`, `kubeconfig` and `release_image`, and a `provider "hcp"` block unless `hcl` has one.
    pub fn config(&self, hcl: impl AsRef<str>) -> &Self {
        let hcl = hcl.as_ref();
        let peers = self.peers.lock().unwrap();
        let peers: String =
            peers.iter().map(|name| format!("{name} = {{ source = \"hashicorp/{name}\" }}\n")).collect();
        let provider = if self.sandbox.is_none() || hcl.contains("provider \"hcp\"") { "" } else { DEFAULT_PROVIDER };
        let (namespace, subnet, kubeconfig) = (&self.namespace, &self.subnet, self.path("kubeconfig"));
        let preamble = format!(
            r#"
terraform {{
  required_providers {{
    hcp = {{ source = "{PROVIDER_SOURCE}" }}
    {peers}
  }}
}}

variable "pull_secret" {{
  type      = string
  ephemeral = true
}}

locals {{
  namespace     = "{namespace}"
  subnet        = "{subnet}"
  kubeconfig    = {kubeconfig:?}
  release_image = "{RELEASE_IMAGE}"
}}
{provider}"#
        );
        self.write("harness.tf", preamble);
        self.write("main.tf", hcl);
        if hcl.contains("module \"") {
            self.run(&["get", "-no-color"]).expect_success();
        }
        self
    }
}
