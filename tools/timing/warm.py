"""Runs command lines as calls within one Python, and writes what each cost. Usage: warm.py JSON REPORT"""

import json
import os
import resource
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from seqkit.cli.main import main


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cost(arguments):
    with tempfile.TemporaryDirectory(prefix="run", dir=os.path.dirname(os.getcwd())) as folder, chdir(folder):
        wall, cpu = time.perf_counter(), cpu_seconds()
        if status := main(arguments):
            sys.exit(status)
        wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10)


Path(sys.argv[2]).write_text(json.dumps([cost(arguments) for arguments in json.loads(sys.argv[1])]))
