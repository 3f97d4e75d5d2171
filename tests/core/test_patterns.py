import gc
import re

import effectcheck_observers.file
import effectcheck_observers.tool  # noqa: F401
from effectcheck.core.patterns import lazy_pattern


def test_a_pattern_is_compiled_at_its_first_use(monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(re, "compile")
        pattern = lazy_pattern("a+", re.IGNORECASE)
    assert pattern.sub("-", "bAab") == "b-b"


def test_every_pattern_of_a_proxy_compiles():
    kind = type(lazy_pattern(""))
    assert len([each.groups for each in gc.get_objects() if type(each) is kind]) > 50
