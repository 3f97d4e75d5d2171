import asyncio
from contextlib import aclosing

from effectcheck.config.settings import Settings
from effectcheck.ledger import Filter, open_ledger
from effectcheck.page.changes import MAX_FOOTPRINT_CALLS, MAX_FOOTPRINT_SUBJECTS, of_run
from tests.ledger.records import entry


async def test_a_large_footprint_counts_what_it_leaves_out(tmp_path):
    async with aclosing(open_ledger(Settings(ledger=str(tmp_path / "ledger.db")))) as store:
        calls = (entry(touched={f"/w/{number}": "added"}) for number in range(MAX_FOOTPRINT_CALLS + 1))
        await asyncio.gather(*map(store.finish, calls))
        footprint = await of_run(store, Filter(run="shop"))

    assert (footprint["calls"], len(footprint["subjects"])) == (MAX_FOOTPRINT_CALLS, MAX_FOOTPRINT_SUBJECTS)
    assert footprint["more"] == MAX_FOOTPRINT_CALLS - MAX_FOOTPRINT_SUBJECTS
