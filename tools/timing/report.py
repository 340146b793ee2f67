"""The figures as Markdown tables. Those that miss their aim are bold."""

from measure import print_table

from timing.workspace import SIZES

AIM = 2  # times as fast as the fastest peer
WRAPPER_AIM = 1 / 1.1  # where the work is done by the peer's own library


def print_summary(cases, results):
    """A row for each case. All but two columns are of the usual input."""
    rows = []
    for case in cases:
        small, usual, large = (results.get(case, size, "command") for size in SIZES)
        if usual:
            python, growth = results.get(case, "usual", "python"), large and large.wall / usual.wall
            ours = [small and small.wall, usual.wall, usual.cpu, round(usual.peak_mb), python and python.wall]
            name, theirs = _fastest_peer(case, "usual", results)
            peer = [name, theirs.wall, *_ratios(case, usual, theirs)] if theirs else [case.elsewhere, None, None, None]
            rows.append([f"`{case.name}`", case.usual, *ours, growth and _marked(growth, growth > 10), *peer])
    header = ["Command", "Usual input", "Small s", "Usual s", "CPU s", "MB", "Python s", "Growth"]
    print_table([*header, "Peer", "Peer s", "Ratio", "CPU ratio"], map(_blanked, rows), padded=False)


def print_full(cases, results):
    """A row for each case and size."""
    rows = []
    for case in cases:
        for size in SIZES:
            if ours := results.get(case, size, "command"):
                python = results.get(case, size, "python") or [None] * 3
                name, theirs = _fastest_peer(case, size, results)
                peer = [name, *theirs, *_ratios(case, ours, theirs)] if theirs else [None] * 6
                rows.append([case.name, size, *ours, *python, *peer])
    header = ["Command", "Input", "wall s", "CPU s", "MB", "Python s", "CPU s", "MB", "Peer", "wall s", "CPU s", "MB"]
    print_table([*header, "Ratio", "CPU ratio"], map(_blanked, rows))


def _fastest_peer(case, size, results):
    costs = [(cost, name) for name in case.peers if (cost := results.get(case, size, name))]
    return min(costs, default=(None, None))[::-1]


def _ratios(case, ours, theirs):
    ratio = theirs.wall / ours.wall
    return _marked(ratio, ratio < (WRAPPER_AIM if case.wraps else AIM)), _marked(theirs.cpu / ours.cpu, False)


def _marked(value, missed):
    text = f"{value:.{0 if value >= 20 else 1 if value >= 0.1 else 2}f}"
    return f"**{text}**" if missed else text


def _blanked(row):
    return ["" if cell is None else cell for cell in row]
