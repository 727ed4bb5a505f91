"""From a detector's output to tracked people: filters, ids, and where each stands in metres.

Nothing here forecasts, and nothing here loads torch.
"""
