"""Sources of detections and images: bags, MOT files, video and the simulator. No rclpy."""
