//! The socket on which the CLI reaches the plugin.

use std::io;

use futures::{Stream, stream};
use platform::Connection;
pub use platform::Listener;

impl Listener {
    pub fn incoming(self) -> impl Stream<Item = Connection> {
        stream::unfold(self, |listener| async {
            let accepted: io::Result<_> = listener.socket.accept().await;
            let (connection, _) = accepted.inspect_err(|error| tracing::error!("cannot accept: {error}")).ok()?;
            Some((connection, listener))
        })
    }
}

#[cfg(unix)]
mod platform {
    use std::fs::Permissions;
    use std::io;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    use tempfile::TempDir;
    use tokio::net::UnixListener;
    pub use tokio::net::UnixStream as Connection;

    const SOCKET_NAME: &str = "plugin";

    /// A Unix socket in a private directory, which goes when this is dropped.
    pub struct Listener {
        pub(super) socket: UnixListener,
        directory: TempDir,
    }

    impl Listener {
        pub const NETWORK: &str = "unix";

        pub fn bind() -> io::Result<Self> {
            // A socket's path holds about 100 bytes, which a long TMPDIR overflows.
            Self::bind_in(&std::env::temp_dir()).or_else(|_| Self::bind_in(Path::new("/tmp")))
        }

        fn bind_in(parent: &Path) -> io::Result<Self> {
            let private = Permissions::from_mode(0o700);
            let directory = tempfile::Builder::new().prefix("tfplugin").permissions(private).tempdir_in(parent)?;
            Ok(Self { socket: UnixListener::bind(directory.path().join(SOCKET_NAME))?, directory })
        }

        pub fn address(&self) -> io::Result<String> {
            Ok(self.directory.path().join(SOCKET_NAME).display().to_string())
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::io;
    use std::net::Ipv4Addr;

    use tokio::net::TcpListener;
    pub use tokio::net::TcpStream as Connection;

    /// A loopback port. Mutual TLS keeps other local users out.
    pub struct Listener {
        pub(super) socket: TcpListener,
    }

    impl Listener {
        pub const NETWORK: &str = "tcp";

        pub fn bind() -> io::Result<Self> {
            let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            socket.set_nonblocking(true)?;
            Ok(Self { socket: TcpListener::from_std(socket)? })
        }

        pub fn address(&self) -> io::Result<String> {
            Ok(self.socket.local_addr()?.to_string())
        }
    }
}
