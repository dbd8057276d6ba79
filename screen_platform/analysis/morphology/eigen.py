"""Projections on the leading eigenvectors of many small symmetric matrices.

The steps are the textbook's: Householder's reduction to a tridiagonal matrix, the rational QL
method for its eigenvalues, and a twisted factorisation for each vector. The last two are chains of
divisions, on which LAPACK waits; taking several matrices or vectors at once is three times as fast.
They do not cope with repeated eigenvalues, so every answer is checked, and LAPACK has the rest.
"""

from collections.abc import Callable

import numpy as np

from screen_platform.analysis.compiling import compiled
from screen_platform.analysis.morphology.profiles import Indices, Mask
from screen_platform.analysis.robust import Floats

FEWEST_MATRICES = 8
SIZES = range(24, 256)
"""LAPACK is quick enough for smaller matrices, and quicker for larger."""
MOST_SWEEPS = 30
MOST_SKEW = 1e-8
"""Vectors this near to orthogonal give a projection that one correction makes exact."""

HowMany = Callable[[Floats], Indices]
"""How many vectors are wanted of each matrix, given a row of its falling eigenvalues."""


def leading_projections(matrices: Floats, how_many: HowMany) -> tuple[Floats, Indices]:
    """For each matrix, the projection on its leading eigenvectors, and their number."""
    if len(matrices) < FEWEST_MATRICES or matrices.shape[1] not in SIZES:
        return _by_lapack(matrices, how_many)
    with np.errstate(all="ignore"):
        projections, k, is_sound = _side_by_side(matrices, how_many)
    if not is_sound.all():
        projections[~is_sound], k[~is_sound] = _by_lapack(matrices[~is_sound], how_many)
    return projections, k


def leading_eigenvectors(matrices: Floats, how_many: HowMany) -> tuple[Floats, Floats, Indices]:
    """By LAPACK: the leading values and vectors, which are padded with zeros, and their number."""
    values, vectors = (rising[..., ::-1] for rising in np.linalg.eigh(matrices))
    k = how_many(values)
    is_kept = np.arange(k.max()) < k[:, None]
    return values[:, : k.max()] * is_kept, vectors[:, :, : k.max()] * is_kept[:, None], k


def _by_lapack(matrices: Floats, how_many: HowMany) -> tuple[Floats, Indices]:
    _, vectors, k = leading_eigenvectors(matrices, how_many)
    return vectors @ vectors.transpose(0, 2, 1), k


def _side_by_side(matrices: Floats, how_many: HowMany) -> tuple[Floats, Indices, Mask]:
    """With whether each answer is beyond doubt."""
    count, n, _ = matrices.shape
    reflections, (diagonal, beside) = matrices.copy(), np.zeros((2, n, count))
    _tridiagonalise(reflections, diagonal, beside, np.empty(n))
    found, squares = diagonal.copy(), beside**2
    negligible = (np.finfo(float).eps * np.abs(diagonal).max(axis=0)) ** 2
    _diagonalise(found, squares, negligible, np.empty((4, count)))
    rising = np.sort(found.T, axis=1)
    is_sound = (squares[:-1] <= negligible).all(axis=0) & np.isfinite(rising).all(axis=1)
    k = how_many(rising[:, ::-1])
    # Where most vectors lead, it is quicker to take the others from the identity.
    by_rest = k.mean() > n / 2
    values, wanted = (rising, n - k) if by_rest else (rising[:, ::-1], k)
    most = (wanted := wanted * is_sound).max()
    vectors, room = np.zeros((count, n, most)), np.empty((2 * n + 2, most))
    _tridiagonal_vectors(diagonal, beside, values.copy(), wanted, vectors, room)
    _reflect(reflections, vectors, np.empty(most))
    turned = vectors.transpose(0, 2, 1)
    skew = turned @ vectors
    np.einsum("tii->ti", skew)[:] -= np.arange(most) < wanted[:, None]
    is_sound &= np.einsum("tij,tij->t", skew, skew) < MOST_SKEW**2
    projections = (vectors - vectors @ skew) @ turned
    return np.eye(n) - projections if by_rest else projections, k, is_sound


@compiled
def _tridiagonalise(matrices: Floats, diagonal: Floats, beside: Floats, w: Floats) -> None:
    """From the last row up. Left of its diagonal, each row becomes the u of a reflection I - uu'.

    `diagonal` and `beside` get a column for each matrix.
    """
    for t in range(len(matrices)):
        a = matrices[t]
        for row in range(len(a) - 1, 0, -1):
            u, square = a[row], 0.0
            for j in range(row):
                square += u[j] * u[j]
            length = -np.sqrt(square) if u[row - 1] > 0 else np.sqrt(square)
            diagonal[row, t], beside[row - 1, t] = u[row], length
            scale = 1 / np.sqrt(square - u[row - 1] * length) if square > 0 else 0.0
            u[row - 1] -= length
            for j in range(row):
                u[j] *= scale
            for i in range(row):
                total, own = a[i, i] * u[i], u[i]
                for j in range(i):
                    total += a[i, j] * u[j]
                    w[j] += a[i, j] * own
                w[i] = total
            along = 0.0
            for j in range(row):
                along += u[j] * w[j]
            for j in range(row):
                w[j] -= along / 2 * u[j]
            for i in range(row):
                own, other = u[i], w[i]
                for j in range(i + 1):
                    a[i, j] -= own * w[j] + other * u[j]
        diagonal[0, t] = a[0, 0]


@compiled
def _diagonalise(diagonal: Floats, squares: Floats, negligible: Floats, room: Floats) -> None:
    """Pal, Walker and Kahan's QL sweeps, until the `squares` beside each diagonal have vanished."""
    n, count = diagonal.shape
    shift, gamma, p, sine = room[0], room[1], room[2], room[3]
    for top in range(n - 1):
        for _ in range(MOST_SWEEPS):
            n_open = 0
            for t in range(count):
                n_open += squares[top, t] > negligible[t]
                half = (diagonal[top + 1, t] - diagonal[top, t]) / 2
                root = np.sqrt(half * half + squares[top, t])
                shift[t] = diagonal[top, t] - squares[top, t] / (
                    half + (root if half > 0 else -root)
                )
                gamma[t] = diagonal[n - 1, t] - shift[t]
                p[t], sine[t] = gamma[t] * gamma[t], 0
            if not n_open:
                break
            for i in range(n - 2, top - 1, -1):
                here, below = diagonal[i], diagonal[i + 1]
                square, square_below = squares[i], squares[i + 1]
                for t in range(count):
                    r, before = p[t] + square[t], gamma[t]
                    c, s = p[t] / r, square[t] / r
                    after = c * (here[t] - shift[t]) - s * before
                    square_below[t], below[t] = sine[t] * r, before + (here[t] - after)
                    p[t], gamma[t], sine[t] = after * after / c, after, s
            for t in range(count):
                squares[top, t], diagonal[top, t] = sine[t] * p[t], shift[t] + gamma[t]


@compiled
def _tridiagonal_vectors(
    diagonal: Floats, beside: Floats, values: Floats, k: Indices, vectors: Floats, room: Floats
) -> None:
    """Elimination from above and from below meets where it leaves least (Fernando 1997)."""
    n = len(diagonal)
    down, up, least, twist = room[:n], room[n:], room[2 * n], room[2 * n + 1]
    for t in range(len(vectors)):
        z, value, m = vectors[t], values[t], k[t]
        for j in range(m):
            down[0, j], up[n - 1, j] = diagonal[0, t] - value[j], diagonal[n - 1, t] - value[j]
            least[j], twist[j] = np.inf, -1
        for i in range(1, n):
            d, square = diagonal[i, t], beside[i - 1, t] ** 2
            for j in range(m):
                down[i, j] = d - value[j] - square / down[i - 1, j]
        for i in range(n - 2, -1, -1):
            d, square = diagonal[i, t], beside[i, t] ** 2
            for j in range(m):
                up[i, j] = d - value[j] - square / up[i + 1, j]
        for i in range(n):
            d = diagonal[i, t]
            for j in range(m):
                left = abs(down[i, j] + up[i, j] - d + value[j])
                twist[j] = i if left < least[j] else twist[j]
                least[j] = left if left < least[j] else least[j]
        for j in range(m):
            at, square = int(twist[j]), 1.0
            z[at, j] = 1
            for i in range(at - 1, -1, -1):
                z[i, j] = -beside[i, t] / down[i, j] * z[i + 1, j]
                square += z[i, j] * z[i, j]
            for i in range(at + 1, n):
                z[i, j] = -beside[i - 1, t] / up[i, j] * z[i - 1, j]
                square += z[i, j] * z[i, j]
            least[j] = 1 / np.sqrt(square)
        for i in range(n):
            for j in range(m):
                z[i, j] *= least[j]


@compiled
def _reflect(reflections: Floats, vectors: Floats, along: Floats) -> None:
    """Turns the vectors of each tridiagonal matrix into those of the matrix that it came from."""
    for t in range(len(vectors)):
        z = vectors[t]
        for row in range(1, len(z)):
            for j in range(len(along)):
                along[j] = 0
            for i in range(row):
                u = reflections[t, row, i]
                for j in range(len(along)):
                    along[j] += u * z[i, j]
            for i in range(row):
                u = reflections[t, row, i]
                for j in range(len(along)):
                    z[i, j] -= u * along[j]
