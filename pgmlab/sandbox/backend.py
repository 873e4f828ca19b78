"""Matplotlib's backend in a run. Figures close when Jupyter's would, but none is rendered."""

import sys
from typing import Any


def show(*_: object, **__: object) -> None:
    close_figures()


def close_figures() -> None:
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib._pylab_helpers"].Gcf.destroy_all()


def __getattr__(name: str) -> Any:
    """A run cannot read this file, so it is loaded beforehand, and must not load Matplotlib."""
    if name != "FigureCanvas":
        raise AttributeError(name)
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    globals()[name] = FigureCanvasAgg  # pyplot goes on to copy `vars()` of this module
    return FigureCanvasAgg
