//! `examples/pipeline`: the commands of its workflow, with the rights of its manifest and a job's ID token.

use acceptance_tests::azure::{KEYS, seed_base_domain};
use acceptance_tests::*;

use super::rights::Account;
use super::{read, use_example};
use crate::azure::fixtures::NOTHING;

#[test]
fn the_workflow_applies_and_tears_down_with_its_rights_and_uses_them_all() {
    let test = Test::new(Cli::Terraform);
    let (azure, proxy) = (test.azure(), test.proxy());
    seed_base_domain(&azure, "os4-common");
    let before = azure.snapshot();
    test.unset_env("ARM_CLIENT_SECRET").envs(azure.github_variables());

    let account = Account::with_rights_of(&test, "examples/pipeline/rbac.yaml");
    let key = json!({"stringData": {"key": KEYS[0].serialize_pem()}});
    test.sandbox().create(&SECRET.key("azure-credentials", "demooidc-signing-key").object(key)).unwrap();
    test.env("TF_VAR_kubeconfig", proxy.access().with(account.credential.clone()).kubeconfig());
    test.env("TF_VAR_namespace", &test.namespace)
        .write("cluster.auto.tfvars", read("examples/pipeline/cluster.auto.tfvars"));
    use_example(&test, "pipeline");
    std::fs::remove_file(test.path("backend.tf")).unwrap();

    let workflow: Value = serde_saphyr::from_str(&read("examples/pipeline/workflow.yml")).unwrap();
    let run = |name: &str| {
        let step = workflow.items("/jobs/terraform/steps").iter().find(|step| step["name"] == name).unwrap();
        let arguments: Vec<_> = step.text("/run").strip_prefix("exec terraform ").unwrap().split(' ').collect();
        let outcome = test.run(&arguments).expect_success();
        test.assert_no_secrets(name, &(outcome.stdout + &test.state_text()));
    };
    run("Plan");
    run("Apply");
    assert!(test.get(HOSTED_CLUSTER, "demo").is_true("Available"));

    // A second run changes a cluster, a pool and a Secret.
    test.env("TF_VAR_release_image", "quay.io/openshift-release-dev/ocp-release:4.20.1-multi");
    test.env("TF_VAR_replicas", "3").env("TF_VAR_pull_secret", pull_secret("second"));
    run("Plan");
    run("Apply");
    assert_eq!(test.get(NODE_POOL, "demo")["status"]["replicas"], 3);
    assert_eq!(test.get(SECRET, "demo-pull-secret").secret_data(".dockerconfigjson"), pull_secret("second").as_bytes());

    run("Tear down");
    assert_eq!([HOSTED_CLUSTER, NODE_POOL, SECRET].map(|kind| test.names(kind).len()), [0; 3]);
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
    // A pool is deleted by the provider only when it leaves a cluster that stays, as in the test of the fleet.
    let unused = account.unused_rights(&proxy.requests());
    assert!(unused.iter().all(|right| right == "delete nodepools"), "{unused:?}");
    let refused = proxy.requests().into_iter().filter(|request| request.status == Some(403));
    assert_eq!(Vec::from_iter(refused.map(|request| request.path)), NOTHING, "a check was skipped");
}
