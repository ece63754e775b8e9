"""Line charts, as SVG."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

Curves = Mapping[str, Mapping[int, float]]

MARKERS = "osv^Dx"  # so that curves which coincide can still be told apart


def draw(
    path: Path, panels: Mapping[str, Curves], x_label: str, y_label: str, *, log_y: bool = False
) -> None:
    figure = Figure(figsize=(2.6 * len(panels) + 2.6, 3.2), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, curves) in zip(all_axes, panels.items(), strict=True):
        for marker, (name, points) in zip(MARKERS, curves.items(), strict=False):
            axes.plot(list(points), list(points.values()), marker=marker, markersize=4, label=name)
            ticks = list(points)
        axes.set(title=title, xlabel=x_label, xscale="log", yscale="log" if log_y else "linear")
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.grid(alpha=0.3)
    all_axes[0].set_ylabel(y_label)
    all_axes[0].yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}" if log_y else "{x:.1f}"))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lore"}):  # the same figures, the same file
        figure.savefig(path, metadata={"Date": None})
