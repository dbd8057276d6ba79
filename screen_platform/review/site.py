"""What all requests to one review server share."""

from collections import OrderedDict
from threading import Lock

from starlette.exceptions import HTTPException

from screen_platform.review.addresses import Addresses
from screen_platform.review.guard import Gate
from screen_platform.review.runs import DagsterRuns
from screen_platform.review.versions import Versions
from screen_platform.review.warm import WarmScreen
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.store import ScreenStore, known_screens

MOST_WARM_SCREENS = 4


class Site:
    def __init__(self, home: Home, addresses: Addresses) -> None:
        self.home, self.addresses = home, addresses
        self.runs = DagsterRuns(addresses.local(addresses.dagster_port))
        self.versions = Versions()
        self.gate = Gate(home, addresses)
        self._warm: OrderedDict[str, WarmScreen] = OrderedDict()
        self._lock = Lock()

    def store(self, name: str) -> ScreenStore:
        """A name from a request is looked up, and never made into a path."""
        for store in known_screens(self.home):
            if store.screen == name:
                return store
        raise HTTPException(404, f"This home has no screen called {name}.")

    def warm(self, name: str) -> WarmScreen:
        """The screen that was used longest ago makes room."""
        store = self.store(name)
        with self._lock:
            if name not in self._warm:
                self._warm[name] = WarmScreen(store, self.versions)
            self._warm.move_to_end(name)
            if len(self._warm) > MOST_WARM_SCREENS:
                self._warm.popitem(last=False)
            return self._warm[name]
