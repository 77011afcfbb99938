"""What an endpoint is: the one description from which routing, access and OpenAPI are made."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from hyperlens.service.tokens import Access

Handler = Callable[[Request], Awaitable[Response]]
Schema = Mapping[str, Any]
JSON = "application/json"


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    summary: str
    handler: Handler
    access: Access
    answer: Mapping[str, Schema] = field(default_factory=dict)  # by media type
    query: Schema | None = None  # an object whose properties are the address's parameters
    body: Mapping[str, Schema] = field(default_factory=dict)  # by media type
    refusals: Sequence[int] = ()  # the statuses besides those of tokens
    unauthorized: Callable[[], Response] | None = None  # its 401, if a person may meet it
