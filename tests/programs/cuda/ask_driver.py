"""Asks the driver and the runtime about the errors and the entry points in a JSON file."""

import ctypes
import json
import sys
from pathlib import Path

questions = json.loads(Path(sys.argv[1]).read_text())
driver = ctypes.CDLL("libcuda.so.1")
runtime = ctypes.CDLL(sys.argv[2])
runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = ctypes.c_char_p
symbols = {ctypes.cast(driver[name], ctypes.c_void_p).value: name for name in questions["symbols"]}


def driver_error(code: int) -> str | None:
    name, text = ctypes.c_char_p(), ctypes.c_char_p()
    driver.cuGetErrorName(code, ctypes.byref(name))
    driver.cuGetErrorString(code, ctypes.byref(text))
    return name.value.decode() if name.value and text.value else None


def entry_point(name: str, version: int, flags: int) -> tuple[int, int, str | None]:
    found, status = ctypes.c_void_p(), ctypes.c_int(-1)
    result = runtime.cudaGetDriverEntryPointByVersion(
        name.encode(), ctypes.byref(found), version, ctypes.c_uint64(flags), ctypes.byref(status)
    )
    return result, status.value, symbols.get(found.value)


answers = {
    "driver_errors": [driver_error(code) for code in questions["driver_errors"]],
    "runtime_errors": [
        (runtime.cudaGetErrorName(code).decode(), runtime.cudaGetErrorString(code).decode())
        for code in questions["runtime_errors"]
    ],
    "entry_points": [entry_point(*each) for each in questions["entry_points"]],
}
print(json.dumps(answers))
