"""Noise floors and p-values, by resampling whole stretches."""
