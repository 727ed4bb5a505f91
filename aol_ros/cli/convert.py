"""aol convert"""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.support.options import add_camera, positive, refuse_unused
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.recordings import print_remarks
from aol_ros.cli.support.tracks import add_box_format, open_tracks, refuse_unused_by_tracks
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.geometry.lens import Lens
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.shots import CAMERA
from aol_ros.recordings.tracks import kitti_labels
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.video import open_footage

WIDEST_DEGREES = 150


def configure(parser: ArgumentParser) -> None:
    text = "a tracker's file or folder, or KITTI tracking labels"
    parser.add_argument("tracks", type=Path, metavar="TRACKS", help=text)
    add_camera(parser)
    add_box_format(parser)
    text = "the classes that are people; only these go into the bag (default: as the file shows)"
    parser.add_argument("--classes", nargs="+", default=SUPPRESS, metavar="NAME", help=text)
    parser.add_argument("--oxts", type=Path, metavar="FILE", help="KITTI's poses, for /tf")
    parser.add_argument("--calib", type=Path, metavar="FILE", help="KITTI's calibration")
    text = "without --calib: the view's width, for an ideal lens, so that the bag gives metres"
    parser.add_argument("--fov", type=positive, metavar="DEGREES", help=text)
    parser.add_argument("--out", type=Path, required=True, metavar="BAG", help="a new folder")
    parser.add_argument("--storage", choices=("mcap", "sqlite3"), default="mcap")


def run(options: Namespace) -> None:
    if options.out.exists():
        raise InputError(f"{options.out}: exists already; choose another name or remove it")
    if bool(options.oxts) != bool(options.calib):
        raise InputError("--oxts and --calib go together")
    if options.calib:
        refuse_unused(options, ["fov"], "with --calib")
    if options.fov and options.fov >= WIDEST_DEGREES:
        raise InputError(f"--fov must be under {WIDEST_DEGREES} degrees; calibrate a wider lens")
    drive = KittiDrive(options.oxts, options.calib) if options.oxts else None
    video = open_footage(options.video) if options.video else None
    fps = options.fps or (kitti_labels.FPS if drive else None)
    tracks = open_tracks(options.tracks, options, fps, video)
    refuse_unused_by_tracks(options, [tracks])
    total = max(len(tracks), video.stated_frames if video else 0)
    with staged(options.out) as draft:
        shots = progress(tracks.shots(drive), "Converting", "frame", total)
        if options.fov:
            lens = Lens.ideal(CAMERA, tracks.size, options.fov)
            shots = (shot._replace(lens=lens) for shot in shots)
        write_bag(draft, shots, tracks.size, options.storage)
    print_remarks(options.tracks, tracks.remarks)
    print(f"Wrote {options.out}: {total} frames of {tracks.size} at {tracks.fps:g} Hz")
