"""A job's progress bar, which follows the job by itself and runs its fragment only for news.

Any run, even a fragment's, has the browser go over the whole page. A few a second would take a
fifth of a core from the work that they show.
"""

from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from imbforest_core.formatting import duration
from pages.shell import assets
from pages.shell.workers import Job

LONG_SECONDS = 5
"""From here on, the bar says how long the work has taken."""

_BAR = st.components.v2.component(
    "progress",
    html='<p></p><div role="progressbar"><div></div></div>',
    css=assets.read("progress.css"),
    js=assets.read("progress.js"),
)


def look_at(job: Job) -> dict[str, Any]:
    # No time left is given: other work on the machine can more than halve or double the pace.
    taken = f"{duration(job.elapsed)} so far" * (job.elapsed >= LONG_SECONDS)
    return {
        "finished": job.finished.is_set(),
        "items": len(job.items),
        "draft": id(job.draft),
        "fraction": job.fraction,
        "details": [part for part in (job.message, taken) if part],
    }


async def _answer(request: Request) -> JSONResponse:
    job = Job.by_token.get(request.path_params["token"])
    found = {"finished": True} if job is None else look_at(job)
    return JSONResponse(found, headers={"Cache-Control": "no-store"})


ROUTE = Route("/{base_url_path:path}_progress/{token}", _answer)


def show_bar(job: Job, title: str, shown: dict[str, Any], *, is_brief: bool) -> None:
    """News is any difference between `shown` and those entries of `look_at(job)`."""
    data = {"token": job.token, "title": title, "shown": shown, "isBrief": is_brief}
    key = f"{'brief' if is_brief else 'full'}_bar_{job.token}"
    _BAR(key=key, data=data | {"look": look_at(job)}, on_news_change=lambda: None)
