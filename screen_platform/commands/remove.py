"""`remove`: take a screen's results out of the home. Its own folder is never touched."""

import typer

from screen_platform.commands.console import console, plain, print_problems
from screen_platform.commands.lookup import find_screen
from screen_platform.common.files import discard
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.run_names import screen_key
from screen_platform.settings.file import FILE_NAME
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.waiting import waiting_warehouse


def remove_screen(home: Home, screen: str, *, is_confirmed: bool) -> None:
    store = find_screen(home, screen)
    if (home.screens / store.screen / FILE_NAME).exists():
        message = (
            "the screen is in the watched folder, and would be run again at once. "
            "Move it out first."
        )
        raise InputError(Problem(message, str(home.screens / store.screen)))
    if not is_confirmed:
        typer.confirm(
            f"Delete the results, history and report of {plain(store.screen)}?", abort=True
        )

    from screen_platform.pipeline import marks, partitions
    from screen_platform.pipeline.instance import instance_of
    from screen_platform.pipeline.resources import delete_outputs
    from screen_platform.warehouse.publish import publish

    with store.locked():
        for path in home.deliverables(store.screen).values():
            discard(path)
        delete_outputs(home, store.screen)
        store.delete()
    publish(home)
    with instance_of(home) as instance:
        marks.forget_screen(instance, store.screen)
        partitions.register(instance, {store.screen: []})
        instance.delete_dynamic_partition("screens", screen_key(store.screen))
    console.print(f"Removed {plain(store.screen)}. Its own folder is untouched.")
    print_problems(waiting_warehouse(home))
