"""Running unmodified Triton programs: what `python -m gpusim` and `pytest --gpusim` are made of."""
