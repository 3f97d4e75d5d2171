"""TLS towards callers and towards the upstream. Each function raises `CannotServe`, and names the flag."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from effectcheck.config.settings import Settings
from effectcheck.core.errors import CannotServe


def for_listener(settings: Settings) -> ssl.SSLContext | None:
    if not settings.tls_cert:
        if settings.tls_key or settings.tls_client_ca:
            raise CannotServe("--tls-key and --tls-client-ca need --tls-cert")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _identify(context, "--tls", settings.tls_cert, settings.tls_key)
    if settings.tls_client_ca:
        with _loading("--tls-client-ca", settings.tls_client_ca, "a certificate in PEM"):
            context.load_verify_locations(settings.tls_client_ca)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def for_upstream(settings: Settings) -> ssl.SSLContext | None:
    if not settings.upstream.startswith("https:"):
        if settings.upstream_ca or settings.upstream_cert or settings.upstream_key:
            raise CannotServe("--upstream-ca, --upstream-cert and --upstream-key need an https:// upstream")
        return None
    with _loading("--upstream-ca", settings.upstream_ca, "a certificate in PEM"):
        context = ssl.create_default_context(cafile=settings.upstream_ca)
    if settings.upstream_cert:
        _identify(context, "--upstream", settings.upstream_cert, settings.upstream_key)
    elif settings.upstream_key:
        raise CannotServe("--upstream-key needs --upstream-cert")
    return context


def _identify(context: ssl.SSLContext, side: str, cert: Path, key: Path | None) -> None:
    with _loading(f"{side}-cert", cert, "a certificate in PEM"):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cert)  # the next error would not say which file
    with _loading(f"{side}-key", key or cert, "that certificate's key, in PEM and with no password"):
        context.load_cert_chain(cert, key, password="")


@contextmanager
def _loading(flag: str, path: Path | None, expected: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLError:
        raise CannotServe(f"{flag}: {path} does not hold {expected}") from None
    except OSError as error:
        raise CannotServe(f"{flag}: {path} cannot be read: {error.strerror}") from None
