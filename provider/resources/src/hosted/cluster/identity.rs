//! The `identity_provider` blocks: how people log in to a cluster.

use engine::SecretInput;
use engine::kubernetes::{CONFIG_MAP, Snapshot};
use engine::values::{CertificateBundle, DomainName, ObjectName, clean_text, put, text_type};
use schema::{Choice, Diagnostic, Diagnostics, Path, Schema, Secret, Text};
use serde_json::{Value as Json, json};

use super::HostedCluster;

#[derive(Clone, Debug, Schema)]
#[schema(exactly_one_of(openid, htpasswd, ldap, github))]
pub struct IdentityProvider {
    /// Its name on the login page. The name is part of each user's identity, so after a change nobody is recognised.
    #[schema(min = 1, max = 100, at = "name", check = |name: &String| is_provider_name(name))]
    name: String,
    /// How a new identity becomes a user. `claim`, OpenShift's default, makes a user and fails if the name is taken.
    /// `add` joins the user of that name. `lookup` admits only identities that you have mapped.
    #[schema(at = "mappingMethod")]
    mapping_method: Option<MappingMethod>,
    /// An OpenID Connect provider, such as Entra ID or Keycloak. The cluster reaches it through its nodes.
    #[schema(block, at = "openID")]
    openid: Option<OpenId>,
    /// Users and passwords from a file.
    #[schema(block, at = "htpasswd")]
    htpasswd: Option<Htpasswd>,
    /// An LDAP directory.
    #[schema(block, at = "ldap")]
    ldap: Option<Ldap>,
    /// GitHub, or GitHub Enterprise.
    #[schema(block, at = "github")]
    github: Option<GitHub>,
}

#[derive(Clone, Copy, Debug, Choice)]
enum MappingMethod {
    #[schema(rename = "claim")]
    Claim,
    #[schema(rename = "add")]
    Add,
    #[schema(rename = "lookup")]
    Lookup,
}

#[derive(Clone, Debug, Schema)]
struct OpenId {
    /// The provider's issuer URL, exactly as its tokens state it.
    #[schema(at = "issuer", check = |url: &String| is_issuer(url))]
    issuer: String,
    #[schema(flatten)]
    client: Client,
    /// Scopes to ask for besides `openid`, such as `email` and `profile`.
    #[schema(at = "extraScopes")]
    extra_scopes: Vec<String>,
    /// Further parameters of the authorization request.
    #[schema(exact, at = "extraAuthorizeParameters")]
    extra_authorize_parameters: std::collections::BTreeMap<String, String>,
    /// The claims that hold the user name. The first that has a value counts. By default, `sub`.
    #[schema(at = "claims.preferredUsername")]
    username_claims: Vec<String>,
    /// The claims that hold the display name.
    #[schema(at = "claims.name")]
    name_claims: Vec<String>,
    /// The claims that hold the email address.
    #[schema(at = "claims.email")]
    email_claims: Vec<String>,
    /// The claims that hold the user's groups.
    #[schema(at = "claims.groups")]
    groups_claims: Vec<String>,
    #[schema(flatten)]
    trust: Trust,
}

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(file_wo, file_secret_name))]
struct Htpasswd {
    /// The contents of the file, as `htpasswd -B` writes it.
    file_wo: Option<Secret<HtpasswdFile>>,
    /// The name of an existing Secret that holds the file as `htpasswd`.
    #[schema(at = "fileData.name")]
    file_secret_name: Option<ObjectName>,
}

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(bind_password_wo, bind_password_secret_name))]
struct Ldap {
    /// The server and the search, as in `ldaps://ldap.example.com/ou=people,dc=example,dc=com?uid`.
    #[schema(at = "url", check = |url: &String| is_ldap_url(url))]
    url: String,
    /// The account that searches for users. By default, the search is anonymous.
    #[schema(at = "bindDN")]
    bind_dn: Option<String>,
    /// The password of `bind_dn`. A final newline is dropped.
    #[schema(requires(bind_dn))]
    bind_password_wo: Option<Secret<Password>>,
    /// The name of an existing Secret that holds that password as `bindPassword`.
    #[schema(requires(bind_dn), at = "bindPassword.name")]
    bind_password_secret_name: Option<ObjectName>,
    /// Send passwords without TLS. Otherwise an `ldap://` connection is upgraded by StartTLS.
    #[schema(default = false, at = "insecure", check = suits_url(url))]
    insecure: bool,
    /// The LDAP attributes that identify a user for good. The first that has a value counts.
    #[schema(default = ["dn"], min = 1, at = "attributes.id")]
    id_attributes: Vec<String>,
    /// The LDAP attributes that hold the user name, such as `uid`.
    #[schema(at = "attributes.preferredUsername")]
    username_attributes: Vec<String>,
    /// The LDAP attributes that hold the display name.
    #[schema(at = "attributes.name")]
    name_attributes: Vec<String>,
    /// The LDAP attributes that hold the email address.
    #[schema(at = "attributes.email")]
    email_attributes: Vec<String>,
    #[schema(flatten)]
    trust: Trust,
}

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(organizations, teams))]
struct GitHub {
    #[schema(flatten)]
    client: Client,
    /// The organizations whose members may log in.
    #[schema(at = "organizations")]
    organizations: Vec<String>,
    /// The teams whose members may log in, each as `organization/team`.
    #[schema(at = "teams")]
    teams: Vec<String>,
    /// The host of GitHub Enterprise.
    #[schema(at = "hostname")]
    hostname: Option<DomainName>,
    #[schema(flatten)]
    trust: Trust,
}

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(client_secret_wo, client_secret_name))]
struct Client {
    /// The ID of the application that you have registered for the cluster. Its redirect URL is `oauth_callback_url`.
    #[schema(min = 1, at = "clientID")]
    client_id: String,
    /// The application's secret. A final newline is dropped.
    client_secret_wo: Option<Secret<Password>>,
    /// The name of an existing Secret that holds the application's secret as `clientSecret`.
    #[schema(at = "clientSecret.name")]
    client_secret_name: Option<ObjectName>,
}

#[derive(Clone, Debug, Schema)]
#[schema(at_most_one_of(ca, ca_name))]
struct Trust {
    /// The CA certificates of the provider's server, in PEM. By default, the public ones.
    ca: Option<CertificateBundle>,
    /// The name of an existing ConfigMap that holds those certificates as `ca.crt`.
    #[schema(at = "ca.name")]
    ca_name: Option<ObjectName>,
}

text_type!(
    /// A password or a client's secret.
    Password,
    |text| {
        let password = clean_text(text)?.trim_end_matches('\n').to_owned();
        let is_one_line = !password.is_empty() && !password.contains('\n');
        is_one_line.then_some(password).ok_or_else(|| "expected one line of text".to_owned())
    }
);

text_type!(
    /// Lines of `user:hash`, each with a final newline.
    HtpasswdFile,
    |text| {
        let text = clean_text(text)?;
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let is_entry = |line: &str| line.split_once(':').is_some_and(|(user, hash)| !user.is_empty() && hash.starts_with(['$', '{']));
        let entries: Option<String> = lines.map(|line| is_entry(line).then(|| format!("{line}\n"))).collect();
        let rule = "expected lines of `user:hash`, as `htpasswd -B` writes them; pass the file's contents";
        entries.filter(|entries| !entries.is_empty()).ok_or_else(|| rule.to_owned())
    }
);

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn is_provider_name(name: &str) -> Result<(), String> {
    require(
        !name.contains(['/', '%', ':']) && ![".", ".."].contains(&name),
        "cannot hold `/`, `%` or `:`, or be only dots.",
    )
}

fn is_issuer(url: &str) -> Result<(), String> {
    require(url.starts_with("https://") && !url.contains(['?', '#', ' ']), "must be an https URL with no query.")
}

fn is_ldap_url(url: &str) -> Result<(), String> {
    require(url.starts_with("ldap://") || url.starts_with("ldaps://"), "must start with ldap:// or ldaps://.")
}

fn suits_url(insecure: &bool, url: &str) -> Result<(), String> {
    require(!(*insecure && url.starts_with("ldaps://")), "cannot be true with an ldaps:// URL.")
}

/// How one sort of provider is written.
struct Method {
    /// The name of its block.
    block: &'static str,
    /// Its `type`, and the member that holds its settings.
    kind: &'static str,
    member: &'static str,
    /// The member that names its Secret, and the Secret's entry.
    reference: &'static str,
    entry: &'static str,
    /// The attributes that give the secret's value and its Secret's name.
    attributes: [&'static str; 2],
}

const CLIENT_SECRET: [&str; 2] = ["client_secret_wo", "client_secret_name"];
const OPENID: Method = Method {
    block: "openid",
    kind: "OpenID",
    member: "openID",
    reference: "clientSecret",
    entry: "clientSecret",
    attributes: CLIENT_SECRET,
};
const GITHUB: Method = Method { block: "github", kind: "GitHub", member: "github", ..OPENID };
const HTPASSWD: Method = Method {
    block: "htpasswd",
    kind: "HTPasswd",
    member: "htpasswd",
    reference: "fileData",
    entry: "htpasswd",
    attributes: ["file_wo", "file_secret_name"],
};
const LDAP: Method = Method {
    block: "ldap",
    kind: "LDAP",
    member: "ldap",
    reference: "bindPassword",
    entry: "bindPassword",
    attributes: ["bind_password_wo", "bind_password_secret_name"],
};

/// What the four sorts of provider have in common.
struct Settings<'a> {
    method: Method,
    secret: Option<&'a str>,
    secret_name: Option<&'a ObjectName>,
    trust: Option<&'a Trust>,
}

impl IdentityProvider {
    fn settings(&self) -> Option<Settings<'_>> {
        fn of_client<'a>(method: Method, client: &'a Client, trust: &'a Trust) -> Settings<'a> {
            let secret = client.client_secret_wo.as_ref().map(|secret| &**secret.expose());
            Settings { method, secret, secret_name: client.client_secret_name.as_ref(), trust: Some(trust) }
        }
        Some(match self {
            Self { openid: Some(openid), .. } => of_client(OPENID, &openid.client, &openid.trust),
            Self { github: Some(github), .. } => of_client(GITHUB, &github.client, &github.trust),
            Self { htpasswd: Some(htpasswd), .. } => Settings {
                method: HTPASSWD,
                secret: htpasswd.file_wo.as_ref().map(|file| &**file.expose()),
                secret_name: htpasswd.file_secret_name.as_ref(),
                trust: None,
            },
            Self { ldap: Some(ldap), .. } => Settings {
                method: LDAP,
                secret: ldap.bind_password_wo.as_ref().map(|password| &**password.expose()),
                secret_name: ldap.bind_password_secret_name.as_ref(),
                trust: Some(&ldap.trust),
            },
            _ => return None,
        })
    }

    /// The attributes that name the Secret and the CA's ConfigMap.
    fn references_mut(&mut self) -> Option<(&mut Option<ObjectName>, Option<&mut Trust>)> {
        Some(match self {
            Self { openid: Some(OpenId { client, trust, .. }), .. }
            | Self { github: Some(GitHub { client, trust, .. }), .. } => (&mut client.client_secret_name, Some(trust)),
            Self { htpasswd: Some(htpasswd), .. } => (&mut htpasswd.file_secret_name, None),
            Self { ldap: Some(ldap), .. } => (&mut ldap.bind_password_secret_name, Some(&mut ldap.trust)),
            _ => return None,
        })
    }

    fn needs_secret(&self) -> bool {
        self.ldap.as_ref().is_none_or(|ldap| ldap.bind_dn.is_some())
    }

    /// The provider's name as a part of an object's name: `Staff SSO` gives `staff-sso`.
    fn slug(&self) -> String {
        let words = self.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        Vec::from_iter(words).join("-").to_ascii_lowercase()
    }

    /// Its secret, and its CA. The objects that are made for them are named as in `hc1-openid-sso` and `hc1-openid-sso-ca`.
    pub fn inputs(&self, cluster: &HostedCluster) -> Option<[SecretInput; 2]> {
        let Settings { method, secret, secret_name, trust } = self.settings()?;
        let own = cluster.own_secret(format!("-{}-{}", method.block, self.slug()).trim_end_matches('-'));
        let config_map = own.beside(CONFIG_MAP, &format!("{}-ca", own.name));
        let ca = SecretInput::config_map(config_map, "ca.crt", trust.and_then(|trust| trust.ca.as_deref()));
        let secret = SecretInput::write_only(own, method.entry, secret).or_named(secret_name);
        Some([
            if self.needs_secret() { secret } else { secret.optional() },
            ca.or_named(trust.and_then(|trust| trust.ca_name.as_ref())).optional(),
        ])
    }
}

/// Adds to a rendered cluster what the providers' `at` paths leave out.
pub fn render(cluster: &HostedCluster, object: &mut Json) {
    let entries = object.pointer_mut("/spec/configuration/oauth/identityProviders").and_then(Json::as_array_mut);
    for (provider, entry) in cluster.identity_provider.iter().zip(entries.into_iter().flatten()) {
        let Some((Settings { method, .. }, inputs)) = provider.settings().zip(provider.inputs(cluster)) else {
            continue;
        };
        let [secret, ca] = inputs.map(|input| input.name().map(|name| json!({ "name": name })));
        // `insecure: false` is left out, as it is in most lists that people have written in `extra_spec`.
        let insecure = provider.ldap.as_ref().and_then(|ldap| ldap.insecure.then_some(true));
        let settings = json!({ method.reference: secret, "ca": ca, "insecure": insecure });
        put(entry, "", json!({ "type": method.kind, method.member: settings }));
    }
}

/// Corrects providers that have been read by their `at` paths, where they refer to objects that were made from a value.
pub fn read(seen: &mut [IdentityProvider], prior: &HostedCluster, live: &Snapshot) {
    for provider in seen {
        let before = prior.identity_provider.iter().find(|it| it.name == provider.name).and_then(|it| it.settings());
        let Some([secret, ca]) = provider.inputs(prior) else { continue };
        let secret = secret.or_named(before.as_ref().and_then(|before| before.secret_name));
        let ca = ca.or_named(before.and_then(|before| before.trust?.ca_name.as_ref()));
        let Some((secret_name, trust)) = provider.references_mut() else { continue };
        secret_name.take_if(|name| secret.is_own_name(name));
        if let Some(trust) = trust
            && trust.ca_name.take_if(|name| ca.is_own_name(name)).is_some()
        {
            trust.ca = ca.stored("ca.crt", live).and_then(|text| CertificateBundle::parse(&text).ok());
        }
    }
}

/// The rules that only a configuration can meet, since a state has no write-only values, and those across providers.
pub fn check(providers: &[IdentityProvider]) -> Diagnostics {
    let problems = providers.iter().enumerate().filter_map(|(position, provider)| {
        let Settings { method, secret, secret_name, .. } = provider.settings()?;
        let namesake = providers.iter().take(position).find(|other| other.slug() == provider.slug());
        let admits_the_world = provider.github.as_ref().is_some_and(|github| {
            let is_restricted = !github.organizations.is_empty() || !github.teams.is_empty();
            !is_restricted
                && github.hostname.is_none()
                && !matches!(provider.mapping_method, Some(MappingMethod::Lookup))
        });
        let (attribute, detail) = if let Some(other) = namesake {
            (
                "name",
                format!(
                    "is too like that of the provider {:?}. Names must differ in their letters or digits.",
                    other.name
                ),
            )
        } else if provider.needs_secret() && secret.is_none() && secret_name.is_none() {
            (method.block, format!("set one of `{}`.", method.attributes.join("`, `")))
        } else if admits_the_world {
            (
                method.block,
                "set `organizations` or `teams`, or else anybody with a GitHub account could log in.".to_owned(),
            )
        } else {
            return None;
        };
        Some(Diagnostic::invalid(detail).at(Path::from(position).join(attribute)))
    });
    problems.collect()
}
