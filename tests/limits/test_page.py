import pkgutil
import re
from pathlib import Path

CONSTANTS = {
    "A line on stdio": "effectcheck.entrances.stdio.framing:MAX_LINE_BYTES",
    "An MCP message over HTTP": "effectcheck.protocols.http.bodies:MAX_MESSAGE_BYTES",
    "Another HTTP body": "effectcheck.protocols.http.bodies:MAX_BODY_BYTES",
    "Fields of a form or a query": "effectcheck.protocols.http.calls:_MAX_FIELDS",
    "An HTTP header": "effectcheck.entrances.http.client:MAX_HEADER_BYTES",
    "Headers of a request or a reply": "effectcheck.entrances.http.client:MAX_HEADERS",
    "A gRPC message": "effectcheck.network.grpc.schema:MAX_DECODED_BYTES",
    "A request to the control API": "effectcheck.control.service:MAX_REQUEST_BYTES",
    "A client's config file": "effectcheck.cli.client_configs.files:MAX_FILE_BYTES",
    "A hook's input": "effectcheck_launcher.hook:MAX_INPUT_BYTES",
    "Time that a hook waits for its verdict": "effectcheck_launcher.hook:PATIENCE_SECONDS",
    "Calls of a coding agent that have not ended": "effectcheck.entrances.hook.session:MAX_OPEN_CALLS",
    "Writes in flight": "effectcheck.engine.verifier:MAX_MUTATIONS",
    "Open HTTP requests or gRPC calls": "effectcheck.engine.verifier:MAX_OPEN_CALLS",
    "Unanswered requests of one MCP session": "effectcheck.entrances.mcp.session:MAX_OPEN_REQUESTS",
    "Pending calls that are looked at again": "effectcheck.engine.call_verdict:MAX_FOLLOW_UPS",
    "MCP sessions over HTTP": "effectcheck.entrances.http.mcp.conversations:MAX_CONVERSATIONS",
    "Open MCP tasks of one server": "effectcheck.entrances.mcp.catalog:_MAX_TASKS",
    "A file's text": "effectcheck_observers.file.fields:MAX_CONTENT_BYTES",
    "A file's YAML": "effectcheck_observers.file.fields:MAX_YAML_BYTES",
    "Values in YAML": "effectcheck.core.documents:MAX_YAML_NODES",
    "Entries of a folder": "effectcheck_observers.file.fields:MAX_ENTRIES",
    "Rows of a query": "effectcheck_observers.sql.database:MAX_QUERY_ROWS",
    "Cells of a query": "effectcheck_observers.sql.database:MAX_CELLS",
    "A file's TOML": "effectcheck_observers.file.fields:MAX_TOML_BYTES",
    "Lines of a CSV file": "effectcheck_observers.file.formats.delimited:MAX_LINES",
    "Cells of a CSV file": "effectcheck_observers.file.formats.delimited:MAX_CELLS",
    "A workbook or Word document": "effectcheck_observers.file.formats.archive:MAX_UNPACKED_BYTES",
    "Cells of a workbook": "effectcheck_observers.file.formats.workbook:MAX_CELLS",
    "A DuckDB database": "effectcheck_observers.sql.duckdb.copies:MAX_FILE_BYTES",
    "Items of a Redis key's `value`": "effectcheck_observers.redis.keys:MAX_ITEMS",
    "A Redis string": "effectcheck_observers.redis.keys:MAX_STRING_BYTES",
    "Bytes of a query's rows": "effectcheck_observers.sql.database:MAX_BYTES",
    "The body of an HTTP look": "effectcheck_observers.http:MAX_BODY_BYTES",
    "The answer to a gRPC look": "effectcheck_observers.grpc:MAX_DECODED_BYTES",
    "A command's stdout": "effectcheck_observers.command:MAX_OUTPUT_BYTES",
    "A file in a git commit": "effectcheck_observers.git.repository:MAX_OBJECT_BYTES",
    "Paths that differ in a git repository": "effectcheck_observers.git.repository:MAX_PATHS",
    "Characters of a web page's text": "effectcheck_observers.browser:MAX_TEXT_CHARS",
    "Elements selected on a web page": "effectcheck_observers.browser:MAX_ELEMENTS",
    "Values in the lists and maps that an expression reads": "effectcheck.config.cel.values:MAX_VALUES",
    "Steps of an expression's loops": "effectcheck.config.cel.cost:MAX_STEPS",
    "Steps": "effectcheck.config.cel.cost:MAX_WORK",
    "Processor time of `drop_text` on one reply": "effectcheck.core.claims:DROP_TEXT_SECONDS",
    "Pages that one look reads": "effectcheck_observers.pages:MAX_PAGES",
    "Rows that one checked SQL statement may affect": "effectcheck_observers.sql.database:MAX_AFFECTED_ROWS",
    "Calls of one ledger that `learn` reads": "effectcheck.authoring.learn.lessons:MAX_CALLS",
    "Characters of an answer that inference compares": "effectcheck.compare.inferred.answers:MAX_ANSWER_CHARS",
    "Changes in one source": "effectcheck.core.watcher:MAX_CHANGES",
    "Changes that a verdict lists": "effectcheck.engine.change_evidence:MAX_LISTED",
    "Time for one look at a watched source": "effectcheck.engine.watched_sources:LOOK_SECONDS",
    "Files and folders in a watched folder": "effectcheck_observers.watch.folder.walk:MAX_NAMES",
    "Depth of a watched folder": "effectcheck_observers.watch.folder.walk:MAX_DEPTH",
    "New or changed bytes in one look at a folder": "effectcheck_observers.watch.folder.walk:MAX_READ_BYTES",
    "A watched file whose content is compared": "effectcheck_observers.watch.folder.disk:MAX_FILE_BYTES",
    "A folder's state in the ledger": "effectcheck_observers.watch.folder.state:MAX_KEPT_BYTES",
    "Rows of a watched database": "effectcheck_observers.watch.databases.state:MAX_ROWS",
    "Bytes of a watched database": "effectcheck_observers.watch.databases.state:MAX_BYTES",
    "A database's state in the ledger": "effectcheck_observers.watch.databases.baseline:MAX_KEPT_BYTES",
    "Characters of a recorded text": "effectcheck.core.redact:MAX_TEXT_CHARS",
}
"""By the words of a row up to its first comma. A limit that is only internal is explained at its constant."""
UNITS = {"": 1, "s": 1, "KiB": 2**10, "MiB": 2**20}


def test_the_page_s_numbers_are_the_code_s():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    rows = re.findall(r"^\| ([^|,]+)[^|]* \| (\d[\d,.]*) ?(\w*) \|", page, re.M)
    stated = {name: float(number.replace(",", "")) * UNITS[unit] for name, number, unit in rows}
    assert stated == {name: pkgutil.resolve_name(constant) for name, constant in CONSTANTS.items()}
