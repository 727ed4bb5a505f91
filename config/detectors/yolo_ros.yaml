# yolo_ros. Launch with detections:=/yolo/tracking, or with /yolo/detections if its tracker is off.
# With its use_3d, add detections_3d:=/yolo/detections_3d.
/**:
  ros__parameters:
    classes: ["person"]
