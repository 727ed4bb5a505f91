# One tracked person. They stay in the list for a while when no sensor sees them.

# The same id as in `predictions` and `ground_predictions`. It is the detector's, where it has one.
string id

# Never given to anyone else. It stays the same when the detector's id for this person changes.
uint64 serial

# Seconds since a box or a depth of them was last measured. 0 if they are seen now.
float32 unseen

# True if the detector found them in the image at `image_stamp` of the PersonArray.
bool in_image

# The centre and size of their box in that image, in pixels. If they are not `in_image`, it is where
# the box is expected. NaN for someone whom only a 3D detector or a second camera has seen.
float32 box_x
float32 box_y
float32 box_width
float32 box_height

# Their feet, in metres in the frame of the PersonArray. NaN while nothing gives metres.
float32 x
float32 y
float32 z

# Their velocity in the same axes, in m/s.
float32 vx
float32 vy
float32 vz

# The covariance of the position, as in GroundPrediction. It grows while they are not seen.
float32 var_x
float32 cov_xy
float32 var_y
float32 cov_xz
float32 var_z

# Their standing height in metres. NaN until their head and feet have been seen together.
float32 height

# From how high their head is now. While `height` is NaN, it may rest on an assumed one.
uint8 UNKNOWN=0
uint8 UPRIGHT=1
uint8 LOWERED=2  # sitting, crouching or bending
uint8 DOWN=3
uint8 posture

# The height of their head now, as a share of `height`. NaN while there is none to assume.
float32 head_level

# Their unfiltered position, less all that is not their own motion: corrections of the range, and
# jumps of the odometry. Only its changes mean anything, and its axes are level but otherwise its own.
# NaN unless they were measured at this stamp.
float32 travel_x
float32 travel_y

# In those axes, one standard deviation of its noise along the line of sight. 0 with depth.
float32 jitter_x
float32 jitter_y
