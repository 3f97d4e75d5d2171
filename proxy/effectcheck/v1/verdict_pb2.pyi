# mypy: ignore-errors
from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Verdict(_message.Message):
    __slots__ = ("id", "run", "tool", "status", "scope", "reason", "changed", "summary", "layers", "evidence", "revision", "changes", "watched", "basis")
    ID_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    TOOL_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    WATCHED_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    id: str
    run: str
    tool: str
    status: str
    scope: str
    reason: str
    changed: bool
    summary: str
    layers: Layers
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    revision: int
    changes: _struct_pb2.Value
    watched: _containers.RepeatedCompositeFieldContainer[Watched]
    basis: str
    def __init__(self, id: _Optional[str] = ..., run: _Optional[str] = ..., tool: _Optional[str] = ..., status: _Optional[str] = ..., scope: _Optional[str] = ..., reason: _Optional[str] = ..., changed: _Optional[bool] = ..., summary: _Optional[str] = ..., layers: _Optional[_Union[Layers, _Mapping]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., revision: _Optional[int] = ..., changes: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., watched: _Optional[_Iterable[_Union[Watched, _Mapping]]] = ..., basis: _Optional[str] = ...) -> None: ...

class Watched(_message.Message):
    __slots__ = ("source", "reveal", "added", "changed", "removed", "cause")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    REVEAL_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    source: str
    reveal: str
    added: int
    changed: int
    removed: int
    cause: str
    def __init__(self, source: _Optional[str] = ..., reveal: _Optional[str] = ..., added: _Optional[int] = ..., changed: _Optional[int] = ..., removed: _Optional[int] = ..., cause: _Optional[str] = ...) -> None: ...

class Layers(_message.Message):
    __slots__ = ("transport", "operation", "content", "goal")
    TRANSPORT_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    transport: str
    operation: str
    content: str
    goal: str
    def __init__(self, transport: _Optional[str] = ..., operation: _Optional[str] = ..., content: _Optional[str] = ..., goal: _Optional[str] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ("rule", "obligation", "outcome", "looks", "checks", "reveal")
    RULE_FIELD_NUMBER: _ClassVar[int]
    OBLIGATION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    LOOKS_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    REVEAL_FIELD_NUMBER: _ClassVar[int]
    rule: str
    obligation: str
    outcome: str
    looks: _containers.RepeatedCompositeFieldContainer[Looked]
    checks: _containers.RepeatedCompositeFieldContainer[Check]
    reveal: bool
    def __init__(self, rule: _Optional[str] = ..., obligation: _Optional[str] = ..., outcome: _Optional[str] = ..., looks: _Optional[_Iterable[_Union[Looked, _Mapping]]] = ..., checks: _Optional[_Iterable[_Union[Check, _Mapping]]] = ..., reveal: _Optional[bool] = ...) -> None: ...

class Looked(_message.Message):
    __slots__ = ("name", "source", "kind", "query", "before", "after", "second_hand")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    SECOND_HAND_FIELD_NUMBER: _ClassVar[int]
    name: str
    source: str
    kind: str
    query: _struct_pb2.Value
    before: str
    after: str
    second_hand: bool
    def __init__(self, name: _Optional[str] = ..., source: _Optional[str] = ..., kind: _Optional[str] = ..., query: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., second_hand: _Optional[bool] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ("expression", "outcome", "preserves", "cause", "message", "expected", "observed")
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PRESERVES_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    expression: str
    outcome: str
    preserves: bool
    cause: str
    message: str
    expected: _struct_pb2.Value
    observed: _struct_pb2.Value
    def __init__(self, expression: _Optional[str] = ..., outcome: _Optional[str] = ..., preserves: _Optional[bool] = ..., cause: _Optional[str] = ..., message: _Optional[str] = ..., expected: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., observed: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ...) -> None: ...
