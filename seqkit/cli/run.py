"""`seqkit run`: a shell line as jobs, here or on Slurm."""

import typer

from seqkit.cli.common import single

app = single()


# The options are read by seqkit.jobs.request: a site's configuration may define more, and they may follow the range.
@app.command(
    add_help_option=False,  # or else a queue's -hold_jid would be read as -h and more letters
    options_metavar="[OPTIONS] [JOB=1:N] LOG COMMAND...",
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True, "allow_interspersed_args": False},
)
def run(context: typer.Context) -> None:
    """Run COMMAND, a bash line, once for each number of the range, with JOB replaced in it and in LOG.

    It is called as Kaldi's run.pl and slurm.pl are, so it can be $cmd in a Kaldi recipe. It waits for the jobs, shows
    the end of the log of those that fail, and cancels them if it is interrupted.

    \b
      --slurm           Submit a Slurm job array. [default: processes here]
      --num-threads N   Cores for each job.
      --max-jobs-run N  Jobs at once. [default: here, what the cores allow]
      --gpu N           GPUs for each job.
      --mem SIZE        Slurm: memory for each job, such as 500M or 4G.
      --time LIMIT      Slurm: time for each job, in minutes or as H:MM:SS.
      --partition NAME  Slurm: the partition.
      --account NAME    Slurm: the account to charge.
      --config FILE     Slurm: a Kaldi queue configuration, which may define
                        more options. [default: conf/slurm.conf, if it exists]

    \b
    Example: seqkit run --slurm --mem 4G JOB=1:8 log/mfcc.JOB.log \\
               seqkit feats mfcc scp:wav.JOB.scp ark:mfcc.JOB.ark
    """
    if {"-h", "--help"} & {*context.args[:1], *(context.args[1:2] if "--slurm" in context.args[:1] else ())}:
        print(context.get_help())
        return
    from seqkit.jobs.request import UsageError, parse
    from seqkit.jobs.running import run_jobs

    try:
        request = parse(context.args)
    except UsageError as error:
        raise typer.BadParameter(str(error)) from None
    run_jobs(request)
