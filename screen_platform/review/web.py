"""Routes as plain functions: each runs in a thread, and returns a response or what becomes JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from screen_platform.report.section import Section
from screen_platform.review.site import Site
from screen_platform.review.warm import WarmScreen

MOST_BYTES = 2**20


@dataclass(frozen=True)
class Extension:
    """What a package of review/ adds, as `EXTENSION` in its extension.py."""

    folder: Path
    """Has its templates, scripts and styles. Their names are unique among all pages' files."""
    routes: Sequence[Route] = ()
    sections: Sequence[Section] = ()
    """Of a screen's page. Each comes after the section that it `follows`, or first if it names
    none."""
    scripts: Sequence[str] = ()
    """Further scripts of a screen's page, without .js."""


class Body(BaseModel):
    """What a POST may say."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


Said = TypeVar("Said", bound=Body)


@dataclass(frozen=True)
class Visit:
    request: Request
    site: Site

    @property
    def screen(self) -> WarmScreen:
        """The one that `{screen}` names in the route's path."""
        return self.site.warm(self.request.path_params["screen"])

    @property
    def user(self) -> str | None:
        """The logged-in one, behind a proxy."""
        return self.site.gate.user_in(self.request.headers)

    @property
    def root(self) -> str:
        """The way from this page to the front page. Being relative, it holds under any prefix."""
        return "../" * (self.request.scope["path"].count("/") - 1) or "./"

    @property
    def dagster_url(self) -> str:
        site = self.site
        return site.addresses.dagster(site.gate.settings, self.request.url.hostname or "")


def get(path: str, answer: Callable[[Visit], Any]) -> Route:
    """`answer` must change nothing."""

    def endpoint(request: Request) -> Response:
        return as_response(answer(Visit(request, request.app.state.site)))

    return Route(path, endpoint, methods=["GET"])


def post(path: str, answer: Callable[[Visit, Said], Any], body: type[Said]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            said = body.model_validate_json(await _json_text(request))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            raise HTTPException(400, f"The request is malformed. {'; '.join(faults)}") from None
        visit = Visit(request, request.app.state.site)
        return await run_in_threadpool(lambda: as_response(answer(visit, said)))

    return Route(path, endpoint, methods=["POST"])


async def _json_text(request: Request) -> bytes:
    # No form can send this type, and no other site's script without the browser asking first.
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "Send application/json.")
    text = b""
    async for chunk in request.stream():
        if len(text := text + chunk) > MOST_BYTES:
            raise HTTPException(413, f"A request may have {MOST_BYTES:,} bytes at most.")
    return text


def as_response(value: Any, status: int = 200) -> Response:
    """A frame becomes a list of rows, and a number that is not finite becomes null."""
    if isinstance(value, Response):
        return value
    text = to_json(value, inf_nan_mode="null", fallback=pl.DataFrame.to_dicts)
    return Response(text, status, media_type="application/json")
