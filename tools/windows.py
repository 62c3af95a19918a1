"""Runs the main job and the tests on Windows' own Python and wheels, under Wine.

`python tools/windows.py [PYTEST ARGUMENT]…` runs the main job and then every test or, given
arguments, only the tests that they choose. `--main-job` runs the main job alone.
What it installs is kept in `.nox/wine`; delete that folder to start afresh.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import tomllib
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".nox/wine"
PYTHON = FOLDER / "python"
PACKAGES = PYTHON / "Lib/site-packages"
PREFIX = FOLDER / "prefix"
PYTHON_VERSION = "3.11"  # From 3.12 on, the `platform` module crashes in Wine 8's WMI.
NEEDS = {
    "wine": "Debian's wine and wine64",
    "x86_64-w64-mingw32-gcc": "Debian's gcc-mingw-w64-x86-64-win32",
    "micromamba": "micromamba, which installs Windows' Python from conda-forge",
    "uv": "uv",
}
# Wheels built with Rust take their random numbers from a library that Wine 8 lacks.
RANDOM_LIBRARY = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
    return SystemFunction036(data, (ULONG)size);
}
"""
# distlib writes the same launcher for pip.
WRITE_LAUNCHER = """
import sysconfig
from distlib.scripts import ScriptMaker
maker = ScriptMaker(None, sysconfig.get_path("scripts"))
maker.clobber, maker.variants = True, {""}
maker.make("agent-guidance = agent_guidance:main")
"""
TASK = "The payment is charged to a customer's card twice"
SAMPLE = {
    "shop/payments.py": 'def charge_card(customer, amount):\n    """Take a payment."""\n',
    "shop/images.py": 'def resize(picture, width):\n    """Scale a thumbnail."""\n',
    "shop/logs.py": 'def rotate(folder):\n    """Compress old log files."""\n',
}


def windows_path(path: Path | str) -> str:
    """Give the name by which a program under Wine knows a path of this machine."""
    return "Z:" + str(path).replace("/", "\\")


def environment() -> dict[str, str]:
    """Give the variables with which Wine starts."""
    programs = PYTHON, PYTHON / "Library/bin", PYTHON / "Scripts"
    env = os.environ | {
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        # NumPy needs Microsoft's C runtime, which comes with Python. The rest would open dialogs.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d",
        "WINEPATH": ";".join(map(windows_path, programs)),
        "LC_ALL": "C.UTF-8",
    }
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # Tests start Python hundreds of times.
    for name in ("SSL_CERT_FILE", "HF_HOME", "AGENT_GUIDANCE_SEARCH_MODELS_FOLDER"):
        if name in env:
            env[name] = windows_path(env[name])
    return env


def wine(*argv: str, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> str:
    """Run a Windows program, show and give its output, and exit if it fails."""
    # Python cannot start there with its output on a file, so it gets a pipe.
    process = subprocess.Popen(
        ["wine", *argv],
        cwd=cwd,
        env={**environment(), **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
    )
    output = bytearray()

    def show() -> None:
        while process.stdout and (data := process.stdout.read(1 << 16)):
            output.extend(data)
            os.write(1, data)

    reader = threading.Thread(target=show, daemon=True)
    reader.start()
    status = process.wait()
    reader.join(1)  # Wine's own processes inherit the pipe, so its end may never come.
    if status:
        sys.exit(f"{Path(argv[0]).name} ended with status {status}.")
    return output.decode(errors="replace")


def install_python() -> None:
    """Install Python and make Wine's drive C, unless that has been done."""
    if not (PYTHON / "python.exe").exists():
        create = ["micromamba", "create", "-qy", "-p", str(PYTHON), "--platform", "win-64"]
        subprocess.run([*create, "-c", "conda-forge", f"python={PYTHON_VERSION}"], check=True)
    # micromamba puts pip in `lib`, which Wine could take for `Lib`.
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)
    library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        wine("wineboot", "--init")
        wine("winecfg", "-v", "win10")
        build = ["x86_64-w64-mingw32-gcc", "-shared", "-o", str(library), "-xc", "-", "-ladvapi32"]
        subprocess.run(build, input=RANDOM_LIBRARY, text=True, check=True)


def install_packages() -> None:
    """Install the wheels for Windows, and every part of this checkout, editable."""
    plugins = sorted(file.parent for file in ROOT.glob("plugins/*/pyproject.toml"))
    parts = [f"{p}[model]" if p.name == "search" else p for p in (ROOT, ROOT / "catalog", *plugins)]
    tests = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"]["test"]
    argv = ["uv", "pip", "install", "-q", "--target", str(PACKAGES), "--python", sys.executable]
    argv += ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION]
    subprocess.run([*argv, "distlib", *tests, *(f"-e{part}" for part in parts)], check=True)
    for file in PACKAGES.glob("*agent_guidance*.pth"):
        folders = file.read_text("utf-8").splitlines()
        file.unlink()  # It may be a link into uv's cache.
        file.write_text("\n".join(windows_path(f) if f[0] == "/" else f for f in folders), "utf-8")
    wine(str(PYTHON / "python.exe"), "-c", WRITE_LAUNCHER)


def run_main_job() -> None:
    """Index a small project with the model, and check its briefing."""
    program = str(PYTHON / "Scripts/agent-guidance.exe")
    with tempfile.TemporaryDirectory() as name:
        project = Path(name, "my café")
        for path, text in {**SAMPLE, "pyproject.toml": '[project]\nname = "shop"\n'}.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text(text, newline="\r\n")
        env = {"AGENT_GUIDANCE_HOME": windows_path(Path(name, "home"))}
        models = "AGENT_GUIDANCE_SEARCH_MODELS_FOLDER"
        env[models] = windows_path(os.environ.get(models, FOLDER / "models"))
        try:
            states = wine(program, "index", cwd=project, env=env)
            briefing = wine(program, "brief", TASK, "timeout=30", cwd=project, env=env)
        finally:
            wine(program, "daemon", "stop", env=env)
    if "model: ready" not in states or "shop/payments.py" not in briefing:
        sys.exit("The model must be ready, and the briefing must name shop/payments.py.")


def run_tests(arguments: list[str]) -> None:
    """Run pytest, with the plugin that skips what Wine cannot do."""
    start = "import sys, pytest; sys.path.append('tools'); sys.exit(pytest.main(sys.argv[1:]))"
    wine(str(PYTHON / "python.exe"), "-uc", start, "-q", "-p", "wine_skips", *arguments)


def main(arguments: list[str]) -> None:
    """Set up, run what the arguments ask for, and end Wine's processes."""
    if missing := [source for program, source in NEEDS.items() if not shutil.which(program)]:
        sys.exit(f"Install these first: {'; '.join(missing)}.")
    try:
        install_python()
        install_packages()
        if arguments in ([], ["--main-job"]):
            run_main_job()
        if arguments != ["--main-job"]:
            run_tests(arguments)
    finally:
        subprocess.run(["wineserver", "--kill"], env=environment(), check=False)


if __name__ == "__main__":
    main(sys.argv[1:])
