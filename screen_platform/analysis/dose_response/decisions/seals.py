"""What an approval was given for, in a line of text that tells when that has changed."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

TOLERANCE = 1e-7
"""Far above what sets two machines' arithmetic apart, and far below any reading's last digit."""
GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Seal:
    """A hash of rounded numbers would change whenever one of them lay at the edge of its rounding.
    So only what is exact is hashed; the numbers are weighted sums, compared within a tolerance."""

    digest: str
    sums: tuple[float, float]
    """Of the log doses, and of the responses."""
    sizes: tuple[float, float]
    """What the tolerance of each is a share of."""

    @classmethod
    def of(cls, points: Iterable[tuple[float, float, str]], terms: str) -> Self:
        """Each point is a dose, a response and a mark. `terms` is all else that shapes the fit."""
        ordered = sorted(points, key=lambda point: (point[0], point[2], point[1]))
        weighed = [(1 + n * GOLDEN % 1, *point) for n, point in enumerate(ordered, 1)]
        marks = ",".join(mark for *_, mark in ordered)
        return cls(
            hashlib.sha256(f"{len(ordered)} {marks} {terms}".encode()).hexdigest()[:6],
            (
                sum(weight * math.log(dose) for weight, dose, _, _ in weighed),
                sum(weight * response for weight, _, response, _ in weighed),
            ),
            (len(ordered), sum(weight * abs(response) for weight, _, response, _ in weighed)),
        )

    def __str__(self) -> str:
        return f"seal {self.digest} {self.sums[0]:.11g} {self.sums[1]:.11g}"

    def matches(self, text: str) -> bool:
        """Raises ValueError if the text is no seal."""
        _, digest, *sums = text.split()
        pairs = list(zip(map(float, sums), self.sums, self.sizes, strict=True))
        is_near = all(abs(then - now) <= TOLERANCE * size for then, now, size in pairs)
        return is_near and digest == self.digest
