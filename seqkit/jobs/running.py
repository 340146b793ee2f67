"""Runs a request where it asks to be run, and reports the jobs that failed."""

from seqkit.errors import InputError
from seqkit.jobs.files import log_tail
from seqkit.jobs.request import Failure, Request

_SHOWN = 20


def run_jobs(request: Request) -> None:
    """Wait for all the jobs. Raises `InputError`, with the ends of their logs, if any failed."""
    if request.slurm:
        from seqkit.jobs.slurm import run
    else:
        from seqkit.jobs.local import run
    if failures := run(request):
        raise InputError(_report(request, failures))


def _report(request: Request, failures: list[Failure]) -> str:
    many = len(request.jobs) > 1
    lines = [f"{len(failures)} of {len(request.jobs)} jobs failed."] if many else []
    for job, cause in failures[:_SHOWN]:
        tail = log_tail(log := request.log_of(job))
        name = f"job {job}" if many else "the job"
        lines.append(f"{name} {cause}. " + (f"{log} ends:\n{tail}" if tail else "It left no log."))
    if rest := failures[_SHOWN:]:
        lines.append(f"The other failed jobs are {', '.join(str(failure.job) for failure in rest)}.")
    if not request.variable and "JOB" in request.log:
        lines.append("JOB was not replaced: a range such as JOB=1:4 must stand before the log.")
    return "\n".join(lines)
