# The answer to one vision_msgs/Detection2DArray. Each gets one, even an empty one, unless it is
# dropped under overload or for its size.

# The header of that detections message.
std_msgs/Header header

# Seconds between consecutive elements of each prediction's arrays.
float32 step

# One for each person who has been seen at least twice.
Prediction[] predictions

# The pool member with the most weight in these forecasts. Member 0 is the master's latest weights;
# the master is the network that keeps training. See docs/forecasting.md.
uint16 member

# How many training rounds the master's weights have had. It does not rise while learning is frozen.
uint64 training_rounds
