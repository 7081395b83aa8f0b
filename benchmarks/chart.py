"""Draw the ratios that have a target."""

from matplotlib.figure import Figure


def draw(rows, path):
    rows = [row for row in rows if row["target"] and row["target"] >= 1][::-1]
    figure = Figure(figsize=(10, 0.27 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    names = [f"{row['work']}  vs  {row['peer']}".replace("`", "") for row in rows]
    axes.barh(names, [row["ratio"] - 1 for row in rows], left=1, color="#3b7dd8")
    axes.grid(axis="x", alpha=0.3)
    axes.scatter(
        [row["target"] for row in rows], names, marker="|", s=130, color="black", label="target", zorder=3
    )
    axes.set(xscale="log", xlabel="times as fast as the peer", ylim=(-1, len(rows)))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.margins(x=0.1)
    axes.tick_params(axis="y", labelsize=8, length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(path, dpi=110)
