"""The recent past of everyone in view, readable at any time between frames."""

from collections import deque
from collections.abc import Hashable, Sequence
from itertools import compress

import numpy as np

from aol_ros.common.clock import ROUNDING_S
from aol_ros.common.sizes import MAX_PEOPLE

MAX_TRACKS = 2 * MAX_PEOPLE  # against a tracker that invents new ids in every frame

LONGEST_GAP_S = 1.5
GAP_PERIODS = 1.5  # a gap is never shorter than this many of a slow detector's periods


class Tracks:
    """A table with a row per frame and a column per track.

    A cell holds a state, whether it is confident, and whatever else its space needs. Outside its
    life a track repeats its first or last cell, and a short gap is interpolated once it has
    closed, so the table has no holes and everyone is resampled in one operation.
    """

    def __init__(
        self, span: float, max_gap: float, cell_size: int, confident: int, bridged_gap: float = 0.0
    ) -> None:
        """A gap of up to `bridged_gap` is interpolated too, but column `confident` is 0 there."""
        self._span = max(span, max_gap)
        self._max_gap = self._gap = max_gap
        self._bridged_gap, self._confident = bridged_gap, confident
        self._periods: deque[float] = deque(maxlen=3)
        self._times = np.empty(0)
        self._cells = np.empty((0, 0, cell_size))
        self._keys: list[Hashable] = []
        self._next_serial = 0
        self.serials = np.empty(0, dtype=int)  # ascending, and never reused as keys may be
        self.first_seen = np.empty(0)
        self.last_seen = np.empty(0)

    def update(
        self,
        now: float,
        keys: Sequence[Hashable],
        cells: np.ndarray,
        restart: np.ndarray | bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Add a frame, or revise the last. Returns each key's column, and whether it is known.

        The tracks in `restart` begin again, since their key now belongs to someone else.
        """
        if is_later := not len(self._times) or now > self._times[-1]:
            self._periods.extend((now - self._times[-1:]).tolist())
            usual = GAP_PERIODS * min(self._periods, default=0)
            self._gap = max(self._max_gap, min(usual, LONGEST_GAP_S))
        self._forget(before=now - self._span)
        columns = self.columns_of(keys, now)
        known = columns >= 0
        new = ~known | restart
        if is_later:
            last_row = self._cells[-1:] if len(self._times) else np.empty((1, 0, cells.shape[1]))
            self._cells = np.concatenate([self._cells, last_row])
            self._times = np.append(self._times, now)
        else:
            known[known] = self.first_seen[columns[known]] < now
            new |= ~known
        self._extend(now, columns[~new], cells[~new])
        if new.any():
            columns[new] = self._start(now, list(compress(keys, new)), cells[new])
        return columns, known

    def columns_of(self, keys: Sequence[Hashable], now: float) -> np.ndarray:
        """-1 for a key whose track has ended. Of the columns that share a key, the latest wins."""
        column_of = {self._keys[c]: c for c in np.flatnonzero(self.alive(now)).tolist()}
        return np.array([column_of.get(key, -1) for key in keys], dtype=int)

    @property
    def start(self) -> float:
        """The time of the oldest row."""
        return self._times[0] if len(self._times) else np.inf

    def alive(self, now: float) -> np.ndarray:
        """Which tracks may still be continued."""
        return now - self.last_seen <= max(self._gap, self._bridged_gap) + ROUNDING_S

    def at(self, times: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Cells interpolated at `times`; the two arguments broadcast."""
        before, after, share = self._rows_around(times)
        _, count, size = self._cells.shape
        cells = self._cells.reshape(-1, size)
        start, end = (cells.take(rows * count + columns, axis=0) for rows in (before, after))
        return start + share[..., None] * (end - start)

    def resample(self, times: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        """Cells (columns, times, cell size), all at the same times."""
        if not len(self._times):
            return np.empty((0, len(times), self._cells.shape[2]))
        before, after, share = self._rows_around(times)
        start, end = (self._cells.take(rows, axis=0) for rows in (before, after))
        return (start + share[:, None, None] * (end - start)).swapaxes(0, 1)[columns]

    def seconds_seen(self, times: np.ndarray) -> np.ndarray:
        """For how long each track existed in the step up to each of these times."""
        lived = np.minimum(np.maximum(times, self.first_seen[:, None]), self.last_seen[:, None])
        seconds = np.zeros_like(lived)
        seconds[:, 1:] = lived[:, 1:] - lived[:, :-1]
        return seconds

    def _rows_around(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        row = np.interp(times, self._times, np.arange(len(self._times))) if len(times) else times
        before = row.astype(int)
        return before, np.minimum(before + 1, len(self._times) - 1), row - before

    def _extend(self, now: float, columns: np.ndarray, cells: np.ndarray) -> None:
        since = np.minimum(self.last_seen[columns], now - ROUNDING_S)
        self.last_seen[columns] = now
        rows = slice(self._times.searchsorted(earliest := since.min(initial=now), "right"), None)
        if rows.start >= len(self._times) - 1 and now - earliest <= self._gap:  # nobody was missed
            self._cells[-1, columns] = cells
            return
        progress = ((self._times[rows, None] - since) / (now - since)).clip(min=0)
        self._cells[rows, columns] += progress[..., None] * (cells - self._cells[-1, columns])
        if self._bridged_gap and (long := now - since > self._gap + ROUNDING_S).any():
            self._cells[rows, columns, self._confident] *= ~long | (progress == 0) | (progress >= 1)

    def _start(self, now: float, keys: list[Hashable], cells: np.ndarray) -> np.ndarray:
        count = np.arange(len(keys))
        columns = len(self._keys) + count
        repeated = np.broadcast_to(cells, (len(self._times), *cells.shape))
        self._cells = np.concatenate([self._cells, repeated], axis=1)
        self._keys += keys
        self.serials = np.append(self.serials, self._next_serial + count)
        self._next_serial += len(keys)
        self.first_seen = np.append(self.first_seen, np.full(len(keys), now))
        self.last_seen = np.append(self.last_seen, np.full(len(keys), now))
        return columns

    def _forget(self, before: float) -> None:
        first_row = max(0, int(np.searchsorted(self._times, before)) - 1)
        self._times, self._cells = self._times[first_row:], self._cells[first_row:]
        keep = np.flatnonzero(self.last_seen >= before - ROUNDING_S)
        if len(keep) > MAX_TRACKS:
            keep = np.sort(np.argsort(self.last_seen)[-MAX_TRACKS:])
        if len(keep) < len(self._keys):
            self._cells = self._cells.take(keep, axis=1)
            self._keys = [self._keys[c] for c in keep]
            self.serials = self.serials[keep]
            self.first_seen, self.last_seen = self.first_seen[keep], self.last_seen[keep]
