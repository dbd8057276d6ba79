"""Two partition sets: screens, and plates as `screen/plate`."""

from collections.abc import Iterable, Mapping
from urllib.parse import unquote

import dagster as dg

from screen_platform.common.run_names import screen_key

screens = dg.DynamicPartitionsDefinition(name="screens")
plates = dg.DynamicPartitionsDefinition(name="plates")


def plate_key(screen: str, plate: str) -> str:
    return f"{screen_key(screen)}/{screen_key(plate)}"


def parse_key(key: str) -> tuple[str, str]:
    """The screen, and the plate if the key has one."""
    screen, _, plate = key.partition("/")
    return unquote(screen), unquote(plate)


def register(
    instance: dg.DagsterInstance,
    plates_by_screen: Mapping[str, Iterable[str]],
    *,
    forget_others: bool = False,
) -> None:
    """Makes these screens' partitions match their plates."""
    wanted = dict.fromkeys(
        plate_key(screen, plate) for screen, names in plates_by_screen.items() for plate in names
    )
    present = set(instance.get_dynamic_partitions("plates"))
    instance.add_dynamic_partitions("screens", [screen_key(screen) for screen in plates_by_screen])
    instance.add_dynamic_partitions("plates", [key for key in wanted if key not in present])
    for key in present - wanted.keys():
        if forget_others or parse_key(key)[0] in plates_by_screen:
            instance.delete_dynamic_partition("plates", key)
    for key in instance.get_dynamic_partitions("screens") if forget_others else ():
        if parse_key(key)[0] not in plates_by_screen:
            instance.delete_dynamic_partition("screens", key)
