"""Stand-ins for the images, as folders. No container engine is needed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from tests.deploy.manifests import ROOT
from tests.support import install
from tests.support.stdio import EFFECTCHECK

DOCKERFILE = ROOT / "deploy/Dockerfile"
_UNUSED = ("test", "idlelib", "config-*", "site-packages", "playwright", "kubernetes_asyncio", "mypy*", "*.pth")


@dataclass
class Stage:
    steps: list[tuple[str, str]] = field(default_factory=list)

    def last(self, instruction):
        return next((text for name, text in reversed(self.steps) if name == instruction), "")

    @property
    def env(self):
        pairs = [pair for name, text in self.steps if name == "ENV" for pair in shlex.split(text)]
        return dict(pair.split("=", 1) for pair in pairs)

    def argv(self, container):
        """What Kubernetes starts."""
        entrypoint, default = (json.loads(self.last(name) or "[]") for name in ("ENTRYPOINT", "CMD"))
        if "command" in container:
            return [*container["command"], *container.get("args", [])]
        return [*entrypoint, *container.get("args", default)]


def stages(dockerfile):
    found = [Stage()]
    for name, text in re.findall(r"^([A-Z]+) (.*)", dockerfile.read_text(), re.M):
        found += [Stage()] if name == "FROM" else []
        found[-1].steps.append((name, text))
    return found[1:]


def of_this_environment(folder):
    """A folder for PATH with `python` and `effectcheck`, as installed for the tests."""
    if os.geteuid():
        return Path(EFFECTCHECK).parent
    python = _python_for_anyone(folder)
    packages = next(folder.glob("lib/python3.*/")) / "site-packages"
    _link_tree(sysconfig.get_path("purelib"), packages)
    for source in (ROOT / "proxy", ROOT / "observers"):
        _link_tree(source, packages, shutil.copy2)
    script = folder / "bin/effectcheck"
    script.write_text(f"#!{python}\nfrom effectcheck_launcher import main\nraise SystemExit(main())\n")
    script.chmod(0o755)
    return script.parent


def built(folder):
    """The same from the Dockerfile's own steps, run on a copy of Python with `folder` for the root."""
    python = _python_for_anyone(folder / "base", install.interpreter("3.13"))
    env, cwd = {**os.environ, "PATH": f"{python.parent}:{os.environ['PATH']}"}, folder
    env.pop("VIRTUAL_ENV", None)
    context = _context(folder / "context")

    def moved(text):
        return re.sub(r"(?<![\w/'])/(opt|src|var)\b", rf"{folder}\g<0>", text)

    for stage in stages(DOCKERFILE):
        for name, text in stage.steps:
            words = shlex.split(moved(text))
            if name in ("ARG", "ENV"):
                env |= {k: v.replace("${PATH}", env["PATH"]) for k, v in (word.split("=", 1) for word in words)}
            elif name == "WORKDIR":
                (cwd := Path(words[0])).mkdir()
            elif name == "RUN":
                command = moved(text if os.geteuid() == 0 else text.replace("chown", ": chown"))
                subprocess.run(["sh", "-c", command], cwd=cwd, env=env, check=True)
            elif name == "COPY" and words[0].startswith("--from"):
                assert words[1] == words[2], "a virtual environment cannot be moved"
                for left_behind in {folder / "src", *folder.glob("opt/*")} - {Path(words[1])}:
                    shutil.rmtree(left_behind)
                cwd = folder
            elif name == "COPY":
                subprocess.run(["cp", "-R", *words[:-1], cwd / words[-1]], cwd=context, check=True)
    shutil.rmtree(context)
    return Path(env["PATH"].partition(":")[0])


def _context(folder):
    patterns = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in patterns
    folder.mkdir()
    for path in ROOT.iterdir():
        if any(fnmatch(f"!{path.name}", pattern) for pattern in patterns if pattern.startswith("!")):
            if path.is_dir():
                shutil.copytree(path, folder / path.name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(path, folder)
    return folder


def _python_for_anyone(folder, python=sys.executable):
    """Root's own Python is often in a home folder that other users cannot enter."""
    ask = "import os, sys; print(os.path.realpath(sys.executable), os.path.dirname(os.__file__), sep='\\n')"
    program, library = map(Path, install.run(python, "-c", ask).splitlines())
    _link_tree(library, folder / "lib" / library.name, _link if python == sys.executable else shutil.copy2)
    for shared in library.parent.glob("lib*.so*") if library.parent != Path("/usr/lib") else ():
        _link(shared.resolve(), folder / "lib" / shared.name)
    (folder / "bin").mkdir()
    shutil.copy(program, folder / "bin/python")
    return folder / "bin/python"


def _link(source, target):
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copy2(source, target)


def _link_tree(source, target, copy=_link):
    shutil.copytree(source, target, copy_function=copy, ignore=shutil.ignore_patterns(*_UNUSED), dirs_exist_ok=True)
