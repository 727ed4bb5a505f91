"""aol benchmark"""

COMMANDS = {
    "streams": "forecast error against the best straight line, offline",
    "ablations": "the same, without each ingredient in turn",
    "returns": "the pool against the lone master, on coming back to a place",
    "camera": "what camera motion gains",
    "jaad": "box forecasts under JAAD's published protocol",
    "live": "one stream with its video through the nodes",
    "jhmdb": "early action labels on JHMDB-21",
    "ut": "early action labels and false alarms on UT-Interaction",
}
