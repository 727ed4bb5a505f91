# What one subject looks like in one image.

# The tracker's id of a person, or empty for the whole image.
string id

# Inception V3's 2048 features. Your own extractor puts its vector here, of any fixed length.
float32[] values

# The average of Inception V3's layer Mixed_6e (768). Other extractors leave it empty.
float32[] mid_level

# Statistics of the optical flow (780). Empty in a stream's first image, and from other extractors.
float32[] motion

# `values` and `mid_level` of the busiest part of the image (2816). Empty for a person, and
# wherever `motion` is.
float32[] close_up

# The person's serial, as in Person. When it changes, the id has passed to someone else. 0 if unknown.
uint64 serial

# X-CLIP's features of the last 0.6 s (2816), if `backbone` is xclip or both. With xclip alone, the
# fields of Inception and of the optical flow are empty.
float32[] video
