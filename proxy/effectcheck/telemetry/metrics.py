"""Metrics, for OTLP and for `/metrics`."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.metrics import CallbackOptions, Meter, Observation
from opentelemetry.sdk.metrics import AlwaysOffExemplarFilter, MeterProvider
from opentelemetry.sdk.metrics.export import MetricReader
from prometheus_client import CollectorRegistry, generate_latest

from effectcheck.config.load import Config
from effectcheck.core.call import Call, Receipt
from effectcheck.core.records import Entry, Standing
from effectcheck.core.verdict import Reason, Status
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.listener import CallListener, Listener, LookReport
from effectcheck.telemetry import otlp
from effectcheck.telemetry.labels import ToolLabels, generalised
from effectcheck.telemetry.signals import RunRecords

MAX_RUNS = 256
"""Open obligations are counted in this many runs. Beyond it, the run that was heard of longest ago is forgotten."""

_BUCKETS_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_REFRESH_SECONDS = 15
_LEDGER_SECONDS = 1  # a scrape matters most while the ledger hangs


class _Count(Counter[tuple[str, ...]]):
    """Counts by the values of its labels. The SDK reads it when it collects, which costs a call far less than `add`."""

    def __init__(self, meter: Meter, name: str, unit: str, description: str, *labels: str) -> None:
        super().__init__({} if labels else {(): 0})

        def observe(_: CallbackOptions) -> Iterator[Observation]:
            for values, count in list(self.items()):
                yield Observation(count, dict(zip(labels, values, strict=True)))

        meter.create_observable_counter(f"effectcheck.{name}", [observe], f"{{{unit}}}", description)


class Metrics(Listener):
    def __init__(self, config: Config, ledger: RunRecords | None, pushing: MetricReader | None) -> None:
        """`pushing` is the reader that sends them by OTLP, if any does."""
        self._registry = CollectorRegistry()
        self._scraping = asyncio.Lock()
        readers = [pushing] if pushing else []
        if config.settings.health:
            readers.append(PrometheusMetricReader(scope_info_enabled=False, registry=self._registry))
        self.provider = MeterProvider(readers, otlp.resource(), AlwaysOffExemplarFilter(), shutdown_on_exit=False)
        meter = self.provider.get_meter("effectcheck")
        gauge = meter.create_observable_gauge

        by_verdict = ("tool", "status", "reason")
        self.tools = ToolLabels()
        self.verdicts = _Count(meter, "verdicts", "call", "Mutations, by their first verdict.", *by_verdict)
        self.revisions = _Count(meter, "revisions", "verdict", "Verdicts that replaced an earlier one.", *by_verdict)
        self.false_successes = _Count(
            meter, "false_successes", "call", "Calls whose operation was OK and whose content FAILED.", "tool"
        )
        self.looks = _Count(meter, "looks", "look", "Looks at sources.", "source", "result")
        self.faults = _Count(meter, "observer.faults", "look", "Looks that saw nothing, by cause.", "source", "fault")
        self.added = meter.create_histogram(
            "effectcheck.added.duration",
            "s",
            "The time that the proxy adds to a mutation.",
            explicit_bucket_boundaries_advisory=_BUCKETS_SECONDS,
        )
        self._unrecorded = _Count(meter, "ledger.failures", "verdict", "Verdicts that the ledger did not take in time.")
        self._reloads = _Count(meter, "config.reloads", "reload", "Reloads of the config.", "result")
        self._reloads.update({("accepted",): 0, ("refused",): 0})
        gauge("effectcheck.uncovered.ratio", [self._ratio], "1", "The share of mutations so far that no rule covers.")
        gauge("effectcheck.obligations.open", [self._open], "{obligation}", "Obligations that are not VERIFIED.")

        self._ledger = ledger
        self._own_run = config.settings.run
        self._obligations: dict[str, list[Status]] = {}
        self._refreshing = asyncio.create_task(self._keep_refreshing()) if pushing else None

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        return _CallMetrics(self, call, route) if mutation else CallListener()

    def for_gate(self, run: str) -> CallListener:
        return _LookMetrics(self)

    def stood(self, run: str, standing: Standing) -> None:
        self._obligations[run] = list(self._obligations.pop(run, []))
        if len(self._obligations) > MAX_RUNS:
            del self._obligations[next(iter(self._obligations))]

    def ledger_failed(self) -> None:
        self._unrecorded[()] += 1

    def reloaded(self, config: Config | None) -> None:
        self._reloads["accepted" if config else "refused",] += 1

    async def exposition(self) -> bytes:
        """In Prometheus's text format."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._refresh(), _LEDGER_SECONDS)
        async with self._scraping:  # two at once would share one queue of readings
            return await asyncio.to_thread(generate_latest, self._registry)

    async def finish(self) -> None:
        """Bring the last export up to date."""
        if self._refreshing:
            self._refreshing.cancel()
            await self._refresh()

    async def _keep_refreshing(self) -> None:
        while True:
            await self._refresh()
            await asyncio.sleep(_REFRESH_SECONDS)

    async def _refresh(self) -> None:
        """Obligations are read from the ledger, since another process may check the gate or close a run."""
        if self._ledger is None:
            return
        self._obligations.setdefault(self._own_run, [])
        with suppress(LedgerError):
            for name in list(self._obligations):
                await asyncio.sleep(0)  # SQLite is read on the event loop, and calls come first
                known = self._obligations.get(name)
                if run := await self._ledger.find_run(name):
                    self._obligations[name] = await self._ledger.obligation_statuses(run)
                elif self._obligations.get(name) is known:  # otherwise the run has been opened meanwhile
                    self._obligations.pop(name, None)

    def _ratio(self, _: CallbackOptions) -> Iterator[Observation]:
        counts = list(self.verdicts.items())
        uncovered = sum(count for (*_, reason), count in counts if reason == Reason.NO_RULE)
        yield Observation(uncovered / max(1, sum(count for _, count in counts)))

    def _open(self, _: CallbackOptions) -> Iterator[Observation]:
        counts = Counter(status for run in list(self._obligations.values()) for status in run)
        for status in (Status.FAILED, Status.UNKNOWN, Status.CONFLICT):
            yield Observation(counts[status], {"status": status.value})


class _LookMetrics(CallListener):
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics

    def looked(self, look: LookReport) -> None:
        self._metrics.looks[look.source, look.result] += 1
        if look.result == "unavailable":
            self._metrics.faults[look.source, look.fault or "unavailable"] += 1


class _CallMetrics(_LookMetrics):
    def __init__(self, metrics: Metrics, call: Call, route: str) -> None:
        super().__init__(metrics)
        self._wire = call.wire
        self._route = route if route != call.tool else ""
        self._started = time.monotonic()
        self._forwarded = 0.0
        self._upstream_seconds = 0.0
        self._tool = ""
        self._was_false = False

    def forwarded(self) -> None:
        self._forwarded = time.monotonic()

    def replied(self, receipt: Receipt) -> None:
        if self._forwarded:
            self._upstream_seconds = time.monotonic() - self._forwarded

    def judged(self, entry: Entry) -> None:
        metrics, verdict = self._metrics, entry.verdict
        if not self._tool:
            name = self._route or (generalised(verdict.tool) if self._wire == "http" else verdict.tool)
            self._tool = metrics.tools.of(name, covered=bool(verdict.evidence))
        count = metrics.revisions if verdict.revision else metrics.verdicts
        count[self._tool, verdict.status.value, verdict.reason.value] += 1
        false = verdict.layers.operation == "OK" and verdict.layers.content is Status.FAILED
        # Zero is added too, so that Prometheus sees a tool's first false success as a rise.
        metrics.false_successes[self._tool,] += false and not self._was_false
        self._was_false |= false

    def end(self) -> None:
        if self._tool:
            seconds = time.monotonic() - self._started - self._upstream_seconds
            self._metrics.added.record(seconds, {"protocol": self._wire})
