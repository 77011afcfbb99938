"""The ways in and out of the app."""

from starlette.requests import Request
from starlette.responses import Response

from hyperlens.service.endpoints import Endpoint
from hyperlens.service.refusals import json_response
from hyperlens.service.sessions import SESSION_SECONDS, SIGN_IN_PATH, Sessions, cookie_name
from hyperlens.service.tokens import Access
from hyperlens.web.rendering import fill, page


def signed_out(is_spent: bool = False) -> Response:
    """The page that says how to sign in. It tells nothing of the collection."""
    response = page(fill("signed_out", None, is_spent=is_spent), 401)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def signing_endpoints(sessions: Sessions) -> list[Endpoint]:
    async def sign_in(request: Request) -> Response:
        code = request.query_params.get("code", "")
        session = sessions.open(code) if request.method == "GET" else None  # a HEAD spends nothing
        if not (session := session or request.user):
            return signed_out(is_spent=True)
        # After a redirect, a link that was opened from another site would not get a strict cookie.
        response = page(fill("signed_in", None))
        response.set_cookie(
            cookie_name(request),
            session,
            SESSION_SECONDS,
            secure=request.headers.get("x-forwarded-proto") == "https",
            httponly=True,
            samesite="strict",
        )
        return response

    async def sign_out(request: Request) -> Response:
        sessions.close(request.user or "")
        response = json_response({})
        response.delete_cookie(cookie_name(request))
        return response

    return [
        Endpoint("GET", SIGN_IN_PATH, "", sign_in, Access.NONE),
        Endpoint("POST", "/app/sign-out", "", sign_out, Access.APP),
    ]
