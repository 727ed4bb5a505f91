"""Times the cores beside the plain way of doing the same work."""

import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from time import perf_counter

import numpy as np

from aol_ros.action.features.sampling import PERIOD_S
from aol_ros.action.model import ActionModel
from aol_ros.action.pedestrians.cues import Cues
from aol_ros.action.pedestrians.labeller import PedestrianLabeller
from aol_ros.action.recipes import PAPER
from aol_ros.action.recognizer import FrameHistory, Recognizer, Tuning
from aol_ros.action.types import Clip
from aol_ros.benchmarks.plaza import SIZE, plaza
from aol_ros.benchmarks.speed.baselines import FullSizeMotion, PapersLoop
from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.geometry.camera_path import Picture
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.pipeline import Pipeline
from aol_ros.trajectory.ensemble.pool import Pool
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.learning.pretraining import harvest
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

PEOPLE, MEMBERS, FPS = 50, 10, 30
ROUNDS, ROUND_S = 7, 0.2
WARM_UP_FRAMES = 3 * FPS  # until as many outcomes are awaited as ever will be
ACTORS, HISTORY_FRAMES = 10, 45


@dataclass(frozen=True)
class Timing:
    work: str
    ours: float
    beside: float
    unit: str = "ms"
    remark: str = ""


def side_by_side(*jobs: Callable[[], object]) -> list[float]:
    """Milliseconds for each. They take turns, so that a machine's moods touch them alike."""
    times = np.zeros((ROUNDS, len(jobs)))
    for turn, index in np.ndindex(times.shape):
        started, calls = perf_counter(), 0
        while calls < 2 or perf_counter() - started < ROUND_S:
            jobs[index]()
            calls += 1
        times[turn, index] = (perf_counter() - started) / calls
    return (1000 * np.median(times, axis=0)).tolist()


def crowd(people: int) -> Iterator[Frame]:
    return Pipeline(size=SIZE).frames(shot.detections for shot in plaza(people, FPS))


def fill(pool: Pool) -> Pool:
    """With members that all differ."""
    for place in range(pool.size, pool.capacity):
        pool.copy_master(place)
        for weights in pool.member(place).values():
            weights *= 1 + 0.001 * place
    return pool


def full_forecaster(name: str = "motion", members: int = MEMBERS) -> Forecaster:
    forecaster = Forecaster(load_network(name), ForecasterSettings(pool_size=members))
    fill(forecaster.ensemble.pool)
    forecaster.ensemble.shares = np.pad(forecaster.ensemble.shares, (0, members - 2))
    return forecaster


def pools() -> Iterator[Timing]:
    windows = harvest(islice(crowd(PEOPLE), WARM_UP_FRAMES)).windows[-PEOPLE:]
    pool = fill(Pool(load_network("lstm"), MEMBERS))
    loop = PapersLoop([pool.member(place) for place in range(MEMBERS)])
    difference = np.abs(pool.offsets(windows) - loop(windows)).max() * max(SIZE)
    looped, batched, step = side_by_side(
        lambda: loop(windows), lambda: pool.offsets(windows), _stepping(PEOPLE, MEMBERS)[0]
    )
    yield Timing(
        "LSTM pool / the paper's loop", batched, looped, remark=f"{difference:.0e} px apart"
    )
    yield Timing("whole step / the paper's loop", step, looped)


def scaling() -> Iterator[Timing]:
    sizes = {
        "": (PEOPLE, MEMBERS),
        "500 people / 50": (500, MEMBERS),
        "pool of 100 / 10": (PEOPLE, 100),
    }
    steps, memory = zip(*(_stepping(*size) for size in sizes.values()), strict=True)
    times = side_by_side(*steps)
    for name, time, held in list(zip(sizes, times, memory, strict=True))[1:]:
        yield Timing(f"step, {name}", time, times[0])
        yield Timing(f"memory, {name}", held, memory[0], "MB")


def pedestrian_labels() -> Timing:
    """With boxes, metres and `crossing`, which is the most work."""
    inputs = (new for shot in plaza(PEOPLE, FPS) for new in shot.inputs())
    seen = islice(Pipeline().run(inputs, People), WARM_UP_FRAMES)
    frames = cycle([replace(Cues.of(people), faces_ahead=True) for people in seen])
    labeller = PedestrianLabeller()
    (time,) = side_by_side(lambda: labeller.step(next(frames)))
    return Timing("pedestrian labels / a frame", time, 1000 / FPS)


def actions() -> Iterator[Timing]:
    yield pedestrian_labels()
    model = ActionModel.load()
    paper = Recognizer(PAPER, model.layout.parts, model.classes).eval()
    paper.tuning = Tuning(memory=3, lookahead=3)  # untrained, which takes no less time
    length = sum(part.length for part in model.layout.parts)
    features = np.random.default_rng(0).random((HISTORY_FRAMES, length), dtype=np.float32)
    clip = Clip(np.arange(HISTORY_FRAMES), HISTORY_FRAMES, 1 / PERIOD_S, features)
    for name, recognizer in (("shipped", model.scene), ("paper's", paper)):
        young, old = (_updating(recognizer, features, n) for n in (2 * HISTORY_FRAMES, 600))
        times = side_by_side(young, old, partial(_rerun, recognizer, clip))
        remark = f"{times[1]:.1f} ms after 40 s more"
        yield Timing(f"{name} action model / rerun 3 s", times[0], times[2], remark=remark)


def camera_motion(images: Sequence[np.ndarray]) -> Iterator[Timing]:
    def estimating(estimator: MotionEstimator) -> Callable[[], object]:
        there_and_back = enumerate(cycle([*images, *images[-2:0:-1]]))
        pictures = (Picture(index * 10**7, image) for index, image in there_and_back)
        return lambda: estimator.measure(next(pictures), np.empty((0, 4)), 0)

    times = side_by_side(estimating(MotionEstimator()), estimating(FullSizeMotion()))
    yield Timing("camera motion / full size", times[0], times[1])


def _stepping(people: int, members: int) -> tuple[Callable[[], object], float]:
    """A forecaster's next step, and the megabytes that it holds at most."""
    loop = enumerate(cycle(list(islice(crowd(people), 40 * FPS))))
    frames = (replace(frame, time=index / FPS) for index, frame in loop)
    tracemalloc.start()
    forecaster = full_forecaster(members=members)

    def step() -> None:
        forecaster.predict(next(frames))
        forecaster.learn()

    for _ in range(WARM_UP_FRAMES):
        step()
        forecaster.master.train()
    arrays = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    tensors = sum(each.nbytes for each in forecaster.ensemble.pool.weights.values())
    return step, (arrays + tensors) / 1e6


def _rerun(recognizer: Recognizer, clip: Clip) -> None:
    for _ in range(ACTORS):
        recognizer.probabilities(clip, [clip.length])


def _updating(recognizer: Recognizer, features: np.ndarray, frames: int) -> Callable[[], object]:
    subjects, times = [FrameHistory() for _ in range(ACTORS)], iter(np.arange(10**6) * PERIOD_S)

    def update() -> np.ndarray:
        return recognizer.update(subjects, next(times), features[:ACTORS])

    for _ in range(frames):
        update()
    return update
