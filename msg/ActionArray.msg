# The answer to one FeaturesArray, with its header.
std_msgs/Header header

# What the model knows. A class called "background" stands for no action, and is never a label.
string[] classes

# Every subject seen lately, also those whose features were not in this message.
Action[] actions
