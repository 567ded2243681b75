import numpy as np
import pandas as pd

from imbforest_core.data.build import dataset_from_frame


def test_no_column_is_named_when_none_has_any_importance(open_app):
    frame = pd.DataFrame({"age": 50.0, "dose": 1.0, "ill": np.arange(100) < 4})
    dataset = dataset_from_frame(frame, "ill", name="ward")
    app = open_app("variables", dataset=dataset, trees=40)
    assert any("No column helps RFQ" in block.value for block in app.markdown)
