"""The grammar, the beam that searches it, and what can be said of the winner's periods and dates."""

from autokernel.search.beam import Progress
from autokernel.search.evaluator import Evaluator
from autokernel.search.evidence import Alias, Evidence, aliases, date_intervals, evidence
from autokernel.search.given import compare, fit_in, fit_kernel
from autokernel.search.long_series import sample_rows_of
from autokernel.search.options import SearchOptions
from autokernel.search.outcome import Outcome, Ranked, Step
from autokernel.search.running import search
from autokernel.search.space import Space
