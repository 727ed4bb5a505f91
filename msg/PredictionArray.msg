# The answer to one vision_msgs/Detection2DArray. There is one for each, even when it is empty.

# The header of that detections message.
std_msgs/Header header

# Seconds between consecutive elements of each prediction's arrays.
float32 step

# One for each person who has been seen at least twice.
Prediction[] predictions

# The pool member with the most weight in these forecasts. Member 0 mirrors the master.
uint16 member

# Training rounds behind the master's weights at this moment. It stays 0 when learning is frozen.
uint64 training_rounds
