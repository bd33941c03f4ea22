"""Tests of Gaussianity, their calibration, and the size of a departure."""
