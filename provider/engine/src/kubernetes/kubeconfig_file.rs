//! Reads kubeconfigs as kubectl does: only the entries that the chosen context uses have to make sense.

use std::fs::File;
use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use kube::config::{AuthInfo, Cluster};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use serde_saphyr::options::DuplicateKeyPolicy;

use crate::values::{clean_text, find, text_type};

text_type!(
    /// The text of a kubeconfig.
    KubeconfigText,
    |text| {
        let text = format!("{}\n", clean_text(text)?.trim_end());
        let has_cluster = Kubeconfig::from_text(&text)?.entries("clusters").next().is_some();
        if has_cluster { Ok(text) } else { Err("it is not a kubeconfig that lists a cluster".to_owned()) }
    }
);

/// One or more kubeconfigs. The first to define a name, or to set the current context, wins.
pub struct Kubeconfig(Vec<Document>);

struct Document {
    content: Json,
    /// What its relative paths start from.
    folder: PathBuf,
}

impl Kubeconfig {
    pub fn from_text(text: &str) -> Result<Self, String> {
        documents(text.as_bytes(), Path::new("")).map(Self)
    }

    pub fn from_files(paths: &[PathBuf]) -> Result<Self, String> {
        let mut all = Vec::new();
        for path in paths {
            let unusable = |why: String| format!("the kubeconfig {} cannot be used: {why}", path.display());
            let file = File::open(path).map_err(|error| unusable(error.to_string()))?;
            all.extend(documents(file, path.parent().unwrap_or(path)).map_err(unusable)?);
        }
        Ok(Self(all))
    }

    pub fn current_context(&self) -> Option<String> {
        self.0.iter().find_map(|document| name_at(&document.content, "current-context"))
    }

    /// The cluster and the user of the context `name`, or else of the current context.
    pub fn select(&self, name: Option<&str>) -> Result<(Cluster, AuthInfo), String> {
        let names = Vec::from_iter(self.entries("contexts").filter_map(|(entry, _)| name_at(entry, "name")));
        if names.is_empty() {
            return Err("the kubeconfig is empty, or lists no context".to_owned());
        }
        let name = name.map(str::to_owned).or_else(|| self.current_context());
        let name = name.ok_or("the kubeconfig has no current-context; set config_context")?;
        let Some((context, _)) = self.entry("contexts", &name) else {
            return Err(format!("the kubeconfig has no context {name:?}; config_context can be one of {names:?}"));
        };
        let cluster = name_at(context, "context.cluster");
        let cluster = cluster.ok_or_else(|| format!("the kubeconfig's context {name:?} names no cluster"))?;

        let (mut cluster, folder): (Cluster, _) = self.decode("cluster", &cluster, &name)?;
        anchor(&mut cluster.certificate_authority, folder);
        let Some(user) = name_at(context, "context.user") else { return Ok((cluster, AuthInfo::default())) };
        let (mut user, folder): (AuthInfo, _) = self.decode("user", &user, &name)?;
        for path in [&mut user.client_certificate, &mut user.client_key, &mut user.token_file] {
            anchor(path, folder);
        }
        // A bare command is looked for in PATH.
        let command = user.exec.as_mut().map(|exec| &mut exec.command);
        if let Some(command) = command.filter(|it| it.as_ref().is_some_and(|it| it.contains(['/', MAIN_SEPARATOR]))) {
            anchor(command, folder);
        }
        Ok((cluster, user))
    }

    fn entries(&self, list: &str) -> impl Iterator<Item = (&Json, &Path)> {
        self.0.iter().flat_map(move |Document { content, folder }| {
            find(content, list).as_array().into_iter().flatten().map(move |entry| (entry, folder.as_path()))
        })
    }

    fn entry(&self, list: &str, name: &str) -> Option<(&Json, &Path)> {
        self.entries(list).find(|(entry, _)| name_at(entry, "name").as_deref() == Some(name))
    }

    /// The `what`, which is "cluster" or "user", that `context` refers to as `name`.
    fn decode<T: DeserializeOwned>(&self, what: &str, name: &str, context: &str) -> Result<(T, &Path), String> {
        let lacking = || format!("the kubeconfig lacks the {what} {name:?} of context {context:?}");
        let (entry, folder) = self.entry(&format!("{what}s"), name).ok_or_else(lacking)?;
        let fields = without_blanks(find(entry, what));
        let decoded = T::deserialize(&fields).map_err(|_| {
            // The decoder's own message quotes the value, which may be a secret.
            let is_faulty = |(key, value): &(&String, &Json)| T::deserialize(&Json::from_iter([(*key, (*value).clone())])).is_err();
            let field = fields.as_object().into_iter().flatten().find(is_faulty).map_or("", |(key, _)| key);
            format!("in the kubeconfig's {what} {name:?}, `{field}` has a value of the wrong type. Quote any number that is meant as text")
        });
        Ok((decoded?, folder))
    }
}

fn documents(mut source: impl Read, folder: &Path) -> Result<Vec<Document>, String> {
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
    // The parser's own message quotes the lines around the mistake, keys and tokens included.
    let not_yaml = |error: serde_saphyr::Error| {
        let line = error.location().map(|place| format!(" (line {})", place.line()));
        format!("it is not a kubeconfig in YAML or JSON{}", line.unwrap_or_default())
    };
    let parsed = serde_saphyr::read_with_options::<_, Json>(&mut source, options);
    let documents = parsed.map(|content| match content.map_err(not_yaml)? {
        content @ (Json::Object(_) | Json::Null) => Ok(Document { content, folder: folder.to_owned() }),
        _ => Err("it is not a kubeconfig, but a single value or a list. If it is in base64, decode it".to_owned()),
    });
    documents.collect()
}

/// A name that is not empty. YAML makes a number of a name such as `2024`.
fn name_at(entry: &Json, path: &str) -> Option<String> {
    match find(entry, path) {
        Json::String(name) => Some(name.clone()).filter(|name| !name.is_empty()),
        name @ (Json::Number(_) | Json::Bool(_)) => Some(name.to_string()),
        _ => None,
    }
}

/// To kubectl, a field that is null or empty is not set. Lists, such as a plugin's arguments, stay as they are.
fn without_blanks(fields: &Json) -> Json {
    let set = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && *value != "");
    set.map(|(key, value)| (key, if value.is_object() { without_blanks(value) } else { value.clone() })).collect()
}

fn anchor(path: &mut Option<String>, folder: &Path) {
    if let Some(path) = path {
        *path = folder.join(&path).display().to_string();
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    const SAMPLE: &str = "\
current-context: hub
clusters:
- name: hub
  cluster: {server: 'https://hub.test', tls-server-name: '', certificate-authority: null}
contexts:
- name: hub
  context: {cluster: hub, user: me}
users:
- name: me
  user: {token: hunter2}
";

    fn server(text: &str) -> Result<String, String> {
        let (cluster, _) = Kubeconfig::from_text(text)?.select(None)?;
        assert_eq!((cluster.tls_server_name, cluster.certificate_authority), (None, None));
        Ok(cluster.server.unwrap_or_default())
    }

    #[test]
    fn what_the_context_does_not_use_makes_no_difference() {
        for (from, to) in [
            ("contexts:\n", "contexts:\n- name: half\n  context: {namespace: a}\n- name: bare\n- context: {}\n"),
            ("users:\n", "users:\n- name: gke\n  user: {auth-provider: {config: null}, exec: {interactiveMode: ''}}\n"),
            ("clusters:\n", "preferences: null\nextensions: [{name: a}]\nclusters:\n- name: none\n  cluster: null\n"),
            ("current-context: hub\n", "current-context: old\ncurrent-context: hub\n"),
            ("current-context: hub\n", "current-context: ''\n---\ncurrent-context: hub\n"),
            (": hub", ": 2024"),
        ] {
            assert_eq!(server(&SAMPLE.replace(from, to)).as_deref(), Ok("https://hub.test"), "{to}");
        }
    }

    #[test]
    fn a_mistake_in_what_it_uses_is_named() {
        for (from, to, cause) in [
            ("cluster: hub, ", "", "context \"hub\" names no cluster"),
            ("user: me", "user: you", "lacks the user \"you\""),
            ("token: hunter2", "token: [hunter2]", "user \"me\", `token` has a value of the wrong type"),
            ("token: hunter2}", "token: hunter2", "not a kubeconfig in YAML or JSON (line 1"),
            (SAMPLE, "aHVudGVyMg==", "base64"),
        ] {
            let error = server(&SAMPLE.replace(from, to)).unwrap_err();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn no_damage_panics_or_shows_the_token() {
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let check = |(place, damage): (usize, String)| {
            let text = format!("{}{damage}{}", &SAMPLE[..place], &SAMPLE[place..]);
            let error = Kubeconfig::from_text(&text).and_then(|kubeconfig| kubeconfig.select(None)).err();
            assert!(!error.unwrap_or_default().contains("hunter2"), "{text}");
            Ok(())
        };
        TestRunner::new(config).run(&(0..SAMPLE.len(), "[-:{}\\[\\]'\"&*!#\n\t a1]{1,3}"), check).unwrap();
    }
}
