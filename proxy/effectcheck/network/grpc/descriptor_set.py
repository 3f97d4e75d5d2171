"""The file that `--descriptors` names."""

from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import DecodeError

from effectcheck.protocols.grpc.descriptors import Method, methods_in


def read_set(path: Path) -> dict[str, Method]:
    """The methods in a descriptor set, by name. Raises `ValueError`."""
    advice = "make one with `buf build -o FILE`, or `protoc --include_imports --descriptor_set_out=FILE`"
    try:
        files = {file.name: file for file in FileDescriptorSet.FromString(path.read_bytes()).file}
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    except DecodeError:
        raise ValueError(f"{path} is not a binary descriptor set; {advice}") from None
    try:
        methods = methods_in(files)
    except ValueError as error:
        raise ValueError(f"{path} is not complete: {error}; {advice}") from None
    if not methods:
        raise ValueError(f"{path} describes no service; {advice}")
    return methods
