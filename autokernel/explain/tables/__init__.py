"""A model of a table, told as main effects, interactions and inputs left out."""

from autokernel.explain.tables.explanation import TableExplanation
