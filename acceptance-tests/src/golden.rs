//! The objects that `hcp create cluster` writes, from upstream's own renderings.

use sandbox::stand_ins::hypershift::step;

use crate::{HOSTED_CLUSTER, NAMESPACE, NODE_POOL, Object, SECRET, Test, Value, json, upstream_objects};

const INFRA_LABEL: &str = "hypershift.openshift.io/auto-created-for-infra";
/// Upstream writes these out. The provider leaves them to the operator, so that older releases accept its objects.
const DEFAULTS_THAT_OLDER_CRDS_LACK: [(&str, &str); 2] =
    [("/nodeVolumeDetachTimeout", "0s"), ("/platform/azure/topology", "Public")];

pub struct Golden {
    /// In the test's namespace.
    pub objects: Vec<Value>,
}

impl Golden {
    /// The test must be marked `#[ignore = "needs upstream/golden"]`.
    pub fn load(test: &Test, name: &str) -> Self {
        let mut objects = upstream_objects(&format!("golden/{name}.yaml"));
        objects.retain(|object| object.key().kind != NAMESPACE);
        objects.iter_mut().for_each(|object| object["metadata"]["namespace"] = json!(test.namespace));
        Self { objects }
    }

    fn cluster(&self) -> &Value {
        self.objects.iter().find(|object| object.key().kind == HOSTED_CLUSTER).expect("a HostedCluster")
    }

    /// Creates them as that CLI does, waits until the operator has written what it adds, and gives the cluster's name.
    pub fn create(&self, test: &Test) -> String {
        for object in &self.objects {
            let mut object = object.clone();
            object["metadata"]["labels"][INFRA_LABEL] = self.cluster()["spec"]["infraID"].clone();
            test.sandbox().create(&object).unwrap();
        }
        let name = self.cluster().name();
        test.wait_for(HOSTED_CLUSTER, name, |cluster| cluster.is_true("Available"));
        test.wait_for(NODE_POOL, name, |pool| pool.is_true("Ready"));
        name.to_owned()
    }

    /// Applies the test's configuration, and compares what is stored before the operator has touched it. The contents
    /// of Secrets, which are placeholders, and a generated infra ID are left out.
    #[track_caller]
    pub fn assert_reproduced_by(&self, test: &Test) {
        self.assert_reproduced_with(test, Vec::new);
    }

    /// The same where the apply itself decides some values. Once the pool exists, `actual` pairs each placeholder with
    /// its value.
    #[track_caller]
    pub fn assert_reproduced_with(&self, test: &Test, actual: impl FnOnce() -> Vec<(String, String)>) {
        let expected: Vec<_> = self.objects.iter().map(|object| test.sandbox().dry_run(object).unwrap()).collect();
        let name = self.cluster().name();
        let operators = [HOSTED_CLUSTER, NODE_POOL].map(|kind| test.script(kind, name));
        operators.iter().for_each(|operator| _ = operator.hold(step::ACCEPT));
        let mut apply = test.start_apply();
        apply.until("the pool exists", || test.exists(NODE_POOL, name));

        let text = actual().iter().fold(json!(expected).to_string(), |text, (from, to)| text.replace(from, to));
        let expected: Vec<Value> = serde_json::from_str(&text).unwrap();
        let infra_id = test.get(HOSTED_CLUSTER, name)["spec"]["infraID"].clone();
        let mut secrets: Vec<_> =
            expected.iter().filter(|object| object.key().kind == SECRET).map(Object::name).collect();
        secrets.sort_unstable();
        assert_eq!(test.names(SECRET), secrets);
        for mut object in expected.iter().cloned() {
            let stored = test.get(object.key().kind, object.name());
            // A shared ConfigMap is not labelled for one cluster.
            if !stored.label(INFRA_LABEL).is_empty() || object["kind"] != "ConfigMap" {
                object["metadata"]["labels"][INFRA_LABEL] = infra_id.clone();
            }
            if let Some(generated) = object.pointer_mut("/spec/infraID").filter(|id| id.text("").ends_with("-sffhb")) {
                generated.clone_from(&infra_id);
            }
            assert_eq!(essence(&stored), essence(&object), "{}", object.key());
        }
        operators.iter().for_each(|operator| _ = operator.release(step::ACCEPT));
        test.finish_apply(apply);
    }
}

fn essence(object: &Value) -> Value {
    let entries: Vec<_> = object["data"].as_object().into_iter().flat_map(|data| data.keys()).collect();
    let mut spec = object["spec"].clone();
    for (path, default) in DEFAULTS_THAT_OLDER_CRDS_LACK {
        spec.pointer_mut(path).filter(|value| **value == default).map(Value::take);
    }
    json!([object["metadata"]["labels"], without_empty_values(&spec), object["type"], entries])
}

/// Go writes empty structs and strings, which mean the same as none.
fn without_empty_values(value: &Value) -> Value {
    let Some(fields) = value.as_object() else { return value.clone() };
    let fields = fields.iter().map(|(name, value)| (name.clone(), without_empty_values(value)));
    fields.filter(|(_, value)| ![json!(null), json!(""), json!({})].contains(value)).collect()
}
