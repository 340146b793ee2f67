"""Forced alignment of a folder of recordings: `run.align_folder`, and `preparing.prepare_folder` to train on one."""
