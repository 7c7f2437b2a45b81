//! The least that any client must ask of the API server for a hosted cluster, with no CLI and no provider.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use acceptance_tests::{HOSTED_CLUSTER, NAMESPACE, Object, Sandbox, Value};
use anyhow::{Context, Result, ensure};
use sandbox::{Api, Key};

use crate::measure::{Measurement, Phase};

/// As many as the CLIs run at once.
const PARALLELISM: usize = 10;

/// `template` is YAML with the objects of a cluster named `hc1`. Waits read the sandbox's cache, and cost no request.
pub fn measure(
    sandbox: &Sandbox,
    api: &Api,
    template: &str,
    count: usize,
    take_requests: &dyn Fn() -> usize,
) -> Result<Measurement> {
    let clusters = (0..count).map(|index| objects(template, index)).collect::<Result<Vec<_>>>()?;
    let time = |work: &(dyn Fn(&Key, &[Value]) -> Result<()> + Sync)| {
        take_requests();
        let started = Instant::now();
        in_parallel(&clusters, |(cluster, objects)| work(cluster, objects))?;
        anyhow::Ok(Phase { time: started.elapsed(), requests: take_requests(), ..Phase::default() })
    };
    let apply = time(&|cluster, objects| {
        objects.iter().try_for_each(|object| api.create(object).map(drop))?;
        wait(|| sandbox.cached(cluster).is_some_and(|it| it.text("/status/version/history/0/state") == "Completed"))
    })?;
    let read = time(&|_, objects| objects.iter().try_for_each(|object| api.get(&object.key()).map(drop)))?;
    let destroy = time(&|cluster, objects| {
        api.delete(cluster)?;
        wait(|| sandbox.cached(cluster).is_none())?;
        objects.iter().filter(|it| it["kind"] == "Secret").try_for_each(|secret| api.delete(&secret.key()))
    })?;
    Ok(Measurement { phases: [Phase::default(), apply, read, destroy], ..Measurement::default() })
}

fn objects(template: &str, index: usize) -> Result<(Key, Vec<Value>)> {
    let mut objects: Vec<Value> = serde_saphyr::from_str_multiple(&template.replace("hc1", &format!("hc{index}")))?;
    objects.retain(|object| object.key().kind != NAMESPACE);
    let cluster = objects.iter().map(Object::key).find(|key| key.kind == HOSTED_CLUSTER);
    Ok((cluster.context("the template has no HostedCluster")?, objects))
}

fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let next = AtomicUsize::new(0);
    let worker = || std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))).try_for_each(&work);
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..PARALLELISM).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })
}

fn wait(holds: impl Fn() -> bool) -> Result<()> {
    let started = Instant::now();
    while !holds() {
        ensure!(started.elapsed() < Duration::from_secs(300), "the stand-in did not finish");
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}
