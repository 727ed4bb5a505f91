# Everyone who is tracked. There is one for each detections message, of boxes or in 3D.

# The newest stamp of either topic, and the same frame as in `ground_predictions`.
# The frame is empty while nothing gives metres.
std_msgs/Header header

# True if that frame has a camera's optical axes (x right, y down, z forward) and not z up.
bool optical

# The stamp of the image that the boxes are in.
builtin_interfaces/Time image_stamp

Person[] people
