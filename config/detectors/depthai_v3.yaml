# depthai-ros 3 with YOLOv6 nano, its default model. The driver runs no network until its own params
# file sets pipeline_gen.i_nn_type to spatial. Set nn.i_nn_model there too, to
# luxonis/yolov6-nano:r2-coco-512x288, because that model comes in more than one size.
# Launch with detections:=/oak/nn/spatial_detections and camera_info:=/oak/rgb/camera_info.
/**:
  ros__parameters:
    classes: ["person"]
    # Each box's id is only the number of its class.
    ignore_ids: true
    # The network's input, which is the middle of the image.
    detector_width: 512
    detector_height: 288
    detector_fit: crop
