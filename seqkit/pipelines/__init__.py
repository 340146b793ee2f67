"""What loops over the packages below: training schedules, multi-pass decoding, and their shards."""
