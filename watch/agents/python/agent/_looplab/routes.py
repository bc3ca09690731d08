"""Finds the HTTP request that a stack serves, in the frames of its framework. It costs a request
nothing. Each is a Request of watch/records.h, and has no query."""

import sys
from types import FrameType
from typing import Any

from .link import SETTINGS, Link
from .stacks import local_of

ASGI_PACKAGES = ("starlette", "fastapi", "uvicorn", "hypercorn")
MOST_SERVED = 1000


def request_in(stack: list[FrameType]) -> list[str] | None:
    for frame in stack if SETTINGS["namesRequests"] else ():
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        try:
            if package in ASGI_PACKAGES and "scope" in frame.f_code.co_varnames:
                scope = local_of(frame, "scope")
                return _of_asgi(scope, scope.get("route"))
            if package == "aiohttp" and frame.f_code.co_name == "_handle":
                request = local_of(frame, "request")
                return _of_aiohttp(request.method, request.path, request.match_info)
        except Exception:
            pass  # it is no HTTP request, or an outer frame has it
    return None


def _of_asgi(scope: Any, route: Any) -> list[str]:
    pattern = getattr(route, "path", "") if hasattr(route, "endpoint") else ""
    texts = (scope["method"], scope["path"], scope.get("root_path", ""), pattern)
    return [str(each) for each in texts]


def _of_aiohttp(method: str, path: str, match: Any) -> list[str]:
    return [method, path, "", getattr(match.route.resource, "canonical", "")]


def note_served_routes(link: Link) -> None:
    """Tells of each route as it is first chosen, so that `compare` knows what was tried."""
    told: set[object] = set()

    def observe(module: str, owner_name: str, name: str, find: Any) -> None:
        owner = getattr(sys.modules.get(module), owner_name, None)
        method = vars(owner).get(name) if owner else None
        if not method or method.__module__ == __name__:
            return

        # It returns the coroutine, and so is in no traceback of the route's.
        def observed(self: Any, *arguments: Any, **keywords: Any) -> Any:
            try:
                key, request = find(self, *arguments)
                if key not in told and len(told) < MOST_SERVED:
                    told.add(key)
                    link.queue(served=request())
            except Exception:
                pass  # that route then counts as not tried
            return method(self, *arguments, **keywords)

        setattr(owner, name, observed)

    def in_starlette(route: Any, scope: Any, *_: object) -> tuple[object, object]:
        return (id(route), scope["method"]), lambda: _of_asgi(scope, route)

    def in_aiohttp(match: Any) -> tuple[object, object]:
        return id(match.route), lambda: _of_aiohttp(match.route.method, "", match)

    if SETTINGS["namesRequests"]:
        observe("starlette.routing", "Route", "handle", in_starlette)
        observe("aiohttp.web_urldispatcher", "UrlMappingMatchInfo", "freeze", in_aiohttp)
