"""A tiny folder that is laid out like the benchmarks' public data."""

import numpy as np
from helpers import panning, write_gesture

from aol_ros.common.sizes import ImageSize
from aol_ros.recordings.mp4 import mp4_writer

CALIBRATION = """\
P2: 700 0 620 42 0 700 180 0 0 0 1 0
R_rect 1 0 0 0 1 0 0 0 1
Tr_velo_cam 0 -1 0 0 0 0 -1 -0.08 1 0 0 -0.3
Tr_imu_velo 1 0 0 -0.8 0 1 0 0 0 0 1 -0.8
"""
FPS, FRAMES, PEOPLE = 10, 30, 2
SAMPLES = PEOPLE * (FRAMES - 19)  # each needs 9 frames behind it and 10 ahead
STREAMS = ("bahnhof_gt", "sunnyday_sort", "night_ocsort")
SCENES = ("eth", "univ")


def write_rows(path, rows, delimiter=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))


def write_index(path, columns, rows, camera=(FPS, 320, 240)):
    write_rows(path, [(columns, "fps,width,height"), *((*row, *camera) for row in rows)])


def write_tracks(path, frames=FRAMES, fps=FPS, ids=range(PEOPLE)):
    """People who swing from side to side, which no straight line forecasts well."""
    rows = (
        (frame + 1, name, 60 + 120 * i + 15 * np.sin(2 * frame / fps + i), 80, 40, 100, 1)
        for frame in range(frames)
        for i, name in enumerate(ids)
    )
    write_rows(path, rows)


def write_film(path, frames=FRAMES, fps=FPS):
    path.parent.mkdir(parents=True, exist_ok=True)
    with mp4_writer(path, fps, ImageSize(320, 240)) as video:
        for _, image, _ in panning(frames, size=(320, 240)):
            video.write(image)


def write_drive(folder, places):
    """KITTI's files for a car that goes north at 2 m/s. `places` is (frames, people, 2), in
    metres east and north of its start."""
    labels, boxes = [], []
    for frame, person in np.ndindex(places.shape[:2]):
        east, depth = places[frame, person] - (0, 1.1 + 0.2 * frame)
        left, right = (620 + (700 * (east + side) + 42) / depth for side in (-0.25, 0.25))
        top, bottom = (180 + 700 * below / depth for below in (1.65 - 1.75, 1.65))
        box, body = (left, top, right, bottom), (1.75, 0.5, 0.5, east, 1.65, depth, 0)
        labels.append((frame, person, "Pedestrian", 0, 0, 0, *box, *body))
        boxes.append((frame + 1, person, left, top, right - left, bottom - top, 1))
    latitudes = 49 + np.degrees(0.2 * np.arange(len(places)) / 6378137)
    write_rows(folder / "oxts.txt", ((at, 8.4, 110, 0, 0, np.pi / 2) for at in latitudes), " ")
    write_rows(folder / "label_people.txt", labels, " ")
    write_rows(folder / "gt.csv", boxes)
    write_rows(folder / "tracker_ciwt.csv", (box for box in boxes if box[1] == 0))
    (folder / "calib.txt").write_text(CALIBRATION)


def write_jaad(folder):
    """Each video has 67 frames, so two windows, of two people and of a group."""
    videos = {"video_1": "train", "video_2": "val", "video_3": "test"}
    index = ((*video, 201) for video in videos.items())
    write_index(folder / "index.csv", "video,split,boxes", index, (30, 320, 240))
    labels = list(enumerate(("pedestrian", "people", "ped")))
    tracks = ((video, *label) for video in videos for label in labels)
    write_rows(folder / "tracks.csv", [("video,id,label",), *tracks])
    for video in videos:
        write_tracks(folder / "gt" / f"{video}.csv", 67, 30, range(3))
        write_behaviours(folder / "labels" / f"{video}.csv", 67)
    write_film(folder / "video" / "video_3.mp4", 67, 30)


def write_behaviours(path, frames):
    """The first person sets off and crosses; the others are bystanders."""
    rows = (
        (frame, name, *((int(frame > 30), int(frame > 60)) if name == 0 else (-1, -1)))
        for frame in range(1, frames + 1)
        for name in range(3)
    )
    write_rows(path, [("frame,id,walking,crossing",), *rows])


def write_data(data):
    _write_streams(data)
    _write_sequences(data)
    write_jaad(data / "jaad")
    _write_walks(data / "eth_ucy")
    write_rows(data / "sind" / "index.csv", [("file",), ("../eth_ucy/univ",)])
    write_index(data / "pie" / "index.csv", "video,split,boxes", [("empty", "train", 0)])
    places = ((scene, f"eth_ucy/{scene}.txt", 25) for scene in SCENES)
    write_rows(data / "places.csv", [("name,tracks,fps",), *places])
    _write_clips(data)


def _write_streams(data):
    """One has a video, and one a table of the camera's motion."""
    videos = {"sunnyday_sort": "sunnyday_sort/video.mp4"}
    rows = ((name, f"{name}/tracks.csv", videos.get(name, "")) for name in STREAMS)
    write_index(data / "streams.csv", "name,tracks,video", rows)
    for name in STREAMS:
        write_tracks(data / name / "tracks.csv")
    write_film(data / videos["sunnyday_sort"])
    steps = ((frame + 1, 1, 0, 3 * np.cos(frame / 5), 0, 1, 0) for frame in range(FRAMES))
    write_rows(
        data / "night_ocsort" / "camera_motion.csv", [("frame,a11,a12,tx,a21,a22,ty",), *steps]
    )


def _write_sequences(data):
    for name, sequences in (("mot15", ("ETH-Bahnhof", "TUD-Campus")), ("mot17", ("MOT17-04",))):
        write_index(data / name / "index.csv", "sequence", zip(sequences))
        for sequence in sequences:
            write_tracks(data / name / sequence / "gt.csv")
            write_tracks(data / name / sequence / "det_frcnn.csv", ids=[-1] * PEOPLE)
            write_tracks(data / name / sequence / "tracker_sort.csv", ids=[7])  # misses one
    write_index(data / "kitti" / "index.csv", "sequence", [("0016",), ("0017",)], (10, 1242, 375))
    places = [[(np.sin(frame / 10) + 3, 20), (-2, 16 + frame / 10)] for frame in range(35)]
    for sequence in ("0016", "0017"):
        write_drive(data / "kitti" / sequence, np.array(places))


def _write_walks(folder):
    """In each scene, two people walk an arc for 22 steps, which makes six windows."""
    index = ((scene, scene, 220) for scene in SCENES)
    write_rows(folder / "index.csv", [("file,test_scene,first_val_frame",), *index])
    for radius, scene in enumerate(SCENES, start=10):
        rows = (
            (10 * step, person, *(radius + person) * np.sin(step / 30 + np.array([0, np.pi / 2])))
            for step in range(22)
            for person in range(2)
        )
        write_rows(folder / f"{scene}.txt", rows, "\t")


def _write_clips(data):
    """JHMDB and UT have the same six clips, three of each gesture, which spares extraction."""
    clips = [(f"{kind}{n}.mp4", kind, n) for n in range(3) for kind in ("up", "down")]
    for folder in ("jhmdb21", "ut_interaction"):
        for file, kind, n in clips:
            write_gesture(data / folder / file, kind, n, frames=8)
    roles = [
        (*clip, *("test" if n == split else "train" for split in range(3))) for *clip, n in clips
    ]
    write_rows(data / "jhmdb21" / "index.csv", [("file,label,split,split2,split3",), *roles])
    boxes = ((file, frame, 15, 20, 145, 100) for file, *_ in clips for frame in range(8))
    write_rows(data / "jhmdb21" / "boxes.csv", [("file,frame,x0,y0,x1,y1",), *boxes])

    quiet = [(f"{n}.mp4", "none", n) for n in range(3)]
    for file, kind, n in quiet:
        write_gesture(data / "ut_background" / file, kind, n, frames=8)
    for folder, listed in (("ut_interaction", clips), ("ut_background", quiet)):
        rows = ((*clip, "set1") for clip in listed)
        write_rows(data / folder / "index.csv", [("file,label,group,split",), *rows])
