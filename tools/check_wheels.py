"""Checks with uv that an install gets a wheel of every dependency, on each platform.

Installers take the newest version even if it has to be built from source. So the versions are
resolved as usual first, and then must be installable from wheels alone.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
# 3.13 is the Python of the documented `uv tool install`.
PLATFORMS = {
    "x86_64-apple-darwin": ["3.11", "3.13", "3.14"],
    "aarch64-apple-darwin": ["3.11", "3.13"],
    "x86_64-pc-windows-msvc": ["3.11", "3.13", "3.14"],
    "aarch64-pc-windows-msvc": ["3.13", "3.14"],
    "x86_64-manylinux_2_28": ["3.11", "3.13", "3.14"],
    "aarch64-manylinux_2_28": ["3.11", "3.13", "3.14"],
    "x86_64-unknown-linux-musl": ["3.13"],  # With the extra `no-model`.
}
OLDEST_MACOS = "13.0"


def resolve(requirements: str, platform: str, python: str, *options: str) -> str:
    """Give the pinned requirements, or raise `CalledProcessError`."""
    argv = ["uv", "pip", "compile", "-", "-q", "--no-config", "--no-header", "--no-annotate"]
    argv += ["--python-platform", platform, "--python-version", python, *options]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    return subprocess.check_output(argv, input=requirements, env=env, text=True)


def main() -> int:
    """Check each platform, and give the number that failed."""
    manifests = [ROOT / "pyproject.toml", *ROOT.glob("plugins/*/pyproject.toml")]
    projects = [tomllib.loads(file.read_text("utf-8"))["project"] for file in manifests]
    needs = [n for each in projects for n in each["dependencies"] if not n.startswith("agent-")]
    model = [n for each in projects for n in each.get("optional-dependencies", {}).get("model", ())]
    failures = 0
    for platform, pythons in PLATFORMS.items():
        requirements = "\n".join(needs if "musl" in platform else needs + model)
        for python in pythons:
            try:
                pinned = resolve(requirements, platform, python)
                resolve(pinned, platform, python, "--only-binary", ":all:")
                print(f"{platform}, Python {python}: wheels", flush=True)
            except subprocess.CalledProcessError:
                print(f"{platform}, Python {python}: FAILED", flush=True)
                failures += 1
    return failures


if __name__ == "__main__":
    sys.exit(main())
