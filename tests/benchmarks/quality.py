"""Accuracy and calibration: `make quality`, or `make quality ARGS="rpca planted"` for one command or section."""

import sys

from tests.benchmarks import drift_quality, gaussian_quality, projector_quality, rpca_quality

COMMANDS = {
    "rpca": rpca_quality,
    "test-gaussian": gaussian_quality,
    "projector-ci": projector_quality,
    "drift": drift_quality,
}

if __name__ == "__main__":
    sections = [sys.argv[2:]] if sys.argv[2:] else []
    for name in sys.argv[1:2] or COMMANDS:
        COMMANDS[name].main(*sections)
