# Isaac ROS YOLOv8. Launch with detections:=/detections_output, and the camera's own image and
# camera_info. Its boxes have no ids, and are in the pixels of the network's input.
/**:
  ros__parameters:
    classes: ["0"]
    # The encoder's network_image_width and network_image_height.
    detector_width: 640
    detector_height: 640
    # With the encoder's enable_padding off, this is stretch.
    detector_fit: letterbox
