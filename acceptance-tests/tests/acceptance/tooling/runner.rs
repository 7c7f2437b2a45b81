//! `scripts/run_tests.py`, on a crate with a test of each sort.

use std::fs;

use acceptance_tests::*;

const MANIFEST: &str = "[package]\nname = \"sample\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n";
const TESTS: &str = r#"
    #[test] fn fine_plain() {}
    #[test] #[ignore = "needs upstream/crds, sh"] fn fine_with_needs() {}
    #[test] #[ignore = "it is part of `make soak`"] fn fine_soak() { panic!() }
    #[test] #[ignore = "needs upstream/crds, upstream/absent, no-such-program"] fn lacking() { panic!() }
    #[test] #[ignore] fn unexplained() { panic!() }
    #[test] #[ignore = "needs sh"] fn failing() { panic!("\ntest result: ok. 50 passed; 0 failed; 0 ignored") }
    #[test] fn crashing() { std::process::abort() }
    mod twins { #[test] fn terraform() {} #[test] fn tofu() {} }
"#;

#[test]
fn a_test_runs_when_its_needs_are_met_and_is_counted_as_skipped_otherwise() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Cargo.toml"), MANIFEST).unwrap();
    fs::write(folder.path().join("lib.rs"), TESTS).unwrap();
    ["crds", "golden", "azure-specs"].iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
    let run = |arguments: &[&str]| {
        let mut command = super::script("run_tests.py");
        command.args(arguments).current_dir(&folder).env("HCP_UPSTREAM_DIR", folder.path());
        Running::start(command).finish()
    };

    let cases: [(&[&str], bool, &str); 9] = [
        (&["fine", "lacking"], true, "2 passed, 0 failed, 2 skipped"),
        (&["lacking"], true, "0 passed, 0 failed, 1 skipped"),
        (&["--skip", "crashing"], false, "3 passed, 1 failed, 4 skipped"),
        (&["--skip", "crashing", "--both-clis"], false, "4 passed, 1 failed, 3 skipped"),
        (&["twins"], true, "2 passed, 0 failed, 0 skipped"),
        (&["crashing"], false, "0 passed, 1 failed, 0 skipped"),
        (&["--strict", "fine"], true, "2 passed, 0 failed, 1 skipped"),
        (&["--strict", "fine", "lacking"], false, "2 passed, 0 failed, 2 skipped"),
        (&["--strict", "unexplained"], false, "0 passed, 0 failed, 1 skipped"),
    ];
    for (arguments, succeeds, last_line) in cases {
        let outcome = run(arguments);
        assert_eq!((outcome.succeeded(), outcome.stdout.lines().last()), (succeeds, Some(last_line)), "{outcome}");
    }
    assert!(run(&["lacking"]).stdout.contains("Skipped 1: needs upstream/absent, no-such-program\n"));

    fs::remove_dir(folder.path().join("golden")).unwrap();
    assert!(run(&["--strict", "fine"]).expect_failure().stdout.contains("Without upstream/golden, "));
}
