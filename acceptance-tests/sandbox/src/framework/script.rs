//! Lets a test hold, delay or fail the steps that a stand-in takes for an object.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{Cluster, Key, Object};

/// In a script's key, stands for any name, or for any namespace and name.
pub const ANY: &str = "*";

/// What a stand-in is to do about a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Go,
    /// Not yet. The object is reconciled again when that changes.
    Wait,
    Fail(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub reason: String,
    pub message: String,
}

impl Failure {
    pub fn new(reason: &str, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: message.into() }
    }
}

#[derive(Clone)]
enum Directive {
    Hold,
    Delay(Duration),
    Fail(Failure),
}

struct Report {
    status: String,
    cause: Failure,
}

#[derive(Default)]
struct Scripts {
    directives: HashMap<(Key, String), Directive>,
    reports: HashMap<Key, BTreeMap<String, Report>>,
    /// When each object came to each step, and at which UID and generation.
    arrivals: HashMap<(Key, String), (String, i64, Instant)>,
}

/// The script for one object, which need not exist yet.
pub struct Script {
    cluster: Cluster,
    key: Key,
}

impl Script {
    /// The step does not happen until it is released.
    pub fn hold(&self, step: &str) -> &Self {
        self.direct(step, Directive::Hold)
    }

    /// The step happens this long after the stand-in comes to it, for each generation of the object.
    pub fn delay(&self, step: &str, delay: Duration) -> &Self {
        self.direct(step, Directive::Delay(delay))
    }

    /// The step fails, with these words in the status, until it is released.
    pub fn fail(&self, step: &str, reason: &str, message: &str) -> &Self {
        self.direct(step, Directive::Fail(Failure::new(reason, message)))
    }

    pub fn release(&self, step: &str) -> &Self {
        self.delay(step, Duration::ZERO)
    }

    /// Puts a condition in the object's status, over whatever the stand-in says.
    pub fn report(&self, condition: &str, status: &str, reason: &str, message: &str) -> &Self {
        let report = Report { status: status.into(), cause: Failure::new(reason, message) };
        self.edit(|scripts| drop(scripts.reports.entry(self.key.clone()).or_default().insert(condition.into(), report)))
    }

    /// Whether the stand-in has come to the step since it was last scripted.
    pub fn has_reached(&self, step: &str) -> bool {
        let scripts = self.cluster.state::<Mutex<Scripts>>();
        scripts.lock().unwrap().arrivals.keys().any(|(key, name)| name == step && patterns(key).contains(&self.key))
    }

    fn direct(&self, step: &str, directive: Directive) -> &Self {
        self.edit(|scripts| {
            scripts.arrivals.retain(|(key, name), _| name != step || !patterns(key).contains(&self.key));
            scripts.directives.insert((self.key.clone(), step.into()), directive);
        })
    }

    fn edit(&self, change: impl FnOnce(&mut Scripts)) -> &Self {
        change(&mut self.cluster.state::<Mutex<Scripts>>().lock().unwrap());
        let affected =
            self.cluster.cached_where(|key, _| key.kind == self.key.kind && patterns(key).contains(&self.key));
        affected.iter().for_each(|key| self.cluster.wake(key));
        self
    }
}

/// The keys of the scripts that can apply to an object, the most exact first.
fn patterns(key: &Key) -> [Key; 3] {
    [key.clone(), key.kind.key(&key.namespace, ANY), key.kind.key(ANY, ANY)]
}

impl Cluster {
    pub fn script(&self, key: Key) -> Script {
        Script { cluster: self.clone(), key }
    }

    pub(super) fn decide(&self, object: &Value, step: &str, usual: Duration) -> Step {
        let key = object.key();
        let scripts = self.state::<Mutex<Scripts>>();
        let mut scripts = scripts.lock().unwrap();
        let fresh = (object.uid().to_owned(), object.generation(), Instant::now());
        let arrival = scripts.arrivals.entry((key.clone(), step.into())).or_insert_with(|| fresh.clone());
        if (&arrival.0, arrival.1) != (&fresh.0, fresh.1) {
            *arrival = fresh;
        }
        let waited = arrival.2.elapsed();
        let directive = patterns(&key).into_iter().find_map(|key| scripts.directives.get(&(key, step.into())).cloned());
        match directive.unwrap_or(Directive::Delay(usual)) {
            Directive::Hold => Step::Wait,
            Directive::Fail(failure) => Step::Fail(failure),
            Directive::Delay(delay) if waited >= delay => Step::Go,
            Directive::Delay(delay) => {
                self.wake_after(&key, delay - waited);
                Step::Wait
            }
        }
    }

    pub(super) fn overlay_conditions(&self, object: &mut Value, stored: &Value) {
        let scripts = self.state::<Mutex<Scripts>>();
        let scripts = scripts.lock().unwrap();
        let patterns = patterns(&object.key());
        for (name, report) in patterns.iter().filter_map(|key| scripts.reports.get(key)).flatten() {
            let Failure { reason, message } = &report.cause;
            let is_ours = |condition: &&Value| condition["reason"] == **reason && condition["message"] == **message;

            let condition = object.set_condition(name, &report.status, reason, message);
            // The stand-in may have set the other status earlier in this pass, which is no transition.
            if let Some(previous) = stored.condition(name).filter(is_ours) {
                condition["lastTransitionTime"] = previous["lastTransitionTime"].clone();
            }
        }
    }
}
