"""Gathers what the pipeline knew at each stamp of a recording."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from aol_ros.display.captions import describe
from aol_ros.display.robot_view import RobotView, find_robot
from aol_ros.people.people import People
from aol_ros.pipeline import InMetres, InPixels, Labelled, Pipeline, Result

LIFETIME_S = 1.0  # of one topic's answer, while only another topic's messages come
SIGHT_M = 100.0  # the camera's view is drawn this far, which is past the edge of the picture


@dataclass(frozen=True)
class Situation:
    people: People
    captions: dict[str, str] = field(default_factory=dict)
    pixels: InPixels | None = None
    metres: InMetres | None = None
    robot: RobotView | None = None  # with `metres`
    size_known: bool = True  # False if the size that the boxes refer to is only a guess

    @property
    def image_stamp_ns(self) -> int:
        return self.pixels.frame.detections.stamp_ns if self.pixels else self.people.stamp_ns


def situations(pipeline: Pipeline, results: Iterable[Result]) -> Iterator[Situation]:
    """One for each stamp. Where boxes and depth share one, the later answer has used both."""
    held: Situation | None = None
    for new in _after_each_message(pipeline, results):
        if held and held.people.time != new.people.time:
            yield held
        held = new if new.pixels or new.metres else None
    if held:
        yield held


def _after_each_message(pipeline: Pipeline, results: Iterable[Result]) -> Iterator[Situation]:
    boxes = pixels = metres = robot = None
    boxed_at = 0.0
    for result in results:
        if isinstance(result, InPixels) and not result.frame.skipped:
            boxes = result
        elif isinstance(result, InMetres):
            metres, robot = result, _find_robot(pipeline, result.people)
        elif isinstance(result, Labelled):
            people = result.people
            if boxes:
                pixels, boxed_at = _with_ids_of(people, boxes), people.time
                boxes = None
            if people.time - boxed_at > LIFETIME_S:
                pixels = None
            if metres and people.time - metres.people.time > LIFETIME_S:
                metres = robot = None
            captions = {a.id: describe(a.label, a.confidence, a.crossing) for a in result.labels}
            size_known = pipeline.perception.cameras.size is not None
            yield Situation(people, captions, pixels, metres, robot, size_known)


def _with_ids_of(people: People, answer: InPixels) -> InPixels:
    """Someone whom depth showed first may have another id than their box."""
    rows = people.rows[people.has_box]
    names = dict(zip(rows["box_id"].tolist(), rows["id"].tolist(), strict=True))
    frame, forecasts = answer
    boxed, forecast = (
        tuple(names.get(name, name) for name in each.ids) for each in (frame.detections, forecasts)
    )
    frame = replace(frame, detections=replace(frame.detections, ids=boxed))
    return InPixels(frame, replace(forecasts, ids=forecast))


def _find_robot(pipeline: Pipeline, people: People) -> RobotView:
    assert people.ground
    robot, cameras = pipeline.perception.robot, pipeline.perception.cameras
    lenses = [camera.lens for camera in cameras.all if camera.lens]
    bases = [base.lstrip("/") for base in robot.settings.base_frames]
    return find_robot(robot.transforms, lenses, people.ground, people.stamp_ns, bases, SIGHT_M)
