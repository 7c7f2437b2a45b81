//! A client for other programs that must reach a cluster exactly as the provider does, such as `make test-live`.

use std::sync::Arc;

use tower::{BoxError, service_fn};

use super::Connection;

impl Connection {
    /// Each request takes this connection's proxy and its current credentials, and is sent once. It needs a Tokio runtime.
    pub fn plain_client(self: Arc<Self>) -> kube::Client {
        let send = move |request| {
            let connection = Arc::clone(&self);
            async move {
                let link = connection.link().await.map_err(|error| error.to_string())?;
                link.client.send(request).await.map_err(BoxError::from)
            }
        };
        kube::Client::new(service_fn(send), "default")
    }
}
