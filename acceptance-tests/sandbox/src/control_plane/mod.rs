//! Starts etcd and kube-apiserver.

mod access;
mod process_group;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use http::Method;
use rcgen::KeyPair;

pub use access::{Access, Credential};
pub use process_group::ProcessGroup;

use crate::pki::{Authority, SERVER_NAMES};
use crate::{Api, SECRET_MARKER, paths};

const START_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Default)]
pub struct Options {
    /// Signs service account tokens in place of a generated key.
    pub service_account_signer: Option<ServiceAccountSigner>,
    /// Users besides the administrator. They may do what RBAC grants them.
    pub token_users: Vec<TokenUser>,
    /// Further flags for kube-apiserver.
    pub flags: Vec<String>,
}

#[derive(Clone)]
pub struct ServiceAccountSigner {
    pub issuer: String,
    /// In PEM.
    pub private_key: String,
}

#[derive(Clone)]
pub struct TokenUser {
    pub name: String,
    pub groups: Vec<String>,
    pub token: String,
}

pub struct ControlPlane {
    pub authority: Authority,
    pub admin: Access,
    pub admin_token: String,
    pub directory: PathBuf,
}

/// Another process may take a free port before the server binds it, so a failed start is tried again.
pub fn start(options: &Options) -> Result<(ControlPlane, ProcessGroup)> {
    start_once(options).or_else(|_| start_once(options)).or_else(|_| start_once(options))
}

fn start_once(options: &Options) -> Result<(ControlPlane, ProcessGroup)> {
    let mut servers = ProcessGroup::new()?;
    let [etcd_port, peer_port, port] = free_ports()?;
    servers.spawn(&mut etcd(etcd_port, peer_port)?, "etcd.log")?;

    let authority = Authority::new()?;
    let admin_token = format!("{SECRET_MARKER}-{}", uuid::Uuid::new_v4().simple());
    let admin =
        Access { port, ca_certificate: authority.certificate(), credential: Credential::Token(admin_token.clone()) };
    let control_plane = ControlPlane { authority, admin, admin_token, directory: servers.directory().into() };
    write_credentials(&control_plane, options)?;

    // An API server that finds etcd's port closed backs off for a second.
    wait_for(&mut servers, "etcd.log", || TcpStream::connect(("127.0.0.1", etcd_port)).is_ok())?;
    servers.spawn(&mut api_server(port, etcd_port, options)?, "kube-apiserver.log")?;
    let api = Api::connect(&control_plane.admin.kubeconfig())?;
    let answers = |path| api.send(Method::GET, path, "text/plain", Vec::new()).is_ok();
    wait_for(&mut servers, "kube-apiserver.log", || answers("/readyz") && answers("/api/v1/namespaces/default"))?;
    Ok((control_plane, servers))
}

fn free_ports() -> Result<[u16; 3]> {
    let bind = || TcpListener::bind("127.0.0.1:0");
    let (first, second, third) = (bind()?, bind()?, bind()?);
    Ok([first.local_addr()?.port(), second.local_addr()?.port(), third.local_addr()?.port()])
}

fn write_credentials(control_plane: &ControlPlane, options: &Options) -> Result<()> {
    let server = control_plane.authority.server(&SERVER_NAMES)?;
    let signing_key = match &options.service_account_signer {
        Some(signer) => KeyPair::from_pem(&signer.private_key)?,
        None => KeyPair::generate()?,
    };
    let mut tokens = format!("{},admin,admin,system:masters\n", control_plane.admin_token);
    for TokenUser { name, groups, token } in &options.token_users {
        tokens += &format!("{token},{name},{name},\"{}\"\n", groups.join(","));
    }
    for (name, content) in [
        ("ca.crt", control_plane.authority.certificate()),
        ("server.crt", server.certificate),
        ("server.key", server.key),
        ("signer.key", signing_key.serialize_pem()),
        ("signer.pub", signing_key.public_key_pem()),
        ("tokens.csv", tokens),
        ("kubeconfig", control_plane.admin.kubeconfig()),
    ] {
        fs::write(control_plane.directory.join(name), content)?;
    }
    Ok(())
}

/// Collecting garbage less often saves about a third of a server's start-up time.
fn go_program(name: &str) -> Result<Command> {
    let mut command = Command::new(paths::program(name)?);
    command.env_clear().env("GOGC", "400");
    Ok(command)
}

fn etcd(port: u16, peer_port: u16) -> Result<Command> {
    let mut command = go_program("etcd")?;
    command
        .args(["--data-dir=etcd", "--unsafe-no-fsync", "--heartbeat-interval=10", "--election-timeout=50"])
        .arg(format!("--listen-client-urls=http://127.0.0.1:{port}"))
        .arg(format!("--advertise-client-urls=http://127.0.0.1:{port}"))
        .arg(format!("--listen-peer-urls=http://127.0.0.1:{peer_port}"));
    Ok(command)
}

fn api_server(port: u16, etcd_port: u16, options: &Options) -> Result<Command> {
    let issuer = options.service_account_signer.as_ref().map_or("https://kubernetes.default.svc", |it| &it.issuer);
    let mut command = go_program("kube-apiserver")?;
    command
        .arg(format!("--secure-port={port}"))
        .arg(format!("--etcd-servers=http://127.0.0.1:{etcd_port}"))
        .arg(format!("--service-account-issuer={issuer}"))
        .args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=172.30.0.0/16",
            "--authorization-mode=RBAC",
            "--client-ca-file=ca.crt",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--token-auth-file=tokens.csv",
            "--service-account-signing-key-file=signer.key",
            "--service-account-key-file=signer.pub",
            // These rely on controllers that do not run here.
            "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection,TaintNodesByCondition",
            "--enable-priority-and-fairness=false",
            "--runtime-config=autoscaling/v1=false,autoscaling/v2=false",
            "--profiling=false",
        ])
        .args(&options.flags);
    Ok(command)
}

fn wait_for(servers: &mut ProcessGroup, log: &str, is_ready: impl Fn() -> bool) -> Result<()> {
    let started = Instant::now();
    while !is_ready() {
        if !servers.all_running() || started.elapsed() > START_TIMEOUT {
            bail!("the sandbox did not start. The end of {log}:\n{}", last_lines(&servers.directory().join(log))?);
        }
        sleep(Duration::from_millis(30));
    }
    Ok(())
}

fn last_lines(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path)?;
    let lines: Vec<_> = text.lines().collect();
    Ok(lines[lines.len().saturating_sub(15)..].join("\n"))
}
