"""The Results page's tab for batches, such as sites."""

import numpy as np
import pandas as pd
import streamlit as st

from fsdash.study.study import Study
from fsdash.ui import text


def draw(study: Study) -> None:
    dataset = study.dataset
    styles, legend = dataset.target.legend(dataset.y)
    labels = np.array([legend[style] for style in styles.tolist()])
    text.caption("The rows of each batch, by their label.")
    st.dataframe(pd.crosstab(dataset.batches, labels, rownames=["Batch"]))
