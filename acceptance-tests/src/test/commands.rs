//! The CLI's commands. Those without `fails` or `start` in their name must succeed.

use serde_json::Value;

use super::{Test, next_number};
use crate::{Outcome, Plan, Running, assert_no_secret};

const APPLY: [&str; 3] = ["apply", "-json", "-auto-approve"];
const DESTROY: [&str; 3] = ["destroy", "-json", "-auto-approve"];

impl Test {
    #[track_caller]
    pub fn validate(&self) -> Outcome {
        self.run(&["validate", "-json"]).expect_success()
    }

    #[track_caller]
    pub fn validate_fails(&self) -> Outcome {
        self.run(&["validate", "-json"]).expect_failure()
    }

    #[track_caller]
    pub fn plan(&self) -> Plan<'_> {
        self.plan_with(&[])
    }

    /// Plans with further flags, such as `-destroy` or `-generate-config-out=generated.tf`.
    #[track_caller]
    pub fn plan_with(&self, flags: &[&str]) -> Plan<'_> {
        let file = format!("{}.tfplan", next_number());
        let outcome = self.run(&[&["plan", "-json", "-out", &file], flags].concat()).expect_success();
        Plan::new(self, file, outcome)
    }

    #[track_caller]
    pub fn plan_fails(&self) -> Outcome {
        self.plan_fails_with(&[])
    }

    #[track_caller]
    pub fn plan_fails_with(&self, flags: &[&str]) -> Outcome {
        self.checked(self.run(&[&["plan", "-json"], flags].concat()).expect_failure())
    }

    /// Applies, then checks that no secret is in the state or the output, and that the next plan is empty.
    #[track_caller]
    pub fn apply(&self) -> Outcome {
        self.apply_with(&[])
    }

    /// Applies with further arguments, such as `-replace=ADDRESS` or a saved plan's file.
    #[track_caller]
    pub fn apply_with(&self, arguments: &[&str]) -> Outcome {
        self.finish_apply(self.start(&[&APPLY, arguments].concat()))
    }

    #[track_caller]
    pub fn apply_fails(&self) -> Outcome {
        self.apply_fails_with(&[])
    }

    #[track_caller]
    pub fn apply_fails_with(&self, arguments: &[&str]) -> Outcome {
        self.checked(self.run(&[&APPLY, arguments].concat()).expect_failure())
    }

    /// Starts an apply, to be ended by [`Self::finish_apply`], or by a method of [`Running`] if it is to fail.
    pub fn start_apply(&self) -> Running {
        self.start(&APPLY)
    }

    /// Waits for an apply to succeed, and makes the checks of [`Self::apply`].
    #[track_caller]
    pub fn finish_apply(&self, apply: Running) -> Outcome {
        let outcome = self.checked(apply.finish().expect_success());
        self.plan().assert_empty();
        outcome
    }

    /// Destroys, then checks that the state is empty.
    #[track_caller]
    pub fn destroy(&self) -> Outcome {
        let outcome = self.checked(self.run(&DESTROY).expect_success());
        assert_eq!(self.addresses(), [""; 0], "resources are left in the state");
        outcome
    }

    #[track_caller]
    pub fn destroy_fails(&self) -> Outcome {
        self.checked(self.run(&DESTROY).expect_failure())
    }

    pub fn start_destroy(&self) -> Running {
        self.start(&DESTROY)
    }

    /// The `import` command. An `import` block needs only [`Self::apply`].
    #[track_caller]
    pub fn import(&self, address: &str, id: &str) -> Outcome {
        self.checked(self.run(&["import", "-no-color", address, id]).expect_success())
    }

    #[track_caller]
    pub fn taint(&self, address: &str) {
        self.run(&["taint", "-no-color", address]).expect_success();
    }

    /// Runs `list` blocks, on Terraform only, and returns what they found.
    #[track_caller]
    pub fn query(&self, hcl: &str) -> Vec<Value> {
        self.write("main.tfquery.hcl", hcl);
        let events = self.checked(self.run(&["query", "-json"]).expect_success()).events("list_resource_found");
        events.iter().map(|event| event["list_resource_found"].clone()).collect()
    }

    /// Fails if `text` holds a planted secret.
    #[track_caller]
    pub fn assert_no_secrets(&self, place: &str, text: &str) {
        for secret in self.secrets.lock().unwrap().clone() {
            assert_no_secret(place, text, &secret);
        }
    }

    #[track_caller]
    fn checked(&self, outcome: Outcome) -> Outcome {
        self.assert_no_secrets("the state", &self.state_text());
        self.assert_no_secrets("the output", &format!("{}\n{}", outcome.stdout, outcome.stderr));
        outcome
    }
}
