"""Reads the body of a request, within a limit."""

import asyncio
from typing import Any

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from hyperlens.service import limits
from hyperlens.service.refusals import Refusal


async def read_bytes(request: Request, limit: int) -> bytes:
    """The whole body. One that declares too great a length is refused before any of it is read."""
    parts, size = [], 0
    _check(int(request.headers.get("content-length", 0)), limit)
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            async for part in request.stream():
                parts.append(part)
                _check(size := size + len(part), limit)
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, f"The body did not arrive in {limits.BODY_SECONDS} seconds.") from None
    return b"".join(parts)


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(413, f"The body is larger than the limit of {limit // limits.MEGABYTE} MB.")


async def read_object(request: Request) -> dict[str, Any]:
    """The JSON object in the body, whatever its Content-Type says. No body is an empty object."""
    body = await read_bytes(request, limits.BODY_BYTES)
    try:
        found = from_json(body.removeprefix(b"\xef\xbb\xbf") or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(400, f"The body is not JSON: {error}.") from None
    if not isinstance(found, dict):
        raise Refusal(400, "The body must be a JSON object, in braces.")
    return found
