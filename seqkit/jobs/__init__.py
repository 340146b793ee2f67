"""Runs a shell line as numbered jobs, here or on Slurm, by the calling convention of Kaldi's run.pl."""
