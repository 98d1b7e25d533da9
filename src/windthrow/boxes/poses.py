"""Where every chunk is, in one table, so that an engine can hand back all poses at once."""

from array import array

import numpy as np

from windthrow.core.arrays import Floats, Longs


class Poses:
    """Rows are only ever appended, in rising order of id."""

    def __init__(self) -> None:
        self.ids = array("q")
        self.values = array("d")  # x, y and angle of each row in turn

    def append(self, id_: int, x: float, y: float, angle: float) -> int:
        """Add a row, and return where it starts in `values`."""
        self.ids.append(id_)
        self.values.extend((x, y, angle))
        return len(self.values) - 3

    def write(self, ids: Longs, centers: Floats, angles: Floats) -> None:
        """Ids that have no row are skipped."""
        if not self.ids:
            return
        known = np.frombuffer(self.ids, np.int64)
        rows = np.searchsorted(known[:-1], ids)
        found = known[rows] == ids
        starts, values = 3 * rows[found], np.frombuffer(self.values)
        for column, given in enumerate((centers[:, 0], centers[:, 1], angles)):
            values[starts + column] = given[found]
