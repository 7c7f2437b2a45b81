//! A folder in which a CLI runs, cut off from the user's settings and from the network.

use std::collections::BTreeMap;
use std::env;
use std::env::consts::{ARCH, OS};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use sandbox::paths;
use tempfile::TempDir;

use crate::{Cli, Outcome, Running};

pub const PROVIDER_SOURCE: &str = "terraform.local/local/hcp";

const LOCK_FILE: &str = ".terraform.lock.hcl";

/// A program of this workspace, built in the same mode as the running one.
pub fn built(name: &str) -> PathBuf {
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    paths::repository().join(target).join(if cfg!(debug_assertions) { "debug" } else { "release" }).join(name)
}

/// The provider that `HCP_PROVIDER` names, or else the one that was built with the running program.
pub fn provider_binary() -> PathBuf {
    env::var_os("HCP_PROVIDER").map_or_else(|| built("terraform-provider-hcp"), |path| paths::repository().join(path))
}

pub struct Workspace {
    cli: Cli,
    /// Two folders below `_root`, as an example is below the repository, so that its `../../modules` can be there too.
    directory: PathBuf,
    _root: TempDir,
    variables: Mutex<BTreeMap<String, OsString>>,
}

impl Workspace {
    /// A workspace whose filesystem mirror offers the provider under test and the fetched peers.
    pub fn new(cli: Cli) -> Self {
        let provider = &provider_binary();
        assert!(provider.exists(), "{} is missing: run `cargo build --workspace --bins`", provider.display());
        let root = tempfile::Builder::new().prefix("hcp-test-").tempdir().expect("a temporary folder");
        let workspace =
            Self { cli, directory: root.path().join("examples/test"), _root: root, variables: Mutex::default() };
        let platform =
            format!("{OS}_{ARCH}").replace("macos", "darwin").replace("x86_64", "amd64").replace("aarch64", "arm64");
        let package = format!(".mirror/{PROVIDER_SOURCE}/{}/{platform}", env!("CARGO_PKG_VERSION"));
        workspace.link(&format!("{package}/terraform-provider-hcp"), provider);

        let mirrors = [workspace.path(".mirror"), paths::tools().join("mirror")];
        let mirrors = mirrors.iter().filter(|path| path.exists());
        let methods: String = mirrors.map(|path| format!("filesystem_mirror {{\n path = {path:?}\n}}\n")).collect();
        workspace.env(
            "TF_CLI_CONFIG_FILE",
            workspace.write(".cli.tfrc", format!("provider_installation {{\n{methods}}}\n")),
        );
        workspace.env("PATH", env::var_os("PATH").unwrap_or_default());
        workspace.env("HOME", &workspace.directory);
        workspace.env("CHECKPOINT_DISABLE", "1").env("TF_IN_AUTOMATION", "1").env("TF_INPUT", "0");
        workspace
    }

    /// Leaves things as `init` would for the provider, without running it. With no hash in the lock file, the CLI
    /// does not read the whole binary on every command either.
    pub(crate) fn preinstall_provider(&self) {
        self.preinstall(&self.path(".mirror"), PROVIDER_SOURCE);
    }

    /// Takes back every shortcut of the tests, and runs `init`, so that later commands cost what a user's do.
    pub fn install_as_a_user(&self) {
        self.unset_env("TF_DISABLE_PLUGIN_TLS").unset_env("GOGC").write(LOCK_FILE, "");
        let _ = fs::remove_dir_all(self.path(".terraform"));
        self.run(&["init", "-no-color"]).expect_success();
    }

    /// The same for a fetched provider, such as `kubernetes`, under the addresses of both registries.
    pub(crate) fn preinstall_peer(&self, name: &str) {
        for registry in ["registry.terraform.io", "registry.opentofu.org"] {
            self.preinstall(&paths::tools().join("mirror"), &format!("{registry}/hashicorp/{name}"));
        }
    }

    fn preinstall(&self, mirror: &Path, source: &str) {
        let newest = |folder: &Path| {
            let entries = fs::read_dir(folder).unwrap_or_else(|_| panic!("{source} is missing: run `make tools`"));
            entries.flatten().map(|entry| entry.path()).max().expect("the mirror has no empty folder")
        };
        let version = newest(&mirror.join(source));
        let package = newest(&version);
        let relative = package.strip_prefix(mirror).expect("it was found in the mirror");
        self.link(&format!(".terraform/providers/{}", relative.display()), &package);
        let lock = fs::read_to_string(self.path(LOCK_FILE)).unwrap_or_default();
        let version = version.file_name().unwrap_or_default();
        self.write(LOCK_FILE, format!("{lock}provider \"{source}\" {{\n  version = {version:?}\n}}\n"));
    }

    pub fn cli(&self) -> Cli {
        self.cli
    }

    /// The absolute path of a file here. This folder is also the CLI's `HOME`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// Writes a file, with its folders, and returns its absolute path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.make_room_for(name);
        fs::write(&path, content).unwrap_or_else(|error| panic!("writing {name}: {error}"));
        path
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("reading {name}: {error}"))
    }

    /// Makes `name` a symbolic link, for instance to the repository's `modules`.
    pub fn link(&self, name: &str, target: &Path) {
        symlink(target, self.make_room_for(name)).unwrap_or_else(|error| panic!("linking {name}: {error}"));
    }

    /// Copies the `.tf` files of a folder, such as one of the examples, and installs the modules that they call.
    pub fn copy_configuration(&self, folder: &Path) {
        let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("reading {}: {error}", folder.display()));
        let mut calls_modules = false;
        for entry in entries.flatten().filter(|entry| entry.path().extension() == Some(OsStr::new("tf"))) {
            let text = fs::read_to_string(entry.path()).expect("reading a file");
            calls_modules |= text.contains("\"../../modules/");
            self.write(&entry.file_name().to_string_lossy(), text);
        }
        if calls_modules {
            if !self.path("../../modules").exists() {
                self.link("../../modules", &paths::repository().join("modules"));
            }
            self.run(&["get", "-no-color"]).expect_success();
        }
    }

    fn make_room_for(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("it is in the workspace")).expect("creating a folder");
        path
    }

    /// Puts the installer's stand-in first in `PATH`. It logs its commands to `installer.log`.
    pub fn provide_installer(&self) {
        self.link("bin/openshift-install", &built("openshift-install-stand-in"));
        let inherited = env::var_os("PATH").unwrap_or_default();
        self.env("PATH", env::join_paths([self.path("bin")].into_iter().chain(env::split_paths(&inherited))).unwrap());
        self.env("STAND_IN_LOG", self.write("installer.log", ""));
    }

    /// Sets a variable for later commands. They inherit none but `PATH`.
    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> &Self {
        self.variables.lock().unwrap().insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset_env(&self, name: &str) -> &Self {
        self.variables.lock().unwrap().remove(name);
        self
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(paths::program(self.cli.program()).unwrap());
        command.args(arguments).current_dir(&self.directory).env_clear().envs(&*self.variables.lock().unwrap());
        command
    }

    /// Starts any command in the background.
    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::start(self.command(arguments))
    }

    /// Runs any command, and checks nothing.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.start(arguments).finish()
    }

    /// The local state as it is stored. Empty if there is none.
    pub fn state_text(&self) -> String {
        fs::read_to_string(self.path("terraform.tfstate")).unwrap_or_default()
    }
}
