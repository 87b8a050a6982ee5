"""Makes a module as JIT libraries do, launches its kernel `reverse`, and prints the first value.

Usage: load_code.py HOW waits|races|unused FILES...
"""

import ctypes
import sys
from pathlib import Path
from typing import Any

from cuda.bindings import driver, nvjitlink, nvrtc


def checked(result: tuple[Any, ...]) -> Any:
    if result[0] != 0:
        sys.exit(result[0].name)
    return result[1] if len(result) == 2 else result[1:]


def compiled(source: Path, output: str, *flags: bytes) -> bytes:
    program = checked(nvrtc.nvrtcCreateProgram(source.read_bytes(), bytes(source), 0, [], []))
    checked(nvrtc.nvrtcCompileProgram(program, 1 + len(flags), [b"-arch=sm_90", *flags]))
    code = bytes(checked(getattr(nvrtc, f"nvrtcGet{output}Size")(program)))
    checked(getattr(nvrtc, f"nvrtcGet{output}")(program, code))
    return code


def jit_linked(sources: list[Path], kind: str) -> bytes:
    is_lto = kind == "LTOIR"
    options = ["-arch=sm_90", *["-lto"] * is_lto]
    link = nvjitlink.create(len(options), options)
    for source in sources:
        code = compiled(source, kind, b"-rdc=true", *[b"-dlto"] * is_lto)
        nvjitlink.add_data(link, nvjitlink.InputType[kind], code, len(code), source.name)
    nvjitlink.complete(link)
    cubin = bytearray(nvjitlink.get_linked_cubin_size(link))
    nvjitlink.get_linked_cubin(link, cubin)
    return bytes(cubin)


def driver_linked(files: list[Path]) -> bytes:
    kinds = {".ptx": "PTX", ".cubin": "CUBIN", ".o": "OBJECT", ".a": "LIBRARY"}
    link = checked(driver.cuLinkCreate(0, [], []))
    for file in files:
        kind = driver.CUjitInputType[f"CU_JIT_INPUT_{kinds[file.suffix]}"]
        checked(driver.cuLinkAddFile(link, kind, bytes(file), 0, [], []))
    return ctypes.string_at(*checked(driver.cuLinkComplete(link)))


def load(how: str, files: list[Path]) -> Any:
    if how == "file":
        return checked(driver.cuModuleLoad(bytes(files[0])))
    images = {
        "memory": lambda: files[0].read_bytes(),
        "nvrtc": lambda: compiled(files[0], "CUBIN"),
        "nvjitlink": lambda: jit_linked(files, "PTX"),
        "lto": lambda: jit_linked(files, "LTOIR"),
        "driver": lambda: driver_linked(files),
    }
    return checked(driver.cuModuleLoadData(images[how]()))


def main(how: str, mode: str, *files: str) -> None:
    checked(driver.cuInit(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(0))))
    module = load(how, [Path(file) for file in files])
    if mode == "unused":
        count = checked(driver.cuModuleGetFunctionCount(module))
        print(count, driver.cuModuleGetFunction(module, b"absent")[0].name)
        return
    (kernel,) = checked(driver.cuModuleEnumerateFunctions(1, module))
    assert int(kernel) == int(checked(driver.cuModuleGetFunction(module, b"reverse")))
    values = checked(driver.cuMemAllocHost(256))
    arguments = (values, int(mode == "waits")), (ctypes.c_void_p, ctypes.c_int)
    checked(driver.cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, 0, arguments, 0))
    checked(driver.cuCtxSynchronize())
    print(ctypes.c_int.from_address(values).value)


if __name__ == "__main__":
    main(*sys.argv[1:])
