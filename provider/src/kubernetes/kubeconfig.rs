//! From the provider's settings to a client's configuration. A broken setting never falls back to another.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::Config;
use kube::config::{
    AuthInfo, Cluster, Context, ExecConfig, ExecInteractiveMode, Kubeconfig, KubeconfigError, NamedAuthInfo,
    NamedCluster, NamedContext,
};
use tfplugin::{Diagnostic, Result};

use super::Settings;
use super::settings::Exec;
use crate::environment::expand_home;
use crate::values::{clean_text, text_type};

text_type!(
    /// The text of a kubeconfig.
    KubeconfigText,
    |text| {
        let text = format!("{}\n", clean_text(text)?.trim_end());
        let kubeconfig = Kubeconfig::from_yaml(&text).map_err(describe)?;
        if kubeconfig.clusters.is_empty() { Err("it is not a kubeconfig that lists a cluster".to_owned()) } else { Ok(text) }
    }
);

/// Reads files, so it blocks.
pub fn load(settings: &Settings) -> Result<Config> {
    let unusable =
        |why: String| Diagnostic::error("Unusable Kubernetes settings", format!("In the provider's settings, {why}."));
    let (mut cluster, user) = base(settings).map_err(unusable)?;
    override_cluster(&mut cluster, settings);
    let user = prepare_user(own_user(settings).unwrap_or(user)).map_err(unusable)?;
    let mut config = Config::try_from(single_context(cluster, user)).map_err(|error| unusable(describe(error)))?;
    if config.root_cert.as_ref().is_some_and(Vec::is_empty) {
        return Err(unusable("certificate-authority or cluster_ca_certificate holds no certificate in PEM".to_owned()));
    }
    // Retries are the operation's to decide, since only it knows the deadline.
    config.default_retry = false;
    Ok(config)
}

/// The cluster and user that the other settings amend.
fn base(settings: &Settings) -> Result<(Cluster, AuthInfo), String> {
    let paths: Vec<_> =
        settings.config_path.iter().chain(&settings.config_paths).map(|path| expand_home(path)).collect();
    let kubeconfig = if settings.in_cluster == Some(true) {
        let pod = Config::incluster().map_err(|error| format!("in_cluster is set, but this is no pod: {error}"))?;
        let certificate_authority = pod.root_cert_file.map(|path| path.display().to_string());
        let cluster =
            Cluster { server: Some(pod.cluster_url.to_string()), certificate_authority, ..Cluster::default() };
        return Ok((cluster, pod.auth_info));
    } else if let Some(raw) = &settings.config_raw {
        Kubeconfig::from_yaml(raw.expose()).map_err(describe)?
    } else if !paths.is_empty() {
        merge_files(&paths)?
    } else if settings.host.is_some() && settings.config_context.is_none() {
        return Ok(Default::default());
    } else if own_user(settings).is_some() || settings.host.is_some() {
        return Err("it is not clear which cluster is meant: set host alone, or name a kubeconfig".to_owned());
    } else {
        merge_files(&default_paths())?
    };
    select(kubeconfig, settings.config_context.as_deref())
}

/// As kubectl does, this passes over the files in `KUBECONFIG` that do not exist, unless none does.
fn default_paths() -> Vec<PathBuf> {
    let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) else {
        return vec![expand_home("~/.kube/config")];
    };
    let (existing, missing): (Vec<_>, _) = env::split_paths(&list).partition(|path| path.exists());
    if existing.is_empty() { missing } else { existing }
}

fn merge_files(paths: &[PathBuf]) -> Result<Kubeconfig, String> {
    paths.iter().try_fold(Kubeconfig::default(), |merged, path| {
        let unusable = |error| format!("the kubeconfig {} cannot be used: {}", path.display(), describe(error));
        let mut next = Kubeconfig::read_from(path).map_err(unusable)?;
        next.current_context.take_if(|name| name.is_empty());
        merged.merge(next).map_err(unusable)
    })
}

fn select(kubeconfig: Kubeconfig, context: Option<&str>) -> Result<(Cluster, AuthInfo), String> {
    let Kubeconfig { contexts, clusters, auth_infos, current_context, .. } = kubeconfig;
    if contexts.is_empty() {
        return Err("the kubeconfig is empty, or lists no context".to_owned());
    }
    let name =
        context.or(current_context.as_deref()).ok_or("the kubeconfig has no current-context; set config_context")?;
    let Some(context) = contexts.iter().find(|named| named.name == name).and_then(|named| named.context.as_ref())
    else {
        let names: Vec<_> = contexts.iter().map(|named| &named.name).collect();
        return Err(format!("the kubeconfig has no context {name:?}; config_context can be one of {names:?}"));
    };
    let lacks = |what: &str, missing: &str| format!("the kubeconfig lacks the {what} {missing:?} of context {name:?}");
    let cluster = clusters.into_iter().find(|named| named.name == context.cluster).and_then(|named| named.cluster);
    let user = match context.user.as_deref().filter(|user| !user.is_empty()) {
        Some(user) => {
            auth_infos.into_iter().find(|named| named.name == user).ok_or_else(|| lacks("user", user))?.auth_info
        }
        None => None,
    };
    Ok((cluster.ok_or_else(|| lacks("cluster", &context.cluster))?, user.unwrap_or_default()))
}

fn override_cluster(cluster: &mut Cluster, settings: &Settings) {
    if let Some(host) = settings.host.as_deref().map(str::trim) {
        cluster.server = Some(if host.contains("://") { host.to_owned() } else { format!("https://{host}") });
    }
    if let Some(certificate) = &settings.cluster_ca_certificate {
        cluster.certificate_authority_data = Some(embed(certificate));
        cluster.insecure_skip_tls_verify = None;
    }
    cluster.tls_server_name = settings.tls_server_name.clone().or(cluster.tls_server_name.take());
    cluster.proxy_url = settings.proxy_url.as_ref().map(|url| url.expose().clone()).or(cluster.proxy_url.take());
}

fn embed(pem: &str) -> String {
    BASE64_STANDARD.encode(pem.trim_start_matches('\u{feff}'))
}

fn own_user(settings: &Settings) -> Option<AuthInfo> {
    let given = settings.token.is_some() || settings.client_key.is_some() || settings.exec.is_some();
    given.then(|| AuthInfo {
        token: settings.token.as_ref().map(|token| token.expose().trim().into()),
        client_certificate_data: settings.client_certificate.as_deref().map(embed),
        client_key_data: settings.client_key.as_ref().map(|key| embed(key.expose()).into()),
        exec: settings.exec.as_ref().map(exec_config),
        ..AuthInfo::default()
    })
}

fn exec_config(exec: &Exec) -> ExecConfig {
    let variable =
        |name: &str, value: &str| HashMap::from([("name".into(), name.into()), ("value".into(), value.into())]);
    ExecConfig {
        api_version: Some(exec.api_version.clone()),
        command: Some(exec.command.clone()),
        args: Some(exec.args.clone()),
        env: Some(exec.env.iter().map(|(name, value)| variable(name, value.expose())).collect()),
        ..ExecConfig::default()
    }
}

fn prepare_user(mut user: AuthInfo) -> Result<AuthInfo, String> {
    // The provider shares the CLI's stdin, and nobody would see a prompt.
    if let Some(exec) = &mut user.exec {
        exec.interactive_mode = Some(ExecInteractiveMode::Never);
    }
    // Kube would send the file's final newline. The file is read again whenever the server refuses the token.
    if let Some(path) = user.token_file.take() {
        let text =
            std::fs::read_to_string(&path).map_err(|error| format!("the tokenFile {path} is unreadable: {error}"))?;
        user.token = Some(clean_text(&text)?.trim().into());
    }
    Ok(user)
}

fn single_context(cluster: Cluster, user: AuthInfo) -> Kubeconfig {
    let name = || "provider".to_owned();
    let context = Context { cluster: name(), user: Some(name()), ..Context::default() };
    Kubeconfig {
        clusters: vec![NamedCluster { name: name(), cluster: Some(cluster), ..NamedCluster::default() }],
        auth_infos: vec![NamedAuthInfo { name: name(), auth_info: Some(user), ..NamedAuthInfo::default() }],
        contexts: vec![NamedContext { name: name(), context: Some(context), ..NamedContext::default() }],
        current_context: Some(name()),
        ..Kubeconfig::default()
    }
}

fn describe(error: KubeconfigError) -> String {
    match error {
        // The parser's own message quotes the lines around the mistake, keys and tokens included.
        KubeconfigError::Parse(error) => {
            let line = error.location().map(|place| format!(" (line {})", place.line()));
            format!("it is not a kubeconfig in YAML or JSON{}", line.unwrap_or_default())
        }
        KubeconfigError::ReadConfig(error, _) => error.to_string(),
        other => other.to_string(),
    }
}
