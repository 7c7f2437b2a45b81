//! How far OLM has got with a Subscription, and which InstallPlan may be approved.

use engine::kubernetes::{Object, Snapshot};
use engine::{Context, Readiness};
use schema::Result;
use serde_json::{Value as Json, json};

use super::super::kinds::{CLUSTER_SERVICE_VERSION, INSTALL_PLAN, SUBSCRIPTION};
use super::version::is_later;

/// On a Subscription: its generation and the InstallPlan that was deleted for that generation, as `3/install-abcde`.
const DISCARDED_PLAN: &str = "terraform-provider-hcp/discarded-plan";

const CHECK_SOURCE: &str = "Check `package`, `channel`, `version` and `catalog` against `oc get packagemanifests`.";
const RETRY_PLAN: &str =
    "OLM does not try a failed plan again: mend the cause, then destroy this resource and create it again.";
const CHECK_GROUP: &str = "The namespace needs exactly one OperatorGroup, in a mode that the operator supports. Mend \
                           it, or destroy this resource and choose another `install_mode` or `namespace`.";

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
        // Judge by the installed CSV and not by `status.state`. A pinned Subscription stays at `UpgradePending`
        // whenever a later version exists.
        if let Some(csv) =
            installed.filter(|csv| Some(*csv) == self.expected() && !self.subscription.is("ResolutionFailed"))
        {
            return self.csv_readiness(csv);
        }
        if self.is_unpacking() {
            return self.pending();
        }
        if let Some(plan) = self.stale_plan_name() {
            return Readiness::Pending(format!("{key} waits for OLM to replace the InstallPlan {plan}."));
        }
        let blocker = BLOCKERS.iter().find_map(|(name, advice)| {
            let condition = self.subscription.condition(name).filter(|condition| condition.is_true())?;
            Some(format!("{key} reports {condition}\n{advice}"))
        });
        if let Some(reason) = blocker.or_else(|| self.unreachable_pin()).or_else(|| self.side_effect()) {
            return Readiness::Failed(reason);
        }
        self.pending()
    }

    fn pending(&self) -> Readiness {
        let key = &self.subscription.key;
        let state = self.subscription.text("status.state").unwrap_or("not resolved yet");
        let news = self.subscription.conditions().filter(|condition| condition.is_true());
        Readiness::Pending(news.fold(format!("{key} is {state}."), |text, condition| format!("{text}\n  {condition}")))
    }

    /// The plan that waits for approval, if it installs the expected version and moves no pinned operator.
    fn plan_to_approve(&self) -> Option<&'a Object> {
        self.awaited_plan().filter(|_| self.side_effect().is_none())
    }

    /// Whether OLM is unpacking the bundle that it has chosen. Meanwhile, the rest of the status is still about the
    /// earlier spec.
    fn is_unpacking(&self) -> bool {
        self.subscription.is("BundleUnpacking") && !self.subscription.is("BundleUnpackFailed")
    }

    /// The name of an InstallPlan that must be deleted, so that OLM makes a new plan.
    ///
    /// OLM does not resolve a Subscription again while a plan waits for approval, which is a pinned operator's usual
    /// state. So a plan that offers another version than the pin may come from an earlier channel or catalog. A plan is
    /// deleted only once for each generation of the Subscription, because the plan that follows is OLM's answer to the
    /// present spec.
    fn stale_plan_name(&self) -> Option<&'a str> {
        let (pin, offered) = (self.pin.as_deref()?, offered(self.subscription)?);
        let installed = installed(self.subscription);
        let is_downgrade = installed.is_some_and(|installed| is_later(installed, pin));
        if offered == pin || installed == Some(offered) || installed == Some(pin) || is_downgrade {
            return None;
        }
        let name = self.subscription.text("status.installPlanRef.name")?;
        let is_approved = self.plan().is_some_and(|plan| plan.at("spec.approved") == true);
        let discarded = self.subscription.annotation(DISCARDED_PLAN).and_then(|mark| mark.split_once('/'));
        let is_replacement = discarded
            .is_some_and(|(generation, plan)| generation == self.subscription.generation().to_string() && plan != name);
        // An OLM that reports the plan as missing is not going to replace it.
        let is_given_up = self.subscription.is("InstallPlanMissing");
        (!is_approved && !is_replacement && !is_given_up).then_some(name)
    }

    fn plan(&self) -> Option<&'a Object> {
        let name = self.subscription.text("status.installPlanRef.name")?;
        self.live.get(&self.subscription.key.beside(INSTALL_PLAN, name))
    }

    /// Approves the InstallPlan that installs the wanted version, or deletes a stale plan so that OLM replaces it.
    pub async fn advance(&self, cx: &Context) -> Result<()> {
        let cluster = cx.kubernetes()?;
        if let Some(plan) = self.plan_to_approve() {
            match cluster.patch(plan, json!({ "spec": { "approved": true } })).await {
                // OLM may have replaced the plan. The next one is judged afresh.
                Err(error) if !matches!(error.code(), Some(404 | 409)) => return Err(error.into()),
                _ => {}
            }
        } else if let Some(plan) = self.stale_plan_name().and(self.plan()).filter(|_| !self.is_unpacking()) {
            let mark = format!("{}/{}", self.subscription.generation(), plan.key.name);
            cluster
                .patch(self.subscription, json!({ "metadata": { "annotations": { DISCARDED_PLAN: mark } } }))
                .await?;
            cluster.delete(plan).await?;
        }
        Ok(())
    }

    fn expected(&self) -> Option<&str> {
        self.pin.as_deref().or(offered(self.subscription))
    }

    fn awaited_plan(&self) -> Option<&'a Object> {
        let expected = self.expected().filter(|csv| Some(*csv) != installed(self.subscription))?;
        let plan = self.plan()?;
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

    /// Says why the waiting plan must not be approved, if it would also upgrade another pinned operator. OLM makes one
    /// InstallPlan for all Subscriptions of a namespace.
    fn side_effect(&self) -> Option<String> {
        let plan = self.awaited_plan()?;
        let others = self.live.all(SUBSCRIPTION).filter(|other| other.key != self.subscription.key);
        let others = others.filter(|other| other.key.namespace == plan.key.namespace);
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
