import cv2
import numpy as np
import pytest
from helpers import SIZE, frames_of

from aol_ros.common.errors import InputError
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.recordings.video import open_footage

CLEAN = (
    "1,7,10.5,20,30,60,0.9,-1,-1,-1\n3,0,50,20,30,60,0.8,-1,-1,-1\n3,7,11.5,20,30,60,0.7,-1,-1,-1\n"
)
ROWS = [[1, 7, 10.5, 20, 30, 60, 0.9], [3, 0, 50, 20, 30, 60, 0.8], [3, 7, 11.5, 20, 30, 60, 0.7]]
SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "spaces": CLEAN.replace(",", "  "),
    "padded": CLEAN.replace(",", ", ").replace("\n", ",\n\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "header": "Tracks\nframe,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + CLEAN,
    "scientific": CLEAN.replace("1,7,10.5", "1.0e+00,7.0,1.05e1"),
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "numbered by pandas": "0,1,2,3,4,5,6,7,8,9\n" + CLEAN,
    "a short header": "frame,id,x,y,w,h\n" + CLEAN,
    "a long header": "frame,id,left,top,w,h,conf,x,y,z\n" + CLEAN.replace(",-1", ""),
    "corners in a comment": "# frame id x1 y1 x2 y2 score\n"
    + "".join(f"{n} {i} {x} {y} {x + w} {y + h} {s}\n" for n, i, x, y, w, h, s in ROWS),
    "centres by name": ",Track ID,cy (px),cx (px),h,w,file,conf,Frame\n"
    + "".join(
        f"0,{i},{y + h / 2},{x + w / 2},{h},{w},a b,{s},{n}\n" for n, i, x, y, w, h, s in ROWS
    ),
    "unsorted": "".join(reversed(CLEAN.splitlines(keepends=True))),
}


def read_rows(path):
    return MotRecording(path, 10, SIZE).rows


@pytest.fixture
def save(tmp_path):
    def write(text, name="tracks.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_usual_form_reads_the_same(save, form):
    assert read_rows(save(SAVED_AS[form])).tolist() == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no boxes"),
        (CLEAN + "4,7,11", "line 4: only 3"),
        (CLEAN + "4,7,11,20,30,6", "line 4: 6 columns, where the first row has 10"),
        (CLEAN.replace("10.5", "ten"), "line 1: 'ten' in column 3"),
        (CLEAN.replace("3,0", "3,7"), "line 3: id 7 appears twice in frame 3"),
        (CLEAN.replace("1,7", "1,-2"), "line 1: id -2 is not"),
        (CLEAN.replace("3,0", "0.1,0"), "line 2: frame 0.1"),
        ("frame,id,x1,y1,area,ratio\n1,1,5,5,9,9", "the header reads"),
        ("Title\n\n# note\n" + CLEAN.replace("\n", "\n\n") + "4,7", "line 10: only 2"),
    ],
)
def test_what_cannot_be_read_is_named(save, text, cause):
    with pytest.raises(InputError, match=f"tracks.txt.*{cause}"):
        read_rows(save(text))


def test_a_box_without_a_confidence_is_trusted(save):
    assert read_rows(save("1,1,0,0,5,5"))[0, 6] == np.inf
    assert read_rows(save("1,1,0,0,5,5,-1,-1,-1,-1"))[0, 6] == np.inf


def test_ground_truth_leaves_out_ignored_rows_and_other_classes(save):
    text = "1,1,0,0,5,5,1,1,0.8\n1,2,0,0,5,5,0,1,1\n1,3,0,0,5,5,1,3,1\n"
    assert read_rows(save(text, "gt.txt"))[:, 1].tolist() == [1]


def test_frames_are_timed_centred_and_complete(save):
    save("[Sequence]\nframeRate=10\nimWidth=640\nimHeight=480\n", "seqinfo.ini")
    frames = frames_of(MotRecording(save(CLEAN)))
    assert [(f.number, f.detections.ids) for f in frames] == [(1, ("7",)), (2, ()), (3, ("0", "7"))]
    assert frames[2].detections.stamp_ns - frames[0].detections.stamp_ns == 200_000_000
    assert frames[0].detections.boxes.tolist() == [[25.5, 50, 30, 60]]
    assert frames[0].size == (640, 480)


def test_rows_without_ids_are_tracked_in_whatever_order_they_come(save):
    rows = [f"{f},-1,{x + 3 * f},20,30,60,0.9,-1,-1,-1" for f in (1, 2, 3) for x in (10, 200)]
    for text in ("\n".join(rows), "\n".join(reversed(rows))):
        assert [f.detections.ids for f in frames_of(MotRecording(save(text), 10, SIZE))] == [
            ("1", "2")
        ] * 3


def test_a_folder_of_pictures_serves_as_the_video(tmp_path):
    for number in (9, 10, 11):
        cv2.imwrite(str(tmp_path / f"{number}.PNG"), np.full((48, 64, 3), number, np.uint8))
    (tmp_path / "._9.png").write_text("what macOS leaves")
    footage = open_footage(tmp_path)
    assert (footage.size, [image[0, 0, 0] for image in footage]) == ((64, 48), [9, 10, 11])
    (tmp_path / "10.PNG").unlink()
    with pytest.raises(InputError, match="11.PNG is not the frame after 9.PNG"):
        open_footage(tmp_path)
