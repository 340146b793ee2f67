"""From samples to feature matrices (`streams`), and from those to others (`cmvn`, `matrices`). Rows are frames."""
