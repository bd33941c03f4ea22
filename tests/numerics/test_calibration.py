import json

import numpy as np
import pytest

from ngca_cli.numerics.normality import calibration
from tests.calibrate import RECORD_PATH, record

STALE = "the statistics have changed since they were calibrated; run `make calibration`"


def test_the_shipped_calibration_is_of_todays_statistics():
    shipped, today = json.loads(RECORD_PATH.read_text()), record()
    assert today["settings"] == shipped["settings"], STALE
    for shape, values in shipped["values"].items():
        assert today["values"][shape] == pytest.approx(values, abs=2e-3), STALE  # the search is in float32


def test_the_table_has_the_recorded_layout():
    grid = calibration.NAMES, calibration.COLUMN_COUNTS, calibration.ROW_POSITIONS, calibration.TAIL_AREAS
    assert np.load(calibration.TABLE_PATH).shape == tuple(map(len, grid))
