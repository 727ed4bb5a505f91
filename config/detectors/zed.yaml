# The ZED wrapper, with its object_detection.od_enabled on and its prediction_timeout at 0.
# Launch with detections:=/zed/zed_node/obj_det/objects, which gives both boxes and positions, and
# camera_info:=/zed/zed_node/rgb/color/rect/camera_info. The topic of its body tracking,
# /zed/zed_node/body_trk/skeletons, works too.
/**:
  ros__parameters:
    classes: ["person"]
    rectified: true
    # The wrapper's own odom starts at the camera, not on the ground. The last frame keeps it from
    # being taken for the ground when TF has no robot. It begins with the wrapper's camera_name.
    base_frames: ["base_footprint", "base_link", "zed_camera_link"]
