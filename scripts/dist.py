"""Packs release binaries as a provider registry wants them: a zip for each platform, a manifest and checksums.

Each run adds one binary to the folder, and rewrites the checksums of all that the folder holds.
"""

import argparse
import hashlib
import json
import re
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAME = "terraform-provider-hcp"
MAX_ZIP_BYTES = 15_000_000
SYSTEMS = ("linux", "darwin", "windows")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def version() -> str:
    found = re.search(r'^version = "(.+)"$', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)
    return found[1] if found else sys.exit("Cargo.toml states no version")


def go_platform(target: str) -> str:
    """Turns a Rust target, such as x86_64-unknown-linux-gnu, into linux_amd64."""
    architecture, *rest = target.split("-")
    return f"{next(part for part in rest if part in SYSTEMS)}_{ARCHITECTURES[architecture]}"


def pack(binary: Path, target: str, folder: Path) -> None:
    path = folder / f"{NAME}_{version()}_{go_platform(target)}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for source, name, mode in [
            (binary, f"{NAME}_v{version()}{binary.suffix}", 0o755),
            (ROOT / "LICENSE", "LICENSE", 0o644),
        ]:
            entry = zipfile.ZipInfo(name)  # With no time in it, the same binary gives the same zip.
            entry.external_attr = (0o100000 | mode) << 16
            archive.writestr(entry, source.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=9)
    size = path.stat().st_size
    if size > MAX_ZIP_BYTES:
        sys.exit(f"{path} has {size} bytes, over the limit of {MAX_ZIP_BYTES}")
    print(f"{path} ({size / 1e6:.1f} MB)")


def describe(folder: Path) -> None:
    manifest = folder / f"{NAME}_{version()}_manifest.json"
    manifest.write_text(json.dumps({"version": 1, "metadata": {"protocol_versions": ["6.0"]}}, indent=2) + "\n")
    files = sorted([manifest, *folder.glob(f"{NAME}_{version()}_*.zip")])
    sums = "".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in files)
    (folder / f"{NAME}_{version()}_SHA256SUMS").write_text(sums)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("target", help="the Rust target that it was built for")
    parser.add_argument("--folder", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    pack(arguments.binary, arguments.target, arguments.folder)
    describe(arguments.folder)


if __name__ == "__main__":
    main()
