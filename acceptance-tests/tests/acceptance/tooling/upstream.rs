//! `scripts/fetch_upstream.py`, against a server on loopback, and the list of what it downloads.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::{fs, thread};

use acceptance_tests::*;
use aws_lc_rs::digest::{SHA256, digest};
use regex::Regex;
use sandbox::kinds::Origin;
use tempfile::TempDir;

const CONTENT: &str = "kind: CustomResourceDefinition\n";
const FILE: &str = "into/crds/releases/a.yaml";

fn sha256(content: &[u8]) -> String {
    digest(&SHA256, content).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn reply(status: u16, length: usize, body: &str) -> String {
    format!("HTTP/1.1 {status} Reply\r\nContent-Length: {length}\r\n\r\n{body}")
}

/// Runs the script on a list of one file, whose server gives `reply` to one request and then closes.
fn fetch(folder: &TempDir, reply: String) -> Outcome {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.yaml", server.local_addr().unwrap());
    thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        BufReader::new(&client).lines().map(Result::unwrap).find(String::is_empty);
        client.write_all(reply.as_bytes()).unwrap();
    });
    let list = format!("# A comment.\ncrds/releases/a.yaml {} {url}\n", sha256(CONTENT.as_bytes()));
    fs::write(folder.path().join("list"), list).unwrap();
    let mut command = super::script("fetch_upstream.py");
    command.args(["--list", "list", "--into", "into"]).current_dir(folder);
    Running::start(command).finish()
}

#[test]
fn a_file_is_downloaded_once_and_again_when_it_is_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(FILE);
    fetch(&folder, reply(200, CONTENT.len(), CONTENT)).expect_success();
    assert_eq!(fs::read_to_string(&file).unwrap(), CONTENT);

    assert!(fetch(&folder, reply(500, 0, "")).expect_success().stdout.contains("of which 0 were downloaded"));

    fs::write(&file, "damaged").unwrap();
    fetch(&folder, reply(200, CONTENT.len(), CONTENT)).expect_success();
    assert_eq!(fs::read_to_string(&file).unwrap(), CONTENT);
}

#[test]
fn a_download_that_is_wrong_cut_off_or_refused_leaves_no_file() {
    let cases = [
        (reply(200, 5, "other"), "its SHA-256 is not"),
        (reply(200, CONTENT.len(), &CONTENT[..9]), "9 bytes read"),
        (reply(404, 0, ""), "404"),
    ];
    for (reply, cause) in cases {
        let folder = tempfile::tempdir().unwrap();
        let error = fetch(&folder, reply).expect_failure().stderr;
        assert!(
            error.starts_with("error: cannot get crds/releases/a.yaml from http") && error.contains(cause),
            "{error}"
        );
        assert!(!folder.path().join("into").exists());
    }
}

/// Each line's path, checksum and URL.
fn pins() -> Vec<[&'static str; 3]> {
    let lines = include_str!("../../../../scripts/upstream.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| Vec::from_iter(line.split(' ')).try_into().unwrap()).collect()
}

#[test]
fn the_list_pins_a_commit_for_every_crd_that_the_sandbox_installs() {
    let at_a_commit = Regex::new(r"^https://raw\.githubusercontent\.com/[^/]+/[^/]+/[0-9a-f]{40}/.+\.yaml$").unwrap();
    pins().iter().for_each(|[.., url]| assert!(at_a_commit.is_match(url), "{url}"));
    for kind in ALL.iter().filter(|kind| kind.origin != Origin::BuiltIn) {
        let is_listed = pins().iter().any(|[path, ..]| *path == format!("crds/{}.yaml", kind.plural));
        assert_ne!(is_listed, SCHEMALESS.contains(kind), "{} belongs in upstream.txt or in SCHEMALESS", kind.name);
    }
}

#[test]
#[ignore = "needs upstream/crds"]
fn the_list_has_the_checksums_of_the_crds_that_the_tests_use() {
    for [path, checksum, _] in pins() {
        assert_eq!(sha256(&fs::read(upstream_files::path(path)).unwrap()), checksum, "{path}");
    }
}
