"""Models of time series, with one interface: see `base.SeriesModel`. `kinds` lists them, and `files` loads them."""
