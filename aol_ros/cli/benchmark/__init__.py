"""`aol benchmark`, with one file for each benchmark.

A file reads its options and prints its table; the protocol is in benchmarks/.
"""

COMMANDS = {
    "streams": "forecast error against the best straight line, offline",
    "ablations": "the same, without each ingredient in turn",
    "returns": "the pool against the lone master, on coming back to a place",
    "recovery": "the error after a minute of garbage tracks",
    "camera": "what camera motion gains",
    "jaad": "box forecasts under JAAD's published protocol",
    "tracking": "the built-in tracker against SORT, by the forecasts that they lead to",
    "places": "one forecast and several futures in metres, with their odds and ellipses",
    "forgetting": "people who walk, run, turn or start, after a long time without any",
    "tuning": "weights that were tuned on a stream's first half, on its second and elsewhere",
    "eth-ucy": "forecasts in metres, leaving one scene out",
    "kitti": "from boxes to metres, against 3D labels",
    "hazards": "how often someone close by is missing or misplaced, in simulated scenes",
    "navigation": "a robot crosses crowds with the forecasts, and with plainer inputs",
    "presence": "who of the people nearby is in the output, given real detections",
    "live": "one stream with its video through the nodes",
    "speed": "latency, throughput and footprint, each beside the plain way",
    "labels": "standing, starting, walking and down, against what people did",
    "crossing": "who is about to cross, under JAAD's published protocol",
    "unfamiliar": "wrong labels from a model of film actions, on street footage",
    "extractors": "what each feature extractor costs, and the rate that it allows",
    "jhmdb": "early action labels on JHMDB-21",
    "ut": "early action labels and false alarms on UT-Interaction",
}
