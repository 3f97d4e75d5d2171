"""Subjects by name, for people. A name is a path, so that a folder holds its files and a table its rows.

Examples are `/work/app.py`, `/work/shop.db/orders/id=7` and `https://shop.example/orders/7`.
"""

from collections.abc import Mapping
from typing import Any

from effectcheck.core.observer import Subject
from effectcheck.core.watcher import Change


def of_place(subject: Subject) -> str:
    """The name of a subject whose parts, after its kind, are those of a path or an address."""
    return ("/" if subject[0] == "file" else "") + "/".join(subject[1:])


def of_record(holder: str, key: Any) -> str:
    """The name of a record, such as `orders/id=7`. A record with no key goes by the name of what holds it."""
    if not isinstance(key, Mapping) or not key:
        return holder
    return f"{holder}/" + ",".join(f"{name}={key[name]}" for name in sorted(key))


def of_table(database: str, table: str) -> str:
    return f"{database}/{table.lower().removeprefix('public.').removeprefix('main.')}"


def of_change(change: Change, roots: Mapping[str, str]) -> str:
    root = roots.get(change["source"], change["source"]).rstrip("/")
    if "path" in change:
        return f"{root}/{change['path']}".rstrip("/")
    return of_record(of_table(root, change["table"]), change.get("key"))


def is_within(name: str, holder: str) -> bool:
    return name == holder or name.startswith(holder.rstrip("/") + "/")
