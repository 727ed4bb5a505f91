# What one subject is starting to do.

string UNDECIDED=undecided

# The tracker's id of a person, or empty for the whole image.
string id

# One of the ActionArray's classes, or UNDECIDED while none is likely enough.
string label

# The calibrated probability of the label or, while that is UNDECIDED, of the likeliest action.
float32 confidence

# One for each of the ActionArray's classes.
float32[] probabilities

# Seconds for which this subject has been watched without a break.
float32 observed

# The calibrated probability that this person is crossing the vehicle's road, or steps onto it within
# two seconds. It holds for a car's front camera. NaN for any other view, and from a model of clips.
float32 crossing
