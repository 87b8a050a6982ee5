"""Writes the traces that show Hopper's layouts, for `gpusim-hwcheck run --record` to fill in.

Usage: hopper_probes.py FOLDER

Each launch starts with the comment `// FIRST NAME`. It leaves what shows the layout NAME in the
buffer `out`, from element FIRST on.
"""

import itertools
import re
import sys
from pathlib import Path

SWIZZLES = {"none": 16, "32B": 32, "64B": 64, "128B": 128}
BITS = {"f64": 64, "tf32": 32, "f16": 16, "bf16": 16, "e4m3": 8, "u8": 8, "u4": 4, "b1": 1}
MMA_SHAPES = {
    "f64": "m8n8k4 m16n8k4 m16n8k8 m16n8k16",
    "tf32": "m16n8k4 m16n8k8",
    "f16": "m16n8k8 m16n8k16",
    "bf16": "m16n8k8 m16n8k16",
    "e4m3": "m16n8k16 m16n8k32",
    "u8": "m8n8k16 m16n8k16 m16n8k32",
    "u4": "m8n8k32 m16n8k32 m16n8k64",
    "b1": "m8n8k128 m16n8k128 m16n8k256",
}
MMA_BLOCKS = 4  # Small products of zeros and ones need several tries to tell layouts apart.


class Trace:
    def __init__(self, about: str) -> None:
        self.text = f'version = 1\narch = "sm_90a"\nabout = "{about}"\n'
        self.launches = ""
        self.results = 0

    def buffer(self, name: str, dtype: str, size: int, init: str, space: str = "global") -> None:
        self.text += f'\n[buffers.{name}]\nspace = "{space}"\ndtype = "{dtype}"\n'
        self.text += f"shape = [{size}]\ninit = {init}\n"

    def launch(self, name: str, code: str, results: int, threads: int = 32, grid: int = 1) -> None:
        code = code.replace("FIRST", str(2 * self.results))
        self.launches += f"\n[[launch]]\ngrid = [{grid}]\nblock = [{threads}]\n"
        self.launches += f'code = """\n// {self.results} {name}\n{code}"""\n'
        self.results += results

    def write(self, path: Path) -> None:
        self.buffer("out", "u16", self.results, '"zeros"')
        path.write_text(self.text + self.launches)


def vector(prefix: str, count: int) -> str:
    return "{" + ", ".join(f"%{prefix}{i}" for i in range(count)) + "}"


def store_words(count: int) -> str:
    return "".join(
        f"st.global.b32 [out + $(FIRST + lane * {4 * count} + {4 * i})], %r{i};\n"
        for i in range(count)
    )


def moves() -> Trace:
    trace = Trace("Elements hold their own numbers. Lane l gives the address of row 31 - l.")
    trace.buffer("tile", "u16", 256, '"iota"', "shared")
    row = "[tile + $((31 - lane) * 16)]"
    for count, trans in itertools.product((1, 2, 4), ("", ".trans")):
        form = f"matrix.sync.aligned.m8n8.x{count}{trans}.shared.b16"
        registers = vector("r", count)
        trace.launch(f"ld{form}", f"ld{form} {registers}, {row};\n{store_words(count)}", 64 * count)
        code = "".join(
            f"mov.b32 %r{i}, $((lane * {2 * count} + {2 * i}) * 0x10001 + 0x10000);\n"
            for i in range(count)
        )
        code += f"st{form} {row}, {registers};\nbar.sync 0;\n"
        code += f"ld.shared.v4.b32 {vector('r', 4)}, {row};\n{store_words(4)}"
        trace.launch(f"st{form}", code, 256)
    form = "movmatrix.sync.aligned.m8n8.trans.b16"
    code = f"mov.b32 %x, $(lane * 0x20002 + 0x10000);\n{form} %r0, %x;\n{store_words(1)}"
    trace.launch(form, code, 64)
    return trace


def add_operand(trace: Trace, name: str, kind: str, size: int, seed: int, space: str) -> None:
    """`size` bytes of random zeros and ones, or of any values that are narrower than a byte."""
    dtype = {"tf32": "f32", "u4": "u8", "b1": "u8"}.get(kind, kind)
    init = f"{{ random = {seed}, min = 0, max = {255 if BITS[kind] < 8 else 1} }}"
    trace.buffer(f"{name}_{kind}", dtype, size * 8 // max(BITS[kind], 8), init, space)


def accumulators(kind: str) -> list[str]:
    wide = {"f64": "f64", "u8": "s32", "u4": "s32", "b1": "s32"}.get(kind, "f32")
    return [wide, "f16"] if kind in ("f16", "e4m3") else [wide]


def load_fragment(name: str, kind: str, elements: int) -> tuple[str, str]:
    """Each thread takes the next `elements` of a buffer. Gives the code, and the registers."""
    width = max(BITS[kind], 32)
    count = elements * BITS[kind] // width
    code = "".join(
        f"ld.global.b{width} %{name}{i}, "
        f"[{name}_{kind} + $(((block * 32 + tid) * {count} + {i}) * {width // 8})];\n"
        for i in range(count)
    )
    return code, vector(name, count)


def store_accumulator(kind: str, elements: int) -> str:
    code = f"add.u64 %to, out, $(FIRST + (block * 32 + tid) * {2 * elements});\n"
    for i in range(elements):
        source = f"%h{i % 2}" if kind == "f16" else f"%d{i}"
        if kind == "f16" and i % 2 == 0:
            code += f"mov.b32 {{%h0, %h1}}, %d{i // 2}; "
        rounding = "" if kind == "s32" else ".rni"
        code += f"cvt{rounding}.u16.{kind} %rs, {source}; st.global.u16 [%to + {2 * i}], %rs;\n"
    return code


def add_mma(trace: Trace, shape: str, order: str, kind: str, accumulator: str) -> None:
    m, n, k = map(int, re.findall(r"\d+", shape))
    lanes = 8 if (shape, kind) == ("m8n8k4", "f16") else 32
    load_a, a = load_fragment("a", kind, m * k // lanes)
    load_b, b = load_fragment("b", kind, k * n // lanes)
    results = m * n // lanes
    d = vector("d", results // 2 if accumulator == "f16" else results)
    zero = {"f64": "mov.b64 %z, 0;\n"}.get(kind, "mov.b32 %z, 0;\n")
    form = f"mma.sync.aligned.{shape}.{order}.{accumulator}.{kind}.{kind}.{accumulator}"
    form += ".and.popc" if kind == "b1" else ""
    c = re.sub(r"d\d+", "z", d)
    code = f"{load_a}{load_b}{zero}{form} {d}, {a}, {b}, {c};\n"
    code += store_accumulator(accumulator, results)
    trace.launch(form, code, results * 32 * MMA_BLOCKS, grid=MMA_BLOCKS)


def mma() -> Trace:
    trace = Trace("Products of random fragments, which each thread takes in turn from a and b.")
    for kind, shapes in MMA_SHAPES.items():
        add_operand(trace, "a", kind, 8192, 1, "global")
        add_operand(trace, "b", kind, 8192, 2, "global")
        for shape, accumulator in itertools.product(shapes.split(), accumulators(kind)):
            add_mma(trace, shape, "row.col", kind, accumulator)
    for a, b, accumulator in itertools.product(("row", "col"), ("row", "col"), ("f32", "f16")):
        add_mma(trace, "m8n8k4", f"{a}.{b}", "f16", accumulator)
    return trace


def descriptor(swizzle: str, k_contig: bool) -> int:
    span = SWIZZLES[swizzle]
    leading, stride = (128, 256) if swizzle == "none" else (16 if k_contig else 16 * span, 8 * span)
    return leading // 16 << 16 | stride // 16 << 32 | -list(SWIZZLES).index(swizzle) % 4 << 62


def add_wgmma(
    trace: Trace, n: int, types: tuple[str, str], tile: tuple[str, bool], a_in_registers: bool
) -> None:
    (accumulator, kind), (swizzle, k_contig) = types, tile
    k = 256 // BITS[kind]
    code, a = load_fragment("a", kind, k // 2) if a_in_registers else ("", "%matrix")
    code += f"mov.u32 %at, tile_{kind};\nbfe.u32 %at, %at, 4, 14;\ncvt.u64.u32 %matrix, %at;\n"
    code += f"or.b64 %matrix, %matrix, {descriptor(swizzle, k_contig):#x};\n"
    form = f"wgmma.mma_async.sync.aligned.m64n{n}k{k}.{accumulator}.{kind}.{kind}"
    form += ".and.popc" if kind == "b1" else ""
    options = "" if accumulator == "s32" else ", 1, 1"
    if BITS[kind] == 16:
        options += f", {int(not k_contig)}" * (1 if a_in_registers else 2)
    d = vector("d", n // 4 if accumulator == "f16" else n // 2)
    code += f"wgmma.fence.sync.aligned;\n{form} {d}, {a}, %matrix, 0{options};\n"
    code += "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n"
    name = f"{form}.{swizzle}.{'k' if k_contig else 'mn'}_contig"
    name += " registers" if a_in_registers else " shared"
    trace.launch(name, code + store_accumulator(accumulator, n // 2), 64 * n, threads=128)


def wgmma() -> Trace:
    trace = Trace("Products of a, or of the tile, with the tile. b is a copy of the tile.")
    for kind in ("tf32", "f16", "bf16", "e4m3", "u8", "b1"):
        add_operand(trace, "a", kind, 2048, 1, "global")
        add_operand(trace, "b", kind, 8192, 2, "global")
        add_operand(trace, "tile", kind, 8192, 2, "shared")
        for accumulator, swizzle in itertools.product(accumulators(kind), SWIZZLES):
            add_wgmma(trace, 16, (accumulator, kind), (swizzle, True), True)
    for swizzle in SWIZZLES:
        add_wgmma(trace, 8, ("f32", "f16"), (swizzle, True), False)
        add_wgmma(trace, 8, ("f32", "f16"), (swizzle, False), False)
        add_wgmma(trace, 72 if swizzle == "none" else 64, ("f32", "f16"), (swizzle, False), True)
    add_wgmma(trace, 256, ("f16", "f16"), ("128B", False), True)
    return trace


def add_tensor_load(trace: Trace, name: str, keys: str, mode: str, size: int) -> None:
    index = trace.results
    trace.text += f'\n[tensor_maps.map{index}]\nbuffer = "tensor"\n{keys}\n'
    rank, operands = mode.split(" ", 1)
    code = (
        "@$(tid == 0) mbarrier.init.shared.b64 [done], 1;\nfence.proxy.async;\nbar.sync 0;\n"
        f"@$(tid == 0) mbarrier.arrive.expect_tx.shared.b64 _, [done], {size};\n"
        f"@$(tid == 0) cp.async.bulk.tensor.{rank}.shared::cluster.global"
        f".mbarrier::complete_tx::bytes [tile], [map{index}, {operands};\n"
        "wait: mbarrier.try_wait.parity.shared.b64 %p, [done], 0;\n@!%p bra wait;\n"
        "ld.shared.u16 %rs, [tile + $(tid * 2)];\nst.global.u16 [out + $(FIRST + tid * 2)], %rs;\n"
    )
    trace.launch(name, code, 1024, 1024)


def tensor_copies() -> Trace:
    trace = Trace("Element c of the tensor's row or pixel r is 64 r + c. The tile starts as 65535.")
    trace.buffer("tensor", "u16", 2048, '"iota"')
    trace.buffer("tile", "u16", 1024, "{ random = 0, min = 65535, max = 65535 }", "shared")
    trace.buffer("done", "u64", 1, '"zeros"', "shared")
    for swizzle, span in SWIZZLES.items():
        for width in sorted({8, span // 2}):
            keys = f'dims = [64, 32]\nstrides = [128]\nbox = [{width}, 16]\nswizzle = "{swizzle}"'
            name = f"tma.load.{swizzle}.b16.box{width}x16"
            add_tensor_load(trace, name, keys, "2d {0, 0}], [done]", width * 32)
        for w, h in ((0, 0), (2, 1)):
            keys = f'dims = [64, 4, 4, 2]\nstrides = [128, 512, 2048]\nswizzle = "{swizzle}"\n'
            keys += "im2col = { lower = [-1, -1], upper = [-1, -1], "
            keys += f"channels = {span // 2}, pixels = 16 }}"
            name = f"tma.load.im2col.{swizzle}.b16.box{span // 2}x16.w{w}.h{h}"
            mode = f"4d.im2col {{0, -1, -1, 0}}], [done], {{{w}, {h}}}"
            add_tensor_load(trace, name, keys, mode, span * 16)
    trace.buffer("numbers", "u16", 1024, '"iota"', "shared")
    for swizzle, span in SWIZZLES.items():
        name = f"store{span}"
        trace.text += f'\n[tensor_maps.{name}]\nbuffer = "out"\noffset = {2 * trace.results}\n'
        trace.text += f"dims = [64, 16]\nstrides = [128]\nbox = [{span // 2}, 16]\n"
        trace.text += f'swizzle = "{swizzle}"\n'
        code = (
            "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group "
            f"[{name}, {{0, 0}}], [numbers];\n"
            "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\n"
        )
        trace.launch(f"tma.store.{swizzle}.b16.box{span // 2}x16", code, 1024, 1)
    return trace


if __name__ == "__main__":
    for make in (moves, mma, wgmma, tensor_copies):
        make().write(Path(sys.argv[1]) / f"{make.__name__}.toml")
