# mypy: ignore-errors
import datetime

from effectcheck.v1 import verdict_pb2 as _verdict_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DeclareObligationRequest(_message.Message):
    __slots__ = ("run", "obligation")
    RUN_FIELD_NUMBER: _ClassVar[int]
    OBLIGATION_FIELD_NUMBER: _ClassVar[int]
    run: str
    obligation: _struct_pb2.Struct
    def __init__(self, run: _Optional[str] = ..., obligation: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class DeclareObligationResponse(_message.Message):
    __slots__ = ("run", "name")
    RUN_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    run: str
    name: str
    def __init__(self, run: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class SubmitObservationRequest(_message.Message):
    __slots__ = ("run", "witness", "json", "text", "absent", "ttl")
    RUN_FIELD_NUMBER: _ClassVar[int]
    WITNESS_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ABSENT_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    run: str
    witness: str
    json: _struct_pb2.Value
    text: str
    absent: bool
    ttl: _duration_pb2.Duration
    def __init__(self, run: _Optional[str] = ..., witness: _Optional[str] = ..., json: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., text: _Optional[str] = ..., absent: _Optional[bool] = ..., ttl: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class SubmitObservationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CheckGateRequest(_message.Message):
    __slots__ = ("run", "strict", "wait")
    RUN_FIELD_NUMBER: _ClassVar[int]
    STRICT_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    run: str
    strict: bool
    wait: _duration_pb2.Duration
    def __init__(self, run: _Optional[str] = ..., strict: _Optional[bool] = ..., wait: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class CheckGateResponse(_message.Message):
    __slots__ = ("run", "status", "summary", "obligations", "failed_writes", "unfinished_writes", "gaps", "suspects")
    RUN_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    OBLIGATIONS_FIELD_NUMBER: _ClassVar[int]
    FAILED_WRITES_FIELD_NUMBER: _ClassVar[int]
    UNFINISHED_WRITES_FIELD_NUMBER: _ClassVar[int]
    GAPS_FIELD_NUMBER: _ClassVar[int]
    SUSPECTS_FIELD_NUMBER: _ClassVar[int]
    run: str
    status: str
    summary: str
    obligations: _containers.RepeatedCompositeFieldContainer[Standing]
    failed_writes: _containers.RepeatedCompositeFieldContainer[FailedWrite]
    unfinished_writes: int
    gaps: _containers.RepeatedCompositeFieldContainer[Gap]
    suspects: _containers.RepeatedCompositeFieldContainer[Suspect]
    def __init__(self, run: _Optional[str] = ..., status: _Optional[str] = ..., summary: _Optional[str] = ..., obligations: _Optional[_Iterable[_Union[Standing, _Mapping]]] = ..., failed_writes: _Optional[_Iterable[_Union[FailedWrite, _Mapping]]] = ..., unfinished_writes: _Optional[int] = ..., gaps: _Optional[_Iterable[_Union[Gap, _Mapping]]] = ..., suspects: _Optional[_Iterable[_Union[Suspect, _Mapping]]] = ...) -> None: ...

class Standing(_message.Message):
    __slots__ = ("name", "status", "summary")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    name: str
    status: str
    summary: str
    def __init__(self, name: _Optional[str] = ..., status: _Optional[str] = ..., summary: _Optional[str] = ...) -> None: ...

class FailedWrite(_message.Message):
    __slots__ = ("id", "tool", "status", "reason", "summary")
    ID_FIELD_NUMBER: _ClassVar[int]
    TOOL_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    id: str
    tool: str
    status: str
    reason: str
    summary: str
    def __init__(self, id: _Optional[str] = ..., tool: _Optional[str] = ..., status: _Optional[str] = ..., reason: _Optional[str] = ..., summary: _Optional[str] = ...) -> None: ...

class Suspect(_message.Message):
    __slots__ = ("id", "tool", "summary")
    ID_FIELD_NUMBER: _ClassVar[int]
    TOOL_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    id: str
    tool: str
    summary: str
    def __init__(self, id: _Optional[str] = ..., tool: _Optional[str] = ..., summary: _Optional[str] = ...) -> None: ...

class Gap(_message.Message):
    __slots__ = ("since", "until", "calls", "cause")
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    since: float
    until: float
    calls: int
    cause: str
    def __init__(self, since: _Optional[float] = ..., until: _Optional[float] = ..., calls: _Optional[int] = ..., cause: _Optional[str] = ...) -> None: ...

class GetVerdictRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class GetVerdictResponse(_message.Message):
    __slots__ = ("verdict",)
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    verdict: _verdict_pb2.Verdict
    def __init__(self, verdict: _Optional[_Union[_verdict_pb2.Verdict, _Mapping]] = ...) -> None: ...

class ListVerdictsRequest(_message.Message):
    __slots__ = ("run", "status", "tool", "page_size", "page_token")
    RUN_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    TOOL_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    run: str
    status: str
    tool: str
    page_size: int
    page_token: str
    def __init__(self, run: _Optional[str] = ..., status: _Optional[str] = ..., tool: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListVerdictsResponse(_message.Message):
    __slots__ = ("verdicts", "next_page_token")
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    verdicts: _containers.RepeatedCompositeFieldContainer[_verdict_pb2.Verdict]
    next_page_token: str
    def __init__(self, verdicts: _Optional[_Iterable[_Union[_verdict_pb2.Verdict, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class FollowVerdictsRequest(_message.Message):
    __slots__ = ("run",)
    RUN_FIELD_NUMBER: _ClassVar[int]
    run: str
    def __init__(self, run: _Optional[str] = ...) -> None: ...

class FollowVerdictsResponse(_message.Message):
    __slots__ = ("verdict",)
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    verdict: _verdict_pb2.Verdict
    def __init__(self, verdict: _Optional[_Union[_verdict_pb2.Verdict, _Mapping]] = ...) -> None: ...
