"""The unedited draft for Google's Pub/Sub protos, against a small server that fills in defaults as they describe."""

import re
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import grpc
import pytest
from grpc_tools import protoc

from effectcheck.network.grpc.descriptor_set import read_set
from tests.authoring.suggest.services import Service
from tests.authoring.suggest.trials import Write, measure
from tests.support import install

pytestmark = pytest.mark.slow

LABELS = {"labels": {"team": "sales"}}
PUSH = {"push_config": {"push_endpoint": "https://example.com/push"}}


def describe(folder):
    packages = ["google-cloud-pubsub==2.31.1", "googleapis-common-protos==1.70.0"]
    [site] = install.venv(no_deps=packages).glob("lib/*/site-packages")
    paths = [f"-Igoogle/pubsub/v1={site}/google/cloud/pubsub_v1/proto", f"-I{site}", f"-I{files('grpc_tools')}/_proto"]
    assert not protoc.main(["protoc", *paths, f"-o{folder}/set", "--include_imports", "google/pubsub/v1/pubsub.proto"])
    return folder / "set"


class PubSub(grpc.GenericRpcHandler):
    def __init__(self, methods):
        self.methods, self.things = methods, {}

    def service(self, details):
        method = self.methods[name := details.method.rpartition("/")[2]]
        verb, noun = re.fullmatch("([A-Z][a-z]+)(.*)", name).groups()

        def handle(request, context):
            if verb == "Create":
                return self.create(noun.lower(), request, method.response())
            target = getattr(request, noun.lower())
            if (thing := self.things.get(key := getattr(target, "name", target))) is None:
                context.abort(grpc.StatusCode.NOT_FOUND, "")
            if verb == "Update":
                request.update_mask.MergeMessage(target, thing, replace_message_field=True, replace_repeated_field=True)
            elif verb == "Detach":
                thing.detached = True
            elif verb == "Delete":
                del self.things[key]
            return thing if verb in ("Get", "Update") else method.response()

        return grpc.unary_unary_rpc_method_handler(handle, method.request.FromString, lambda m: m.SerializeToString())

    def create(self, noun, request, thing):
        if noun == "snapshot":
            thing.name, thing.topic = request.name, self.things[request.subscription].topic
            thing.labels.update(request.labels)
            thing.expire_time.GetCurrentTime()
        else:
            thing.CopyFrom(request)
        if noun == "subscription":
            thing.ack_deadline_seconds = thing.ack_deadline_seconds or 10
            thing.message_retention_duration.seconds = thing.message_retention_duration.seconds or 7 * 86400
            thing.expiration_policy.ttl.seconds = 31 * 86400
            thing.push_config.attributes["x-goog-version"] = "v1"
        thing.name = thing.name or f"projects/p/{noun}s/{len(self.things)}"
        self.things[thing.name] = thing
        return thing


def scenes(server):
    def topic(name):
        return {"name": f"projects/p/topics/{name}", **LABELS}

    def subscription(name):
        return {"name": f"projects/p/subscriptions/{name}", "topic": a(topic, name), "ack_deadline_seconds": 30}

    def snapshot(name):
        return {"name": f"projects/p/snapshots/{name}", "subscription": a(subscription, name), **LABELS}

    def a(kind, name):
        return server.call(f"Create{kind.__name__.title()}", **kind(name))["name"]

    def of(kind, readable):
        noun, method = kind.__name__, kind.__name__.title()
        return [
            lambda name: Write(f"Create{method}", kind(name), [readable], {"name": f"{name}-lost"}),
            lambda name: Write(
                f"Update{method}",
                {noun: {"name": a(kind, name), "labels": {"tier": "1"}}, "update_mask": "labels"},
                [f"{noun}.labels"],
            ),
            lambda name: Write(f"Delete{method}", {noun: a(kind, name)}),
        ]

    return [
        *of(topic, "labels"),
        *of(subscription, "ack_deadline_seconds"),
        *of(snapshot, "labels"),
        lambda name: Write("CreateSubscription", {"topic": a(topic, name), **PUSH}, ["push_config"], {"name": name}),
        lambda name: Write("UpdateTopic", {"topic": {"name": a(topic, name)}, "update_mask": "labels"}),
        lambda name: Write("DetachSubscription", {"subscription": a(subscription, name)}),
    ]


def test_honest_writes_are_verified_and_lost_ones_fail(tmp_path):
    methods = {name.partition("/")[2]: one for name, one in read_set(describe(tmp_path)).items()}
    server = grpc.server(ThreadPoolExecutor(8), [PubSub(methods)])
    client = Service(server.add_insecure_port("127.0.0.1:0"), methods)
    server.start()
    with client.channel, client.drafted(tmp_path, "--descriptors", tmp_path / "set"):
        measure("Pub/Sub", client.draft, scenes(client), client.send)
    server.stop(None)
