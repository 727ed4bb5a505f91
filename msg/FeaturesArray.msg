# The header of the image.
std_msgs/Header header

# Names the network and weights behind the features. An action model accepts only its own.
string extractor

# The whole image, and up to `max_people` of the people in it, who take turns.
Features[] subjects
