"""From what detectors really send to people with ids, in the image's pixels."""
