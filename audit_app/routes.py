"""What components ask of the server directly, so that no key press waits for a page to rerun."""

from importlib.resources import files

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from audit_app import workspaces
from core import Audit, AuditError
from core.review import ReviewService

CACHED = {"Cache-Control": "private, max-age=600"}


def image(request: Request) -> Response:
    """One of the data set's own images. It is asked for by number, so no request can name a file."""
    size = request.query_params.get("size", "256")
    if not size.isdecimal():
        raise HTTPException(400, "The size must be a whole number of pixels.")
    try:
        jpeg = ReviewService.of(_workspace(request)).image(request.path_params["audit_id"], int(size))
    except AuditError as error:
        raise HTTPException(404, str(error)) from error
    return Response(jpeg, media_type="image/jpeg", headers=CACHED)


async def call(request: Request) -> Response:
    """A request of the review or the gallery; see `ReviewService.answer`."""
    try:
        message = await request.json()
    except ValueError as error:
        raise HTTPException(400, "The request must be JSON.") from error
    method = request.path_params["method"]
    return JSONResponse(
        await run_in_threadpool(lambda: ReviewService.of(_workspace(request)).answer(method, message))
    )


def plotly(request: Request) -> Response:
    return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"), headers=CACHED)


def _workspace(request: Request) -> Audit:
    audit = workspaces.by_token(request.path_params["workspace"])
    if audit is None:
        raise HTTPException(404, "This workspace is no longer open. Reopen it from Start.")
    return audit


ROUTES = [
    Route("/api/{workspace}/image/{audit_id:int}", image),
    Route("/api/{workspace}/{method}", call, methods=["POST"]),
    Route("/plotly.min.js", plotly),
]
