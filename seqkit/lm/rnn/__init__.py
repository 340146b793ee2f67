"""Recurrent language models: trained with PyTorch, and run with numpy."""
