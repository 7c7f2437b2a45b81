//! The provider as a process: installation, the handshake, logs, debugging and shutdown.

use std::fs;
use std::process::Command;

use acceptance_tests::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sandbox::stand_ins::hypershift::step;

use crate::hcl::{cluster, pool};

/// The provider's binary, with the test's folder as its home.
fn provider_command(test: &Test, argument: &str) -> Command {
    let mut command = Command::new(provider_binary());
    command.arg(argument).env_clear().env("HOME", test.path(""));
    command
}

/// Undoes the harness's shortcut past `init`.
fn uninitialise(test: &Test) {
    fs::remove_dir_all(test.path(".terraform")).unwrap();
    fs::remove_file(test.path(".terraform.lock.hcl")).unwrap();
}

fn an_installed_provider_is_found_and_speaks_mutual_tls(cli: Cli) {
    let test = Test::new(cli);
    uninitialise(&test);
    Running::start(provider_command(&test, "install")).finish().expect_success();
    // With nothing there, `init` would go on to look for a registry.
    assert!(test.path(".terraform.d/plugins").join(PROVIDER_SOURCE).join(env!("CARGO_PKG_VERSION")).is_dir());
    test.unset_env("TF_CLI_CONFIG_FILE").unset_env("TF_DISABLE_PLUGIN_TLS");
    test.config(pool("")).run(&["init"]).expect_success();

    // A socket's path cannot be this long.
    test.env("TMPDIR", test.write(&format!("{}/keep", "long".repeat(30)), "").parent().unwrap());
    test.env("TF_LOG", "debug").env("TF_LOG_PATH", test.path("debug.log"));
    test.apply();
    let log = test.read("debug.log");
    assert!(log.contains("configuring client automatic mTLS") && !log.contains("failed to exit gracefully"));
}

fn progress_is_logged_at_info_level_only_when_asked_for(cli: Cli) {
    let test = Test::new(cli);
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    let log = test.write("provider.log", "");
    test.env("TF_LOG_PROVIDER", "info").env("TF_LOG_PATH", log);
    let mut apply = test.config(cluster(crate::hcl::WORKERS)).start_apply();
    let news = ["Waiting for the hosted control plane", "has 0 available node(s), and should have 2"];
    let has_news = || news.iter().all(|words| test.read("provider.log").contains(words));
    apply.until("the log has the operator's message", has_news);
    let log = test.read("provider.log");
    let is_progress =
        |line: &str| ["[INFO]", "provider.terraform-provider-hcp", " hc [0m"].iter().all(|word| line.contains(word));
    assert!(log.lines().any(is_progress) && !log.contains("@message") && !log.contains("[DEBUG]"), "{log}");
    operator.release(step::AVAILABLE);
    test.finish_apply(apply);

    test.unset_env("TF_LOG_PROVIDER").unset_env("TF_LOG_PATH");
    assert_eq!(test.destroy().stderr, "");
}

fn one_process_in_debug_mode_serves_many_commands(cli: Cli) {
    let test = Test::new(cli);
    uninitialise(&test);
    let mut provider = Running::start(provider_command(&test, "debug"));
    let mut announcement = None;
    eventually("the provider says how to attach", || {
        announcement = provider.stdout().split('\'').nth(1).map(str::to_owned);
        announcement.is_some() || !provider.is_running()
    });
    test.env("TF_REATTACH_PROVIDERS", announcement.expect("the provider ended"));
    test.config(pool("")).apply();

    // Each command configures the process anew, and an interrupt stops only its own command.
    let proxy = test.proxy();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    let mut apply = test.config(pool("") + &cluster("")).start_apply();
    apply.until("the cluster is watched through the proxy", || proxy.requests().iter().any(|it| it.is_watch()));
    apply.interrupt().expect_failure();
    operator.release(step::AVAILABLE);
    test.apply();
    test.destroy();
    provider.interrupt().expect_success();
}

fn the_provider_does_not_outlive_a_killed_cli(cli: Cli) {
    let test = Test::new(cli);
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    let temporary = tempfile::tempdir().unwrap();
    test.env("TMPDIR", temporary.path());
    let socket_folders = || fs::read_dir(&temporary).unwrap().flatten().filter(|entry| entry.path().is_dir()).count();
    let mut apply = test.config(cluster("")).start_apply();
    apply.until("the cluster is being made", || operator.has_reached(step::AVAILABLE));
    assert_eq!(socket_folders(), 1);
    kill(Pid::from_raw(apply.pid().cast_signed()), Signal::SIGKILL).unwrap();
    eventually("the provider has removed its socket and left", || socket_folders() == 0);
}

on_both_clis!(
    an_installed_provider_is_found_and_speaks_mutual_tls,
    progress_is_logged_at_info_level_only_when_asked_for,
    one_process_in_debug_mode_serves_many_commands,
    the_provider_does_not_outlive_a_killed_cli,
);
