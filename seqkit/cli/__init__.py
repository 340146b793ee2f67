"""The commands: one module for each group, which parses, opens, calls the library and reports.

Modules here import the library inside their commands, so that `--help` loads neither numpy nor numba.
"""
