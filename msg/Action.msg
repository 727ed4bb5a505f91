# What one subject is starting to do.

string UNDECIDED=undecided

# The tracker's id of a person, or empty for the whole image.
string id

# One of the ActionArray's classes, or UNDECIDED while none is likely enough.
string label

# The calibrated probability of the likeliest action, whether or not that became the label.
float32 confidence

# One for each of the ActionArray's classes.
float32[] probabilities

# Seconds for which this subject has been watched without a break.
float32 observed
