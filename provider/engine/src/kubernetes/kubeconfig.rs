//! Turning the provider's settings into a client's configuration. A broken setting is an error: falling back to another
//! setting could reach the wrong cluster.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderValue;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecConfig};
use secrecy::ExposeSecret;
use url::Url;

use super::Settings;
use super::exec_plugin::ExecPlugin;
use super::kubeconfig_file::Kubeconfig;
use super::settings::Exec;
use super::tls::Tls;
use crate::environment::{expand_home, variable};
use crate::proxy::Proxy;
use crate::values::clean_text;

/// All that it takes to build a client.
pub struct Endpoint {
    /// The server's address, and the credentials other than a client certificate or an exec plugin.
    pub config: Config,
    pub tls: Tls,
    pub plugin: Option<ExecPlugin>,
    pub proxy: Option<Proxy>,
}

/// Reads the kubeconfig and the files that it names, and so blocks. An error is a clause that completes the sentence
/// "In the provider's settings, …".
pub fn load(settings: &Settings) -> Result<Endpoint, String> {
    let (mut cluster, user) = base(settings)?;
    override_cluster(&mut cluster, settings);
    let mut user = prepare_user(own_user(settings).unwrap_or(user))?;
    let server = server_address(&cluster, &user)?;
    let not_a_url = |why: String| format!("the kubeconfig's server, or host, is not a URL: {why}");
    let url = Url::parse(&server).map_err(|error| not_a_url(error.to_string()))?;
    if !["https", "http"].contains(&url.scheme()) {
        return Err(not_a_url("it must start with https:// or http://".to_owned()));
    }
    // As with kubectl, NO_PROXY does not apply to a proxy that is named for this very cluster.
    let proxy = match cluster.proxy_url.as_deref().filter(|address| !address.is_empty()) {
        Some(address) if settings.proxy_url.is_some() => Some(Proxy::parse(address, "proxy_url")?),
        Some(address) => Some(Proxy::parse(address, "the kubeconfig's proxy-url")?),
        None => Proxy::for_target(&url, variable)?,
    };
    let tls = Tls::take_from(&mut cluster, &mut user)?;
    let has_other_credentials =
        user.token.is_some() || user.auth_provider.is_some() || (user.username.is_some() && user.password.is_some());
    let plugin = user.exec.take().filter(|_| !has_other_credentials);
    let plugin = plugin.map(|exec| ExecPlugin::new(exec, &cluster)).transpose()?;
    let mut config = Config::new(server.parse().map_err(|error| not_a_url(format!("{error}")))?);
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.auth_info = user;
    Ok(Endpoint { config, tls, plugin, proxy })
}

/// The server's URL. kubectl takes an address with no scheme, such as `localhost:8080`, for plain HTTP. The provider
/// does so only if there are no TLS settings, and no credentials that plain HTTP would expose.
fn server_address(cluster: &Cluster, user: &AuthInfo) -> Result<String, String> {
    let server = cluster.server.as_deref().ok_or("the kubeconfig's cluster has no server")?.trim();
    if server.contains("://") {
        return Ok(server.to_owned());
    }
    let speaks_of_tls = cluster.certificate_authority.is_some()
        || cluster.certificate_authority_data.is_some()
        || cluster.tls_server_name.is_some()
        || cluster.insecure_skip_tls_verify == Some(true);
    let has_credentials = user.token.is_some()
        || user.password.is_some()
        || user.client_key.is_some()
        || user.client_key_data.is_some()
        || user.exec.is_some()
        || user.auth_provider.is_some();
    Ok(format!("{}://{server}", if speaks_of_tls || has_credentials { "https" } else { "http" }))
}

/// The cluster and the user from the kubeconfig or the pod, before settings such as `host` and `token` override them.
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
        Kubeconfig::from_text(raw.expose())?
    } else if !paths.is_empty() {
        Kubeconfig::from_files(&paths)?
    } else if settings.host.is_some() && settings.config_context.is_none() {
        return Ok(Default::default());
    } else if own_user(settings).is_some() || settings.host.is_some() {
        return Err("it is not clear which cluster is meant: set host alone, or name a kubeconfig".to_owned());
    } else {
        Kubeconfig::from_files(&default_paths())?
    };
    kubeconfig.select(settings.config_context.as_deref())
}

/// The kubeconfigs that kubectl would read. Files in `KUBECONFIG` that do not exist are skipped. If none exists, all
/// are returned, so that the error names them.
fn default_paths() -> Vec<PathBuf> {
    let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) else {
        return vec![expand_home("~/.kube/config")];
    };
    let (existing, missing): (Vec<_>, _) = env::split_paths(&list).partition(|path| path.exists());
    if existing.is_empty() { missing } else { existing }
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
    // Read the file here, because kube would send its final newline as part of the token. The file is read again
    // whenever the server refuses the token.
    if let Some(path) = user.token_file.take() {
        let text =
            std::fs::read_to_string(&path).map_err(|error| format!("the tokenFile {path} is unreadable: {error}"))?;
        user.token = Some(clean_text(&text)?.into());
    }
    if let Some(token) = user.token.as_ref().map(|token| token.expose_secret().trim()) {
        HeaderValue::from_str(token).map_err(|_| "the token holds a line break or another control character")?;
        user.token = Some(token.into());
    }
    Ok(user)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    #[test]
    fn a_server_with_no_scheme_gets_credentials_only_over_tls() {
        for (mut cluster, user, expected) in [
            (json!({}), json!({}), "http://hub.test:8080"),
            (json!({}), json!({ "token": "a" }), "https://hub.test:8080"),
            (json!({}), json!({ "exec": {} }), "https://hub.test:8080"),
            (json!({ "certificate-authority": "ca.crt" }), json!({}), "https://hub.test:8080"),
            (json!({ "insecure-skip-tls-verify": true }), json!({}), "https://hub.test:8080"),
        ] {
            cluster["server"] = Json::from("hub.test:8080");
            let (cluster, user) = (serde_json::from_value(cluster).unwrap(), serde_json::from_value(user).unwrap());
            assert_eq!(server_address(&cluster, &user).unwrap(), expected);
        }
    }
}
