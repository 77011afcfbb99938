"""Errors as HTTP answers, which name the field and the cause."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json
from starlette.responses import Response

from graph.errors import InputError

_KEYWORD = re.compile(r"`([a-z_]+)=`")
_LONGEST = 1_000  # characters of a message, which may quote what was sent
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "2"},
}


class Refusal(Exception):
    """A request is not carried out. The message is for the caller, and is never logged."""

    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.message, self.field = status, message, field

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        body = {"error": self.message, "field": self.field}
        known = {key: _sendable(text) for key, text in body.items() if text}
        return json_response(known, self.status, headers or _HEADERS.get(self.status))


def _sendable(text: str) -> str:
    return text[:_LONGEST].encode(errors="replace").decode()


def json_response(
    value: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(to_json(value, inf_nan_mode="null"), status, headers, "application/json")


def with_fields(message: str) -> str:
    """Turn "`k=` must be" into "`k` must be"."""
    return _KEYWORD.sub(r"`\1`", message)


def mistake(error: InputError, given: Mapping[str, Any]) -> Refusal:
    """A lower layer's error. Its field is the option that it names or whose value it quotes."""
    message = str(error)
    named = _KEYWORD.findall(message)
    quoted = [
        field
        for field, values in given.items()
        for value in (values if isinstance(values, list) else [values])
        if isinstance(value, str) and f"'{value}'" in message
    ]
    mentioned = [field for field in given if f" {field} " in message]
    fields = [name for name in named if name in given] or quoted or named or mentioned
    return Refusal(400, with_fields(message), fields[0] if fields else None)
