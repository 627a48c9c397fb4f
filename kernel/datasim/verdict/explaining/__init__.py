"""Findings in plain words, each with its picture."""
