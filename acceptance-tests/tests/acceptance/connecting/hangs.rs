//! Servers and programs that stop answering.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use acceptance_tests::azure::{self, Match};
use acceptance_tests::*;
use nix::sys::signal::Signal;
use sandbox::proxy::{Fault, Request};
use sandbox::stand_ins::hypershift::step;

use super::{Probe, server_settings};
use crate::azure::fixtures::iam;
use crate::hcl::{POOL, cluster, pool, provider};

fn reads_a_pool(request: &Request) -> bool {
    request.method == "GET" && request.path.ends_with("/ipaddresspools/api")
}

/// A provider whose exec plugin is this shell script.
fn with_plugin(test: &Test, script: &str, settings: &str) -> String {
    let server = server_settings(test.sandbox().admin());
    pool("") + &provider(&format!("{server}exec {{\ncommand = \"sh\"\nargs = [\"-c\", {script:?}]\n}}\n{settings}"))
}

/// Whether the process has ended. Nothing may reap it, so a zombie counts.
fn has_ended(pid: &str) -> bool {
    let status = std::fs::read_to_string(Path::new("/proc").join(pid).join("status"));
    status.map_or(true, |status| status.contains("(zombie)"))
}

fn a_signal_ends_the_refresh_of_an_apply_or_a_destroy(cli: Cli) {
    let Probe(test) = Probe::new(cli);
    let proxy = test.proxy();
    proxy.inject(Fault::HoldReply, usize::MAX, reads_a_pool);
    for (start, signal) in
        [(Test::start_apply as fn(&Test) -> Running, Signal::SIGINT), (Test::start_destroy, Signal::SIGTERM)]
    {
        let held = proxy.held_replies();
        let mut run = start(&test);
        run.until("the refresh hangs", || proxy.held_replies() > held);
        run.signal(signal);
        run.finish().expect_failure().assert_error(&["interrupted during a read"]);
    }

    // The plugin outlives the signal, as one that handles it may.
    let mut apply = test.config(with_plugin(&test, "trap '' INT; echo $$ > pid; exec sleep 600", "")).start_apply();
    apply.until("the plugin hangs", || test.path("pid").metadata().is_ok_and(|file| file.len() > 0));
    apply.interrupt().expect_failure().assert_error(&["interrupted during a read"]);
    eventually("the plugin has been ended", || has_ended(test.read("pid").trim()));
    assert!(test.addresses() == [POOL] && test.exists(IP_ADDRESS_POOL, "api"));
}

fn a_hung_exec_plugin_is_ended_and_its_stderr_shows_no_secret(cli: Cli) {
    let Probe(test) = Probe::new(cli);
    let unmarked = "correct-horse-battery";
    test.plant_secret(unmarked).env("AZURE_CLIENT_SECRET", unmarked);
    let token = format!("sha256~{SECRET_MARKER}");
    test.write("leak", format!("tried {unmarked} and {token}, see the device page\n"));

    let hangs = with_plugin(&test, "echo $$ >> pids; cat leak >&2; exec sleep 600", "request_timeout = \"3s\"");
    test.config(hangs).plan_fails().assert_error(&["exec plugin", "within 3s", "the device page"]);
    assert_eq!(test.read("pids").lines().count(), 1, "a plugin that hangs is run once");
    eventually("the plugin has been ended", || has_ended(test.read("pids").trim()));

    test.config(with_plugin(&test, "cat leak >&2; exit 7", ""));
    test.plan_fails().assert_error(&["exit status: 7", "tried (secret) and (secret), see"]);
}

fn a_read_whose_reply_is_lost_is_sent_again(cli: Cli) {
    let probe = Probe::new(cli);
    let proxy = probe.0.proxy();
    proxy.inject(Fault::HoldReply, 1, reads_a_pool);
    // With this timeout, a provider that waited for the lost reply would outlast the test.
    probe.connects("a lost reply", "config_path = local.kubeconfig\nrequest_timeout = \"1h\"");
    assert_eq!(proxy.held_replies(), 1);
}

fn a_wait_renews_its_watch_and_notices_a_dead_one(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    test.config(cluster("") + &provider("config_path = local.kubeconfig\nrequest_timeout = \"9s\""));
    let mut apply = test.start_apply();
    let is_renewed_with_no_list = || {
        let about_the_cluster = proxy.requests().into_iter().filter(|it| it.path.contains("hostedclusters"));
        let watches: Vec<_> = about_the_cluster.map(|it| it.is_watch() && it.status == Some(200)).collect();
        watches.ends_with(&[true, true])
    };
    apply.until("the watch is renewed", is_renewed_with_no_list);
    proxy.silence_watches();
    operator.release(step::AVAILABLE);
    test.finish_apply(apply);
}

fn azure_reads_are_sent_again_and_end_on_a_signal(cli: Cli) {
    let test = Test::offline(cli);
    let azure = test.azure_with(azure::Settings::instant());
    test.config(iam("demo", "common", "")).apply();
    let identities = || Match::get("/userAssignedIdentities");

    let lost = azure.inject(identities(), azure::Fault::hold());
    test.env("TF_LOG_PROVIDER", "info").env("TF_LOG_PATH", test.path("provider.log"));
    test.plan().assert_empty();
    assert_eq!(lost.hits(), 1);
    assert!(!test.read("provider.log").contains("timed out"), "the plan waited for the lost reply");

    let held = azure.inject(identities(), azure::Fault::hold().always());
    let mut destroy = test.start_destroy();
    destroy.until("the refresh hangs", || held.hits() > 0);
    destroy.interrupt().expect_failure().assert_error(&["interrupted during a read"]);

    let az = test.write("bin/az", "#!/bin/sh\ntrap '' INT; echo > \"$HOME/started\"; /bin/sleep 5\n");
    std::fs::set_permissions(az, PermissionsExt::from_mode(0o755)).unwrap();
    test.unset_env("ARM_CLIENT_SECRET").env("PATH", test.path("bin"));
    let mut apply = test.start_apply();
    apply.until("az hangs", || test.path("started").exists());
    apply.interrupt().expect_failure().assert_error(&["interrupted during a read"]);
}

on_both_clis!(
    a_signal_ends_the_refresh_of_an_apply_or_a_destroy,
    a_hung_exec_plugin_is_ended_and_its_stderr_shows_no_secret,
    a_read_whose_reply_is_lost_is_sent_again,
    a_wait_renews_its_watch_and_notices_a_dead_one,
    azure_reads_are_sent_again_and_end_on_a_signal,
);
