"""A treatment's wells on top of their controls, each feature with a mean of 0 and a length of 1."""

from functools import cached_property

import numpy as np

from screen_platform.analysis.robust import ROUNDING, Floats

FEWEST_FOR_PAIRS = 16
MOST_PAIR_VALUES = 2**23


class Stacks:
    """On one set of controls. Its methods take `treated` as treatments by wells by features."""

    def __init__(self, controls: Floats) -> None:
        self.n_controls = len(controls)
        self._centre = controls.mean(axis=0)
        self._controls = controls - self._centre
        self._sums = self._controls.sum(axis=0)
        self._squares = np.einsum("ij,ij->j", self._controls, self._controls)

    def standardised(self, treated: Floats) -> Floats:
        (count, nt, width), treated = treated.shape, treated - self._centre
        mean, factors = self._means_and_factors(treated)
        stacks = np.empty((count, nt + self.n_controls, width))
        np.subtract(treated, mean[:, None], out=stacks[:, :nt])
        np.subtract(self._controls, mean[:, None], out=stacks[:, nt:])
        stacks *= factors[:, None]
        return stacks

    def products(self, treated: Floats) -> Floats:
        """Of each two wells of each `standardised` stack.

        Stacks weigh the controls' features differently, but one matrix product weighs them for all.
        """
        (count, nt, width), nc = treated.shape, self.n_controls
        if count < FEWEST_FOR_PAIRS or nc**2 * width / 2 > MOST_PAIR_VALUES:
            stacks = self.standardised(treated)
            return stacks @ stacks.transpose(0, 2, 1)
        treated = treated - self._centre
        weights = self._means_and_factors(treated)[1] ** 2
        weighted, (pairs, pair_of) = treated * weights[:, None], self._pairs
        products = np.empty((count, nt + nc, nt + nc))
        products[:, nt:, nt:] = (weights @ pairs.T).take(pair_of, axis=1)
        products[:, :nt, :nt] = weighted @ treated.transpose(0, 2, 1)
        across = (weighted.reshape(-1, width) @ self._controls.T).reshape(count, nt, nc)
        products[:, :nt, nt:], products[:, nt:, :nt] = across, across.transpose(0, 2, 1)
        # These are about the controls' mean, and are moved to that of the stack.
        shifts = products.mean(axis=2)
        shifts -= shifts.mean(axis=1, keepdims=True) / 2
        products -= shifts[:, None]
        products -= shifts[:, :, None]
        return products

    def _means_and_factors(self, centred: Floats) -> tuple[Floats, Floats]:
        """Stacks by features. The factor is 0 where a feature does not vary."""
        n = centred.shape[1] + self.n_controls
        mean = (centred.sum(axis=1) + self._sums) / n
        squares = np.einsum("tij,tij->tj", centred, centred) + self._squares - n * mean**2
        length = np.sqrt(squares.clip(0))
        return mean, 1 / np.where(length > ROUNDING * np.abs(mean + self._centre), length, np.inf)

    @cached_property
    def _pairs(self) -> tuple[Floats, np.ndarray]:
        """For each two controls the product of their features, and the row in which that is."""
        first, second = np.tril_indices(self.n_controls)
        pairs, pair_of = (
            np.empty((len(first), len(self._centre))),
            np.empty((self.n_controls,) * 2, int),
        )
        for control, own in enumerate(np.split(pairs, np.flatnonzero(second == 0)[1:])):
            np.multiply(self._controls[: control + 1], self._controls[control], out=own)
        pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
        return pairs, pair_of
