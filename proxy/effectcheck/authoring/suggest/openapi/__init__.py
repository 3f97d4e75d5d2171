"""Rules from Swagger 2, or OpenAPI 3.0 or 3.1."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

from effectcheck.authoring.quoting import literal
from effectcheck.authoring.suggest.draft import Draft
from effectcheck.authoring.suggest.openapi.document import Document
from effectcheck.authoring.suggest.openapi.operations import Api
from effectcheck.authoring.suggest.openapi.pairing import Pairing
from effectcheck.authoring.suggest.openapi.routes import SOURCE


def draft_openapi(
    spec: str, upstream: str, source: dict[str, Any], headers: Sequence[tuple[str, str]], tls: SSLContext | None
) -> Draft:
    """A path in `upstream` takes the place of the spec's own base. Raises `BadDescription`."""
    url = urlsplit(upstream)
    origin = f"{url.scheme}://{url.netloc}"
    own = spec.startswith(origin + "/")  # a credential for the upstream goes to no other server
    document = Document(spec, headers if own else (), tls if own else None)
    api = Api(document, url.path.rstrip("/"))
    borrowed = {name.lower(): name for name in sorted([*api.credential_headers, *dict(headers)], reverse=True)}
    own_source = {"kind": "http", "url": literal(origin), "caller_headers": sorted(borrowed.values()), **source}
    draft = Draft(PurePath(urlsplit(spec).path).name or "a spec", {SOURCE: own_source}, {"upstream": literal(origin)})
    pairing = Pairing(api)
    for write in api.writes:
        draft.add(str(write), write.name, partial(pairing.rule_for, write))
    if document.dangling and not draft.rules:
        raise next(iter(document.dangling.values()))
    return draft
