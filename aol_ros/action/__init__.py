"""Early action labels from Inception features. Knows nothing of ROS and reads no clock."""
