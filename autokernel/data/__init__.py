"""Files and frames to a clean `Dataset`. This is the only layer that knows about dates."""

from autokernel.data.axis import TimeAxis
from autokernel.data.dataset import Column, Dataset
from autokernel.data.design import future_by_id
from autokernel.data.examples import EXAMPLES, example_path
from autokernel.data.export import describe_reading, rows_csv, safe_cell
from autokernel.data.loading import load, load_many
from autokernel.data.options import MIN_ROWS, ReadOptions
from autokernel.data.reading import Reading
