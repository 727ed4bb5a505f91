# Isaac ROS YOLOv8. Launch with detections:=/detections_output, and the image and camera_info that
# its encoder reads: /image_rect and /camera_info_rect in isaac_ros_yolov8_core.launch.py.
# Its boxes have no ids, and are in the pixels of the network's input.
/**:
  ros__parameters:
    classes: ["0"]
    # The encoder's network_image_width and network_image_height.
    detector_width: 640
    detector_height: 640
    # With the encoder's enable_padding off, this is letterbox_crop.
    detector_fit: letterbox
