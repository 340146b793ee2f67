"""How bench_commands.py makes inputs, runs cases and prints their figures. What it runs is in `cases`."""
