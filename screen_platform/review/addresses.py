"""Where the two servers of `serve` listen, and how a browser gets from one to the other."""

import json
import os
from dataclasses import asdict, dataclass
from urllib.parse import quote

from screen_platform.settings.home import ReviewSettings

VARIABLE = "SCREEN_PLATFORM_ADDRESSES"
LOOPBACK_OF = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Addresses:
    host: str = "127.0.0.1"
    dagster_port: int = 3000
    review_port: int = 3001

    def tell_children(self) -> None:
        os.environ[VARIABLE] = json.dumps(asdict(self))

    @classmethod
    def as_told(cls) -> "Addresses":
        return cls(**json.loads(os.environ.get(VARIABLE, "{}")))

    def local(self, port: int) -> str:
        """For a program on this machine."""
        return _url(LOOPBACK_OF.get(self.host, self.host), port)

    def dagster(self, settings: ReviewSettings, host_name: str) -> str:
        """For a browser that knows this machine as `host_name`. It has no slash at its end."""
        return str(settings.dagster_url or _url(host_name, self.dagster_port)).rstrip("/")

    def review(self, settings: ReviewSettings, host_name: str) -> str:
        return str(settings.url or _url(host_name, self.review_port)).rstrip("/")


def screen_path(screen: str) -> str:
    """Of its page, from the front page."""
    return f"screens/{quote(screen, safe='')}"


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
