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
    "Cancelled calls of one MCP session whose replies are still judged": (
        "effectcheck.entrances.mcp.requests:MAX_CANCELLED"
    ),
    "A gRPC message": "effectcheck.network.grpc.schema:MAX_DECODED_BYTES",
    "A request to the control API": "effectcheck.control.service:MAX_REQUEST_BYTES",
    "A client's config file": "effectcheck.cli.client_configs.files:MAX_FILE_BYTES",
    "Tries of one read": "effectcheck.entrances.remote.server:MAX_TRIES",
    "Calls of one ledger that `doctor` reads": "effectcheck.cli.checkup:MAX_CALLS_READ",
    "Mutations in flight": "effectcheck.engine.verifier:MAX_MUTATIONS",
    "Open HTTP requests or gRPC calls": "effectcheck.engine.verifier:MAX_OPEN_CALLS",
    "Unanswered requests of one MCP session": "effectcheck.entrances.mcp.session:MAX_OPEN_REQUESTS",
    "Pending calls that are looked at again": "effectcheck.engine.mutation:MAX_FOLLOW_UPS",
    "MCP sessions over HTTP": "effectcheck.entrances.http.mcp.conversations:MAX_CONVERSATIONS",
    "Open MCP tasks of one server": "effectcheck.entrances.mcp.catalog:_MAX_TASKS",
    "Bytes that wait for a slow reader on stdio": "effectcheck.entrances.stdio.pipes:_HIGH_WATER_BYTES",
    "Bytes that wait for stderr": "effectcheck.telemetry.stderr:MAX_WAITING_BYTES",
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
    "Connections to one gRPC server": "effectcheck.network.grpc.connection:MAX_CONNECTIONS",
    "Calls of one MCP server that wait for an answer to a question": "effectcheck.entrances.mcp.rounds:MAX_QUESTIONS",
    "Failed writes that a proxy keeps in memory": "effectcheck.engine.repairs:MAX_REMEMBERED",
    "Failed writes that one later write looks at again": "effectcheck.engine.repairs:MAX_AT_ONCE",
    "Looks at one failed write": "effectcheck.engine.repairs:MAX_TRIES",
    "Pages that one look reads": "effectcheck_observers.pages:MAX_PAGES",
    "Rows that one checked SQL statement may affect": "effectcheck_observers.sql.database:MAX_AFFECTED_ROWS",
    "That product when comparisons are checked for a slip of types": "effectcheck.config.cel.cost:MAX_CHECKED_WORK",
    "Characters of an answer that is compared": "effectcheck.compare.inferred.answers:MAX_ANSWER_CHARS",
    "Earlier reads of the agent that are remembered": "effectcheck.core.recent_reads:MAX_READS",
    "Tools whose looks are remembered": "effectcheck.engine.inference.memory:MAX_TOOLS",
    "Changes in one source": "effectcheck.core.watcher:MAX_CHANGES",
    "Changes that a verdict lists": "effectcheck.engine.change_evidence:MAX_LISTED",
    "Characters of rows and details in one verdict": "effectcheck.engine.change_evidence:MAX_VALUE_CHARS",
    "Time for one look at a watched source": "effectcheck.engine.watched_sources:LOOK_SECONDS",
    "Files and folders in a watched folder": "effectcheck_observers.watch.folder.walk:MAX_NAMES",
    "Depth of a watched folder": "effectcheck_observers.watch.folder.walk:MAX_DEPTH",
    "New or changed bytes in one look at a folder": "effectcheck_observers.watch.folder.walk:MAX_READ_BYTES",
    "A watched file whose content is compared": "effectcheck_observers.watch.folder.disk:MAX_FILE_BYTES",
    "All .gitignore files of a watched folder": "effectcheck_observers.watch.folder.walk:MAX_GITIGNORE_BYTES",
    "A pattern with wildcards": "effectcheck_observers.watch.folder.ignoring:MAX_PATTERN_BYTES",
    "A folder's state in the ledger": "effectcheck_observers.watch.folder.state:MAX_KEPT_BYTES",
    "Rows of a watched database": "effectcheck_observers.watch.databases.state:MAX_ROWS",
    "Bytes of a watched database": "effectcheck_observers.watch.databases.state:MAX_BYTES",
    "A value that a change shows": "effectcheck_observers.watch.databases.cells:MAX_VALUE_BYTES",
    "A database's state in the ledger": "effectcheck_observers.watch.databases.baseline:MAX_KEPT_BYTES",
}
"""By the words of a row up to its first comma."""
UNITS = {"": 1, "s": 1, "KiB": 2**10, "MiB": 2**20}


def test_the_page_s_numbers_are_the_code_s():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    rows = re.findall(r"^\| ([^|,]+)[^|]* \| (\d[\d,.]*) ?(\w*) \|", page, re.M)
    stated = {name: float(number.replace(",", "")) * UNITS[unit] for name, number, unit in rows}
    assert stated == {name: pkgutil.resolve_name(constant) for name, constant in CONSTANTS.items()}
