# Where one person's bounding box is expected to be.
# All values are pixels of the camera's image: x to the right, y down.

# The detection's id, or the built-in tracker's if the detection had no usable id.
string id

# The forecast box. Element i is for header.stamp + (i + 1) * step of the PredictionArray.
float32[] x
float32[] y
float32[] width
float32[] height

# The covariance of each forecast centre, in square pixels. The ellipse within a squared
# Mahalanobis distance of 4.605 is calibrated to hold 90% of the outcomes.
float32[] var_x
float32[] cov_xy
float32[] var_y

# The past boxes that the forecast is made from, `step` apart, oldest first. The last is the present.
float32[] history_x
float32[] history_y
float32[] history_width
float32[] history_height
