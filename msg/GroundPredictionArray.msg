# The answer, in metres, to one detections message. An empty message gets one too. A skipped
# message, such as one that came late, gets none.

# The newest stamp of `detections` or `detections_3d`, and the fixed frame. While TF does not reach
# that frame, this is the robot's base frame or, without that too, the camera's.
std_msgs/Header header

# True if that frame has a camera's optical axes (x right, y down, z forward) and not z up.
bool optical

# Seconds between consecutive elements of each prediction's arrays.
float32 step

# One for each tracked person, from first sight, and also while they are not seen.
GroundPrediction[] predictions

# The pool member with the most weight in these forecasts. Member 0 is the master's latest weights;
# the master is the network that keeps training. See docs/forecasting.md.
uint16 member

# How many training rounds the master's weights have had.
uint64 training_rounds
