"""Real, pinned coding agents. Each runs with an empty home, a dummy key, no network and a scripted model."""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

from tests.support import install, scripted_model

URL = f"http://127.0.0.1:{scripted_model.PORT}"
_OWN_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]


def can_cut_off_network():
    return sys.platform == "linux" and subprocess.run([*_OWN_NETWORK, "true"], capture_output=True).returncode == 0


class Agent:
    name = ""
    variables = {}

    def __init__(self, folder: Path):
        self.folder, self.home, self.work = folder, folder / "home", folder / "work"
        self.home.mkdir()
        self.work.mkdir()
        self.environ = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **self.variables}
        self.configure()

    def put(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def play(self, *turns):
        """Run one session. Returns each request to the model: the one that follows the turn N has the index N + 1."""
        script, requests = self.folder / "turns.json", self.folder / "requests.jsonl"
        script.write_text(json.dumps(turns))
        requests.write_text("")
        argv = [*_OWN_NETWORK, sys.executable, "-P", scripted_model.__file__, script, requests, *self.command()]
        environ = self.environ | {"PWD": str(self.work)}
        done = subprocess.run(argv, cwd=self.work, env=environ, capture_output=True, text=True, timeout=240)
        self.output = done.stdout + done.stderr
        assert done.returncode == 0, self.output
        return [json.loads(line) for line in requests.read_text().splitlines()]


class Codex(Agent):
    name = "codex"
    variables = {"DUMMY_KEY": "dummy"}
    model = "gpt-5.5"
    CODE_MODE_MODEL = "gpt-6.2-sol"

    def configure(self, more=""):
        self.put(
            ".codex/config.toml",
            f"""model_provider = "scripted"
check_for_update_on_startup = false
model_providers.scripted = {{name = "scripted", base_url = "{URL}/v1", env_key = "DUMMY_KEY", wire_api = "responses"}}
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false}}
{more}""",
        )

    def command(self):
        script = install.npm("@openai/codex@0.177.3") / "node_modules/@openai/codex/bin/codex.js"
        # Nobody is there to trust the test's own hooks, in the test's own home.
        flags = ["--skip-git-repo-check", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]
        return [install.node(), script, "exec", "--model", self.model, *flags, "Do the task."]

    def shell(self, command):
        return ["exec_command", {"cmd": command}]

    def patch(self, body):
        return ["apply_patch", f"*** Begin Patch\n{body}\n*** End Patch\n"]


class Gemini(Agent):
    name = "gemini"
    variables = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def configure(self):
        self.put(
            ".gemini/settings.json",
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
            },
        )

    def command(self):
        script = install.npm("@google/gemini-cli@0.72.0") / "node_modules/@google/gemini-cli/bundle/gemini.js"
        return [install.node(), script, "--model", "gemini-2.5-pro", "--yolo", "--prompt", "Do the task."]

    def shell(self, command):
        return ["run_shell_command", {"command": command}]

    def write(self, name, content):
        return ["write_file", {"file_path": name, "content": content}]

    def edit(self, name, old, new):
        return ["replace", {"file_path": name, "old_string": old, "new_string": new, "instruction": "Edit it."}]


class Opencode(Agent):
    name = "opencode"
    variables = {"npm_config_offline": "true"} | {
        f"OPENCODE_DISABLE_{part}": "1"
        for part in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
    }

    def configure(self, **more):
        model = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"}}
        settings = {"model": "scripted/m", "provider": {"scripted": model | {"models": {"m": {}}}}}
        self.put(".config/opencode/opencode.json", settings | {"autoupdate": False, "share": "disabled"} | more)

    def command(self):
        build = f"opencode-linux-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
        return [install.npm("opencode-ai@1.19.5") / "node_modules" / build / "bin/opencode", "run", "Do the task."]

    def shell(self, command):
        return ["bash", {"command": command, "description": "Run it"}]

    def write(self, name, content):
        return ["write", {"filePath": str(self.work / name), "content": content}]

    def edit(self, name, old, new):
        return ["edit", {"filePath": str(self.work / name), "oldString": old, "newString": new}]
