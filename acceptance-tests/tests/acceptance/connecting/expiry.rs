//! Credentials that run out during a long apply.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::Script;
use sandbox::proxy::{Fault, Proxy};
use sandbox::stand_ins::hypershift::step;

use super::{EXEC_API, credential_plugin, exec_credential, kubeconfig};
use crate::hcl::cluster;

/// An apply that is waiting for its cluster, with a token that comes from a plugin or a file.
struct LongApply {
    test: Test,
    proxy: Proxy,
    operator: Script,
}

impl LongApply {
    fn new(cli: Cli, user: impl Fn(&Test) -> Value) -> Self {
        let test = Test::new(cli);
        let proxy = test.proxy();
        test.create(SERVICE_ACCOUNT, "pipeline", json!({}));
        let binding = json!({
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": "pipeline", "namespace": test.namespace}],
        });
        test.create(CLUSTER_ROLE_BINDING, &test.namespace, binding);
        let authority = test.write("ca.crt", &proxy.access().ca_certificate);
        let server = json!({"server": proxy.access().url(), "certificate-authority": authority});
        test.write("kubeconfig", kubeconfig(server, user(&test)).to_string());
        test.config(cluster(""));
        let operator = test.script(HOSTED_CLUSTER, "hc");
        operator.hold(step::AVAILABLE);
        Self { test, proxy, operator }
    }

    /// Puts a new token where the plugin and the file have it, and has the server refuse all others.
    fn rotate(&self, lifetime: Option<Duration>) -> String {
        let path = format!("{}/token", self.test.key(SERVICE_ACCOUNT, "pipeline").path());
        let reply = self.test.sandbox().request(http::Method::POST, &path, &json!({"spec": {}})).unwrap();
        let token = reply.text("/status/token").to_owned();
        let expiry = lifetime.map(|lifetime| format!("{:.0}", jiff::Timestamp::now() + lifetime));
        let credential = exec_credential(json!({"token": token, "expirationTimestamp": expiry}));
        for (name, content) in [("token", &token), ("credential.json", &credential)] {
            std::fs::rename(self.test.write("next", content), self.test.path(name)).unwrap();
        }
        self.test.plant_secret(&token);
        self.proxy.clear_faults();
        let valid = token.clone();
        self.proxy.inject(Fault::Status(401), usize::MAX, move |request| request.token != valid);
        token
    }

    fn until_watching_with(&self, apply: &mut Running, token: &str) {
        let is_watching =
            || self.proxy.requests().iter().any(|it| it.is_watch() && it.token == token && it.status == Some(200));
        apply.until("the cluster is watched with the new token", is_watching);
    }

    fn survives_rotation(&self, lifetime: Option<Duration>) {
        let first = self.rotate(lifetime);
        let mut apply = self.test.start_apply();
        self.until_watching_with(&mut apply, &first);
        for _ in 0..2 {
            let next = self.rotate(lifetime);
            self.proxy.close_watches();
            self.until_watching_with(&mut apply, &next);
        }
        self.operator.release(step::AVAILABLE);
        self.test.finish_apply(apply);
    }
}

fn plugin_user(test: &Test) -> Value {
    json!({"exec": {"apiVersion": EXEC_API, "command": "sh", "args": [credential_plugin(test)], "interactiveMode": "Never"}})
}

fn a_plugin_is_run_again_when_its_token_expires(cli: Cli) {
    LongApply::new(cli, plugin_user).survives_rotation(Some(Duration::from_secs(5)));
}

fn a_plugin_is_run_again_when_its_token_is_refused(cli: Cli) {
    LongApply::new(cli, plugin_user).survives_rotation(None);
}

fn a_token_file_is_read_again_when_its_token_is_refused(cli: Cli) {
    LongApply::new(cli, |_| json!({"tokenFile": "token"})).survives_rotation(None);
}

fn credentials_that_stay_invalid_end_the_wait(cli: Cli) {
    let run = LongApply::new(cli, plugin_user);
    let token = run.rotate(None);
    let mut apply = run.test.start_apply();
    run.until_watching_with(&mut apply, &token);
    run.proxy.inject(Fault::Status(401), usize::MAX, |_| true);
    run.proxy.close_watches();
    apply.finish().expect_failure().assert_error(&["Unauthorized"]);
    assert_eq!(run.test.addresses(), [crate::hcl::CLUSTER], "the cluster must stay in the state");
}

on_both_clis!(
    a_plugin_is_run_again_when_its_token_expires,
    a_plugin_is_run_again_when_its_token_is_refused,
    a_token_file_is_read_again_when_its_token_is_refused,
    credentials_that_stay_invalid_end_the_wait,
);
