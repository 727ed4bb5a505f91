import av
import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image

from aol_ros.messages.image_headers import picture_size
from aol_ros.messages.images import to_pixels

WIDTH, HEIGHT = 96, 48
COLOURS = np.array([[[220, 40, 30], [30, 200, 40]], [[40, 30, 210], [150, 150, 150]]], np.uint8)
PICTURE = cv2.resize(COLOURS, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
GREYS = cv2.cvtColor(COLOURS, cv2.COLOR_BGR2GRAY)[..., None]


def message(encoding, samples, padding=0, **fields):
    rows = np.ascontiguousarray(samples).view(np.uint8).reshape(len(samples), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    facts = {"width": WIDTH, "height": HEIGHT, "step": rows.shape[1]} | fields
    return Image(encoding=encoding, data=rows.tobytes(), **facts)


def assert_shows(image, colours=COLOURS, within=3):
    pixels = to_pixels(image)
    assert (pixels.shape, pixels.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
    assert picture_size(image) == (WIDTH, HEIGHT)
    middles = pixels[HEIGHT // 4 :: HEIGHT // 2, WIDTH // 4 :: WIDTH // 2]
    assert np.abs(middles.astype(int) - colours).max() <= within


def planes(name):
    """As FFmpeg lays that format out."""
    frame = av.VideoFrame.from_ndarray(PICTURE, "bgr24").reformat(format=name)
    return [np.frombuffer(each, np.uint8).reshape(each.height, -1) for each in frame.planes]


def mosaic(pattern):
    channels = np.tile(np.reshape(["bgr".index(c) for c in pattern], (2, 2)), (24, 48))
    return np.take_along_axis(PICTURE, channels[..., None], 2)[..., 0]


@pytest.mark.parametrize("order", ["bgr", "rgb", "bgra", "rgba"])
def test_colour_in_every_order_depth_and_byte_order(order):
    samples = np.dstack([PICTURE, GREY])[..., ["bgra".index(name) for name in order]]
    assert_shows(message(f"{order}8", samples, padding=5), within=0)
    deep = samples.astype(int) * 256 + 17
    assert_shows(message(f"{order}16", deep.astype("<u2")), within=0)
    assert_shows(message(f"{order}16", deep.astype(">u2"), is_bigendian=1), within=0)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns_raw_and_compressed(pattern):
    assert_shows(message(f"bayer_{pattern}8", mosaic(pattern)))
    assert_shows(message(f"bayer_{pattern}16", mosaic(pattern).astype("u2") * 16))
    data = cv2.imencode(".png", mosaic(pattern))[1].tobytes()
    assert_shows(CompressedImage(format=f"bayer_{pattern}8; png compressed ", data=data))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("uyvy", "uyvy422"), ("yuv422", "uyvy422"), ("yvyu", "yvyu422")),
        *(("yuyv", "yuyv422"), ("yuv422_yuy2", "yuyv422"), ("YUYV", "yuyv422")),
    ],
)
def test_packed_yuv(encoding, name):
    assert_shows(message(encoding, planes(name)[0][:, : 2 * WIDTH], padding=8))


@pytest.mark.parametrize("padding", [0, 32])
@pytest.mark.parametrize("name", ["nv12", "nv21", "nv24", "yuv420p"])
def test_planar_yuv(name, padding):
    widths = {"nv24": (1, 2), "yuv420p": (1, 0.5, 0.5)}.get(name, (1, 1))
    data = b"".join(
        np.pad(plane[:, : int(share * WIDTH)], ((0, 0), (0, int(share * padding)))).tobytes()
        for plane, share in zip(planes(name), widths, strict=True)
    )
    encoding = name.replace("yuv420p", "i420")
    # Drivers differ in whether `step` or `height` counts the chroma.
    shapes = [(WIDTH + padding, HEIGHT), (len(data) // HEIGHT, HEIGHT)]
    shapes += [(WIDTH, len(data) // WIDTH)] * (not padding)
    for step, height in shapes:
        assert_shows(Image(encoding=encoding, width=WIDTH, height=height, step=step, data=data))


@pytest.mark.parametrize(
    ("encoding", "kind", "scale"),
    [
        *(("mono8", "u1", 1), ("8UC1", "u1", 1), ("mono16", "u2", 256), ("mono16", "u2", 4)),
        *(("16UC1", "u2", 16), ("16SC1", "i2", 4), ("32FC1", "f4", 1 / 255), ("64FC1", "f8", 1)),
    ],
)
def test_grey_fills_the_bytes_whatever_the_sensors_bits(encoding, kind, scale):
    assert_shows(message(encoding, (GREY.astype(float) * scale).astype(kind)), GREYS, within=1)


def test_opencv_types_are_bgr_and_a_missing_step_is_the_rows():
    assert_shows(message("8UC3", PICTURE, step=0), within=0)
    assert_shows(message("8UC4", np.dstack([PICTURE, GREY])), within=0)
    assert_shows(message("32FC3", PICTURE.astype("f4") / 255), within=1)


def test_a_thermal_image_gets_contrast():
    pixels = to_pixels(message("mono16", 29_000 + GREY.astype("u2")))
    assert pixels.min() == 0
    assert pixels.max() > 250


def test_compressed_images():
    def packed(suffix, samples):
        return cv2.imencode(suffix, np.ascontiguousarray(samples))[1].tobytes()

    jpeg = packed(".jpg", PICTURE)
    assert_shows(CompressedImage(format="rgb8; jpeg compressed bgr8", data=jpeg))
    assert_shows(Image(encoding="mjpeg", data=jpeg))
    swapped = packed(".jpg", PICTURE[..., ::-1])
    assert_shows(CompressedImage(format="rgb8; jpeg compressed rgb8", data=swapped))
    assert_shows(CompressedImage(format="png", data=packed(".png", GREY.astype("u2") * 4)), GREYS)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (message("32FC2", GREY), "'32FC2' is not one of a picture"),
        (message("rgb8", GREY), "too few bytes for 96x48 of rgb8"),
        (message("nv12", GREY[:40]), "too few bytes"),
        (Image(encoding="rgb8"), "empty"),
        (CompressedImage(format="h264", data=b"\0\0\0\1g"), "its format is 'h264'"),
    ],
)
def test_an_unreadable_image_names_the_cause(image, cause):
    with pytest.raises(ValueError, match=cause):
        to_pixels(image)
