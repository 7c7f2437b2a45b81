"""Downloads the files that scripts/upstream.txt lists into .upstream, where the tests look for upstream's CRDs.

A file is put in place only when it is whole and has its checksum. One that is already right is not downloaded again.
"""

import argparse
import hashlib
import http.client
import sys
import urllib.request
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Pin:
    path: str
    sha256: str
    url: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


class WrongChecksum(Exception):
    pass


def read_pins(listing: Path) -> list[Pin]:
    lines = listing.read_text(encoding="utf-8").splitlines()
    return [Pin(*line.split()) for line in lines if line and not line.startswith("#")]


def download(pin: Pin, destination: Path) -> None:
    with urllib.request.urlopen(pin.url, timeout=TIMEOUT_SECONDS) as response:
        content = response.read()
    if not pin.matches(content):
        raise WrongChecksum(f"its SHA-256 is not {pin.sha256}")
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f"{destination.name}.partial")
    draft.write_bytes(content)
    draft.replace(destination)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", type=Path, default=SCRIPTS / "upstream.txt", help="the pinned files")
    parser.add_argument("--into", type=Path, default=SCRIPTS.parent / ".upstream", help="the folder to fill")
    arguments = parser.parse_args()

    pins = read_pins(arguments.list)
    downloaded = 0
    for pin in pins:
        destination = arguments.into / pin.path
        if destination.exists() and pin.matches(destination.read_bytes()):
            continue
        try:
            download(pin, destination)
        except (OSError, http.client.HTTPException, WrongChecksum) as error:
            print(f"error: cannot get {pin.path} from {pin.url}: {error}", file=sys.stderr)
            return 1
        downloaded += 1
    print(f"{arguments.into} has {len(pins)} files, of which {downloaded} were downloaded now.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
