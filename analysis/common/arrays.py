"""The type of every array."""

import numpy as np

Array = np.ndarray
