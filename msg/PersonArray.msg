# Everyone who is tracked. There is one for each detections message, of boxes or in 3D.

# The newest stamp of either topic, and the same frame as in `ground_predictions`.
# The frame is empty while nothing gives metres.
std_msgs/Header header

# True if that frame has a camera's optical axes (x right, y down, z forward) and not z up.
bool optical

# The stamp of the image that the boxes are in.
builtin_interfaces/Time image_stamp

# The size of that image. It is guessed from the boxes if nothing tells it, and 0 before the first.
uint32 image_width
uint32 image_height

# True if TF gives the camera's own motion, so that it is not in the positions and velocities.
bool has_odometry

# False if TF shows that the camera is not mounted like a car's front camera, or if the image's size
# is a guess.
bool faces_ahead

Person[] people
