"""Averaging over models, intervals, sample paths, totals and backtests."""

from autokernel.forecast.backtests import Backtest, backtest
from autokernel.forecast.ensemble import Ensemble
from autokernel.forecast.frames import forecast_frame, totals_frame, unlearned_effects
from autokernel.forecast.members import Member
