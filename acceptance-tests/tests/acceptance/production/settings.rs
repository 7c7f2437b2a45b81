//! Fixed host names, logins, certificates and a proxy.

use acceptance_tests::*;
use sandbox::pki::{Authority, Identity};
use sandbox::stand_ins::hypershift::step;

use crate::attributes::offline_errors;
use crate::hcl::{CLUSTER, WORKERS, cluster};

const PUBLISHING: &str = r#"
    publishing {
      api { hostname = "api.hc.${local.namespace}.test" }
      oauth { hostname = "oauth.${local.namespace}.test" }
      konnectivity {
        type    = "NodePort"
        address = "192.0.2.7"
        port    = 30091
      }
    }"#;

const SSO: &str = r#"
    identity_provider {
      name           = "Staff SSO"
      mapping_method = "add"
      openid {
        issuer                     = "https://sso.example.test"
        client_id                  = "hc"
        client_secret_wo           = var.password
        ca                         = file("ca.crt")
        extra_scopes               = ["email"]
        extra_authorize_parameters = { prompt = "login" }
        username_claims            = ["preferred_username"]
        name_claims                = ["name"]
        email_claims               = ["email"]
        groups_claims              = ["groups"]
      }
    }"#;

const OTHER_LOGINS: &str = r#"
    identity_provider {
      name = "local"
      htpasswd { file_wo = "admin:$2y${var.password}" }
    }
    identity_provider {
      name = "directory"
      ldap {
        url                 = "ldap://ldap.example.test/dc=test?uid"
        bind_dn             = "cn=hc"
        bind_password_wo    = var.password
        insecure            = true
        username_attributes = ["uid"]
        name_attributes     = ["cn"]
        email_attributes    = ["mail"]
      }
    }
    identity_provider {
      name = "code"
      github {
        client_id        = "hc"
        client_secret_wo = var.password
        hostname         = "github.example.test"
        teams            = ["acme/ops"]
      }
    }"#;

const CERTIFICATE: &str = r#"
    api_certificate {
      names          = ["api.example.test"]
      certificate    = file("api.crt")
      private_key_wo = var.key
    }"#;

const VARIABLES: &str = "variable \"password\" { ephemeral = true }\nvariable \"key\" { ephemeral = true }\n";

/// Gives the workspace a new certificate and a new password.
fn issue(test: &Test, password: &str) -> Identity {
    let authority = Authority::new().unwrap();
    let identity = authority.server(&["api.example.test"]).unwrap();
    test.write("ca.crt", authority.certificate());
    test.write("api.crt", &identity.certificate);
    test.env("TF_VAR_key", &identity.key).env("TF_VAR_password", format!("{SECRET_MARKER}-{password}"));
    test.plant_secret(identity.key.lines().nth(2).unwrap());
    identity
}

/// A cluster with the blocks that the scenarios of `attributes` leave out, and with all of their write-only inputs.
pub fn everything(more: &str) -> String {
    cluster(&[PUBLISHING, SSO, OTHER_LOGINS, CERTIFICATE, more].join("\n")) + VARIABLES
}

pub fn configure_everything<'a>(test: &'a Test, more: &str) -> &'a Test {
    issue(test, "first");
    test.config(everything(more))
}

fn logins_and_certificates_come_rotate_and_go(cli: Cli) {
    let test = Test::new(cli);
    test.env("TF_LOG_PROVIDER", "trace").env("TF_LOG_PATH", test.path("trace.log"));
    let plan = configure_everything(&test, &format!("channel = \"stable-4.18\"\n{WORKERS}")).plan();
    let created = test.apply_with(&[plan.file()]);
    test.assert_no_secrets("the plan file", &plan.unpacked());
    test.assert_no_secrets("the trace log", &test.read("trace.log"));
    test.unset_env("TF_LOG_PROVIDER").unset_env("TF_LOG_PATH");
    assert!(plan.warnings().is_empty() && created.warnings().is_empty(), "{created}");
    let spec = test.get(HOSTED_CLUSTER, "hc")["spec"].take();
    let providers = json!([
        {"name": "Staff SSO", "type": "OpenID", "mappingMethod": "add", "openID": {
            "issuer": "https://sso.example.test", "clientID": "hc", "clientSecret": {"name": "hc-openid-staff-sso"},
            "ca": {"name": "hc-openid-staff-sso-ca"}, "extraScopes": ["email"], "extraAuthorizeParameters": {"prompt": "login"},
            "claims": {"preferredUsername": ["preferred_username"], "name": ["name"], "email": ["email"], "groups": ["groups"]},
        }},
        {"name": "local", "type": "HTPasswd", "htpasswd": {"fileData": {"name": "hc-htpasswd-local"}}},
        {"name": "directory", "type": "LDAP", "ldap": {
            "url": "ldap://ldap.example.test/dc=test?uid", "bindDN": "cn=hc", "bindPassword": {"name": "hc-ldap-directory"},
            "insecure": true, "attributes": {"id": ["dn"], "preferredUsername": ["uid"], "name": ["cn"], "email": ["mail"]},
        }},
        {"name": "code", "type": "GitHub", "github": {
            "clientID": "hc", "clientSecret": {"name": "hc-github-code"}, "hostname": "github.example.test", "teams": ["acme/ops"],
        }},
    ]);
    assert_eq!(spec["configuration"]["oauth"]["identityProviders"], providers);
    let strategies = Vec::from_iter(spec.items("/services").iter().map(|it| &it["servicePublishingStrategy"]));
    let expected = json!([
        {"type": "LoadBalancer", "loadBalancer": {"hostname": format!("api.hc.{}.test", test.namespace)}},
        {"type": "Route"},
        {"type": "NodePort", "nodePort": {"address": "192.0.2.7", "port": 30091}},
        {"type": "Route", "route": {"hostname": format!("oauth.{}.test", test.namespace)}},
    ]);
    assert_eq!(json!(strategies), expected);
    let state = test.state(CLUSTER);
    assert!(state.text("/oauth_callback_url").starts_with(&format!("https://oauth.{}.test:443/", test.namespace)));
    assert_eq!((&state["ready"], state.text("/available_updates/0/version")), (&json!(true), "4.18.29"));

    // Generated configuration has the same settings, and names the objects.
    let importer = test.sibling();
    let import = format!("import {{\n provider = hcp\n to = {CLUSTER}\n id = \"{}/hc\"\n}}\n", test.namespace);
    importer.config(&import).plan_with(&["-generate-config-out=generated.tf"]);
    importer.config(import.replace(" provider = hcp\n", "")).apply();
    let imported = importer.state(CLUSTER);
    assert_eq!(imported.text("/identity_provider/0/openid/ca_name"), "hc-openid-staff-sso-ca");
    assert_eq!(imported.text("/api_certificate/0/secret_name"), "hc-tls-api.example.test");
    assert_eq!((imported.number("/publishing/konnectivity/port"), &imported["extra_spec"]), (30091, &Value::Null));
    assert_eq!(test.get(HOSTED_CLUSTER, "hc")["spec"], spec);

    // New values replace the old, a lost Secret is made again, and the objects of removed providers go.
    let renewed = issue(&test, "second");
    test.delete(SECRET, "hc-openid-staff-sso");
    test.config(cluster(&[PUBLISHING, SSO, CERTIFICATE, WORKERS].join("\n")) + VARIABLES).apply();
    let stored = |name, entry| String::from_utf8(test.get(SECRET, name).secret_data(entry)).unwrap();
    assert_eq!(stored("hc-openid-staff-sso", "clientSecret"), format!("{SECRET_MARKER}-second"));
    assert_eq!(
        ["tls.crt", "tls.key"].map(|it| stored("hc-tls-api.example.test", it)),
        [renewed.certificate, renewed.key]
    );
    assert_eq!(test.get(CONFIG_MAP, "hc-openid-staff-sso-ca").text("/data/ca.crt"), test.read("ca.crt"));
    assert!(!["hc-htpasswd-local", "hc-ldap-directory", "hc-github-code"].iter().any(|it| test.exists(SECRET, it)));

    test.config(cluster(&format!("{PUBLISHING}\n{WORKERS}")) + VARIABLES).apply();
    assert!(test.get(HOSTED_CLUSTER, "hc")["spec"]["configuration"]["oauth"].is_null());
    assert!(!test.exists(SECRET, "hc-tls-api.example.test") && !test.exists(CONFIG_MAP, "hc-openid-staff-sso-ca"));
}

fn settings_move_from_extra_spec_to_attributes_with_no_change(cli: Cli) {
    let test = Test::new(cli);
    test.create(SECRET, "users", json!({"stringData": {"htpasswd": "admin:$2y"}}));
    let service = |name, strategy| json!({"service": name, "servicePublishingStrategy": strategy});
    let host = format!("api.{}.test", test.namespace);
    let extra = json!({
        "channel": "stable-4.18",
        "autoscaling": {"maxNodesTotal": 40},
        "services": [
            service("OAuthServer", json!({"type": "Route"})),
            service("APIServer", json!({"type": "LoadBalancer", "loadBalancer": {"hostname": host}})),
            service("Konnectivity", json!({"type": "Route"})),
            service("Ignition", json!({"type": "Route"})),
        ],
        "configuration": {
            "proxy": {"httpsProxy": "http://proxy.test:3128", "noProxy": ".a.test,.b.test"},
            "oauth": {"identityProviders": [{"name": "local", "type": "HTPasswd", "htpasswd": {"fileData": {"name": "users"}}}]},
        },
    });
    let with_extra_spec = cluster(&format!("extra_spec = {:?}\n{WORKERS}", extra.to_string()));
    test.config(&with_extra_spec).apply();
    let generation = || test.get(HOSTED_CLUSTER, "hc").number("/metadata/generation");
    let original = generation();

    let importer = test.sibling();
    importer.config(&with_extra_spec).import(CLUSTER, &format!("{}/hc", test.namespace));
    assert!(!importer.apply().warnings().iter().any(|it| it.mentions(&["rolls every node"])));

    let attributes = format!(
        r#"{WORKERS}
        channel = "stable-4.18"
        autoscaler {{ max_nodes_total = 40 }}
        publishing {{
          api {{ hostname = "{host}" }}
        }}
        proxy {{
          https_proxy = "http://proxy.test:3128"
          no_proxy    = [".a.test", ".b.test"]
        }}
        identity_provider {{
          name = "local"
          htpasswd {{ file_secret_name = "users" }}
        }}"#
    );
    test.config(cluster(&attributes.replace("api.", "other.")))
        .plan_fails()
        .assert_error(&["publishing.api", "differs"]);
    let moved = test.config(cluster(&attributes)).apply();
    assert!(moved.warnings().is_empty(), "{moved}");
    assert_eq!(generation(), original);
    test.config(cluster(&attributes.replace(":3128", ":8080"))).plan().assert_warning(&["rolls every node", "`proxy`"]);
}

on_both_clis!(logins_and_certificates_come_rotate_and_go, settings_move_from_extra_spec_to_attributes_with_no_change);

#[test]
fn the_first_provider_warns_of_kubeadmin_and_a_broken_one_fails_the_apply() {
    let test = Test::new(Cli::Tofu);
    issue(&test, "first");
    test.config(cluster(WORKERS) + VARIABLES).apply();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.fail(step::LOGINS, "IDPConfigurationError", "no such host");
    let outcome = test.config(cluster(&format!("{WORKERS}{SSO}")) + VARIABLES).apply_fails();
    outcome.assert_warning(&["kubeadmin"]).assert_error(&["ValidIDPConfiguration", "no such host"]);
    let ready = || test.plan().change(CLUSTER)["before"]["ready"].clone();
    assert_eq!(ready(), false);
    operator.release(step::LOGINS);
    test.wait_for(HOSTED_CLUSTER, "hc", |cluster| cluster.is_true("ValidIDPConfiguration"));
    assert_eq!(ready(), true);
    assert!(!test.exists(SECRET, "hc-kubeadmin-password"));
}

#[test]
fn settings_that_would_stall_a_cluster_or_open_it_to_all_fail_validation() {
    let authority = Authority::new().unwrap();
    let [wildcard, other] = ["*.example.test", "api.other.test"].map(|name| authority.server(&[name]).unwrap());
    let certificate = |name: &str, certificate: &Identity, key: &Identity| {
        let block = json!({"names": [name], "certificate": certificate.certificate, "private_key_wo": key.key});
        json!({"api_certificate": [block], "publishing": {"api": {"hostname": "api.example.test"}}})
    };
    let publishing = |block| json!({"publishing": block});
    let login = |name: &str, block| json!({"identity_provider": [{"name": "a", name: block}]});
    let both = |extra_spec: &str, mut attributes: Value| {
        attributes["extra_spec"] = json!(extra_spec);
        attributes
    };
    let hostname = json!({"hostname": "a.example.test"});
    for (patch, expected) in [
        (certificate("api.other.test", &other, &other), ""),
        (certificate("login.example.test", &wildcard, &wildcard), "certificate: covers api.example.test"),
        (certificate("api.example.test", &other, &other), "names: covers api.example.test"),
        (certificate("api.other.test", &other, &wildcard), "private_key_wo: is not the key"),
        (certificate("www.other.test", &other, &other), "not valid for www.other.test"),
        (publishing(json!({"api": {"type": "Route"}})), "api.hostname: is required"),
        (publishing(json!({"oauth": {"type": "LoadBalancer"}})), "oauth.type: HyperShift cannot"),
        (publishing(json!({"ignition": {"type": "LoadBalancer"}})), "ignition.type: HyperShift cannot"),
        (publishing(json!({"ignition": {"type": "NodePort"}})), "ignition.address: is required"),
        (publishing(json!({"api": {"port": 30000}})), "apply only to NodePort"),
        (publishing(json!({"api": hostname, "oauth": hostname})), "is the host name of `oauth` too"),
        (login("htpasswd", json!({})), "set one of `file_wo`"),
        (login("htpasswd", json!({"file_wo": "admin:hunter2"})), "user:hash"),
        (login("github", json!({"client_id": "a", "client_secret_name": "a"})), "anybody with a GitHub account"),
        (login("ldap", json!({"url": "ldap://a"})), ""),
        (login("ldap", json!({"url": "ldap://a", "bind_dn": "cn=a"})), "set one of `bind_password_wo`"),
        (json!({"proxy": {"https_proxy": "http://me:hunter2@proxy.test"}}), "https_proxy: holds a user name"),
        (json!({"proxy": {"http_proxy": "proxy.test:3128"}}), "http_proxy: must be a URL"),
        (json!({"networking": {"cluster_cidrs": ["10.40.0.0/14"], "host_prefix": 12}}), "must be from 14 to 31"),
        (both("channel: a", json!({"channel": "b"})), "extra_spec: sets a field that `channel` manages"),
        (both("services: []", publishing(json!({"api": hostname}))), "extra_spec: sets a field that `publishing`"),
        (both("autoscaling: {expanders: [Random]}", json!({"autoscaler": {"max_nodes_total": 4}})), ""),
    ] {
        let errors = offline_errors("KubeVirt", &patch).join("\n");
        assert!(errors.contains(expected) && errors.is_empty() == expected.is_empty(), "{expected:?} in {errors:?}");
        assert!(!errors.contains("hunter2"), "{errors}");
    }
}
