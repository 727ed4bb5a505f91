"""Recent boxes of everyone in view, readable at any time between frames."""

import numpy as np

TOLERANCE_S = 1e-6  # stamps are rounded to nanoseconds; sums of steps are not
# An id that moves or grows faster than this has passed to someone else.
JUMP_HEIGHTS = 1.0
JUMP_IMAGES_PER_S = 1.0
JUMP_SIZE_RATIO = 3.0


class Tracks:
    """A table with a row per frame and a column per track.

    A cell holds a box, whether the tracker was confident of it, and perhaps a pose. Outside its
    life a track repeats its first or last cell, and a short gap is interpolated once it has
    closed, so the table has no holes and everyone is resampled in one operation.
    """

    def __init__(self, span: float, max_gap: float, cell_size: int = 5) -> None:
        self._span = max(span, max_gap)
        self._max_gap = max_gap
        self._times = np.empty(0)
        self._cells = np.empty((0, 0, cell_size))
        self._ids: list[str] = []
        self._next_serial = 0
        self.serials = np.empty(0, dtype=int)  # ascending, and never reused as ids are
        self.first_seen = np.empty(0)
        self.last_seen = np.empty(0)

    def update(
        self, now: float, ids: tuple[str, ...], cells: np.ndarray, image_extent: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Add a frame. Returns each box's column, and whether its id was seen recently."""
        self._forget(before=now - self._span)
        # Of the columns that share an id, the latest wins.
        column_of = {self._ids[c]: c for c in np.flatnonzero(self.alive(now))}
        columns = np.array([column_of.get(name, -1) for name in ids], dtype=int)
        known = columns >= 0
        new = ~known
        new[known] = self._jumped(now, columns[known], cells[known], image_extent)

        last_row = self._cells[-1:] if len(self._times) else np.empty((1, 0, cells.shape[1]))
        self._cells = np.concatenate([self._cells, last_row])
        self._times = np.append(self._times, now)
        self._extend(now, columns[~new], cells[~new])
        columns[new] = self._start(now, [ids[i] for i in np.flatnonzero(new)], cells[new])
        return columns, known

    def alive(self, now: float) -> np.ndarray:
        """Which tracks may still be continued."""
        return now - self.last_seen <= self._max_gap + TOLERANCE_S

    def at(self, times: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Cells interpolated at `times`; the two arguments broadcast."""
        row = np.interp(times, self._times, np.arange(len(self._times)))
        before = row.astype(int)
        after = np.minimum(before + 1, len(self._times) - 1)
        start, end = self._cells[before, columns], self._cells[after, columns]
        return start + (row - before)[..., None] * (end - start)

    def _jumped(
        self, now: float, columns: np.ndarray, cells: np.ndarray, image_extent: float
    ) -> np.ndarray:
        if not len(columns):
            return np.empty(0, dtype=bool)
        last = self._cells[-1, columns]
        elapsed = now - self.last_seen[columns]
        reach = JUMP_HEIGHTS * last[:, 3] + JUMP_IMAGES_PER_S * image_extent * elapsed
        moved = np.linalg.norm(cells[:, :2] - last[:, :2], axis=1)
        grew = np.abs(np.log(cells[:, 3] / last[:, 3]))
        return (moved > reach) | (grew > np.log(JUMP_SIZE_RATIO))

    def _extend(self, now: float, columns: np.ndarray, cells: np.ndarray) -> None:
        since = self.last_seen[columns]
        rows = slice(np.searchsorted(self._times, since.min(initial=now), side="right"), None)
        progress = ((self._times[rows, None] - since) / (now - since)).clip(min=0)
        self._cells[rows, columns] += progress[..., None] * (cells - self._cells[-1, columns])
        self.last_seen[columns] = now

    def _start(self, now: float, ids: list[str], cells: np.ndarray) -> np.ndarray:
        count = np.arange(len(ids))
        columns = len(self._ids) + count
        if ids:
            repeated = np.broadcast_to(cells, (len(self._times), *cells.shape))
            self._cells = np.concatenate([self._cells, repeated], axis=1)
            self._ids += ids
            self.serials = np.append(self.serials, self._next_serial + count)
            self._next_serial += len(ids)
            self.first_seen = np.append(self.first_seen, np.full(len(ids), now))
            self.last_seen = np.append(self.last_seen, np.full(len(ids), now))
        return columns

    def _forget(self, before: float) -> None:
        first_row = max(0, int(np.searchsorted(self._times, before)) - 1)
        self._times, self._cells = self._times[first_row:], self._cells[first_row:]
        keep = np.flatnonzero(self.last_seen >= before - TOLERANCE_S)
        if len(keep) < len(self._ids):
            self._cells = self._cells[:, keep]
            self._ids = [self._ids[c] for c in keep]
            self.serials = self.serials[keep]
            self.first_seen, self.last_seen = self.first_seen[keep], self.last_seen[keep]
