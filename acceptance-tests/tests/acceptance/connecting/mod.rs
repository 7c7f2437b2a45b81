//! Every way of connecting to a cluster, and of failing to.

mod expiry;
mod hangs;
mod kubeconfigs;
mod refusals;
mod settings;

use acceptance_tests::*;

use crate::hcl::{POOL, pool, provider};

/// A test with a pool that has drifted, so that a plan shows whether it has reached the cluster.
struct Probe(Test);

impl Probe {
    fn new(cli: Cli) -> Self {
        let test = Test::new(cli);
        test.config(pool("")).apply();
        test.patch(IP_ADDRESS_POOL, "api", json!({"spec": {"autoAssign": false}}));
        Self(test)
    }

    /// `settings` are the content of the `kubernetes` block.
    #[track_caller]
    fn connects(&self, case: &str, settings: &str) {
        self.connects_as(case, &provider(settings));
    }

    #[track_caller]
    fn connects_as(&self, case: &str, provider_block: &str) {
        let outcome = self.0.config(pool("") + provider_block).run(&["plan", "-json"]);
        let changes = outcome.events("planned_change");
        let has_seen_drift = changes.len() == 1 && changes[0]["change"]["resource"]["addr"] == POOL;
        assert!(
            outcome.succeeded() && has_seen_drift && changes[0]["change"]["action"] == "update",
            "{case}: {outcome}"
        );
    }

    #[track_caller]
    fn fails(&self, settings: &str, words: &[&str]) {
        self.0.config(pool("") + &provider(settings)).plan_fails().assert_error(words);
    }
}

/// A kubeconfig of one context, in JSON, which is YAML too.
fn kubeconfig(cluster: Value, user: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "hub",
        "clusters": [{"name": "hub", "cluster": cluster}],
        "users": [{"name": "me", "user": user}],
        "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": "me"}}],
    })
}

/// The `host` and `cluster_ca_certificate` settings for a server.
fn server_settings(access: &sandbox::Access) -> String {
    format!("host = {:?}\ncluster_ca_certificate = {:?}\n", access.url(), access.ca_certificate)
}

/// Writes a credential plugin that prints the file `credential.json`, and returns its path.
fn credential_plugin(test: &Test) -> std::path::PathBuf {
    test.write("plugin.sh", format!("cat {:?}\n", test.path("credential.json")))
}

const EXEC_API: &str = "client.authentication.k8s.io/v1";

fn exec_credential(status: Value) -> String {
    json!({"apiVersion": EXEC_API, "kind": "ExecCredential", "status": status}).to_string()
}
