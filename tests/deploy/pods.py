"""Runs a rendered Pod as plain processes, in the kubelet's order, and never as root.

Each container gets a folder for its root, with links to the volumes that it mounts. Paths and ports in its command,
variables and ConfigMap are moved to match, and the Pod's address is a second loopback address. Nothing is isolated:
a read-only mount and the resource limits are not enforced.
"""

import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from shutil import copy

from tests.deploy import images
from tests.deploy.manifests import EXAMPLE, containers, template
from tests.support.http import request
from tests.support.processes import PATIENCE_SECONDS, end, free_port, wait_until

POD_IP = "127.0.0.2"
_DOCKERFILES = {"effectcheck": images.DOCKERFILE, "effectcheck-example": EXAMPLE / "Dockerfile"}
_FIELDS = {"status.podIP": POD_IP, "metadata.name": "notes-x7k2p", "metadata.namespace": "shop"}


class Pod:
    def __init__(self, manifests, programs, folder, secrets=None):
        self.spec, self.programs, self.secrets = template(manifests)["spec"], programs, secrets or {}
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.folder.chmod(0o755)
        self.ports = {port: free_port() for port in (8080, 8081, 9000)}
        self.containers = {name: Container(self, spec) for name, spec in containers(manifests).items()}
        self._neighbours = []
        self.update(manifests["ConfigMap"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for container in [*self.containers.values(), *self._neighbours]:
            if container.process:
                end(container.process)
                print(f"--- {container.spec['name']}\n{container.output()[-3000:]}")

    def __getitem__(self, name):
        return self.containers[name]

    def url(self, port):
        return f"http://{POD_IP}:{self.ports[port]}"

    def neighbour(self, spec):
        """A container that stands for another Pod. The name `notes` leads to it."""
        self._neighbours.append(Container(self, spec))
        return self._neighbours[-1]

    def start(self):
        """Sidecars must pass their startup probe, and other init containers must succeed."""
        for container in self.containers.values():
            container.start()
            if container.is_sidecar:
                container.wait_for("startupProbe")
            elif container.spec in self.spec["initContainers"]:
                assert container.process.wait(PATIENCE_SECONDS) == 0

    def update(self, config_map):
        for volume in self.spec["volumes"]:
            if volume.get("configMap", {}).get("name") == config_map["metadata"]["name"]:
                for container in self.containers.values():
                    container.project(volume["name"], config_map["data"])

    def delete(self):
        """All hooks run at once. TERM then goes to the main containers, and to the sidecars in reverse order."""
        with ThreadPoolExecutor() as pool:
            hooks = {container: pool.submit(container.pre_stop) for container in self.containers.values()}
            for container in reversed(self.containers.values()):
                hooks[container].result()
                container.process.terminate()
                container.process.wait(PATIENCE_SECONDS)


class Container:
    def __init__(self, pod, spec):
        self.pod, self.spec, self.process = pod, spec, None
        self.is_sidecar = spec.get("restartPolicy") == "Always"
        self.image = images.stages(_DOCKERFILES[spec["image"].partition(":")[0]])[-1]
        self.user = int(pod.spec.get("securityContext", {}).get("runAsUser") or self.image.last("USER").split(":")[0])
        self.root = pod.folder / spec["name"]
        (self.root / "app").mkdir(parents=True)
        for script in EXAMPLE.glob("*.py"):
            copy(script, self.root / "app")
        volumes = {volume["name"]: volume for volume in pod.spec["volumes"]}
        self._mounts = {mount["name"]: self.root / mount["mountPath"][1:] for mount in spec.get("volumeMounts", [])}
        for name, place in self._mounts.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            if "configMap" not in volumes[name]:
                (volume := pod.folder / f"volume-{name}").mkdir(exist_ok=True)
                volume.chmod(0o777)
                place.symlink_to(volume)
        self.env = self._environment()

    def moved(self, text):
        ports = "|".join(map(str, self.pod.ports))
        text = re.sub(rf"\b(?:{ports})\b", lambda port: str(self.pod.ports[int(port[0])]), text)
        text = re.sub(r"(?<![\w/.:])/(?:app|data|etc|tmp|var)\b", lambda path: f"{self.root}{path[0]}", text)
        for place in filter(Path.is_symlink, self._mounts.values()):  # a shared volume has one path in all containers
            text = text.replace(str(place), str(place.readlink()))
        return text.replace("0.0.0.0", POD_IP).replace("//notes:", f"//{POD_IP}:")

    def project(self, volume, files):
        """As the kubelet does: each file is a link through `..data`, and that link is swapped."""
        if not (place := self._mounts.get(volume)):
            return
        (version := place / f"..{time.time_ns()}").mkdir(parents=True)
        for name, text in files.items():
            (version / name).write_text(self.moved(text))
            with suppress(FileExistsError):
                (place / name).symlink_to(f"..data/{name}")
        (place / "..data_tmp").symlink_to(version.name)
        (place / "..data_tmp").replace(place / "..data")

    def start(self):
        with open(self.root / "output", "w") as output:
            self.process = self._popen([self.moved(word) for word in self.image.argv(self.spec)], output)

    def output(self):
        return (self.root / "output").read_text()

    def exec(self, *argv):
        """The exit code and the output."""
        process = self._popen(argv, subprocess.PIPE)
        output, _ = process.communicate(timeout=PATIENCE_SECONDS)
        return process.returncode, output

    def passes(self, kind):
        if not (probe := self.spec.get(kind)):
            return True
        if "exec" in probe:
            return self.exec(*map(self.moved, probe["exec"]["command"]))[0] == 0
        with suppress(ConnectionError):
            return request(self.pod.url(probe["httpGet"]["port"]), "GET", probe["httpGet"]["path"]).status == 200
        return False

    def wait_for(self, kind):
        wait_until(lambda: self.process.poll() is not None or self.passes(kind), f"the {kind} passes")
        assert self.process.poll() is None, self.output()

    def pre_stop(self):
        hook = self.spec.get("lifecycle", {}).get("preStop", {})
        time.sleep(hook.get("sleep", {}).get("seconds", 0))
        if "exec" in hook:
            # Here the container's first process is not number 1, and no other may be signalled.
            *shell, script = hook["exec"]["command"]
            script = re.sub(r"(?<=/proc/)1\b|(?<=kill )1\b", str(self.process.pid), script)
            assert re.findall(r"kill\b.*", script) == [f"kill {self.process.pid}"]
            assert self.exec(*shell, script) == (0, "")

    def _environment(self):
        env = {name: self.moved(value) for name, value in self.image.env.items()}
        for reference in (source["secretRef"] for source in self.spec.get("envFrom", [])):
            secrets = self.pod.secrets
            env |= secrets.get(reference["name"], {}) if reference.get("optional") else secrets[reference["name"]]
        for entry in self.spec.get("env", []):
            if "valueFrom" in entry:
                env[entry["name"]] = _FIELDS[entry["valueFrom"]["fieldRef"]["fieldPath"]]
            else:
                env[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda m: env.get(m[1], m[0]), self.moved(entry["value"]))
        libraries = Path(os.path.realpath(self.pod.programs / "python")).parents[1] / "lib"
        return {**env, "PATH": f"{self.pod.programs}:{os.defpath}", "LD_LIBRARY_PATH": str(libraries)}

    def _popen(self, argv, output):
        user = {"user": self.user, "group": self.user, "extra_groups": []} if os.geteuid() == 0 else {}
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(argv, cwd=self.root, env=self.env, start_new_session=True, **streams, **user)
