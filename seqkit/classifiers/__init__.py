"""Kernel classifiers: support and relevance vector machines, with posteriors."""
