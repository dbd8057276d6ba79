"""The review server of a home, as `serve` starts it."""

import sys

import uvicorn

from screen_platform.review.addresses import Addresses
from screen_platform.review.app import review_app
from screen_platform.warehouse.home import Home

if __name__ == "__main__":
    addresses = Addresses.as_told()
    uvicorn.run(
        review_app(Home.at(sys.argv[1]), addresses),
        host=addresses.host,
        port=addresses.review_port,
        log_level="warning",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
