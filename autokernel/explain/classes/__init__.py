"""Which inputs tell the classes of a table apart."""

from autokernel.explain.classes.explanation import ClassExplanation
from autokernel.explain.classes.trials import Trial
