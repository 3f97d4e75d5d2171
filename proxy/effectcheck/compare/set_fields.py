"""What a protobuf request sends, which is less than its message holds."""

from typing import Any

_MASKS = ("update_mask", "field_mask")


def set_fields(request: dict[str, Any]) -> dict[str, Any]:
    """The request without its field mask, and without the fields that the mask leaves out."""
    masks = [name for name in _MASKS if isinstance(request.get(name), dict)]
    paths = [path for name in masks for path in request[name].get("paths", ())]
    return _set_fields({name: request[name] for name in request if name not in masks}, paths, is_request=True)


def _set_fields(message: dict[str, Any], mask: list[str], *, is_request: bool = False) -> dict[str, Any]:
    """In protobuf a zero is a field that was left out, unless a mask names it. A mask leaves the others out."""
    kept = {}
    for name, value in message.items():
        below = [path.partition(".")[2] for path in mask if path.startswith(f"{name}.")]
        if name in mask:
            kept[name] = value
        elif mask and not (below or is_request or name in ("id", "name")) and "*" not in mask:
            continue
        elif isinstance(value, dict):
            # A mask's paths start in the resource, or else in the request.
            if inner := _set_fields(value, below or (mask if is_request else [])):
                kept[name] = inner
        elif value and not (isinstance(value, str) and value.endswith("UNSPECIFIED")):
            kept[name] = value
    return kept
