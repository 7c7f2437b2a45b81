//! Kubeconfigs that kubectl accepts, as people really have them.

use acceptance_tests::*;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::KeyPair;
use sandbox::pki::{Authority, Identity};
use sandbox::{Access, Credential};

use super::{EXEC_API, Probe, credential_plugin, exec_credential, kubeconfig};

/// In the PKCS#8 form of a 2048-bit RSA key, the PKCS#1 form starts here.
const PKCS1_OFFSET: usize = 26;

impl Probe {
    #[track_caller]
    fn reads(&self, case: &str, content: impl AsRef<[u8]>) {
        self.0.write("elsewhere/config", content);
        self.connects(case, "config_path = \"elsewhere/config\"");
    }
}

fn every_form_of_key_and_authority_connects_or_names_a_remedy(cli: Cli) {
    let probe = Probe::new(cli);
    let sandbox = probe.0.sandbox();
    let (rsa, ec) = (
        KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap(),
        KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap(),
    );
    let sec1 = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_ASN1_SIGNING, ec.serialized_der()).unwrap();
    let sec1 = sec1.private_key().as_der().unwrap();
    for (label, pair, der) in [
        ("PRIVATE KEY", &rsa, rsa.serialized_der()),
        ("RSA PRIVATE KEY", &rsa, &rsa.serialized_der()[PKCS1_OFFSET..]),
        ("PRIVATE KEY", &ec, ec.serialized_der()),
        ("EC PRIVATE KEY", &ec, sec1.as_ref()),
    ] {
        let identity = sandbox.authority().user_with_key("me", "system:masters", pair).unwrap();
        let identity = Identity { key: pem::encode(&pem::Pem::new(label, der)), ..identity };
        probe.reads(label, sandbox.admin().with(Credential::Certificate(identity)).kubeconfig());
    }

    let trusting = |ca_certificate| Access { ca_certificate, ..sandbox.admin().clone() }.kubeconfig();
    let stranger = Authority::new().unwrap();
    let bundle = format!("# Old\n{}\n# New\n{}", stranger.certificate(), sandbox.authority().certificate());
    probe.reads("a bundle of authorities", trusting(bundle));
    let own_certificate = std::fs::read_to_string(sandbox.kubeconfig_path().with_file_name("server.crt")).unwrap();
    probe.reads("the server's own certificate as its authority", trusting(own_certificate));
    let another_server = stranger.server(&["127.0.0.1"]).unwrap().certificate;
    probe.fails(&format!("config_raw = {:?}", trusting(another_server)), &["certificate"]);
}

/// The certificate as `openssl x509 -req` would make it: of version 1, so with no extensions.
fn as_version_1(certificate: &str, authority: &Authority) -> String {
    let element = |tag: u8, content: &[u8]| {
        let length = match u16::try_from(content.len()).unwrap().to_be_bytes() {
            [0, low @ ..0x80] => vec![low],
            [0, low] => vec![0x81, low],
            [high, low] => vec![0x82, high, low],
        };
        [&[tag][..], &length, content].concat()
    };
    let (integer, bit_string, sequence, utc_time) = (0x02, 0x03, 0x30, 0x17);
    let ecdsa_with_sha256 = element(sequence, &[0x06, 0x08, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x04, 0x03, 0x02]);
    let validity =
        element(sequence, &[element(utc_time, b"200101000000Z"), element(utc_time, b"491231000000Z")].concat());
    let der = pem::parse(certificate).unwrap().into_contents();
    let (_, model) = x509_parser::parse_x509_certificate(&der).unwrap();
    let (issuer, subject, key) = (model.issuer().as_raw(), model.subject().as_raw(), model.public_key().raw);
    let body =
        element(sequence, &[&element(integer, &[1])[..], &ecdsa_with_sha256, issuer, &validity, subject, key].concat());
    let signature = element(bit_string, &[&[0][..], &authority.signature_of(&body).unwrap()].concat());
    pem::encode(&pem::Pem::new("CERTIFICATE", element(sequence, &[body, ecdsa_with_sha256, signature].concat())))
}

#[test]
fn what_kubectl_tolerates_connects() {
    let probe = Probe::new(Cli::Tofu);
    let sandbox = probe.0.sandbox();
    let clean = sandbox.admin().kubeconfig();
    probe.reads("a server with no scheme", clean.replace("https://", ""));
    probe.reads(
        "an unused context with no cluster",
        clean.replace("contexts:\n", "contexts:\n- name: half\n  context: {}\n"),
    );

    let identity = sandbox.authority().user("me", "system:masters").unwrap();
    let certificate = as_version_1(&identity.certificate, sandbox.authority());
    // `openssl ecparam -genkey` writes the curve ahead of the key.
    let key = format!("-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n{}", identity.key);
    let by_openssl = Credential::Certificate(Identity { certificate, key });
    probe.reads("a version 1 client certificate", sandbox.admin().with(by_openssl).kubeconfig());

    let mut wrapped = BASE64_STANDARD.encode(sandbox.authority().certificate());
    wrapped.insert(76, '\n');
    let cluster =
        json!({"server": sandbox.admin().url(), "certificate-authority-data": wrapped, "tls-server-name": ""});
    let user = json!({"token": format!("{}\n", sandbox.admin_token()), "tokenFile": "", "client-key": "", "as": ""});
    probe.reads("wrapped base64, empty fields and a token with its newline", kubeconfig(cluster, user).to_string());
}

fn how_a_kubeconfig_was_saved_makes_no_difference(cli: Cli) {
    let probe = Probe::new(cli);
    let clean = probe.0.sandbox().admin().kubeconfig();
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    probe.reads("a BOM and CRLF", &windows);
    probe.connects("a BOM and CRLF in config_raw", "config_raw = file(\"elsewhere/config\")");
    probe.reads("comments, a document marker and no final newline", format!("# Hub\n---\n{}", clean.trim_end()));
    probe.reads(
        "a host name and a final slash",
        clean.replace("127.0.0.1", "localhost").replace("\n    certificate-a", "/\n    certificate-a"),
    );

    probe.0.write("utf16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    probe.connects("UTF-16, as PowerShell redirects", "config_path = \"utf16\"");
}

fn files_are_merged_and_their_paths_are_relative_to_them(cli: Cli) {
    let probe = Probe::new(cli);
    let (test, sandbox) = (&probe.0, probe.0.sandbox());
    let identity = sandbox.authority().user("me", "system:masters").unwrap();
    test.write("elsewhere/pki/ca.crt", sandbox.authority().certificate());
    test.write("elsewhere/pki/me.crt", identity.certificate);
    test.write("elsewhere/pki/me.key", identity.key);
    test.write("elsewhere/token", format!("{}\n", sandbox.admin_token()));
    test.write("credential.json", exec_credential(json!({"token": sandbox.admin_token()})));
    test.link("elsewhere/bin/shell", "/bin/sh".as_ref());
    let cluster = json!({"server": sandbox.admin().url(), "certificate-authority": "pki/ca.crt"});
    let exec = json!({"apiVersion": EXEC_API, "command": "./bin/shell", "args": [credential_plugin(test)], "interactiveMode": "IfAvailable"});
    for user in [
        json!({"client-certificate": "pki/me.crt", "client-key": "pki/me.key"}),
        json!({"tokenFile": "token"}),
        json!({"exec": exec}),
    ] {
        probe.reads(&user.to_string(), kubeconfig(cluster.clone(), user).to_string());
    }

    // The first file to define a name wins, and each file's paths stay relative to that file.
    let mut first = kubeconfig(cluster, Value::Null);
    first["users"] = json!([]);
    let wrong_cluster =
        json!({"server": sandbox.admin().url(), "certificate-authority-data": BASE64_STANDARD.encode("wrong")});
    test.write("elsewhere/config", first.to_string());
    test.write("second", kubeconfig(wrong_cluster, json!({"tokenFile": "elsewhere/token"})).to_string());
    probe.connects("two files", "config_paths = [\"elsewhere/config\", \"second\"]");
}

on_both_clis!(
    every_form_of_key_and_authority_connects_or_names_a_remedy,
    how_a_kubeconfig_was_saved_makes_no_difference,
    files_are_merged_and_their_paths_are_relative_to_them,
);
