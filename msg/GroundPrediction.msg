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

# Up to six ways that the person may go, likeliest first. The probabilities sum to 1. Each is the
# chance that this future turns out to be the closest to what the person does.
float32[] mode_probabilities

# The futures' positions and covariances, one future after another: step i of future k is element
# k * len(x) + i. The fields `x` to `var_z` above are the best single guess, and are not one of them.
float32[] mode_x
float32[] mode_y
float32[] mode_z
float32[] mode_var_x
float32[] mode_cov_xy
float32[] mode_var_y
float32[] mode_cov_xz
float32[] mode_var_z
