"""Fits torch, Triton and their kin to gpusim's CUDA libraries, in each Python process under gpusim.

It lies beside those libraries, and needs neither the package `gpusim` nor a compiler.
"""
