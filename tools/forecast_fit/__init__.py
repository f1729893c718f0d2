"""Fits the forecast's constants to published timings. The model itself is the program's: see `shipped`."""
