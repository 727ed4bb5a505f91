"""The part of ROS's cv_bridge that aol_ros uses, for machines without ROS."""

import cv2
import numpy as np
from sensor_msgs.msg import Image

# Channels, and the conversion to BGR. OpenCV names a Bayer pattern by its second row.
LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
ENCODINGS = {
    **{f"{name}{8 * size}": (size, *LAYOUTS[name]) for name in LAYOUTS for size in (1, 2)},
    "yuv422": (1, 2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (1, 2, cv2.COLOR_YUV2BGR_YUY2),
}


class CvBridgeError(TypeError):
    pass


class CvBridge:
    def imgmsg_to_cv2(self, img_msg: Image, desired_encoding: str) -> np.ndarray:
        if desired_encoding != "bgr8" or img_msg.encoding not in ENCODINGS:
            raise CvBridgeError(f"cannot convert [{img_msg.encoding}] to [{desired_encoding}]")
        size, channels, conversion = ENCODINGS[img_msg.encoding]
        image: np.ndarray = np.ndarray(
            shape=(img_msg.height, img_msg.width, channels),
            dtype=f"{'>' if img_msg.is_bigendian else '<'}u{size}",
            buffer=img_msg.data,
            strides=(img_msg.step, channels * size, size),
        )
        if size == 2:
            image = (image >> 8).astype(np.uint8)
        return (
            np.ascontiguousarray(image) if conversion is None else cv2.cvtColor(image, conversion)
        )

    def cv2_to_imgmsg(self, cvim: np.ndarray, encoding: str) -> Image:
        height, width = cvim.shape[:2]
        message = Image(height=height, width=width, encoding=encoding, step=cvim[0].nbytes)
        message.data.frombytes(cvim.tobytes())
        return message
