"""The before and after of tuning, as a table in the terminal."""

from aol_ros.evaluation.tuning.others import PACES
from aol_ros.evaluation.tuning.tuner import CONFIDENCE, TuningTrial

ROWS = {
    "error": ("Error over the line's", ".3f"),
    "coverage": ("In the 90% ellipse", ".1%"),
    "radius": ("Its radius over the line's error", ".2f"),
    "closest": ("Closest future over the line's", ".3f"),
    "nll": ("NLL of the futures", ".2f"),
}


def print_trial(trial: TuningTrial) -> None:
    before, after, gain = trial.before, trial.after, trial.gain
    people = len(set(trial.held_out.keys))
    print(f"Trained on {trial.samples} samples; the weights of step {trial.step} did best.")
    print(f"Held out {len(trial.held_out)} samples of {people} people:")
    for part in trial.held_out.parts:
        name, frames, _ = part.excerpt
        print(f"  {name}, frames {frames[0].number} to {frames[-1].number}")

    print(f"\n{'':32} {'learning off':>17} {'learning on':>17}")
    print(f"{'Held out':32}", *[f"{'before':>8} {'after':>8}"] * 2)
    columns = before.frozen, after.frozen, before.learning, after.learning
    for name, (title, form) in ROWS.items():
        if None not in (figures := [getattr(each, name) for each in columns]):
            print(f"{title:32}", *(f"{figure:8{form}}" for figure in figures))
    print("Simulated, over the line's")
    for pace, old, new in zip(PACES, before.others, after.others, strict=True):
        print(f"{f'People {pace}':32} {old:8.3f} {new:8.3f}")
    change = after.frozen.error / before.frozen.error - 1
    print(f"\nWith learning off, the held-out error changes by {change:+.1%}.")
    if trial.cross_validated:
        print(f"Cross-validated on {gain.people} people, it changes by {-gain.value:+.1%}.")
    print(
        f"With {CONFIDENCE:.0%} confidence, the change is {-gain.least:+.1%} or lower.", flush=True
    )
