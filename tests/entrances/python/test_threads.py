"""Threads and event loops: a look runs where the caller's own read would."""

import asyncio
import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from effectcheck import Failed
from tests.entrances.python.conftest import CONFIG

VERIFIED = "VERIFIED observed"


def sync_read_of(db, verifier):
    @verifier.tool(reads=True)
    def fetch(key):
        return next((text for (text,) in db.execute("SELECT text FROM notes WHERE key = ?", [key])), None)


def async_read_of(notes, verifier):
    """Returns the loops on which it ran."""
    loops = set()

    @verifier.tool(reads=True)
    async def fetch(key):
        await asyncio.sleep(0.001)
        loops.add(asyncio.get_running_loop())
        return notes.get(key)

    return loops


def sync_write_to(notes, verifier):
    @verifier.tool
    def save(key, text):
        notes[key] = text

    return save


async def test_a_read_may_use_a_connection_that_belongs_to_the_caller_s_thread(verifier, said, db):
    def save(key, text):
        db.execute("INSERT INTO notes VALUES (?, ?)", [key, text])

    async def awaited(key, text):
        save(key, text)

    awaited.__name__ = "save"
    sync_read_of(db, verifier)
    verifier.tool(save)("a", "x")
    await verifier.tool(awaited)("b", "x")

    assert said(verifier) == [VERIFIED] * 2


def test_an_async_read_runs_on_each_of_the_host_s_loops_in_turn(verifier, said):
    loops, used = async_read_of(notes := {}, verifier), set()

    @verifier.tool
    async def save(key, text):
        used.add(asyncio.get_running_loop())
        notes[key] = text

    for key in "abc":
        asyncio.run(save(key, "x"))

    assert (said(verifier), loops) == ([VERIFIED] * 3, used)


def test_with_no_loop_of_the_host_s_an_async_read_gets_a_new_one(verifier, said):
    async_read_of(notes := {}, verifier)
    sync_write_to(notes, verifier)("a", "x")

    assert said(verifier) == [VERIFIED]


async def test_for_a_write_in_a_worker_thread_an_async_read_runs_on_the_host_s_loop(verifier_of, said):
    loops = async_read_of(notes := {}, verifier := verifier_of())
    await asyncio.to_thread(sync_write_to(notes, verifier), "a", "x")

    assert (said(verifier), loops) == ([VERIFIED], {asyncio.get_running_loop()})


async def test_a_sync_write_that_blocks_the_loop_of_an_async_read_is_unknown_and_says_why(verifier):
    loops = async_read_of(notes := {}, verifier)
    sync_write_to(notes, verifier)("a", "x")

    (verdict,) = verifier.verdicts()
    assert (verdict.status, loops) == ("UNKNOWN", set())
    assert "fetch is async" in verdict.summary


async def test_an_async_read_that_awaits_nothing_needs_no_loop(verifier, said):
    notes = {}

    @verifier.tool(reads=True)
    async def fetch(key):
        return notes.get(key)

    sync_write_to(notes, verifier)("a", "x")
    assert said(verifier) == [VERIFIED]


async def test_a_look_has_the_context_variables_of_its_write(verifier, said):
    tenant, notes = contextvars.ContextVar("tenant"), {}

    @verifier.tool(reads=True)
    def fetch(key):
        return notes.get((tenant.get(), key))

    @verifier.tool
    async def save(key, text):
        await asyncio.sleep(0.001)
        notes[tenant.get(), key] = text

    async def serve(name):
        tenant.set(name)
        await save("a", name)

    await asyncio.gather(*map(serve, "abcd"))
    assert said(verifier) == [VERIFIED] * 4


async def test_calls_that_begin_together_share_their_wake_ups(verifier_of, said, monkeypatch):
    verifier = verifier_of(None, infer=False)

    @verifier.tool
    async def save(key, text):
        pass

    wake_ups = []
    for loop in (asyncio.get_running_loop(), verifier._host.background._loop):
        real = loop.call_soon_threadsafe
        monkeypatch.setattr(loop, "call_soon_threadsafe", lambda job, *a, real=real: wake_ups.append(real(job, *a)))
    await asyncio.gather(*(save(f"key-{number}", "x") for number in range(20)))

    assert len(wake_ups) <= 10  # one by one, they would take 80
    assert len(said(verifier)) == 20


async def test_a_sync_call_that_blocks_the_loop_does_not_wait_for_the_end_of_its_round(verifier, notes, said):
    @verifier.tool
    async def send(text):
        pass

    queued = asyncio.create_task(send("x"))
    await asyncio.sleep(0)  # it has asked the engine, which has not been woken yet
    sync_write_to(notes, verifier)("a", "x")
    await queued

    assert len(said(verifier)) == 2


def test_threads_take_turns_on_one_subject(verifier_of):
    verifier, notes, inside = verifier_of(turn_wait="1m"), {}, []

    @verifier.tool(reads=True)
    def fetch(key):
        return notes.get(key)

    @verifier.tool
    def save(key, text):
        inside.append(text)
        threading.Event().wait(0.001)
        notes[key] = text
        assert inside.pop() == text and not inside

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(save, ["a"] * 64, map(str, range(64))))

    assert [verdict.reason for verdict in verifier.verdicts()] == ["observed"] * 64


async def test_a_read_that_hangs_costs_the_budget_and_is_cancelled(verifier_of, said):
    verifier, ended = verifier_of(budget="0.2s"), []

    @verifier.tool(reads=True)
    async def fetch(key):
        try:
            await asyncio.Event().wait()
        finally:
            ended.append(key)

    @verifier.tool
    async def save(key, text):
        return "saved"

    assert (await save("a", "x"), said(verifier)) == ("saved", ["UNKNOWN unavailable"])
    while not ended:
        await asyncio.sleep(0.01)


async def test_a_cancelled_call_is_judged_and_followed_until_it_lands(verifier, notes, said):
    started = asyncio.Event()

    @verifier.tool
    async def save(key, text):
        started.set()
        await asyncio.Event().wait()

    calling = asyncio.create_task(save("a", "x"))
    await started.wait()
    calling.cancel()
    with pytest.raises(asyncio.CancelledError):
        await calling
    while not said(verifier):
        await asyncio.sleep(0.01)
    assert said(verifier) == ["UNKNOWN no_reply"]

    notes["a"] = "x"
    await asyncio.to_thread(verifier.gate, wait=20)
    assert said(verifier) == ["VERIFIED landed_despite_error"]


async def test_a_call_that_is_cancelled_in_line_never_runs_and_leaves_no_record(verifier_of, said):
    verifier, notes, started, release = verifier_of(turn_wait="1h"), {}, asyncio.Event(), asyncio.Event()
    async_read_of(notes, verifier)

    @verifier.tool
    async def save(key, text):
        started.set()
        await release.wait()
        notes[key] = text

    first = asyncio.create_task(save("a", "first"))
    await started.wait()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(save("a", "second"), 0.05)
    release.set()
    await first
    await save("a", "third")

    assert (said(verifier), verifier.gate().unfinished_writes) == ([VERIFIED] * 2, 0)


async def test_a_caller_that_is_cancelled_while_its_call_is_judged_has_lost_the_reply(verifier_of, said):
    verifier, kept = verifier_of(CONFIG + "    retry_guard: true\n"), []

    @verifier.tool(reads=True)
    async def fetch(key):
        if kept and first.cancel():
            await asyncio.wait([first])
        return "".join(kept)

    @verifier.tool
    async def save(key, text):
        kept.append(text)

    await asyncio.wait([first := asyncio.create_task(save("a", "x"))])
    await save("a", "x")

    assert (first.cancelled(), kept, said(verifier)) == (True, ["x"], [VERIFIED, "VERIFIED landed_despite_error"])


def test_an_interrupt_during_the_look_before_leaves_nothing_open(verifier, said):
    interrupts, notes = [KeyboardInterrupt()], {}

    @verifier.tool(reads=True)
    def fetch(key):
        if interrupts:
            raise interrupts.pop()
        return notes.get(key)

    save = sync_write_to(notes, verifier)
    with pytest.raises(KeyboardInterrupt):
        save("a", "x")
    assert not notes
    save("a", "y")
    assert (said(verifier), verifier.gate().unfinished_writes) == ([VERIFIED], 0)


def test_a_function_that_returns_before_its_work_is_pending_and_not_failed(verifier, notes, said):
    release = threading.Event()
    with ThreadPoolExecutor(1) as threads:

        @verifier.tool
        def save(key, text):
            return threads.submit(lambda: release.wait() and notes.update({key: text}))

        try:
            save("a", "x")
            assert said(verifier) == ["UNKNOWN pending"]
        finally:
            release.set()
    verifier.gate(wait=20)
    assert said(verifier) == [VERIFIED]


def test_a_repair_is_seen_through_a_read_that_belongs_to_the_thread(verifier_of, db):
    verifier = verifier_of(CONFIG)
    sync_read_of(db, verifier)
    limits = [1, 9]

    @verifier.tool
    def save(key, text):
        db.execute("REPLACE INTO notes VALUES (?, ?)", [key, text[: limits.pop(0)]])

    with pytest.raises(Failed):
        save("a", "text")
    assert len(verifier.gate().failed_writes) == 1
    save("a", "text")
    assert verifier.gate().failed_writes == []
