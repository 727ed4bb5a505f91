"""Tells the sensors on one topic apart by the frames that their messages name."""

MAX_SOURCES = 8


class SourceNames:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._repeated = False

    def __call__(self, frame_id: str) -> str:
        """The frame's own name, for as many sensors as a topic may have."""
        if frame_id in self._names:
            self._repeated = True
        elif frame_id and len(self._names) < MAX_SOURCES:
            self._names.append(frame_id)
        elif frame_id:
            # Some detectors count their messages in `frame_id`. Those are from one sensor.
            return "another sensor" if self._repeated else self._names[0]
        return frame_id
