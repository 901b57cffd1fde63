"""A fitted model as components, sentences and checks. All are plain records, with no plots and no HTML."""

from autokernel.explain.explanation import Explanation
from autokernel.explain.records import Component
from autokernel.explain.rivals import comparison_text
