//! Telling a killed create from a create that is still running.
//!
//! Both leave the same tags. So a create that wants to resume another writes a *claim* on the main part, and waits. A
//! create that is still running rejects the claim by removing it. If the claim stays, the other run is dead.
//!
//! The claim is appended to the value of the tag [`ATTEMPT`], since a DNS zone may have no room for another tag. It is
//! not put in the unfinished flag, because Azure cannot write a tag conditionally: a claim that arrived just after the
//! create had finished would set the flag again.

use std::convert::Infallible;
use std::time::Duration;

use schema::Result;
use tokio::time::{Instant, sleep};

use super::Inventory;
use super::bundle::Bundle;
use super::marks::{self, ATTEMPT, CLAIMED_BY};
use crate::azure::{Azure, Tagging};
use crate::operation::Operation;
use crate::{Progress, Refusal};

/// How often a running create looks for a claim.
const LOOKS_EVERY: Duration = Duration::from_secs(3);
/// The longest that a running create is given to reject a claim.
const TIME_TO_REJECT: Duration = Duration::from_secs(20);

impl Bundle {
    /// Fetches only the objects that carry the marks: the main part, and its parent if the unfinished flag is there.
    pub async fn fetch_marked(&self, azure: &Azure) -> Result<Inventory> {
        let mut live = Inventory::new(azure.account().await?);
        live.record(&self.main, azure.get(&self.main).await?);
        let (carrier, _) = self.flag_place();
        if *carrier != self.main {
            live.record(carrier, azure.get(carrier).await?);
        }
        Ok(live)
    }

    /// Whether the run that left the main part unfinished is dead. If the main part cannot be tagged, no claim is
    /// written. Such a part is its resource's only part, so a running create would finish within the wait.
    pub async fn is_abandoned(&self, seen: &Inventory, azure: &Azure) -> Result<bool> {
        let Some(attempt) = self.marks(seen).and_then(|marks| marks.attempt) else { return Ok(true) };
        let is_as_seen = |live: &Inventory| {
            self.marks(live)
                .is_some_and(|it| it.progress == Progress::Unfinished && it.attempt.as_ref() == Some(&attempt))
        };
        // Wait first: while Azure is still making the object, a running create could not write the tag to reject a
        // claim.
        azure.wait_until_provisioned(&self.main, seen.get(&self.main).cloned()).await?;
        if !is_as_seen(&self.fetch_marked(azure).await?) {
            return Ok(false);
        }
        let claim = self.ownership.attempt.as_ref().filter(|_| self.takes_claims());
        let claim = claim.map(|claimant| format!("{attempt}{CLAIMED_BY}{claimant}"));
        if let Some(claim) = &claim {
            self.stamp(claim, azure).await?;
        }
        let main = &self.main;
        azure
            .operation
            .waiting_for(format!("The {main} is unfinished. Waiting to hear whether another run is creating it."));
        let deadline = Instant::now() + azure.grace.saturating_mul(4).min(TIME_TO_REJECT);
        loop {
            sleep(Duration::from_secs(1)).await;
            let live = self.fetch_marked(azure).await?;
            if self.stamp_in(&live) != claim.as_deref() {
                return Ok(false);
            }
            if !is_as_seen(&live) {
                // The other run finished or gave up before it saw the claim, so withdraw the claim.
                if claim.is_some() {
                    self.stamp(&attempt, azure).await?;
                }
                return Ok(false);
            }
            if Instant::now() >= deadline {
                return Ok(true);
            }
        }
    }

    /// Removes other runs' claims from this create's main part. It never returns: run it beside the write, and then
    /// drop it.
    pub async fn keep_rejecting_claims(&self, azure: &Azure) -> Infallible {
        let Some(attempt) =
            self.ownership.attempt.as_ref().filter(|_| self.ownership.is_creating() && self.takes_claims())
        else {
            return std::future::pending().await;
        };
        // Use an operation of its own that never retries. A failure here must not hold up the create or show as the
        // reason for its wait, and the next round tries again anyway.
        let azure = &Azure { operation: Operation::new(&self.main.id, Duration::ZERO), ..azure.clone() };
        let claim_on_ours = format!("{attempt}{CLAIMED_BY}");
        loop {
            sleep(LOOKS_EVERY).await;
            let live = self.fetch_marked(azure).await;
            if live.is_ok_and(|live| self.stamp_in(&live).is_some_and(|stamp| stamp.starts_with(&claim_on_ours))) {
                let _ = self.stamp(attempt, azure).await;
            }
        }
    }

    /// Fails if another create has put its own ID on the main part. That happens if both creates began at the same
    /// moment, or if this run did not reject the other's claim in time.
    pub async fn check_still_ours(&self, azure: &Azure) -> Result<()> {
        let marks = self.marks(&self.fetch_marked(azure).await?);
        let is_anothers = marks.is_some_and(|marks| marks.attempt.is_some() && !self.ownership.owns(&marks, false));
        if is_anothers { Err(Refusal::taken_over(&self.main.id)) } else { Ok(()) }
    }

    fn takes_claims(&self) -> bool {
        self.main.kind.tagging == Tagging::Tags
    }

    /// The value of the tag [`ATTEMPT`] on the main part, including any claim.
    fn stamp_in<'a>(&self, live: &'a Inventory) -> Option<&'a str> {
        marks::tag(live.get(&self.main)?, ATTEMPT)
    }

    async fn stamp(&self, value: &str, azure: &Azure) -> Result<()> {
        Ok(azure.merge_tags_out_of_turn(&self.main, &[(ATTEMPT.to_owned(), value.to_owned())].into()).await?)
    }
}
