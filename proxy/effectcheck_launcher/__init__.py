"""Starts the `effectcheck` command, and keeps a wrapped server's Python settings from applying to the proxy.

A client sets variables such as PYTHONPATH for its server, but the proxy gets them first. This is a package of its own
because it must run before anything is imported that a module of the server could shadow.
"""

import os
import sys

_HARMLESS = {"PYTHONDONTWRITEBYTECODE", "PYTHONPROFILEIMPORTTIME", "PYTHONPYCACHEPREFIX", "PYTHONUNBUFFERED"}


def main() -> int:
    if sys.argv[1:3] in (["hook", "before"], ["hook", "after"]) and not {"-h", "--help"}.intersection(sys.argv):
        from effectcheck_launcher import hook

        return hook.main(sys.argv[2:])
    if "--" in sys.argv:  # a server's command follows
        _undo_locale_coercion()
        has_settings = any(name.startswith("PYTHON") and name not in _HARMLESS for name in os.environ)
        if (has_settings and not sys.flags.ignore_environment) or sys.path[0] == os.path.realpath(os.curdir):
            # -E ignores the variables but leaves them for the server. -P keeps the working folder off the path.
            os.execv(sys.executable, [sys.executable, "-E", "-P", __file__, *sys.argv[1:]])
    from effectcheck.cli.main import main as run

    return run()


def _undo_locale_coercion() -> None:
    """In the C locale Python sets LC_CTYPE, which the server would inherit. Only Linux shows what it was before."""
    if sys.flags.utf8_mode and "LC_CTYPE" in os.environ and os.access("/proc/self/environ", os.R_OK):
        del os.environ["LC_CTYPE"]
        with open("/proc/self/environ", "rb") as file:
            for variable in file.read().split(b"\0"):
                if variable.startswith(b"LC_CTYPE="):
                    os.environb[b"LC_CTYPE"] = variable.partition(b"=")[2]


def _folders_of_plugins() -> list[str]:
    """PYTHONPATH, if effectcheck or a plugin is installed there. All of it counts, since they have dependencies."""
    from pathlib import Path

    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    declarations = (file for folder in filter(None, folders) for file in Path(folder).glob("*-info/entry_points.txt"))
    return folders if any(b"[effectcheck." in file.read_bytes() for file in declarations) else []


if __name__ == "__main__":  # started again by `main`, or by a hook
    sys.path += _folders_of_plugins()
    if sys.argv[1] == "hook-resident":
        from effectcheck.cli.hooking import reside

        sys.exit(reside(sys.argv[2]))
    sys.exit(main())
