# How the background moved between two images of a camera.

# The header of the later image.
std_msgs/Header header

# The stamp of the earlier one.
builtin_interfaces/Time start

# The size of the images.
uint32 width
uint32 height

# Row by row, the 2x3 matrix that takes a background pixel (x, y, 1) of the earlier image to its
# place in the later.
float64[6] affine
