"""Whole journeys from a float network or from data. Run each as python -m examples.NAME."""
