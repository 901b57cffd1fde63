"""Figures and pages, drawn from the records of `autokernel.explain`."""

from autokernel.report.series import Report
from autokernel.report.table import TableReport
