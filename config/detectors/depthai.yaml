# depthai-ros with MobileNet-SSD. Launch with detections:=/oak/nn/detections, or with
# detections_3d:=/oak/nn/spatial_detections, and camera_info:=/oak/rgb/camera_info.
/**:
  ros__parameters:
    # For a YOLO model, this is "0".
    classes: ["15"]
    # Each box's id is only its class label.
    ignore_ids: true
    # The network's input, which is the middle of the image. With i_keep_preview_aspect_ratio off,
    # the fit is stretch.
    detector_width: 300
    detector_height: 300
    detector_fit: crop
