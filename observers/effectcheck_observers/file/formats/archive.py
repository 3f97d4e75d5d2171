"""The ZIP archive of XML parts that a workbook or a Word document is."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from effectcheck.core import extras
from effectcheck.core.documents import Malformed, Unreadable
from effectcheck_observers.file.content import OverLimit, check_time

MAX_UNPACKED_BYTES = 64 * 1024 * 1024
MAX_RATIO = 100
"""Of the unpacked size to the file's, once that is over `_SMALL_BYTES`."""
MAX_PARTS = 10_000
MAX_TAGS = 500_000
"""In the parts that a library holds in memory whole."""
MAX_STREAMED_TAGS = 4_000_000

_SMALL_BYTES = 4 * 1024 * 1024
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_XML = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+<")
_DOCTYPE = re.compile(b"\0*".join(bytes([letter]) for letter in b"<!DOCTYPE"))  # also in UTF-16


@contextmanager
def opened(
    data: bytes, extra: str, deadline: float, is_streamed: Callable[[str], bool] = lambda name: False
) -> Iterator[io.BytesIO]:
    """A copy that is safe to give to a library. What the library raises within the block becomes a cause."""
    if data.startswith(_OLD_OFFICE):
        raise Unreadable("it has a password, or is in the format of Office 2003")
    try:
        yield _unpacked(data, deadline, is_streamed)
    except (Malformed, OverLimit):
        raise
    except ImportError:
        raise Unreadable(extras.not_installed(extra)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise Malformed("it is not a whole ZIP archive", 0) from None
    except SyntaxError:  # both XML parsers raise a kind of it
        raise Malformed("a part of it is not XML", 0) from None
    except Exception as error:  # a library's own words can quote the file
        raise Unreadable(f"it is damaged, or in a form that is not supported ({type(error).__name__})") from None


def _unpacked(data: bytes, deadline: float, is_streamed: Callable[[str], bool]) -> io.BytesIO:
    """Stored without compression, since a library would unpack all of a part that understates its size."""
    if data.count(b"PK\x01\x02") > MAX_PARTS:  # this starts each entry of the archive's list
        raise OverLimit(f"the archive has over {MAX_PARTS:,} parts")
    copy, tags = io.BytesIO(), {False: 0, True: 0}
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as plain:
        _check_list(archive.infolist(), len(data))
        for entry in archive.infolist():
            check_time(deadline)
            with archive.open(entry) as packed:
                part = packed.read(entry.file_size + 1)
            if _XML.match(part):
                if _DOCTYPE.search(part) and not entry.filename.endswith((".svg", ".htm", ".html")):
                    raise Unreadable("a part of it declares a document type, which could expand without bound")
                tags[is_streamed(entry.filename)] += part.count(b"<")
            if tags[False] > MAX_TAGS or tags[True] > MAX_STREAMED_TAGS:
                limit = MAX_TAGS if tags[False] > MAX_TAGS else MAX_STREAMED_TAGS
                raise OverLimit(f"the archive has over {limit:,} XML tags")
            plain.writestr(entry.filename, part)
    return copy


def _check_list(entries: list[zipfile.ZipInfo], packed_bytes: int) -> None:
    size = sum(entry.file_size for entry in entries)
    if size > max(_SMALL_BYTES, MAX_RATIO * packed_bytes):
        raise OverLimit(f"the archive unpacks to over {MAX_RATIO} times its size")
    if size > MAX_UNPACKED_BYTES:
        raise OverLimit(f"the archive unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise Unreadable("it is packed in a way that Office does not use")
    names = {entry.filename for entry in entries}
    if len(names) < len(entries):
        raise Unreadable("two of its parts have the same name")
    if "[Content_Types].xml" not in names:
        raise Malformed("it is an archive of something else", 0)
