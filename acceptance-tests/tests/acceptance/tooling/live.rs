//! `make test-live`, with the sandbox as the hub.

use std::fs;
use std::process::Command;

use acceptance_tests::*;
use nix::sys::signal::Signal;
use regex::Regex;
use sandbox::proxy::{Fault, Proxy, Request};
use sandbox::stand_ins::hypershift::step;

/// A run of the program, which reaches the shared sandbox through a proxy.
struct Live {
    test: Test,
    proxy: Proxy,
    namespace: String,
}

fn start(test: &Test, variables: &[(&str, &str)]) -> Running {
    // The program's input is a named pipe, so that a test can read the question before it answers.
    let mut command = Command::new("sh");
    command.args(["-c", "rm -f answer && mkfifo answer && exec \"$0\" <>answer"]).arg(built("test-live"));
    command.current_dir(test.path("")).env_remove("KUBE_CTX").env_remove("STORAGE_CLASS").env("NO_PROXY", "127.0.0.1");
    command.env("KUBE_CONFIG_PATH", "kubeconfig").env("PULL_SECRET_FILE", test.write("pull", pull_secret("live")));
    command.env("RELEASE_IMAGE", RELEASE_IMAGE).env("CLI", test.cli().program()).envs(variables.iter().copied());
    Running::start(command)
}

impl Live {
    /// Starts the program, and waits for its question.
    fn ask(cli: Cli) -> (Self, Running) {
        let test = Test::new(cli);
        let proxy = test.proxy();
        // Kubectl accepts a proxy with no scheme, and a final comma.
        let own_address = proxy.access().url().replace("https://", "");
        let mut run = start(&test, &[("HTTPS_PROXY", &own_address), ("NO_PROXY", "127.0.0.1,")]);
        eventually("the program asks", || run.stdout().contains("Type \"yes\"") || !run.is_running());
        let question = run.stdout();
        assert!(question.contains(&proxy.access().url()) && question.contains("1 then 2 KubeVirt"), "{question}");
        let namespace = Regex::new("hcp-live-[0-9a-f]{6}").unwrap().find(&question).unwrap().as_str().to_owned();
        (Self { test, proxy, namespace }, run)
    }

    fn answer(&self, word: &str) {
        fs::write(self.test.path("answer"), format!("{word}\n")).unwrap();
    }

    /// It is as random as the namespace's, because the engine deletes the ManagedCluster of the same name.
    fn cluster_name(&self) -> &str {
        self.namespace.strip_prefix("hcp-").unwrap()
    }

    fn operator(&self) -> sandbox::Script {
        self.test.sandbox().script(HOSTED_CLUSTER.key(&self.namespace, self.cluster_name()))
    }

    fn recording_text(&self) -> String {
        fs::read_to_string(self.test.path(&format!("{}.jsonl", self.namespace))).unwrap_or_default()
    }

    fn recording(&self) -> Vec<Value> {
        self.test.assert_no_secrets("the recording", &self.recording_text());
        self.recording_text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each step that returned, with its exit code.
    fn returns(&self) -> Vec<String> {
        let lines = self.recording().into_iter().filter(|line| line["type"] == "RETURNED");
        lines.map(|line| format!("{} {}", line.text("/step"), line["exit"])).collect()
    }

    #[track_caller]
    fn assert_no_trace(&self) {
        for namespace in [self.namespace.clone(), format!("{}-{}", self.namespace, self.cluster_name())] {
            assert!(!self.test.exists(NAMESPACE, &namespace), "{namespace} is left");
        }
        let own_path = format!("/namespaces/{}", self.namespace);
        for write in self.proxy.requests().iter().filter(|request| request.is_write()) {
            let creates_own =
                write.path.split('?').next() == Some("/api/v1/namespaces") && write.body.contains(&self.namespace);
            assert!(write.path.contains(&own_path) || creates_own, "{} {}", write.method, write.path);
        }
    }
}

#[test]
fn a_cluster_is_created_scaled_destroyed_and_recorded() {
    let (live, run) = Live::ask(Cli::Terraform);
    live.answer("yes");
    let outcome = run.finish().expect_success();
    live.test.assert_no_secrets("the output", &outcome.stdout);
    live.assert_no_trace();
    assert_eq!(live.returns(), ["create 0", "plan-after-create 0", "scale 0", "plan-after-scale 0", "destroy 0"]);

    let lines = live.recording();
    assert!(lines[0]["type"] == "STEP" && lines[0].text("/hcl").contains("var.pull_secret"));
    assert!(lines.is_sorted_by_key(|line| line["ms"].as_u64().unwrap()));
    for kind in [HOSTED_CLUSTER, NODE_POOL] {
        let of_kind = lines.iter().filter(|line| line["object"]["kind"] == kind.name);
        let mut changes = Vec::from_iter(of_kind.map(|line| line.text("/type")));
        changes.dedup();
        assert_eq!(changes, ["ADDED", "MODIFIED", "DELETED"], "{}", kind.name);
    }
    assert!(lines.iter().any(|line| line["object"]["status"]["replicas"] == 2));
    assert!(lines.iter().any(|line| line["object"]["metadata"]["name"] == live.cluster_name()));
    assert!(!live.recording_text().contains("managedFields"));
}

#[test]
fn any_answer_but_yes_sends_no_request() {
    let (live, run) = Live::ask(Cli::Tofu);
    live.answer("y");
    assert!(run.finish().expect_failure().stdout.contains("nothing was sent"));
    assert!(live.proxy.requests().is_empty() && live.recording_text().is_empty());
}

#[test]
fn a_wrong_setting_is_named_before_the_question() {
    let test = Test::new(Cli::Tofu);
    let proxy = test.proxy();
    let cases = [
        ("KUBE_CONFIG_PATH", "", "set KUBE_CONFIG_PATH"),
        ("KUBE_CONFIG_PATH", "absent", "absent cannot be used"),
        ("KUBE_CTX", "other", "no context \"other\""),
        ("PULL_SECRET_FILE", "kubeconfig", "PULL_SECRET_FILE: the file is not JSON"),
        ("STORAGE_CLASS", "${\"fast\"}", "storage_class"),
    ];
    for (name, value, error) in cases {
        let output = start(&test, &[(name, value)]).finish().expect_failure().stdout;
        assert!(output.contains(error) && !output.contains("Type \"yes\""), "{name}: {output}");
    }
    assert!(proxy.requests().is_empty());
}

#[test]
fn ctrl_c_cleans_up_and_what_the_operator_quotes_is_redacted() {
    let (live, mut run) = Live::ask(Cli::Tofu);
    let quoted =
        format!("{} as user:{SECRET_MARKER}-live by http://me:{SECRET_MARKER}@proxy.test", pull_secret("live"));
    live.operator().hold(step::AVAILABLE).report("Degraded", "True", "Refused", &quoted);
    live.answer("yes");
    run.until("the message is recorded", || {
        live.recording_text().contains("user:REDACTED by http://REDACTED@proxy.test")
    });
    assert!(run.interrupt().expect_failure().stdout.contains("the step create was interrupted"));
    live.assert_no_trace();
    assert_eq!(live.returns().last().unwrap(), "destroy 0");
}

#[test]
fn the_cluster_is_removed_when_the_provider_can_neither_finish_nor_destroy_it() {
    let (live, run) = Live::ask(Cli::Tofu);
    live.proxy
        .inject(Fault::Status(403), usize::MAX, |request| request.is_write() && request.path.contains("nodepools"));
    live.proxy
        .inject(Fault::Status(403), 1, |request| request.method == "DELETE" && request.path.contains("hostedclusters"));
    let deletes_namespace = |request: &Request| request.method == "DELETE" && request.path.matches('/').count() == 4;
    live.proxy.inject(Fault::Refuse, 1, deletes_namespace);
    live.answer("yes");
    run.finish().expect_failure();
    assert_eq!(live.returns(), ["create 1", "destroy 1"]);
    live.assert_no_trace();
}

#[test]
fn a_namespace_of_the_same_name_is_left_alone() {
    let (live, run) = Live::ask(Cli::Tofu);
    live.test.create(NAMESPACE, &live.namespace, json!({}));
    live.answer("yes");
    assert!(run.finish().expect_failure().stdout.contains("could not be created"));
    assert!(!live.test.get(NAMESPACE, &live.namespace).is_terminating());
}

#[test]
fn a_second_ctrl_c_gives_up_and_says_what_is_left() {
    let (live, mut run) = Live::ask(Cli::Tofu);
    let operator = live.operator();
    operator.hold(step::AVAILABLE).hold(step::TEARDOWN);
    live.answer("yes");
    run.until("the cluster is being installed", || operator.has_reached(step::AVAILABLE));
    run.signal(Signal::SIGINT);
    run.until("the cluster is being deleted", || operator.has_reached(step::TEARDOWN));
    let output = run.interrupt().expect_failure().stdout;
    assert!(output.contains(&format!("oc delete namespace {}", live.namespace)), "{output}");
    assert!(!live.test.get(NAMESPACE, &live.namespace).is_terminating());
    operator.release(step::TEARDOWN);
}
