"""What `aol demo` and `aol benchmark live` share: a run through the real nodes, and its report."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from aol_ros.cli.support.progress import progress
from aol_ros.common.sizes import ImageSize
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.live.playback import READY, run_live
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.bags.recording import BagRecording
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.mp4 import mp4_writer, staged_mp4
from aol_ros.recordings.shots import Shot
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings


def play_and_score(
    shots: Iterable[Shot], count: int, fps: float, size: ImageSize, out: Path, rviz: bool = False
) -> None:
    nodes = [name for name in READY if name != "features"]  # the default labels need none
    with (
        staged_mp4(out) as draft,
        mp4_writer(draft, fps, size) as video,
        TemporaryDirectory() as folder,
    ):
        bag = Path(folder, "bag")
        write_bag(bag, progress(shots, "Recording", "frame", count), size)
        frames = list(Pipeline().frames(BagRecording(bag)))
        answers, labels = run_live(bag, frames, video, nodes, rviz)

    with_people = sum(bool(forecasts.ids) for _, forecasts in answers)
    rounds = max((forecasts.training_rounds for _, forecasts in answers), default=0)
    print(f"\nAnswered {len(answers)} of {len(frames)} messages, {with_people} with forecasts.")
    print(f"The master trained {rounds} rounds meanwhile.")
    if labels:
        shares = (f"{name} {count / labels.total():.0%}" for name, count in labels.most_common(4))
        print(f"The action node gave {labels.total()} labels: {', '.join(shares)}.")
    truth = GroundTruth(frames)
    if live := truth.score(answers):
        errors = {"constant velocity": live.line_error}
        for name, frozen in (("frozen network", True), ("AOL, offline", False)):
            forecaster = Forecaster(load_network(), ForecasterSettings(frozen=frozen))
            if offline := truth.score(forecaster.replay(frames)):
                errors[name] = offline.error
        print(f"\nMean error over the next second, in {live.samples} forecasts:")
        for name, error in {**errors, "AOL, live": live.error}.items():
            print(f"  {name:18} {error:6.2f} px  {error / live.line_error:5.2f}x")
    else:
        print("Nobody was in view for the 2 s that a score needs.")
    print(f"\nOverlay video: {out}")
