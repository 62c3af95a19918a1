"""Has import-linter hold each package to what its pyproject.toml declares.

A package imports only the public names of the packages that it depends on. Inside it there is no
circle of imports, and no import goes upward through `[tool.agent-guidance] layers`.
"""

import pkgutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import tomlkit
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
CORE = "agent_guidance"
Contract = dict[str, Any]


@attrs.frozen
class Package:
    """One distribution's code.

    Attributes:
        needs: The packages that it may import: those required, and those of its extras.
        layers: Its modules and folders, highest first, in import-linter's syntax.
    """

    name: str
    folder: Path
    needs: set[str]
    layers: list[str]

    @classmethod
    def read(cls, file: Path) -> "Package":
        """Describe the package of a pyproject.toml."""
        declared = tomllib.loads(file.read_text("utf-8"))
        project = declared["project"]
        name = project["name"].replace("-", "_")
        lists = [
            project.get("dependencies", []),
            *project.get("optional-dependencies", {}).values(),
        ]
        needs = {Requirement(line).name.replace("-", "_") for lines in lists for line in lines}
        layers = declared.get("tool", {}).get("agent-guidance", {}).get("layers", [])
        source = "core/src" if name == CORE else "src"
        return cls(name, file.parent / source / name, {CORE, *needs}, layers)

    def private_modules(self) -> list[str]:
        """Name what no other package may import."""
        modules = pkgutil.iter_modules([str(self.folder)])
        return [f"{self.name}.{m.name}" for m in modules if m.name.startswith(("_", "plugin"))]


def between(packages: list[Package]) -> Iterator[Contract]:
    """Keep each package to the public names of what it declares."""
    for package in packages:
        banned = [
            name
            for other in packages
            if other is not package
            for name in (other.private_modules() if other.name in package.needs else [other.name])
        ]
        yield {
            "name": f"{package.name} uses only what it declares",
            "type": "forbidden",
            "source_modules": [package.name],
            "forbidden_modules": banned,
            "allow_indirect_imports": True,
        }


def within(packages: list[Package]) -> Iterator[Contract]:
    """Keep each package free of circles, and in its layers."""
    for package in packages:
        yield {
            "name": f"{package.name} has no circle",
            "type": "acyclic_siblings",
            "ancestors": [package.name],
        }
        if package.layers:
            yield {
                "name": f"{package.name} keeps its layers",
                "type": "layers",
                "containers": [package.name],
                "layers": package.layers,
            }


def lint(packages: list[Package], contracts: Iterator[Contract], **options: object) -> int:
    """Run import-linter, and give its exit status."""
    names = [package.name for package in packages]
    config = {"root_packages": names, **options, "contracts": list(contracts)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "contracts.toml")
        file.write_text(tomlkit.dumps({"tool": {"importlinter": config}}), "utf-8")
        program = Path(sys.executable).with_name("lint-imports")
        return subprocess.call([program, "--no-cache", file])


def main() -> int:
    """Check every package."""
    files = ["pyproject.toml", "catalog/pyproject.toml", "plugins/*/pyproject.toml"]
    packages = [Package.read(file) for pattern in files for file in sorted(ROOT.glob(pattern))]
    # A lower layer may name a higher one's class in an annotation, as `Services.app` does.
    return lint(packages, between(packages)) | lint(
        packages, within(packages), exclude_type_checking_imports=True
    )


if __name__ == "__main__":
    sys.exit(main())
