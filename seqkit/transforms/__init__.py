"""Linear transforms from their sufficient statistics. Gathering those from speech is for `seqkit.acoustic`."""
