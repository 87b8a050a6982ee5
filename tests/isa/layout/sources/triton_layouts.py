"""Prints Triton's layouts of AMD's instructions. It needs Triton 3.6, but no GPU.

Usage: triton_layouts.py products > ../data/triton_products.txt
       triton_layouts.py loads > ../data/triton_loads.txt
       triton_layouts.py tables > ../data/triton_tables.txt

A line of products is the instruction's kind, shape and element width, an operand, and its bases.

For a load, Triton compiles a transposing read of a tile, whose address arithmetic is evaluated
here. A line is the instruction, each lane's address, and then the address of each element that
each lane must receive according to the result's layout. Addresses count elements.

The tables have the row and column of each element of each lane in a 4 x 64 product, which is
sixteen blocks side by side; and the byte address of every sixteenth element of a padded tile.
"""

import operator
import re
import sys
import tempfile
from functools import reduce
from typing import Any

import triton
from triton._C.libtriton import amd, gluon_ir, ir
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.language.amd import AMDMFMALayout, AMDWMMALayout

Bases = list[list[int]]

CONTEXT = ir.context()
ir.load_dialects(CONTEXT)
amd.load_dialects(CONTEXT)
BUILDER = gluon_ir.GluonOpBuilder(CONTEXT)

# Side, depth, element bits and kWidth. Triton leaves kWidth to its user: these are the values that
# feed one instruction. It holds fp4 as bytes of two neighbours in k, and counts those.
MFMA = [(32, 2, 32, 1), (16, 4, 32, 1), (32, 4, 32, 2), (16, 8, 32, 2), (16, 4, 64, 1)]
MFMA += [(32, 8, 16, 4), (16, 16, 16, 4), (32, 16, 16, 8), (16, 32, 16, 8)]
MFMA += [(32, 16, 8, 8), (16, 32, 8, 8), (32, 32, 8, 16), (16, 64, 8, 16)]
SCALED_MFMA = [(32, 64, 8, 16), (16, 128, 8, 16), (32, 64, 4, 16), (16, 128, 4, 16)]
WMMA = [(16, 4, 32, 2), (16, 32, 16, 8), (16, 64, 8, 8), (16, 128, 8, 8)]
SCALED_WMMA = [(16, 128, 8, 16), (16, 128, 4, 16)]


def linear(layout: Any, shape: list[int]) -> Any:
    return BUILDER.to_linear_layout(layout._to_ir(BUILDER), shape)


def accumulator(wmma: bool, side: int, depth: int, bits: int) -> Any:
    if wmma:
        return AMDWMMALayout(3, False, [1, 1], [side, side, depth])
    return AMDMFMALayout(4, [side, side, depth], False, [1, 1], max(bits, 32))


def unpacked(layout: Any, packed_axis: int | None) -> tuple[Bases, Bases]:
    """Of registers and of lanes, counting halves of bytes along `packed_axis`."""
    registers, lanes = layout.reg_bases, layout.lane_bases
    if packed_axis is not None:
        for basis in registers + lanes:
            basis[packed_axis] *= 2
        registers.insert(0, [int(axis == packed_axis) for axis in range(2)])
    return registers, lanes


def attribute(layout: Any, packed_axis: int | None = None) -> str:
    registers, lanes = unpacked(layout, packed_axis)
    return f"#ttg.linear<{{register = {registers}, lane = {lanes}}}>"


def print_products() -> None:
    kinds = {"mfma": MFMA, "mfma_f8f6f4": SCALED_MFMA, "wmma": WMMA, "wmma_f8f6f4": SCALED_WMMA}
    for kind, forms in kinds.items():
        for side, depth, bits, k_width in forms:
            stored = depth // 2 if bits == 4 else depth
            d = accumulator(kind.startswith("wmma"), side, stored, bits)
            a = linear(gl.DotOperandLayout(0, d, k_width), [side, stored])
            b = linear(gl.DotOperandLayout(1, d, k_width), [stored, side])
            key = f"{kind}:{side}x{side}x{depth}:{bits}"
            print(f"{key}:A", attribute(a, 1 if bits == 4 else None))
            print(f"{key}:B", attribute(b, 0 if bits == 4 else None))
            print(f"{key}:D", attribute(linear(d, [side, side])))


@gluon.jit
def read_tile(out, M: gl.constexpr, K: gl.constexpr, LAYOUT: gl.constexpr):
    m_contig: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [0, 1])
    tile = gl.allocate_shared_memory(out.dtype.element_ty, [M, K], m_contig)
    m = gl.arange(0, M, gl.SliceLayout(1, LAYOUT))[:, None]
    k = gl.arange(0, K, gl.SliceLayout(0, LAYOUT))[None, :]
    gl.store(out + m * K + k, tile.load(LAYOUT))


OPERATIONS = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "add": operator.add,
    "mul": operator.mul,
    "shl": operator.lshift,
    "lshr": operator.rshift,
    "getelementptr": operator.add,
    "select": lambda condition, one, other: one if condition else other,
    "icmp eq": operator.eq,
}


def evaluate(code: str, value: str, lane: int) -> int:
    """Of an integer or an LDS pointer in LLVM's text."""
    if not value.startswith("%"):
        return 0 if value == "@global_smem" else int(value)
    (definition,) = re.findall(rf"^ *{value} = (.*?)(?:, !dbg.*)?$", code, re.MULTILINE)
    if "workitem.id.x" in definition:
        return lane
    operands = [part.split()[-1] for part in definition.split(", ")]
    if definition.startswith("getelementptr"):
        assert operands.pop(0) == "i8"
    (name,) = (name for name in OPERATIONS if definition.startswith(name + " "))
    return int(OPERATIONS[name](*(evaluate(code, operand, lane) for operand in operands)))


def print_load(kernel: Any, result: Any, bits: int) -> None:
    """`result` has the bases of the loaded tile, which is contiguous along its 16 rows."""
    instruction = re.findall(r"ds_\w*tr\w+", kernel.asm["amdgcn"])[0]
    code = kernel.asm["llir"]
    pointers = re.findall(r"call .*@llvm.amdgcn.ds.\w+.tr.*? (%\w+)\)", code)
    (pointer,) = (each for each in pointers if evaluate(code, each, 0) == 0)  # The tile's first.
    registers, lanes = unpacked(result, 1 if bits == 4 else None)

    def offset(bases: Bases, number: int) -> int:
        chosen = (m + 16 * k for bit, (m, k) in enumerate(bases) if number >> bit & 1)
        return reduce(operator.xor, chosen, 0)

    addresses = [evaluate(code, pointer, lane) * 8 // bits for lane in range(1 << len(lanes))]
    wanted = [
        offset(lanes, lane) ^ offset(registers, index)
        for lane in range(len(addresses))
        for index in range((128 if "b128" in instruction else 64) // bits)
    ]
    print(instruction, *addresses, *wanted)


def print_gluon_load(target: str, bits: int, depth: int, k_width: int) -> None:
    lanes = 32 if target == "gfx1250" else 64
    layout = gl.DotOperandLayout(0, accumulator(lanes == 32, 16, depth, bits), k_width)
    constants = {"M": 16, "K": depth, "LAYOUT": layout}
    signature = {"out": "*fp16" if bits == 16 else "*i8"} | dict.fromkeys(constants, "constexpr")
    source = GluonASTSource(read_tile, signature, constants)
    kernel = triton.compile(source, GPUTarget("hip", target, lanes), {"num_warps": 1})
    print_load(kernel, linear(layout, [16, depth]), bits)


# Gluon cannot ask for the 4-bit load. Scattering the result keeps all of it alive.
FP4_LOAD = """
#d = #ttg.amd_mfma<{version = 4, warpsPerCTA = [1, 1], instrShape = [16, 16, 128],
                    isTransposed = false}>
#a = #ttg.dot_op<{opIdx = 0, parent = #d, kWidth = 16}>
#m_contig = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0, 1]}>
!tile = !ttg.memdesc<8x128xi8, #m_contig, #ttg.shared_memory, mutable>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 1 : i32,
                   ttg.target = "hip:gfx950", "ttg.threads-per-warp" = 64 : i32} {
  tt.func public @read_tile(%out: !tt.ptr<i8>) {
    %tile = ttg.local_alloc : () -> !tile
    %a = amdg.local_load_packed_tranposed %tile : !tile -> tensor<16x64xi8, #a>
    %base = tt.splat %out : !tt.ptr<i8> -> tensor<16x64x!tt.ptr<i8>, #a>
    %to = tt.addptr %base, %a : tensor<16x64x!tt.ptr<i8>, #a>, tensor<16x64xi8, #a>
    tt.store %to, %a : tensor<16x64x!tt.ptr<i8>, #a>
    tt.return
  }
}
"""


def print_fp4_load() -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as file:
        print(FP4_LOAD, file=file, flush=True)
        kernel = triton.compile(file.name, GPUTarget("hip", "gfx950", 64), {"num_warps": 1})
    layout = gl.DotOperandLayout(0, accumulator(False, 16, 128, 4), 16)
    print_load(kernel, linear(layout, [16, 64]), 4)


def print_loads() -> None:
    print_gluon_load("gfx950", 16, 16, 4)
    print_gluon_load("gfx950", 8, 32, 8)
    print_fp4_load()
    print_gluon_load("gfx1250", 16, 32, 8)
    print_gluon_load("gfx1250", 8, 64, 8)


def print_block_product(depth: int) -> None:
    d = AMDMFMALayout(3, [4, 64, 16 * depth], False, [1, 1], 32)
    operands = {
        "A": (linear(gl.DotOperandLayout(0, d, depth), [4, 16 * depth]), depth),
        "B": (linear(gl.DotOperandLayout(1, d, depth), [16 * depth, 64]), depth),
        "D": (linear(d, [4, 64]), 4),
    }
    for name, (layout, per_lane) in operands.items():
        bases = layout.lane_bases + layout.reg_bases
        numbers = (lane + 64 * index for lane in range(64) for index in range(per_lane))
        coordinates = [
            reduce(operator.xor, (b[axis] for bit, b in enumerate(bases) if number >> bit & 1), 0)
            for number in numbers
            for axis in range(2)
        ]
        print(f"4x4x{depth}:{name}", *coordinates)


@gluon.jit
def read_padded(out, LAYOUT: gl.constexpr, PADDED: gl.constexpr):
    tile = gl.allocate_shared_memory(gl.float16, [8, 64], PADDED)
    row = gl.arange(0, 8, gl.SliceLayout(1, LAYOUT))[:, None]
    column = gl.arange(0, 64, gl.SliceLayout(0, LAYOUT))[None, :]
    gl.store(out + row * 64 + column, tile.load(LAYOUT))


def print_tables() -> None:
    print_block_product(1)
    print_block_product(4)
    constants = {
        "LAYOUT": gl.BlockedLayout([1, 16], [8, 4], [1, 1], [1, 0]),
        "PADDED": gl.PaddedSharedLayout.with_identity_for([[64, 8]], [8, 64], [1, 0]),
    }
    signature = {"out": "*fp16"} | dict.fromkeys(constants, "constexpr")
    source = GluonASTSource(read_padded, signature, constants)
    code = triton.compile(source, GPUTarget("hip", "gfx1250", 32), {"num_warps": 1}).asm["llir"]
    (pointer,) = re.findall(r"load <16 x half>, ptr addrspace\(3\) (%\w+)", code)
    print("padded", *(evaluate(code, pointer, lane) for lane in range(32)))


if __name__ == "__main__":
    {"products": print_products, "loads": print_loads, "tables": print_tables}[sys.argv[1]]()
