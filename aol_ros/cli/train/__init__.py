"""`aol train`, with one file for each kind of model.

A file gathers the data and saves the result; the training itself is beside the model.
"""

COMMANDS = {
    "trajectory": "tune a forecasting network on your recordings, or pretrain it",
    "action": "learn your own actions from a folder of clips",
    "pedestrians": "make the shipped pedestrian labels again",
}
