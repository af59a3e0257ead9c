"""What the reader decides must show in the results."""

import numpy as np
import pandas as pd

from fsdash.study.study import Study


def test_a_noise_category_of_40_levels_does_not_outrank_the_last_columns_signal(random, save, tmp_path):
    y = np.sort(random.integers(0, 2, 1200))
    frame = pd.DataFrame({"same": 1, "town": [f"town {code}" for code in random.integers(0, 40, len(y))]})
    frame = frame.assign(label=y, noise=random.normal(size=len(y)), signal=y + random.normal(size=len(y)))
    study = Study.create(save(frame.to_csv()), tmp_path / "study").configure(method="contribution", k=1)
    assert study.select() == ["signal"]
    assert set(study.dataset.excluded) == {"row names", "same"}
