"""Changes to the store that need no analysis."""

import polars as pl

from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.store import ScreenStore

VERSION = "select distinct n_replicates from hits where screen = 'pilot'"


class StoredScreen:
    def __init__(self, lab, name):
        self.lab, self.home, self.store = lab, lab.home, ScreenStore(lab.home, name)

    def table(self, name):
        return self.store.table(self.store.state(), name)

    def commit(self, **tables):
        state = self.store.state()
        state.files |= {name: self.store.write(name, rows) for name, rows in tables.items()}
        self.store.commit(state)

    def copy_as(self, name):
        copy, state = StoredScreen(self.lab, name), self.store.state()
        with copy.store.locked():
            for table in state.files:
                rows = self.table(table).with_columns(screen=pl.lit(name))
                state.files[table] = copy.store.write(table, rows)
            copy.store.commit(state)
        return copy

    def commit_version(self, number):
        """A number that the warehouse then shows under VERSION."""
        self.commit(hits=self.table("hits").with_columns(n_replicates=pl.lit(number, pl.Int64)))

    def publish_version(self, number):
        self.commit_version(number)
        publish(self.home)

    def published_version(self):
        ((number,),) = self.lab.sql(VERSION)
        return number
