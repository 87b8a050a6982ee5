"""Python runs this as it starts, since gpusim puts this folder on PYTHONPATH.

That Python need not have the package gpusim, and may never use a GPU, so this imports little.
"""

import importlib.machinery
import importlib.util
import os
import sys

from gpusim_layer import hooks


def _run_hidden_sitecustomize() -> None:
    """The one that Python would have found without this."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    own = os.path.dirname(os.path.abspath(__file__))
    later = [folder for folder in folders[folders.index(own) :] if folder != own]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


hooks.install()
_run_hidden_sitecustomize()
