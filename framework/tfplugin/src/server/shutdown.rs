//! When the process ends.

use std::io;
use std::time::Duration;

use tfplugin_proto::controller::Empty;
use tfplugin_proto::controller::grpc_controller_server::GrpcController;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

/// How long calls in flight may delay the exit. It can be short: a CLI that asks for a shutdown has no calls in flight,
/// and a dead CLI needs no replies.
const DRAIN: Duration = Duration::from_millis(50);

pub struct Controller(pub CancellationToken);

#[async_trait::async_trait]
impl GrpcController for Controller {
    async fn shutdown(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> {
        self.0.cancel();
        Ok(Response::new(Empty {}))
    }
}

pub async fn overdue(done: &CancellationToken) {
    done.cancelled().await;
    tokio::time::sleep(DRAIN).await;
}

pub fn on_interrupt(done: CancellationToken) {
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            done.cancel();
        }
    });
}

/// Ties the process to the CLI. A signal cancels `signalled` but leaves the process running, because the CLI saves what
/// the calls in flight return. If the CLI is killed, `done` is cancelled, so that the provider does not go on as an
/// orphan.
#[cfg(unix)]
pub fn follow_the_cli(signalled: CancellationToken, done: CancellationToken) -> io::Result<()> {
    use std::os::unix::process::parent_id;

    use tokio::signal::unix::{SignalKind, signal};

    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, signalled) = (signal(kind)?, signalled.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                signalled.cancel();
            }
        });
    }
    let cli = parent_id();
    tokio::spawn(async move {
        while parent_id() == cli {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        done.cancel();
    });
    Ok(())
}

/// Ctrl-C cancels `signalled`. If the CLI is killed, its connection closes, which drops every call in flight.
#[cfg(not(unix))]
pub fn follow_the_cli(signalled: CancellationToken, _: CancellationToken) -> io::Result<()> {
    let mut interrupts = tokio::signal::windows::ctrl_c()?;
    tokio::spawn(async move {
        while interrupts.recv().await.is_some() {
            signalled.cancel();
        }
    });
    Ok(())
}
