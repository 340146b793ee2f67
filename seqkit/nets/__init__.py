"""Neural networks that classify frames. Training one needs PyTorch; running it needs only numpy."""
