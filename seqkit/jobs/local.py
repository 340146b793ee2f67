"""Jobs as processes of this machine."""

import os
import queue
import subprocess
import threading

from seqkit.jobs.processes import ProcessGroup
from seqkit.jobs.request import Failure, Request, describe_status
from seqkit.native import threads


def share_cores(request: Request, cores: int) -> tuple[int, int]:
    """How many jobs run at once, and on how many threads each."""
    wanted = request.count("num_threads")
    at_once = request.count("max_jobs_run") or (_gpus() if request.count("gpu") else cores // (wanted or 1))
    at_once = max(1, min(at_once, len(request.jobs)))
    return at_once, min(wanted, cores) or max(1, cores // at_once)


def run(request: Request) -> list[Failure]:
    """Run every job to its end, and return those that failed."""
    at_once, share = share_cores(request, threads.count())
    script = request.script()
    ended: queue.SimpleQueue[tuple[int, int]] = queue.SimpleQueue()

    def attend(job: int, process: subprocess.Popen) -> None:
        # Through a pipe, since one argument could not hold a long line. Bash reads all of a { } before it starts.
        process.communicate(os.fsencode(f"{{ job={job} threads={share}{script}exit $status; }}\n"))
        ended.put((job, process.returncode))

    statuses = []
    with ProcessGroup() as group:
        for started, job in enumerate(request.jobs):
            if started >= at_once:
                statuses.append(ended.get())
            process = group.start(["bash"], stdin=subprocess.PIPE)
            threading.Thread(target=attend, args=(job, process), daemon=True).start()
        statuses += [ended.get() for _ in range(at_once)]
    return [Failure(job, describe_status(128 - code if code < 0 else code)) for job, code in sorted(statuses) if code]


def _gpus() -> int:
    try:
        return len(subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.splitlines())
    except OSError:
        return 0
