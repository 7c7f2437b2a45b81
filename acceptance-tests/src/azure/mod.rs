//! A simulated Azure for one test. `use acceptance_tests::azure::*` also brings the simulator's own API.

mod surroundings;

use std::net::{Ipv4Addr, TcpListener};
use std::ops::Deref;
use std::process::Command;

pub use azure_simulator::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use sandbox::{ProcessGroup, SECRET_MARKER, paths};
pub use surroundings::*;

use crate::{Test, Workspace, eventually};

/// A [`Simulator`] that fails the test, when dropped, if an ARM exchange broke Microsoft's descriptions.
pub struct Azure(Simulator);

impl Test {
    /// Starts a simulator, and gives the CLI the `ARM_*` variables that sign in to it with a secret.
    #[must_use]
    pub fn azure(&self) -> Azure {
        self.azure_with(Settings::default())
    }

    #[must_use]
    pub fn azure_with(&self, settings: Settings) -> Azure {
        let azure = Azure(Simulator::start(settings).unwrap());
        azure.connect(self);
        azure
    }
}

impl Workspace {
    /// Sets several variables, such as [`Simulator::github_variables`].
    pub fn envs(&self, variables: Vec<(&str, String)>) -> &Self {
        variables.into_iter().fold(self, |workspace, (name, value)| workspace.env(name, value))
    }
}

impl Azure {
    /// Lets a test's CLI, such as a sibling's, sign in. No client secret, password or storage key may reach its state.
    pub fn connect(&self, test: &Test) {
        test.plant_secret(CLIENT_SECRET).plant_secret(PASSWORD_PREFIX).envs(self.variables());
    }

    /// Starts Azurite, which serves the blobs of the account of this name until it is dropped. Call it before the
    /// account's containers are made.
    #[must_use]
    pub fn start_azurite(&self, account: &str) -> ProcessGroup {
        let [node, azurite] = ["node", "azurite-blob"].map(|name| paths::program(name).unwrap());
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|free| free.local_addr()).unwrap().port();
        let key = BASE64_STANDARD.encode(SECRET_MARKER);
        let (certificate, certificate_key) = self.server_certificate_files();
        let mut command = Command::new(node);
        command.arg(azurite).env("AZURITE_ACCOUNTS", format!("{account}:{key}"));
        command.args(["--blobHost", "127.0.0.1", "--blobPort", &port.to_string(), "--oauth", "basic"]);
        command.arg("--cert").arg(certificate).arg("--key").arg(certificate_key);
        command.args(["--inMemoryPersistence", "--disableTelemetry"]);

        let mut server = ProcessGroup::new().unwrap();
        server.spawn(&mut command, "azurite.log").unwrap();
        eventually("Azurite listens", || {
            let log = std::fs::read_to_string(server.directory().join("azurite.log")).unwrap_or_default();
            assert!(server.all_running(), "Azurite stopped:\n{log}");
            log.contains("successfully listens")
        });
        self.configure(|settings| settings.azurite = Some(Azurite { account: account.into(), port, key }));
        server
    }

    /// Reads a URL without credentials, as Entra ID reads an issuer. Returns the status and the body.
    pub fn fetch(&self, url: &str) -> (u16, String) {
        sandbox::runtime().block_on(async {
            let response = self.client().get(url).send().await.unwrap();
            (response.status().as_u16(), response.text().await.unwrap())
        })
    }
}

impl Deref for Azure {
    type Target = Simulator;

    fn deref(&self) -> &Simulator {
        &self.0
    }
}

impl Drop for Azure {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let exchanges = self.exchanges();
            eprintln!("The last exchanges with Azure:");
            exchanges[exchanges.len().saturating_sub(30)..].iter().for_each(|exchange| eprintln!("  {exchange}"));
            return;
        }
        // `make test` says so when the descriptions are not at hand.
        let violations = self.wire_violations().unwrap_or_default();
        let lines: Vec<_> = violations.iter().map(Violation::to_string).collect();
        assert!(lines.is_empty(), "exchanges with ARM break Microsoft's descriptions:\n{}", lines.join("\n"));
    }
}
