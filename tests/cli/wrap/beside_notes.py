"""Runs a command while a remote server listens in the same network.

python beside_notes.py PORT HEADERS.json COMMAND...
"""

import json
import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[3]))
    from tests.entrances.http.notes import Notes

    port, headers, *command = sys.argv[1:]
    with (notes := Notes()).serving(int(port)):
        code = subprocess.call(command)
    Path(headers).write_text(json.dumps(notes.reads))
    sys.exit(code)
