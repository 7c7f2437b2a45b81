//! Users who have the rights of one of the project's RBAC manifests, and no others.

use std::collections::BTreeSet;

use acceptance_tests::*;
use http::Method;
use sandbox::proxy::Request;
use sandbox::{Api, Credential};

use super::read;

const ACCOUNT: &str = "pipeline";

/// A service account in the test's namespace.
pub struct Account {
    pub credential: Credential,
    roles: Vec<Value>,
}

impl Account {
    /// Applies a manifest, with the test's namespace in place of `clusters`. A lone ClusterRole is bound as well.
    pub fn with_rights_of(test: &Test, manifest: &str) -> Self {
        let (sandbox, namespace) = (test.sandbox(), &test.namespace);
        let text = read(manifest).replace("namespace: clusters", &format!("namespace: {namespace}"));
        let mut objects: Vec<Value> = serde_saphyr::from_str_multiple(&text).unwrap();
        if let [role] = &objects[..] {
            let binding = CLUSTER_ROLE_BINDING.key("", role.name()).object(json!({
                "roleRef": {"apiGroup": CLUSTER_ROLE.group(), "kind": CLUSTER_ROLE.name, "name": role.name()},
                "subjects": [{"kind": SERVICE_ACCOUNT.name, "name": ACCOUNT, "namespace": namespace}],
            }));
            objects.extend([test.key(SERVICE_ACCOUNT, ACCOUNT).object(json!({})), binding]);
        }
        for object in &mut objects {
            // Tests that share a sandbox share its roles, and each has bindings of its own.
            if object.get("roleRef").is_some() {
                object["metadata"]["name"] = json!(namespace);
            }
            if !object.namespace().is_empty() {
                sandbox.create_if_absent(&NAMESPACE.key("", object.namespace()).object(json!({}))).unwrap();
            }
            sandbox.create_if_absent(object).unwrap();
        }
        let path = format!("{}/token", test.key(SERVICE_ACCOUNT, ACCOUNT).path());
        let token =
            sandbox.request(Method::POST, &path, &json!({"spec": {}})).unwrap().text("/status/token").to_owned();
        test.plant_secret(&token);

        let credential = Credential::Token(token);
        let api = Api::connect(&sandbox.admin().with(credential.clone()).kubeconfig()).unwrap();
        eventually("the rights are in force", || api.get(&NAMESPACE.key("", "kube-system")).is_ok());
        assert!(api.list(SECRET, "kube-system").is_err(), "{manifest} opens the cluster's own Secrets");
        objects.retain(|object| object.get("rules").is_some());
        Self { credential, roles: objects }
    }

    pub fn kubeconfig(&self, test: &Test) -> String {
        test.sandbox().admin().with(self.credential.clone()).kubeconfig()
    }

    /// The rights, as `verb resource`, that none of `requests` has used. A list becomes a watch only if there is
    /// something to wait for, so it counts as one.
    pub fn unused_rights(&self, requests: &[Request]) -> Vec<String> {
        let used: BTreeSet<_> = requests.iter().filter_map(right_for).collect();
        let mut granted = BTreeSet::new();
        for rule in self.roles.iter().flat_map(|role| role.items("/rules")) {
            let words = |list| rule.items(list).iter().filter_map(Value::as_str);
            for verb in words("/verbs").map(|verb| verb.replace("watch", "list")) {
                granted.extend(words("/resources").map(|resource| format!("{verb} {resource}")));
            }
        }
        granted.difference(&used).cloned().collect()
    }
}

fn right_for(request: &Request) -> Option<String> {
    let segments: Vec<_> = request.path.split('?').next()?.split('/').collect();
    let after_version = segments.get(if request.path.starts_with("/apis") { 4 } else { 3 }..)?;
    let (["namespaces", _, resource, name @ ..] | [resource, name @ ..]) = after_version else { return None };
    let verb = match &*request.method {
        "GET" if name.is_empty() => "list",
        "POST" => "create",
        method => method,
    };
    Some(format!("{} {resource}", verb.to_lowercase()))
}
