//! How quiet a wait is, and how soon it returns.

use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::Duration;

use acceptance_tests::{HOSTED_CLUSTER, Object};
use anyhow::{Context, Result};
use jiff::Timestamp;
use sandbox::stand_ins::hypershift::step;

use crate::options::Options;
use crate::report;
use crate::rig::Rig;

const REPEATS: usize = 9;
/// How long the last requests before a wait may take, and then how long it is listened to.
const SETTLING: Duration = Duration::from_millis(400);
const SILENCE: Duration = Duration::from_secs(1);

pub fn compare(options: &Options) -> Result<()> {
    let rig = Rig::start(options)?;
    let operator = rig.sandbox.script(HOSTED_CLUSTER.key("clusters", "hc0"));
    // When a watch of the sandbox's own first showed the status that ends the wait.
    let ended = Arc::new(Mutex::new(None));
    let noted = Arc::clone(&ended);
    rig.sandbox.on_event(HOSTED_CLUSTER, move |_, event| {
        let is_complete = event.object.text("/status/version/history/0/state") == "Completed";
        if event.deleted || (is_complete && !event.object.is_terminating()) {
            noted.lock().unwrap().get_or_insert_with(Timestamp::now);
        }
    })?;

    let mut table = vec![["", "median", "longest", "requests while nothing changed"].map(String::from).into()];
    for &cli in &options.clis {
        let workspace = rig.workspace(cli, include_str!("hcp.tf"), "clusters", 1);
        workspace.install_as_a_user();
        let mut waits = [("apply", step::ROLLOUT), ("destroy", step::TEARDOWN)].map(|wait| (wait, Vec::new(), 0));
        for _ in 0..REPEATS {
            for ((command, step), delays, requests) in &mut waits {
                operator.hold(step);
                let mut run = workspace.start(&[command, "-auto-approve", "-json"]);
                run.until("the operator holds it up", || operator.has_reached(step));
                sleep(SETTLING);
                rig.proxy.take_requests();
                run.assert_runs_for(SILENCE);
                *requests += rig.proxy.take_requests().len();

                ended.lock().unwrap().take();
                operator.release(step);
                let completion = run.finish().expect_success().events("apply_complete").pop().unwrap_or_default();
                let status = ended.lock().unwrap().context("the wait ended before the operator did")?;
                let reported: Timestamp = completion.text("/@timestamp").parse()?;
                delays.push(reported.duration_since(status).try_into().unwrap_or_default());
            }
        }
        for ((command, _), delays, requests) in waits {
            let longest = report::median(delays.iter().copied().max().into_iter().collect());
            table.push(vec![
                format!("{command}, {}", cli.program()),
                report::median(delays),
                longest,
                requests.to_string(),
            ]);
        }
    }
    report::print_table(&format!("From a cluster's last status until the CLI reports it, in {REPEATS} waits"), table);
    Ok(())
}
