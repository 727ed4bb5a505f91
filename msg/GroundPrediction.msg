# Where one person's feet are expected to be, in metres in the frame of the GroundPredictionArray.

# The same id as in `people` and `predictions`.
string id

# Element i is for header.stamp + (i + 1) * step of the GroundPredictionArray.
float32[] x
float32[] y
float32[] z

# The covariance of each position, in square metres. It lies in the ground: x-y in the fixed frame,
# x-z in a camera's optical frame. The terms of the third axis are zero.
float32[] var_x
float32[] cov_xy
float32[] var_y
float32[] cov_xz
float32[] var_z

# The past positions that the forecast is made from, `step` apart, oldest first.
# The last is the present.
float32[] history_x
float32[] history_y
float32[] history_z

# Seconds since the person was last measured. Above 0, the present position is an extrapolation too.
float32 unseen
