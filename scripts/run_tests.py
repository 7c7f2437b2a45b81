"""Runs the workspace's tests, with those marked `#[ignore = "needs …"]` whose needs are met, and says what was skipped.

The needs are separated by commas. Each is one of:
  upstream/<path>  a file or folder under $HCP_UPSTREAM_DIR, or else under .upstream
  port <number>    the right to listen on that port of loopback
  <name>           a program on the PATH or in /usr/sbin

A test that is written for both CLIs runs on one of them, unless --both-clis, --strict or a filter is given.

Doc tests are not run: every crate turns them off.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
UPSTREAM = ROOT / (os.environ.get("HCP_UPSTREAM_DIR") or ".upstream")

RESULT_LINE = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed")
IGNORED_LINE = re.compile(r"^test (.+?) \.\.\. ignored(?:, (.*))?$", re.MULTILINE)

# The reasons of the tests that belong to another target of the Makefile, and so never run here.
OTHER_TARGETS = re.compile(r"`make (soak|states)`")

CLIS = ["terraform", "tofu"]
RAN_ON_OTHER_CLI = "it ran on the other CLI (`make test TESTS=--both-clis` runs both)"

# What tests that do run leave unchecked without each of these. See `upstream_files::optional`.
OPTIONAL_CHECKS = {
    "upstream/crds": "the sandbox's CRDs had no schema (`make upstream` downloads them)",
    "upstream/azure-specs": "exchanges with the Azure simulator were not compared with Microsoft's descriptions",
    "upstream/golden": "the Azure examples were not compared with upstream's renderings",
}


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The names of the skipped tests, by reason."""
    exit_status: int = 0


@dataclass(frozen=True)
class TestProgram:
    """One executable that `cargo test` would run."""

    executable: str
    crate_folder: Path

    def output(self, *arguments: str) -> str:
        return subprocess.check_output([self.executable, *arguments], cwd=self.crate_folder, text=True)

    def names(self, *arguments: str) -> list[str]:
        listing = self.output("--list", "--format=terse", *arguments)
        return [line.removesuffix(": test") for line in listing.splitlines()]

    def reasons_to_ignore(self, selection: list[str]) -> dict[str, str]:
        """A listing leaves the reasons out. Asking for only the ignored tests prints them, and runs nothing."""
        ignored = self.names("--ignored", *selection)
        return dict(IGNORED_LINE.findall(self.output("--exact", *ignored))) if ignored else {}


def build() -> list[TestProgram]:
    command = ["cargo", "test", "--workspace", "--no-run", "--message-format=json-render-diagnostics"]
    cargo = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if cargo.returncode != 0:
        sys.exit(cargo.returncode)
    messages = [json.loads(line) for line in cargo.stdout.splitlines()]
    tests = [message for message in messages if message.get("executable") and message["profile"]["test"]]
    programs = [TestProgram(test["executable"], Path(test["manifest_path"]).parent) for test in tests]
    return sorted(programs, key=lambda program: program.executable)


def expose_standard_library() -> None:
    """The tests of a procedural macro load Rust's standard library at run time. `cargo test` would put it on the path."""
    folder = subprocess.check_output(["rustc", "--print", "target-libdir"], text=True).strip()
    variable = "DYLD_FALLBACK_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.environ.get(variable)]))


def may_listen_on(port: int) -> bool:
    with socket.socket() as listener:
        try:
            listener.bind(("127.0.0.1", port))
        except OSError as error:
            # The tests listen on other addresses of loopback, so a port that is taken on this one is no obstacle.
            return not isinstance(error, PermissionError)
    return True


def is_met(need: str) -> bool:
    if need.startswith("upstream/"):
        return (UPSTREAM / need.removeprefix("upstream/")).exists()
    if need.startswith("port "):
        return may_listen_on(int(need.removeprefix("port ")))
    return bool(shutil.which(need) or shutil.which(need, path="/usr/sbin"))


def reason_to_skip(reason_to_ignore: str) -> str | None:
    """None for a test that is ignored only for needs which are all met."""
    if not reason_to_ignore.startswith("needs "):
        return reason_to_ignore or "no reason is given"
    needs = [need.strip() for need in reason_to_ignore.removeprefix("needs ").split(",")]
    unmet = [need for need in needs if not is_met(need)]
    return f"needs {', '.join(unmet)}" if unmet else None


def is_left_to_its_twin(name: str) -> bool:
    """Of the tests `x::terraform` and `x::tofu`, a checksum of `x` picks one, so that each CLI gets half of all pairs."""
    scenario, _, cli = name.rpartition("::")
    return cli in CLIS and cli != CLIS[zlib.crc32(scenario.encode()) % len(CLIS)]


def run(command: list[str], folder: Path, tally: Tally) -> None:
    """Runs tests, showing their output as it comes, and counts them."""
    passed = failed = 0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stdout or []:
            print(line, end="", flush=True)
            # The last result is the program's own. An earlier one is part of what a failed test printed.
            if result := RESULT_LINE.match(line):
                passed, failed = int(result[1]), int(result[2])
    tally.passed += passed
    if process.returncode != 0:
        # A program that crashes prints no result, and counts as one failure.
        tally.failed += max(failed, 1)
        tally.exit_status = process.returncode if process.returncode > 0 else 1


def run_program(program: TestProgram, selection: list[str], options: list[str], both_clis: bool, tally: Tally) -> None:
    names = program.names(*selection)
    if names:
        print(f"Running {Path(program.executable).name}", flush=True)
    for name, reason_to_ignore in program.reasons_to_ignore(selection).items():
        if reason := reason_to_skip(reason_to_ignore):
            print(f"test {name} ... ignored, {reason}", flush=True)
            tally.skipped[reason].append(name)
            names.remove(name)
    for name in [name for name in names if not both_clis and is_left_to_its_twin(name)]:
        tally.skipped[RAN_ON_OTHER_CLI].append(name)
        names.remove(name)
    if names:
        run([program.executable, "--include-ignored", "--exact", *options, *names], program.crate_folder, tally)


def report(tally: Tally, is_strict: bool) -> None:
    for reason, names in sorted(tally.skipped.items()):
        print(f"Skipped {len(names)}: {reason}")
    omissions = {need: omission for need, omission in OPTIONAL_CHECKS.items() if not is_met(need)}
    for need, omission in omissions.items():
        print(f"Without {need}, {omission}.")
    is_complete = not omissions and all(OTHER_TARGETS.search(reason) for reason in tally.skipped)
    if is_strict and not is_complete:
        print("error: with --strict, only the tests of `make soak` and `make states` may be left out")
        tally.exit_status = tally.exit_status or 1
    print(f"{tally.passed} passed, {tally.failed} failed, {sum(map(len, tally.skipped.values()))} skipped")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filters", nargs="*", help="run the tests whose names hold one of these")
    parser.add_argument("--skip", action="append", default=[], help="leave out the tests whose names hold this")
    parser.add_argument("--nocapture", action="store_true", help="show what passing tests print")
    parser.add_argument("--both-clis", action="store_true", help="run each test on both Terraform and OpenTofu")
    parser.add_argument("--strict", action="store_true", help="run on both CLIs, and fail if a need is not met")
    arguments = parser.parse_intermixed_args()
    if os.environ.get("HCP_UPSTREAM_DIR") and not UPSTREAM.is_dir():
        parser.error(f"HCP_UPSTREAM_DIR is set, but {UPSTREAM} is not a folder")
    selection = [*arguments.filters, *(f"--skip={name}" for name in arguments.skip)]
    options = ["--nocapture"] if arguments.nocapture else []
    both_clis = arguments.both_clis or arguments.strict or bool(arguments.filters)

    expose_standard_library()
    tally = Tally()
    for program in build():
        run_program(program, selection, options, both_clis, tally)
    report(tally, arguments.strict)
    return tally.exit_status


if __name__ == "__main__":
    sys.exit(main())
