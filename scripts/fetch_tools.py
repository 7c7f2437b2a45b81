"""Fetches the pinned programs that the sandbox and the tests run, from conda-forge, and Azurite from npm.

Programs are linked into <tools>/bin. Providers are linked into <tools>/mirror, a filesystem mirror for both CLIs.
<tools> is $HCP_TOOLS_DIR, or .tools at the root of the repository.
"""

import argparse
import asyncio
import fcntl
import os
import platform
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
TOOLS = Path(os.environ.get("HCP_TOOLS_DIR") or SCRIPTS.parent / ".tools").resolve()
VENV = TOOLS / "venv"
REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")


@dataclass(frozen=True)
class Tool:
    """One executable of one conda package."""

    program: str
    package: str
    version: str

    @property
    def prefix(self) -> Path:
        return TOOLS / "packages" / f"{self.package}-{self.version}"

    @property
    def links(self) -> list[Path]:
        provider = self.program.removeprefix("terraform-provider-")
        if provider == self.program:
            return [TOOLS / "bin" / self.program]
        arch = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        folder = Path("hashicorp", provider, self.version, f"{sys.platform}_{arch}")
        return [TOOLS / "mirror" / registry / folder / self.program for registry in REGISTRIES]

    def is_installed(self) -> bool:
        return all(link.exists() and link.resolve().is_relative_to(self.prefix) for link in self.links)


NODE = Tool("node", "nodejs", "20.20.2")
AZURITE_VERSION = "3.35.0"  # Later ones need Node 22.
AZURITE_PREFIX = TOOLS / "packages" / f"azurite-{AZURITE_VERSION}"
AZURITE_LINK = TOOLS / "bin" / "azurite-blob"

GROUPS = {
    "sandbox": [
        Tool("terraform", "terraform", "1.15.5"),
        Tool("tofu", "opentofu", "1.11.5"),
        Tool("etcd", "etcd", "3.4.16"),
        Tool("kube-apiserver", "kubernetes-server", "1.34.3"),
    ],
    "kubernetes": [Tool("terraform-provider-kubernetes", "terraform-provider-kubernetes", "3.1.0")],
    "helm": [Tool("terraform-provider-helm", "terraform-provider-helm", "3.1.2")],
    "azurerm": [Tool("terraform-provider-azurerm", "terraform-provider-azurerm", "4.74.0")],
    "azurite": [NODE],
    "rust": [Tool("cargo", "rust", "1.95.0")],  # With rustfmt and clippy, for a machine that lacks them.
    "deny": [Tool("cargo-deny", "cargo-deny", "0.19.0")],
}


async def install(tool: Tool) -> None:
    import rattler  # Only the virtual environment has it.

    print(f"Fetching {tool.package} {tool.version}", file=sys.stderr)
    records = await rattler.solve(
        ["conda-forge"],
        [f"{tool.package} =={tool.version}"],
        gateway=rattler.Gateway(cache_dir=TOOLS / "cache" / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, tool.prefix, cache_dir=TOOLS / "cache" / "packages", show_progress=False)
    candidates = [tool.prefix / "bin" / tool.program, *tool.prefix.rglob(f"{tool.program}*")]
    executable = next(path for path in candidates if os.access(path, os.X_OK) and path.is_file())
    for link in tool.links:
        point(link, executable)


def install_azurite() -> None:
    print(f"Fetching azurite {AZURITE_VERSION}", file=sys.stderr)
    path = f"{NODE.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
    command = ["npm", "install", "--prefix", str(AZURITE_PREFIX), *options, f"azurite@{AZURITE_VERSION}"]
    subprocess.run(command, env={**os.environ, "PATH": path}, check=True)
    point(AZURITE_LINK, AZURITE_PREFIX / "node_modules" / ".bin" / AZURITE_LINK.name)


def point(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(target, link.parent))


def rerun_in_venv() -> None:
    """Runs this script again with py-rattler at hand. The lock keeps two runs from filling the same folder."""
    TOOLS.mkdir(parents=True, exist_ok=True)
    python = VENV / "bin" / "python"
    with (TOOLS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (VENV / "bin" / "pip").exists():
            venv.create(VENV, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", SCRIPTS / "requirements.txt"], check=True)
        subprocess.run([python, __file__, "--in-venv", *sys.argv[1:]], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--in-venv", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    missing = [tool for group in arguments.groups for tool in GROUPS[group] if not tool.is_installed()]
    has_azurite = AZURITE_LINK.exists() and AZURITE_LINK.resolve().is_relative_to(AZURITE_PREFIX)
    needs_azurite = "azurite" in arguments.groups and not has_azurite
    if arguments.in_venv:
        for tool in missing:
            asyncio.run(install(tool))
        if needs_azurite:
            install_azurite()
    elif missing or needs_azurite:
        rerun_in_venv()


if __name__ == "__main__":
    main()
