"""torch's own operators for CUDA tensors. Its wheels have only machine code for them, so they are
computed by its code for the CPU, in the memory of the simulated GPU."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())
