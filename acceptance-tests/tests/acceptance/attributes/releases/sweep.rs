//! Plans every attribute, and every value of each choice, against the CRDs that are installed.
//!
//! It acts as a user would: it plans a configuration that has everything, takes out what the errors point at, and plans
//! again until the server accepts it. The provider runs in this process, since a CLI for each plan would take minutes.

use std::collections::BTreeSet;
use std::sync::Arc;

use acceptance_tests::*;
use sandbox::proxy::Proxy;
use schema::{Diagnostics, Presence, Severity, Since, Step, Type};
use terraform_provider_hcp::Run;
use tfplugin::{Call, Stored};

use super::{DEVELOPMENT, RELEASES};
use crate::attributes::catalogue::{self, Attribute, CLUSTER, POOL, PROVIDER};
use crate::attributes::samples;
use crate::attributes::scenarios::{self, Subject};

/// The values that validation refuses whatever the release.
const NEVER_SENT: [(&str, &str); 1] = [("networking.type", "OpenShiftSDN")];

/// What is wrong with the declared releases, as `RELEASES[position]` shows it.
pub fn faults(sandbox: &Sandbox, position: usize) -> Vec<String> {
    let proxy = Proxy::start(sandbox).unwrap();
    let settings = json!({"kubernetes": {"config_raw": proxy.access().kubeconfig()}});
    let session = Arc::new((PROVIDER.configure)((&settings).into()));
    let mut sweep = Sweep { session, position, judged: BTreeSet::new(), faults: Vec::new() };
    let mut subjects = [CLUSTER, POOL].map(|resource| scenarios::subjects(resource, "default")).into_iter().flatten();
    let mut wanted = BTreeSet::new();
    while let Some((full, bare)) = subjects.next().zip(subjects.next()) {
        // With every computed input given, the plan holds back no objection. Two clusters cannot share a pool's name.
        let is_open = |it: &Attribute| it.field().behaviour.computed && it.path != "node_pool.name";
        let computed = |it: &Attribute| full.wanted(it, 0).filter(|_| is_open(it));
        sweep.send(&bare, &Value::Null, bare.config(|it| bare.wanted(it, 0).or_else(|| computed(it))));
        sweep.send_every_value(&full);
        wanted.extend(
            full.scenario
                .attributes_of_platform()
                .iter()
                .flat_map(|it| values(it, &full).into_iter().map(|v| trial(it, &v))),
        );
    }
    let missed = wanted.difference(&sweep.judged).filter(|(_, path, value)| !NEVER_SENT.contains(&(path, value)));
    sweep.faults.extend(missed.map(|trial| format!("{trial:?} was never sent")).collect::<Vec<_>>());

    let dry_runs = proxy.requests().into_iter().filter(|request| request.method != "GET");
    let statuses: BTreeSet<_> = dry_runs.map(|request| request.status).collect();
    let all_were_judged = statuses.iter().all(|status| matches!(status, Some(201 | 400 | 422)));
    assert!(all_were_judged && statuses.contains(&Some(201)), "the plans skipped dry runs: {statuses:?}");
    sweep.faults
}

/// A resource, an attribute, and its value if each of its values counts by itself.
type Trial = (&'static str, String, String);

fn trial(attribute: &Attribute, value: &Value) -> Trial {
    let counts = !choices(attribute).is_empty() || *value == 0;
    let text = value.get(0).unwrap_or(value).to_string().replace('"', "");
    (attribute.resource, attribute.path.clone(), if counts { text } else { String::new() })
}

fn choices(attribute: &Attribute) -> &'static [&'static str] {
    match attribute.field().ty.innermost() {
        // A scenario decides its pool's platform.
        Type::Scalar(scalar) if attribute.path != "platform" => scalar.choices,
        _ => &[],
    }
}

fn values(attribute: &Attribute, subject: &Subject) -> Vec<Value> {
    let [sample, _] = samples::of(attribute, subject);
    let with = |choice: &&str| match *choice {
        "Ingress" => json!(["Ingress", "Console"]),
        _ if sample.is_array() => json!([choice]),
        _ => json!(choice),
    };
    match choices(attribute) {
        [] if attribute.short_path() == "autoscaling.min" => vec![sample, json!(0)],
        [] => vec![sample],
        choices => choices.iter().map(with).collect(),
    }
}

struct Sweep {
    session: Arc<Run>,
    position: usize,
    /// What the release has accepted, or what has been refused for needing a later one.
    judged: BTreeSet<Trial>,
    faults: Vec<String>,
}

impl Sweep {
    /// Each round gives every attribute a value that has not been judged yet, for as long as that gets any further.
    fn send_every_value(&mut self, subject: &Subject) {
        let base = subject.first_config();
        self.send(subject, &base, base.clone());
        let mut tried = BTreeSet::new();
        loop {
            let mut config = base.clone();
            let attributes = subject.scenario.attributes_of_platform().into_iter();
            for attribute in attributes.filter(|attribute| subject.wanted(attribute, 0).is_some()) {
                let is_new = |value: &Value| {
                    !self.judged.contains(&trial(&attribute, value)) && tried.insert(trial(&attribute, value))
                };
                let value = values(&attribute, subject).into_iter().find(is_new);
                value.into_iter().for_each(|value| attribute.set(&mut config, value));
            }
            // This operator goes with no value.
            let toleration = config.pointer_mut("/control_plane/toleration/0");
            toleration.filter(|it| it["operator"] == "Exists").into_iter().for_each(|it| it["value"] = Value::Null);
            if config == base {
                return;
            }
            self.send(subject, &base, config);
        }
    }

    /// Plans `config` until it is accepted. What an error points at goes back to its value in `base`, or else is removed.
    fn send(&mut self, subject: &Subject, base: &Value, mut config: Value) {
        let handler = &PROVIDER.resources[subject.scenario.resource];
        for round in 0.. {
            let validation = handler.schema().validate(&(&config).into()).into_iter();
            let mut errors: Vec<_> = validation.filter(|it| it.severity == Severity::Error).collect();
            if errors.is_empty() {
                let call = Call::new(Arc::clone(&self.session), Default::default());
                let planned = sandbox::runtime().block_on(handler.plan(&call, Stored::default(), (&config).into()));
                errors.extend(Diagnostics::from(planned.err()).into_iter().chain(call.reported()));
                if errors.is_empty() {
                    return self.accepted(subject, &config);
                }
                errors.iter().for_each(|error| self.refused(subject, &config, error));
            }
            assert!(round < 50, "{} keeps failing with {errors:?}", subject.address());
            if !errors.iter().all(|error| withdraw(subject, &mut config, base, &error.path)) {
                return;
            }
        }
    }

    fn accepted(&mut self, subject: &Subject, config: &Value) {
        for attribute in subject.scenario.attributes_of_platform() {
            let too_new = attribute.lineage().filter_map(|field| Some((self.unmet(&field, config)?, field.path)));
            let faults: Vec<_> =
                too_new.map(|(since, path)| format!("{path} is accepted: {}", since.sentence())).collect();
            self.faults.extend(faults);
            self.note(&attribute, config);
        }
    }

    fn refused(&mut self, subject: &Subject, config: &Value, error: &schema::Diagnostic) {
        let field = field_at(subject, &error.path);
        let since = field.as_ref().and_then(|field| self.unmet(field, config));
        let is_explained = since.is_some_and(|since| error.detail.contains(since.release));
        let Some(field) = field.filter(|_| is_explained && error.severity == Severity::Error) else {
            return self.faults.push(format!("{}: {error}", subject.address()));
        };
        for attribute in subject.scenario.attributes_of_platform() {
            // Without Azure clusters, no value of an attribute of their pools can be sent either.
            let is_of_azure = field.short_path() == "azure" && attribute.is_among(&["azure"]);
            let is_within = attribute.lineage().any(|outer| outer.path == field.path);
            if is_of_azure || (is_within && attribute.path != field.path) {
                self.judged.extend(values(&attribute, subject).iter().map(|value| trial(&attribute, value)));
            } else if is_within || attribute.field().requires.contains(&field.field().name) {
                self.note(&attribute, config);
            }
        }
        if field.path == "azure" {
            // Only a pool on Azure can scale from zero.
            let minimums =
                subject.scenario.attributes_of_platform().into_iter().filter(|it| it.short_path() == "autoscaling.min");
            self.judged.extend(minimums.map(|attribute| trial(&attribute, &json!(0))));
        }
    }

    fn note(&mut self, attribute: &Attribute, config: &Value) {
        let value = attribute.get(config);
        self.judged.extend((!value.is_null()).then(|| trial(attribute, value)));
    }

    /// The latest release that the field is declared to need, if that is later than the one installed.
    fn unmet(&self, attribute: &Attribute, config: &Value) -> Option<Since> {
        let (field, value) = (attribute.field(), attribute.get(config));
        let stands_for_defaults = field.single_block().is_some() && !field.nullable;
        let mut needs = field.behaviour.since.iter().filter(|since| (since.applies_to)(&value.into()));
        needs.rfind(|since| position(since) > self.position && (stands_for_defaults || !value.is_null())).copied()
    }
}

fn position(since: &Since) -> usize {
    let released = RELEASES.iter().position(|release| since.release == format!("MCE {} or later", release.mce));
    released.or(RELEASES.iter().position(|release| release.mce == DEVELOPMENT)).unwrap()
}

fn field_at(subject: &Subject, path: &schema::Path) -> Option<Attribute> {
    let names = path.steps().iter().filter_map(|step| match step {
        Step::Attribute(name) => Some(name.as_str()),
        Step::Key(_) | Step::Index(_) => None,
    });
    let dotted = Vec::from_iter(names).join(".");
    catalogue::fields(subject.scenario.resource).into_iter().find(|field| field.path == dotted)
}

/// Takes back the setting at `path`. Gives false if the configuration cannot do without it.
fn withdraw(subject: &Subject, config: &mut Value, base: &Value, path: &schema::Path) -> bool {
    let Some(field) = field_at(subject, path).filter(|field| field.short_path() != "azure") else { return false };
    let steps = path.steps().iter().map(|step| match step {
        Step::Attribute(name) | Step::Key(name) => format!("/{name}"),
        Step::Index(index) => format!("/{index}"),
    });
    let pointer = String::from_iter(steps);
    let Some(value) = config.pointer_mut(&pointer).filter(|value| !value.is_null()) else { return false };
    let earlier = base.pointer(&pointer).filter(|earlier| *earlier != value);
    let is_possible = earlier.is_some() || field.field().presence != Presence::Required;
    *value = earlier.cloned().unwrap_or_default();
    is_possible
}
