"""One model of a TF Serving, over its REST API."""

import json
import re
from typing import Any
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError, MaxRetryError, ReadTimeoutError

from tfmeta.errors import TfmetaError

MODEL_PATH = re.compile(r"(.*/v1/models/[^/:]+(?:/versions/[0-9]+|/labels/[^/:]+)?)(?::predict|/metadata)?/?")
# A prediction changes nothing, so it is sent again if it was never taken up. One that timed out is not:
# that would add to the load of a server that is already slow.
RETRY = urllib3.Retry(
    total=3,
    read=False,
    status_forcelist=(429, 502, 503),
    allowed_methods=("GET", "POST"),
    backoff_factor=0.25,
    raise_on_status=False,
    respect_retry_after_header=False,
)


def quoted(text: object) -> str:
    """What a server says may be long, and may hold a terminal's control characters."""
    return repr(str(text)[:300])


class Connection:
    def __init__(self, url: str, timeout: float) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except LocationParseError:
            parts = urllib3.util.Url()
        path = MODEL_PATH.fullmatch(parts.path or "")
        if not (path and parts.host and parts.scheme in ("http", "https")) or parts.query:
            raise TfmetaError(
                "--server takes a model's address, such as http://localhost:8501/v1/models/NAME."
            )
        # Without the password, as messages show it.
        self.url = parts._replace(auth=None, path=path[1], fragment=None).url
        self.timeout = timeout
        headers = urllib3.make_headers(basic_auth=parts.auth and unquote(parts.auth))
        self.pool = urllib3.PoolManager(headers=headers, retries=RETRY, timeout=timeout)

    def metadata(self) -> Any:
        return self._call("GET", "/metadata")

    def predict(self, columns: dict[str, list]) -> Any:
        return self._call("POST", ":predict", json={"inputs": columns})

    def _call(self, method: str, ending: str, **body: Any) -> Any:
        try:
            # The user's text goes to the address that they gave, and to no other.
            response = self.pool.request(method, self.url + ending, redirect=False, **body)
        except ReadTimeoutError:
            raise TfmetaError(
                f"{self.url} did not answer within {self.timeout:g} seconds. Raise --timeout, or try later."
            ) from None
        except HTTPError as error:
            cause = error.reason if isinstance(error, MaxRetryError) else error
            raise TfmetaError(
                f"The connection to {self.url} failed: {quoted(cause and (cause.__cause__ or cause))}\n"
                "Check that TF Serving runs there, and that this is its REST port, usually 8501."
            ) from None
        try:
            reply = json.loads(response.data)
        except (ValueError, RecursionError):
            reply = None
        if response.status != 200 or not isinstance(reply, dict) or "error" in reply:
            said = (
                reply.get("error", reply)
                if isinstance(reply, dict)
                else response.data.decode(errors="replace")
            )
            raise TfmetaError(
                f"{self.url} answered with status {response.status}: {quoted(said)}\n"
                "Check the model's name in the address, and the server's log."
            )
        return reply
