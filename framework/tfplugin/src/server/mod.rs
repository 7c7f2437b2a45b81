//! The plugin process: handshake, serving and shutdown.

mod dispatch;
mod listener;
mod logging;
mod rpc;
mod shutdown;
mod tls;

use std::io::{self, Write};
use std::time::Duration;

use dispatch::Dispatcher;
use futures::{Stream, StreamExt};
use listener::Listener;
use serde_json::json;
use tfplugin_proto::controller::grpc_controller_server::GrpcControllerServer;
use tfplugin_proto::provider_server::ProviderServer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;
use tonic::transport::server::Connected;

use crate::Provider;

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// As much as providers written in Go accept.
const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// How long the exit waits for the remaining tasks to be dropped, which kills the programs that they run. A thread that
/// is still blocked by then is abandoned.
const CLEAN_UP: Duration = Duration::from_millis(200);

/// Who starts the process.
#[derive(Clone, Copy, Debug)]
pub enum Mode<'a> {
    /// The CLI does, and ends it.
    Plugin,
    /// A developer does, for instance under a debugger. CLIs attach to it until it is interrupted.
    Debug {
        /// The provider's source address.
        source: &'a str,
    },
}

/// Whether Terraform or OpenTofu started this process.
pub fn launched_by_cli() -> bool {
    std::env::var("TF_PLUGIN_MAGIC_COOKIE").is_ok_and(|cookie| cookie == MAGIC_COOKIE)
}

/// Serves `provider` until the CLI is done with it.
pub fn serve<S: Send + Sync + 'static>(provider: Provider<S>, mode: Mode) -> io::Result<()> {
    logging::install(provider.logged_crates);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(run(provider, mode));
    runtime.shutdown_timeout(CLEAN_UP);
    outcome
}

async fn run<S: Send + Sync + 'static>(provider: Provider<S>, mode: Mode<'_>) -> io::Result<()> {
    let listener = Listener::bind()?;
    let (network, address) = (Listener::NETWORK, listener.address()?);
    let (signalled, done) = (CancellationToken::new(), CancellationToken::new());
    let dispatcher = Dispatcher::new(provider, signalled.clone());
    if let Mode::Debug { source } = mode {
        let reattach = json!({ source: {
            "Protocol": "grpc", "ProtocolVersion": 6, "Pid": std::process::id(), "Test": true,
            "Addr": { "Network": network, "String": address },
        }});
        writeln!(io::stdout(), "export TF_REATTACH_PROVIDERS='{reattach}'")?;
        shutdown::on_interrupt(done.clone());
        return answer(dispatcher, listener.incoming(), done).await;
    }
    shutdown::follow_the_cli(signalled, done.clone())?;
    let announce = |certificate: &str| writeln!(io::stdout(), "1|6|{network}|{address}|grpc|{certificate}");
    match std::env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty()) {
        Some(client_certificate) => {
            let tls = tls::MutualTls::new(&client_certificate)?;
            announce(&tls.announcement())?;
            answer(dispatcher, tls.secure(listener.incoming()), done).await
        }
        None => {
            announce("")?;
            answer(dispatcher, listener.incoming(), done).await
        }
    }
}

async fn answer<S, C>(
    dispatcher: Dispatcher<S>,
    connections: impl Stream<Item = C>,
    done: CancellationToken,
) -> io::Result<()>
where
    S: Send + Sync + 'static,
    C: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
{
    let server = tonic::transport::Server::builder()
        .add_service(ProviderServer::new(dispatcher).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(GrpcControllerServer::new(shutdown::Controller(done.clone())))
        .serve_with_incoming_shutdown(connections.map(io::Result::Ok), done.cancelled());
    tokio::select! {
        outcome = server => outcome.map_err(io::Error::other),
        () = shutdown::overdue(&done) => Ok(()),
    }
}
