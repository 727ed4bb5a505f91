"""aol benchmark"""

COMMANDS = {
    "streams": "forecast error against the best straight line, offline",
    "live": "one stream with its video through the nodes",
    "jhmdb": "early action labels on JHMDB-21",
    "ut": "early action labels and false alarms on UT-Interaction",
}
