# depthai-ros 2 with MobileNet-SSD, as it starts by default. For version 3, see depthai_v3.yaml.
# Launch with detections:=/oak/nn/spatial_detections and camera_info:=/oak/rgb/camera_info.
# With the driver's camera.i_nn_type at rgb, the topic is /oak/nn/detections, which has no depth.
/**:
  ros__parameters:
    # For a YOLO model, this is "0".
    classes: ["15"]
    # Each box's id is only its class label.
    ignore_ids: true
    # The network's input, which is the middle of the image. For the driver's YOLO, it is 416 by 416.
    # With i_keep_preview_aspect_ratio off, the fit is stretch.
    detector_width: 300
    detector_height: 300
    detector_fit: crop
