"""Names for a trajectory's 426 columns, in the order of Wang and Schmid's tool."""

from itertools import product

# Clockwise on the screen, where y points down.
_DIRECTIONS = ("right", "downright", "down", "downleft", "left", "upleft", "up", "upright")
_BINS = {"HOG": _DIRECTIONS, "HOF": (*_DIRECTIONS, "still"), "MBHx": _DIRECTIONS, "MBHy": _DIRECTIONS}

COLUMNS = [f"trajectory_t{step:02d}_d{axis}" for step in range(1, 16) for axis in "xy"] + [
    f"{block}_t{t}_x{x}_y{y}_{direction}"
    for block, bins in _BINS.items()
    for t, x, y, direction in product((1, 2, 3), (1, 2), (1, 2), bins)
]
BLOCKS = [name.partition("_")[0] for name in COLUMNS]
