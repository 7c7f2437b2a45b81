//! How far OLM has got with a Subscription, and which InstallPlan may be approved.

use serde_json::Value as Json;

use super::super::kinds::{CLUSTER_SERVICE_VERSION, INSTALL_PLAN, SUBSCRIPTION};
use super::version::is_later;
use crate::kubernetes::{Object, Snapshot};
use crate::lifecycle::Readiness;

const CHECK_SOURCE: &str = "Check `package`, `channel`, `version` and `catalog` against `oc get packagemanifests`.";
const RETRY_PLAN: &str = "OLM does not try a failed plan again: mend the cause, then `destroy -target` this and apply.";
const CHECK_GROUP: &str = "The namespace needs exactly one OperatorGroup, in a mode that the operator supports. Mend \
                           it, or `destroy -target` this and choose another `install_mode` or `namespace`.";

/// Conditions of a Subscription that stop OLM while they are true.
const BLOCKERS: [(&str, &str); 4] = [
    ("ResolutionFailed", CHECK_SOURCE),
    ("BundleUnpackFailed", "Check that the cluster can pull the operator's bundle image."),
    ("InstallPlanFailed", RETRY_PLAN),
    ("InstallPlanMissing", RETRY_PLAN),
];

pub struct Progress<'a> {
    pub subscription: &'a Object,
    /// The CSV that `version` names.
    pub pin: Option<String>,
    pub live: &'a Snapshot,
}

impl<'a> Progress<'a> {
    pub fn readiness(&self) -> Readiness {
        let key = &self.subscription.key;
        let installed = installed(self.subscription);
        // A pinned Subscription rests at UpgradePending, so its state says nothing.
        if let Some(csv) =
            installed.filter(|csv| Some(*csv) == self.expected() && !self.subscription.is("ResolutionFailed"))
        {
            return self.csv_readiness(csv);
        }
        let blocker = BLOCKERS.iter().find_map(|(name, advice)| {
            let condition = self.subscription.condition(name).filter(|condition| condition.is_true())?;
            Some(format!("{key} reports {condition}\n{advice}"))
        });
        if let Some(reason) = blocker.or_else(|| self.unreachable_pin()).or_else(|| self.side_effect()) {
            return Readiness::Failed(reason);
        }
        let state = self.subscription.text("status.state").unwrap_or("not resolved yet");
        let news = self.subscription.conditions().filter(|condition| condition.is_true());
        Readiness::Pending(news.fold(format!("{key} is {state}."), |text, condition| format!("{text}\n  {condition}")))
    }

    /// The plan that waits for approval, if it installs the expected version and moves no pinned operator.
    pub fn plan_to_approve(&self) -> Option<&'a Object> {
        self.awaited_plan().filter(|_| self.side_effect().is_none())
    }

    fn expected(&self) -> Option<&str> {
        self.pin.as_deref().or(offered(self.subscription))
    }

    fn awaited_plan(&self) -> Option<&'a Object> {
        let expected = self.expected().filter(|csv| Some(*csv) != installed(self.subscription))?;
        let name = self.subscription.text("status.installPlanRef.name")?;
        let plan = self.live.get(&self.subscription.key.beside(INSTALL_PLAN, name))?;
        (plan.at("spec.approved") != true && installs(plan, expected)).then_some(plan)
    }

    fn unreachable_pin(&self) -> Option<String> {
        let (key, pin) = (&self.subscription.key, self.pin.as_deref()?);
        let offered = offered(self.subscription).filter(|offered| *offered != pin)?;
        Some(match installed(self.subscription) {
            Some(installed) if is_later(installed, pin) => {
                format!("{key} has installed {installed}, and OLM cannot go back to {pin}. Set `version` to that.")
            }
            Some(installed) if installed == offered => {
                format!("{key} has {installed}, and its channel offers no upgrade to {pin}. {CHECK_SOURCE}")
            }
            _ => format!(
                "{key} is offered {offered}, not {pin}, so nothing was approved. OLM chooses each step of an upgrade: \
                 set `version` to the one that it offers, or choose another `channel`."
            ),
        })
    }

    /// The Subscriptions of a namespace share their plans.
    fn side_effect(&self) -> Option<String> {
        let plan = self.awaited_plan()?;
        let others = self.live.all(SUBSCRIPTION).filter(|other| other.key != self.subscription.key);
        others.filter(|other| is_manual(other)).find_map(|other| {
            let csv = offered(other).filter(|csv| installs(plan, csv) && Some(*csv) != installed(other))?;
            (Some(csv) != other.text("spec.startingCSV")).then(|| {
                format!(
                    "{} would also install {csv}, which {} has not asked for, so it was not approved. Upgrade both \
                     together, or give each operator a `namespace` of its own.",
                    plan.key, other.key
                )
            })
        })
    }

    fn csv_readiness(&self, name: &str) -> Readiness {
        let key = self.subscription.key.beside(CLUSTER_SERVICE_VERSION, name);
        let Some(csv) = self.live.get(&key) else {
            return Readiness::Failed(format!("{key} does not exist. Replace this resource to install it again."));
        };
        let [phase, reason, message] =
            ["status.phase", "status.reason", "status.message"].map(|path| csv.text(path).unwrap_or_default());
        let news = format!("{key} is in phase {phase:?} ({reason}): {message}");
        match (phase, reason) {
            ("Succeeded", _) => Readiness::Ready,
            (_, "UnsupportedOperatorGroup" | "TooManyOperatorGroups" | "NoOperatorGroup") => {
                Readiness::Failed(format!("{news}\n{CHECK_GROUP}"))
            }
            (_, "OwnerConflict" | "InterOperatorGroupOwnerConflict") => {
                Readiness::Failed(format!("{news}\nAnother installation serves the same APIs. Remove one of the two."))
            }
            (_, "InvalidInstallStrategy" | "InstallComponentFailedNoRetry") => Readiness::Failed(format!(
                "{news}\nOLM will not try again. Mend the cause, and reinstall the operator."
            )),
            // OLM recovers from other failures, such as a slow image pull.
            _ => Readiness::Pending(news),
        }
    }
}

pub fn installed(subscription: &Object) -> Option<&str> {
    subscription.text("status.installedCSV")
}

/// The CSV that OLM aims at.
pub fn offered(subscription: &Object) -> Option<&str> {
    subscription.text("status.currentCSV")
}

pub fn is_manual(subscription: &Object) -> bool {
    subscription.text("spec.installPlanApproval") == Some("Manual")
}

fn installs(plan: &Object, csv: &str) -> bool {
    plan.items("spec.clusterServiceVersionNames").contains(&Json::from(csv))
}
