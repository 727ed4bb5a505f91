# The answer, in metres, to one detections message. There is one even when it is empty, but none
# for a message that was skipped, as one that came late is.

# The stamp of that message, and the fixed frame. Without TF, the frame is the camera's.
std_msgs/Header header

# True if that frame has a camera's optical axes (x right, y down, z forward) and not z up.
bool optical

# Seconds between consecutive elements of each prediction's arrays.
float32 step

# One for each person who has been located at least twice.
GroundPrediction[] predictions

# The pool member with the most weight in these forecasts. Member 0 mirrors the master.
uint16 member

# Training rounds behind the master's weights at this moment.
uint64 training_rounds
