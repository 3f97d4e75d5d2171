"""Pinned third-party things, installed on first use into one cache folder outside the checkout.

Each install has its own folder, named after what is in it, so changing a pin never meets a stale copy.
A lock lets one process install while the others wait, and a marker written last tells a finished install
from an interrupted one. Deleting the cache is always safe between runs.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "effectcheck-tests"
CHECKOUT = f"--editable={Path(__file__).parents[2]}"
"""This project, for the `no_deps` of `venv`."""


class InstallError(RuntimeError):
    pass


def cached(kind: str, pins: Sequence[str], build: Callable[[Path], None]) -> Path:
    """The folder for these pins. `build` fills it, once, and gets a path that does not exist yet."""
    digest = hashlib.sha256("\n".join(pins).encode()).hexdigest()[:10]
    name = f"{kind}-{re.sub(r'[^A-Za-z0-9.]+', '-', pins[0]).strip('-')}-{digest}"
    folder, done = CACHE / name, CACHE / name / ".done"
    if done.exists():
        return folder
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            done.touch()
    return folder


def npm(*packages: str) -> Path:
    """A folder whose `node_modules` holds these packages, given as `name@version`."""

    def build(folder: Path) -> None:
        folder.mkdir()
        (folder / "package.json").write_text('{"private": true}\n')
        installer = program("npm", "Install Node.js 20 or later.")
        run(installer, "install", "--ignore-scripts", "--no-audit", "--no-fund", *packages, cwd=folder)

    return cached("npm", packages, build)


def venv(*requirements: str, python: str | None = None, no_deps: Sequence[str] = (), precompiled: bool = True) -> Path:
    """A separate environment, with its programs in `bin`. `no_deps` come without their own requirements.

    A large one of which little is imported is ready sooner if it is not `precompiled`.
    """
    version = python or _running_version()

    def build(folder: Path) -> None:
        run(uv(), "venv", "--no-project", "--python", interpreter(version), folder)
        pip = (uv(), "pip", "install", *["--compile-bytecode"] * precompiled, "--python", folder / "bin" / "python")
        if requirements:
            run(*pip, *requirements)
        if no_deps:
            run(*pip, "--no-deps", *no_deps)

    return cached("venv", [*no_deps, *requirements, f"python{version}"], build)


def conda(*packages: str, provides: str | None = None) -> Path:
    """A prefix with these conda-forge packages. `provides` names a program that must then be in `bin`."""

    def build(folder: Path) -> None:
        micromamba = program(
            "micromamba",
            f"It installs {', '.join(packages)} from conda-forge: see https://mamba.readthedocs.io.",
        )
        # micromamba has been seen to leave an empty folder and report nothing.
        for _ in range(2):
            shutil.rmtree(folder, ignore_errors=True)
            run(
                micromamba,
                "create",
                "-y",
                "-p",
                folder,
                "--override-channels",
                "-c",
                "conda-forge",
                *packages,
            )
            if (folder / "bin" / (provides or "")).exists():
                return
        raise InstallError(f"micromamba installed {', '.join(packages)}, but bin/{provides or ''} is missing.")

    return cached("conda", packages, build)


@cache
def interpreter(version: str) -> Path:
    """A Python such as "3.13": the running one, one that uv or pyenv has, or else one that is fetched."""
    if version == _running_version():
        return Path(sys.executable).resolve()
    find = (uv(), "python", "find", "--no-project", "--system", version)
    if found := _answer(*find):
        return Path(found)
    if shutil.which("pyenv") and (root := _answer("pyenv", "root")):
        # An inactive pyenv version has a shim that fails, so uv does not see it.
        for candidate in Path(root).glob(f"versions/{version}.*/bin/python{version}"):
            return candidate
    if shutil.which("micromamba"):
        return conda(f"python={version}", provides="python") / "bin" / "python"
    run(uv(), "python", "install", "--no-bin", version)
    return Path(run(*find).strip())


def uv() -> str:
    # `uv run` names itself in UV, which also covers a uv that is not on PATH.
    return os.environ.get("UV") or program("uv", "Install it with `pip install uv`.")


def node() -> str:
    return program("node", "Install Node.js 20 or later.")


def program(name: str, advice: str) -> str:
    if found := shutil.which(name):
        return found
    raise InstallError(f"This test needs `{name}`, which is not on PATH. {advice}")


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    """Run an installer, away from the checkout's own settings, and return what it printed."""
    CACHE.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(argv, cwd=cwd or CACHE, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        command = " ".join(map(str, argv))
        raise InstallError(f"`{command}` exited with {done.returncode}:\n{(done.stdout + done.stderr)[-4000:]}")
    return done.stdout


def _answer(*argv: str) -> str:
    try:
        return run(*argv).strip()
    except InstallError:
        return ""


def _running_version() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"
