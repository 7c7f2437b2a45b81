//! Every value type against the properties that all parsers share.

use properties::canonical_spelling_is_stable;

use super::*;

#[test]
fn every_canonical_spelling_is_stable() {
    canonical_spelling_is_stable::<AddressRange>(
        r"(10\.0\.[0-2]\.[0-9]{1,2}|::[0-9a-f]{0,4}|255\.255\.255\.255)(/[0-9]{1,3}| ?- ?(10\.0\.2\.[0-9]{1,3}|::ffff))?",
    );
    canonical_spelling_is_stable::<ArmId>(
        r"/?[sS]ubscriptions/0{8}-0{4}-0{4}-0{4}-0{11}[0Ag](/resource[gG]roups/[a-zA-Z.?]{0,4})?(/providers/N(/[a-z]{0,3}){1,4})?/?",
    );
    canonical_spelling_is_stable::<AzureCredentials>(
        r#"\{"[sS]ubscriptionId": "0{32}", "tenantI[dD]": "[0A]{32}", "clientId": "0{31}[0g]", "clientSecret": "[a\\"]{0,3}"\}\r?\n?"#,
    );
    canonical_spelling_is_stable::<NetworkName>(r"[a-zA-Z0-9_./?-]{0,5}");
    canonical_spelling_is_stable::<Cidr>(r"(10\.[0-9]{1,3}\.0\.0|FD0[0-9]::)/[0-9]{1,3}");
    canonical_spelling_is_stable::<Quantity>(r"[+-]?[0-9]{0,22}(\.[0-9]{0,12})?([KMGTPE]i?|[mk]|e-?[0-9]{1,3})?");
    canonical_spelling_is_stable::<GoDuration>(r"-?([0-9]{1,19}h)?([0-9]{1,4}m)?([0-9]{1,3}(\.[0-9]{1,9})?m?s)?");
    canonical_spelling_is_stable::<DomainName>(r"([a-zA-Z0-9-]{1,8}\.){0,3}[a-zA-Z]{1,3}\.?");
    canonical_spelling_is_stable::<NamespacedName>(r"[a-z0-9-]{0,6}/?[a-z0-9.-]{0,6}");
    canonical_spelling_is_stable::<LabelKey>(r"([a-z.]{0,5}/)?[a-zA-Z0-9_.-]{0,6}");
    canonical_spelling_is_stable::<ReleaseImage>(
        r" ?[a-z.]{0,6}(:5000)?/[a-z]{0,4}(:4\.[0-9]{1,2}\.[0-9](-multi)?)?\n?",
    );
    canonical_spelling_is_stable::<Document>(r#"[a-c]: (\{[a-c]: [0-9]{1,22}\}|\[no, "x", 1\.5\]|~|\{)\r?\n"#);
    canonical_spelling_is_stable::<SshPublicKey>(
        r"(#.{0,4}\r?\n)?( ?ssh-ed25519[ \t]AAAAC3NzaC1lZDI1NTE5[A-Za-z0-9=]{0,4}( .{0,4})?\r?\n?){1,2}",
    );
    canonical_spelling_is_stable::<PullSecret>(
        r#"\{"auths": ?\{("[a-z.]{0,5}": \{"auth": "[a-zA-Z=]{0,8}"\})?\}\}?\r?\n?"#,
    );
}

#[test]
fn a_credentials_file_may_be_yaml_or_come_from_powershell() {
    let id = "11111111-1111-4111-8111-111111111111";
    let yaml = format!("subscriptionId: {id}\ntenantId: {id}\nclientId: {id}\nclientSecret: a~b.c\n");
    let json = format!(
        "{{\r\n\t\"subscriptionId\": \"{id}\", \"tenantId\": \"{id}\", \"clientId\": \"{id}\",\r\n\t\"clientSecret\": \"a~b.c\"\r\n}}"
    );
    let utf16: Vec<u8> = format!("\u{feff}{json}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [yaml.as_bytes(), json.as_bytes(), &utf16] {
        assert_eq!(AzureCredentials::read(file).unwrap().client_secret.expose(), "a~b.c");
    }
    let problem = AzureCredentials::read(&b"clientSecret: [hunter2"[..]).map(drop).unwrap_err();
    assert!(problem.contains("neither JSON nor YAML") && !problem.contains("hunter2"), "{problem}");
}
