"""cuDF's figures. They are the only ones in the report that come from no record."""

NAME = "cuDF 26.08"
APART = "measured separately on an H100"

DEVICE_TEXT = {"english": 12.8e9, "logs": 2.6e9, "multilingual": 3.1e9}
"""Bytes a second."""
PEAK_MEMORY = 13
"""Times the input."""
PUBLISHED_SPEEDUPS = {1: 0.49, 10: 5.4, 100: 30.0, 1000: 288.0}
"""Of `SubwordTokenizer` over `BertTokenizerFast`, by rows."""

HOW_MEASURED = (
    f"{NAME} is a stated baseline, measured separately: its C++ normaliser and WordPiece, built "
    "alone with a preallocated memory pool and no Python, on one H100 80GB HBM3, on 256 MiB of the "
    "same real texts, by CUDA events."
)
HOW_PUBLISHED = (
    "cuDF's row is what its authors published, on other hardware and other text, and was not "
    "measured here."
)
