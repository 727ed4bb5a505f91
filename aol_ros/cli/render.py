"""aol render"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.support.options import add_settings, names_of, read_settings, refuse_unused
from aol_ros.cli.support.recordings import (
    IN_PIXELS,
    add_recordings,
    make_pipeline,
    open_recordings,
    print_remarks,
    progress_through,
    refuse_unused_forecasting,
    remarks,
    unlearned,
)
from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.display.film.montage import Montage
from aol_ros.display.film.pairing import ImagePairing
from aol_ros.display.film.situations import situations
from aol_ros.people.settings import GroundSettings
from aol_ros.recordings.mp4 import mp4_writer, staged_mp4
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.recordings.tracks.position_rows import PositionRecording
from aol_ros.trajectory.settings import ForecasterSettings

USUAL_FPS = 30  # for the video's header; each frame has its own time


def configure(parser: ArgumentParser) -> None:
    add_recordings(parser, 1)
    parser.add_argument("--out", type=Path, required=True, metavar="MP4")
    text = "add a view from above, with the forecasts in metres"
    parser.add_argument("--ground", action="store_true", help=text)
    add_settings(parser, GroundSettings, "for metres, which a calibrated bag's labels use too")
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings, (path,) = read_settings(options, ForecasterSettings), options.inputs
    # With --ground, a bag is forecast both in pixels and in metres.
    others = Namespace(**{k: v for k, v in vars(options).items() if k not in IN_PIXELS})
    refuse_unused_forecasting(others, options.ground)
    (recording,) = open_recordings(options, options.ground, labels=True, pictures=True)
    if isinstance(recording, MotRecording):
        refuse_unused(options, names_of(GroundSettings), "with tracks that have no calibration")
    if isinstance(recording, PositionRecording):
        refuse_unused_forecasting(options, metres=True)
    pipeline, pairing = make_pipeline(options, metres=True), ImagePairing()
    inputs = [path, options.video, Path(settings.weights), Path(settings.ground_weights)]
    with staged_mp4(options.out, inputs) as draft:
        # Imported last, so that bad input is refused without waiting for torch.
        from aol_ros.action.pedestrians.labeller import PedestrianLabeller
        from aol_ros.trajectory.forecaster import load_forecasters

        spaces = ["image", "ground"] if options.ground else ["image"]
        pipeline.forecasters = load_forecasters(settings, spaces)
        pipeline.labeller = PedestrianLabeller()
        results = pipeline.play(pairing.keep_images(progress_through(recording, "Rendering")))
        pairs = pairing.pair(situations(pipeline, results))
        montage, pairs = Montage.for_pairs(pairs, options.ground)
        count, has_boxes = 0, False
        with mp4_writer(draft, USUAL_FPS, montage.size) as video:
            for situation, picture in pairs:
                time_ns = round(situation.people.time * NS_PER_S)
                video.write(montage.draw(situation, picture), time_ns)
                has_boxes |= situation.pixels is not None
                if answer := situation.metres if options.ground else situation.pixels:
                    count += len(answer.forecasts.ids)
        if options.ground and not has_boxes:
            refuse_unused_forecasting(options, metres=True)
        notices = remarks(recording, pipeline, options.ground)
        if not video.frames or (notices and not count):
            causes = "; ".join(notices) or "it has no frames"
            raise InputError(f"{path}: nothing could be forecast: {causes}")
    space = "image" if has_boxes else "ground"
    notices += unlearned(pipeline, space, settings.frozen, pipeline.forecasters[space].only_unsure)
    print_remarks(path, notices + pairing.remarks)
    print(f"Wrote {options.out}: {video.frames} frames of {montage.size}", file=sys.stderr)
