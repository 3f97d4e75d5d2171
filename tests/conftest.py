"""Every test runs apart from the user's own state and settings, with third-party telemetry off."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import tests.support  # noqa: F401 (registers its modules for assertion rewriting)

# With fork support, gRPC's threads can hang a child between its fork and its exec. gRPC reads the setting once, so it
# is off for this process only, and the proxies that tests start run as a user's do.
with mock.patch.dict(os.environ, GRPC_ENABLE_FORK_SUPPORT="0"):
    import grpc

    grpc.server(ThreadPoolExecutor(1)).stop(0)

_QUIET = {
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "TEMPORAL_VERSION_CHECK_DISABLED": "1",
}


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """For the whole session, so that it also covers what wider fixtures start."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("EFFECTCHECK_", "OTEL_")):
                patch.delenv(name)
        for name, value in _QUIET.items():
            patch.setenv(name, value)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def _own_state_folder(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    """Outside `tmp_path`, which a test may expect to be empty."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
