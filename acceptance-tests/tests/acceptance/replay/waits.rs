//! Feeds a recording, event by event, to the functions by which the provider decides that a wait is over.

use acceptance_tests::{Object as _, Value, json};
use engine::kubernetes::{Kind, Object, Snapshot};
use engine::{KubeResource, Readiness, Role, marks};
use resources::dpf::{DpuCluster, Provisioner, ProvisionerConfig};
use resources::hosted::{HostedCluster, NodePool, control_plane_first};

use super::configuration::Configuration;
use super::recording::{Event, Line};

/// The default of `failure_grace_period`.
const GRACE_MS: u64 = 30_000;
const KINDS: [Kind; 4] = [HostedCluster::MAIN.kind, NodePool::MAIN.kind, Provisioner::MAIN.kind, DpuCluster::MAIN.kind];

/// How the waits of one step went.
#[derive(Debug, Default)]
pub struct Course {
    /// The line at which the last wait ended well.
    pub ready: Option<usize>,
    /// The line at which the first of several waits ended well.
    pub first_wait: Option<usize>,
    /// The line of the failure that outlasted the grace period, or the step, and its message.
    pub failure: Option<(usize, String)>,
    /// The messages of the failures that cleared within the grace period.
    pub weathered: Vec<String>,
}

/// One wait. It gives no verdict until the write that it follows shows in the recording.
type Wait = Box<dyn FnMut(&Snapshot) -> Option<Readiness>>;

/// The name and the course of each step that is not a destroy.
pub fn replay(lines: &[Line]) -> Vec<(String, Course)> {
    // The operator's Config was there throughout, but was not recorded.
    let config = Object::new(ProvisionerConfig::MAIN.kind, json!({"metadata": {"name": "default"}}));
    let mut live = Snapshot::from_iter([config]);
    let (mut previous, mut note, mut courses) = (None, String::new(), Vec::new());
    for step in lines.chunk_by(|_, next| !matches!(next.event, Event::Step { .. })) {
        match &step[0].event {
            Event::Step { step: name, hcl } if !name.starts_with("destroy") => {
                let wanted = Configuration::parse(hcl);
                let waits = [
                    waits_of::<HostedCluster>(&wanted, previous.as_ref(), &live, &mut note, control_plane_first),
                    waits_of::<NodePool>(&wanted, previous.as_ref(), &live, &mut note, |pool, current, _| {
                        pool.grown_first(current)
                    }),
                    waits_of::<Provisioner>(&wanted, previous.as_ref(), &live, &mut note, |_, _, _| None),
                ];
                let course = follow(step, waits.into_iter().flatten().collect(), &mut live);
                if course.ready.is_some() {
                    note.clear();
                }
                courses.push((name.clone(), course));
                previous = Some(wanted);
            }
            _ => step.iter().for_each(|line| observe(line, &mut live)),
        }
    }
    courses
}

/// The waits of one resource, in order. `note` is what an unfinished update has left on the main object.
fn waits_of<R: KubeResource>(
    wanted: &Configuration,
    previous: Option<&Configuration>,
    live: &Snapshot,
    note: &mut String,
    first_step: fn(&R, &R, &Snapshot) -> Option<R>,
) -> Vec<Wait> {
    let Some(resource) = wanted.resource::<R>() else { return Vec::new() };
    let existing = live.get(&resource.key()).map(|main| {
        // A recording may begin in the middle of a cluster's life.
        let current = previous.and_then(Configuration::resource::<R>).unwrap_or_else(|| {
            let mut inputs = resource.encode();
            inputs.set("release_image", main.at("spec.release.image"));
            R::decode(&inputs).unwrap()
        });
        (current, main)
    });
    let mut waits = Vec::new();
    if let Some((current, main)) = existing {
        if let Some(new_note) = resource.update_note(&current, &with_note(main, note), live) {
            *note = new_note;
        }
        let mut live = live.clone();
        live.insert(with_note(main, note));
        // The recorded provider may have chosen other releases for the pools in its own first step.
        waits.extend(first_step(&resource, &current, &live).map(|step| wait(step, note.clone(), &["/spec/replicas"])));
    }
    waits.push(wait(resource, note.clone(), &["/spec/replicas", "/spec/release/image"]));
    waits
}

/// The wait for `resource`, which begins once the main object has its release, and the pools agree in `pool_fields`.
fn wait<R: KubeResource>(resource: R, note: String, pool_fields: &'static [&str]) -> Wait {
    let mut is_written = false;
    Box::new(move |live| {
        let main = live.get(&resource.key()).filter(|main| !main.is_terminating())?;
        let agrees = |object: &Object, body: &Value, fields: &[&str]| {
            fields.iter().all(|field| object.json().pointer(field) == body.pointer(field).filter(|it| !it.is_null()))
        };
        let mut pools = resource.parts(live).into_iter().filter(|part| part.role == Role::Follower);
        is_written |= agrees(main, &resource.render(), &["/spec/release/image", "/spec/ocpReleaseImage"])
            && pools.all(|pool| live.get(&pool.key).is_some_and(|object| agrees(object, &pool.body, pool_fields)));
        is_written.then(|| resource.readiness(&with_note(main, &note), live))
    })
}

/// The main object with today's note, in place of the recorded provider's.
pub fn with_note(main: &Object, note: &str) -> Object {
    let mut json = main.json().clone();
    json["metadata"]["annotations"][marks::UPDATING] = note.into();
    Object::new(main.key.kind, json)
}

/// Runs the waits, one after another, over the lines of one step and by their clock.
fn follow(step: &[Line], waits: Vec<Wait>, live: &mut Snapshot) -> Course {
    let first_write = first_write(step, live).unwrap_or_default();
    let mut waits = waits.into_iter().peekable();
    let (mut course, mut failing_since) = (Course::default(), None);
    for line in step {
        observe(line, live);
        let has_given_up = failing_since.is_some_and(|since| line.ms >= since + GRACE_MS);
        if line.number < first_write || has_given_up {
            continue;
        }
        while let Some(verdict) = waits.peek_mut().and_then(|wait| wait(live)) {
            if let Readiness::Failed(message) = verdict {
                let first_line = course.failure.take().map_or(line.number, |(number, _)| number);
                course.failure = Some((first_line, message));
                failing_since.get_or_insert(line.ms);
                break;
            }
            failing_since = None;
            course.weathered.extend(course.failure.take().map(|(_, message)| message));
            if verdict != Readiness::Ready {
                break;
            }
            waits.next();
            course.first_wait.get_or_insert(line.number);
            course.ready = waits.peek().is_none().then_some(line.number);
        }
    }
    course
}

/// The line of the first change that the run made to a spec, or else of the mark that it left for a change to a Secret.
fn first_write(step: &[Line], before: &Snapshot) -> Option<usize> {
    let first_where = |is_write: &dyn Fn(&Value) -> bool| {
        let mut run = step.iter().take_while(|line| !matches!(line.event, Event::Returned {}));
        run.find(|line| matches!(&line.event, Event::Added { object } | Event::Modified { object } if is_write(object)))
    };
    let has_new_spec =
        |object: &Value| before.get(&typed(object).key).is_none_or(|old| old.generation() < object.generation());
    let is_marked = |object: &Value| typed(object).annotation(marks::UPDATING).is_some();
    first_where(&has_new_spec).or_else(|| first_where(&is_marked)).map(|line| line.number)
}

fn observe(line: &Line, live: &mut Snapshot) {
    match &line.event {
        Event::Added { object } | Event::Modified { object } => live.insert(typed(object)),
        Event::Deleted { object } => live.mark_absent(typed(object).key),
        Event::Step { .. } | Event::Returned {} => {}
    }
}

pub fn typed(object: &Value) -> Object {
    Object::new(KINDS.into_iter().find(|kind| object["kind"] == kind.name).unwrap(), object.clone())
}
