//! Ctrl-C and its like. The first ends the test, which then cleans up. A second Ctrl-C gives up the cleaning too.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

pub struct Interruptions(Arc<AtomicUsize>);

impl Interruptions {
    pub fn catch() -> Result<Self> {
        let _runtime = sandbox::runtime().enter();
        let count = Arc::new(AtomicUsize::new(0));
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut signals, count) = (signal(kind)?, Arc::clone(&count));
            tokio::spawn(async move {
                while signals.recv().await.is_some() {
                    // Make and shells pass the other signals on, so two of those may be a single request to stop.
                    if kind == SignalKind::interrupt() {
                        count.fetch_add(1, SeqCst);
                    } else {
                        count.fetch_max(1, SeqCst);
                    }
                }
            });
        }
        Ok(Self(count))
    }

    pub fn end_the_test(&self) -> bool {
        self.0.load(SeqCst) >= 1
    }

    pub fn end_the_cleaning(&self) -> bool {
        self.0.load(SeqCst) >= 2
    }
}
