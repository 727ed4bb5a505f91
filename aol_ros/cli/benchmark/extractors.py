"""aol benchmark extractors"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from aol_ros.action.features.crops import middle
from aol_ros.action.features.extractor import Extractor
from aol_ros.action.features.sampling import PERIOD_S, ImageSampler
from aol_ros.action.settings import BudgetSettings, ExtractorSettings
from aol_ros.benchmarks.speed.core import side_by_side
from aol_ros.cli.support.options import add_settings, read_settings
from aol_ros.simulation.demo_street import demo_shots

IMAGES = 10  # enough to fill the video network's window


def configure(parser: ArgumentParser) -> None:
    add_settings(parser, ExtractorSettings)


def run(options: Namespace) -> None:
    cv2.setNumThreads(1)
    settings, people = read_settings(options, ExtractorSettings), BudgetSettings.max_people
    sampler: ImageSampler[np.ndarray] = ImageSampler(with_window=True)
    images = (shot.image for shot in demo_shots(IMAGES, seed=1))
    *_, sample = (sampler.offer(n * PERIOD_S, np.asarray(x)) for n, x in enumerate(images))
    assert sample
    print(
        f"{'':12} {'image, ms':>10} {'person, ms':>10} {'alone, Hz':>10} {f'with {people}, Hz':>10}"
    )
    for name in (
        ("inception", "xclip", "both") if settings.backbone == "both" else [settings.backbone]
    ):
        extractor = Extractor(replace(settings, backbone=name))
        scene, person = side_by_side(
            partial(extractor.scene, sample),
            partial(extractor.person, sample, middle(sample.image)),
        )
        rates = (1 / max(PERIOD_S, (scene + count * person) / 1000) for count in (0, people))
        print(f"{name:12}", *(f"{figure:10.1f}" for figure in (scene, person, *rates)), flush=True)
