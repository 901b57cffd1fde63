"""The grammar. A move takes a `Parent` and yields kernels, with their starting values."""

from collections.abc import Callable, Iterable

from autokernel.kernels import Kernel
from autokernel.search.moves import changes, periods, terms
from autokernel.search.parent import Parent

Move = Callable[[Parent], Iterable[Kernel]]

SERIES_MOVES: tuple[Move, ...] = (
    terms.drop,
    terms.add_simple,
    terms.add_smooth,
    terms.add_curve,
    terms.grow_term,
    terms.grow_together,
    terms.let_drift,
    terms.swap_factor,
    terms.swap_trend,
    periods.add_calendar_cycle,
    periods.add_found_cycle,
    periods.make_cyclic,
    periods.add_wandering_cycle,
    periods.modulate_cycle,
    periods.rescale_period,
    periods.fix_to_calendar,
    periods.free_period,
    changes.add_step,
    changes.add_bend,
    changes.add_unsettled_spell,
    changes.wrap_terms,
    changes.rescale_terms,
    changes.silence_terms,
    changes.split_terms,
    changes.merge_sides,
    changes.move_across_change,
    changes.add_inside_change,
    changes.change_pace,
    changes.set_aside_outliers,
)

REPAIRS: tuple[Move, ...] = (
    periods.add_missed_cycle,
    periods.make_steady,
    changes.add_step,
    changes.set_aside_outliers,
)
"""For a model of a long series, which was found on a sample of its rows."""

MAIN_MOVES: tuple[Move, ...] = (
    terms.add_simple,
    terms.add_smooth,
    terms.add_curve,
    terms.let_drift,
    terms.swap_factor,
    periods.add_calendar_cycle,
    periods.add_found_cycle,
    periods.make_steady,
    periods.add_wandering_cycle,
    periods.modulate_cycle,
    periods.rescale_period,
    changes.add_step,
    changes.add_bend,
    changes.add_unsettled_spell,
    changes.set_aside_outliers,
)
"""Those that pay most often on the sample of a long series, where fits are dearer."""

SIMPLIFICATIONS: tuple[Move, ...] = (terms.drop, periods.fix_to_calendar, changes.release_outlier)
