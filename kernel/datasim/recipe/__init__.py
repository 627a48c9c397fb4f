"""Recipes: their text, their rank check and their execution."""
