# The answer to one PersonArray or, from a model of clips, to one FeaturesArray. It has that header.
std_msgs/Header header

# What the model knows. A class called "background" stands for no action, and is never a label.
string[] classes

# Everyone who is tracked. From a model of clips, every subject whose features have come lately.
Action[] actions
