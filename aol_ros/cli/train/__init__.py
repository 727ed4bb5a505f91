"""aol train"""

COMMANDS = {
    "trajectory": "pretrain a forecasting network",
    "action": "learn your own actions from a folder of clips",
}
