"""The exceptions. Tracebacks name them by their public module."""


class Error(RuntimeError):
    """The base of gpusim's exceptions."""

    __module__ = "gpusim"


class InputError(Error):
    """A malformed trace, module or argument, or a launch that a GPU would refuse."""

    __module__ = "gpusim"


class UnsupportedError(Error):
    """Code that may well be valid, but that gpusim does not model."""

    __module__ = "gpusim"


class KernelError(Error):
    """A Triton launch had an error finding. Other launches return their findings instead."""

    __module__ = "gpusim"
