#!/usr/bin/env python3
"""Holds `gpusim descriptor` to MLIR's lowering of seeded random descriptors, bit for bit.

Needs mlir-opt, mlir-translate and opt of LLVM 22 (Debian: mlir-22-tools and llvm-22).
"""

import argparse
import json
import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LOWERING = [
    [
        "mlir-opt-22",
        "--convert-amdgpu-to-rocdl=chipset=gfx1250",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
    ],
    ["mlir-translate-22", "--mlir-to-llvmir"],
    ["opt-22", "-passes=instcombine<no-verify-fixpoint>", "-S"],
]
LAYOUT = "e-p1:64:64-p3:32:32"
EQUAL = "equal MLIR's, but for its swapped gather bits"
UNEXPLAINED = "differ in a way that no known fault of MLIR explains"

Dwords = list[int | None]  # None where MLIR leaves a dword undefined.


@dataclass
class Case:
    """One descriptor, as options of gpusim and as operations of MLIR."""

    rng: random.Random
    options: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def number(self, bits: int, least: int = 0) -> int:
        """Small, large and extreme values alike."""
        if self.rng.random() < 0.1:
            return (1 << bits) - 1
        return max(least, self.rng.getrandbits(self.rng.randint(1, bits)))

    def option(self, name: str, *values: int | str) -> None:
        self.options.append(f"--{name}=" + ",".join(map(str, values)))

    def value(self, operation: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {operation}")
        return name

    def constant(self, value: int | str, kind: str) -> str:
        return self.value(f"arith.constant {value} : {kind}")

    def memref(self, option: str, address: int, element: str, space: int) -> tuple[str, str]:
        self.option(option, address)
        integer = self.constant(address, "i64")
        pointer = self.value(f"llvm.inttoptr {integer} : i64 to !llvm.ptr<{space}>")
        struct = f"!llvm.struct<(ptr<{space}>, ptr<{space}>, i64, array<1 x i64>, array<1 x i64>)>"
        empty = self.value(f"llvm.mlir.zero : {struct}")
        filled = self.value(f"llvm.insertvalue {pointer}, {empty}[1] : {struct}")
        kind = f"memref<?x{element}, {space}>"
        name = self.value(f"builtin.unrealized_conversion_cast {filled} : {struct} to {kind}")
        return f"{name}[{self.constant(0, 'index')}]", kind


def add_base(case: Case, bits: int, index_bits: int | None) -> tuple[str, str]:
    case.option("dtype", f"i{bits}")
    source, source_type = case.memref("global-address", case.number(57), f"i{bits}", 1)
    target, target_type = case.memref("lds-address", case.number(32), f"i{bits}", 3)
    gather = "gather_" if index_bits else ""
    kind = f"!amdgpu.tdm_{gather}base<i{bits}{f', i{index_bits}' if index_bits else ''}>"
    operands = f"{source}, {target} : {source_type}, {target_type}"
    return case.value(f"amdgpu.make_{gather}dma_base {operands} -> {kind}"), kind


def add_modes(case: Case, may_pad: bool, may_iterate: bool) -> str:
    rng, text = case.rng, ""
    if may_pad and rng.random() < 0.5:
        amount, interval = rng.randint(1, 128), 2 << rng.randrange(8)
        case.option("pad", amount, interval)
        text += f" padShared({case.constant(amount, 'i32')} every {case.constant(interval, 'i32')})"
    if rng.random() < 0.4:
        mask = case.number(16, 1)
        case.option("workgroup-mask", mask)
        bits = ", ".join(str(bool(mask >> i & 1)).lower() for i in range(16))
        text += f" workgroupMask {case.constant(f'dense<[{bits}]>', 'vector<16xi1>')}"
        if rng.random() < 0.5:
            case.options.append("--early-timeout")
            text += f" earlyTimeout {case.constant(1, 'i1')}"
    if rng.random() < 0.4:
        barrier, kind = case.memref("atomic-barrier", 8 * case.number(16), "i32", 3)
        text += f" atomicBarrier({barrier} : {kind})"
    if may_iterate and rng.random() < 0.4:
        values = [case.number(48), case.number(32), rng.randint(1, 256)]
        case.option("iterate", *values)
        text += " iterate " + ", ".join(map(case.constant, values, ["index", "i32", "index"]))
    return text


def generate(rng: random.Random) -> Case:
    case = Case(rng)
    bits = rng.choice([8, 16, 32, 64])
    index_bits = rng.choice([16, 32]) if rng.random() < 0.25 else None
    rank = 2 if index_bits else rng.randint(1, 5)
    base, types = add_base(case, bits, index_bits)
    sizes = [case.number(32, 1) for _ in range(rank)]
    strides = [case.number(48, 1) for _ in range(rank - 1)] + [1]
    tile = [case.number(16, 1) for _ in range(rank)]
    if rank > 3 and rng.random() < 0.5:
        tile[-4] = tile[-3]  # Only then does MLIR 22 get such a tile right.
    if index_bits:
        tile[0] = rng.randint(1, 256 // index_bits)
        rows = [case.number(index_bits) for _ in range(tile[0])]
        case.option("gather", *rows)
        case.option("index-bits", index_bits)
        vector = f"vector<{len(rows)}xi{index_bits}>"
        base, types = f"{base}[{case.constant(f'dense<{rows}>', vector)}]", f"{types}, {vector}"
    for name, values in [("global-size", sizes), ("global-stride", strides), ("shared-size", tile)]:
        case.option(name, *values)
    modes = add_modes(case, tile[-1] * bits % 32 == 0, rank in (2, 3) and not index_bits)
    descriptor = case.value(
        f"amdgpu.make_{'gather_' if index_bits else ''}dma_descriptor {base} globalSize {sizes} "
        f"globalStride {strides} sharedSize {tile}{modes} : {types} -> !amdgpu.tdm_descriptor"
    )
    case.lines.append(f"amdgpu.tensor_load_to_lds {descriptor} : !amdgpu.tdm_descriptor")
    return case


def run(command: list[str], text: str = "") -> str:
    try:
        result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"error: cannot run {command[0]}: {error.strerror}")
    if result.returncode != 0:
        sys.exit(f"error: {' '.join(command)} failed:\n{result.stderr[:2000]}")
    return result.stdout


def parse_call(arguments: str) -> Dwords:
    dwords: Dwords = []
    for count, vector in re.findall(r"<(\d) x i32> (<[^>]*>|splat \([^)]*\)|\w+)", arguments):
        items = re.findall(r"i32 ([-\w]+)", vector) or [vector.replace("zeroinitializer", "0")]
        items *= int(count) // len(items)
        dwords += [None if item == "poison" else int(item) % (1 << 32) for item in items]
    return dwords


def lower(cases: list[Case]) -> list[Dwords]:
    functions = [
        f"func.func @f{i}() {{\n" + "\n".join(case.lines) + "\nreturn\n}"
        for i, case in enumerate(cases)
    ]
    text = f'module attributes {{llvm.data_layout = "{LAYOUT}"}} {{\n' + "\n".join(functions) + "}"
    for command in LOWERING:
        text = run(command, text)
    return [parse_call(call) for call in re.findall(r"call void @llvm.amdgcn.tensor(.*)", text)]


def with_gather_bits_swapped(dword: int) -> int:
    """MLIR 22 has the enable in bit 30 and the index size in 31; every other source the reverse."""
    return dword & 0x3FFFFFFF | (dword >> 30 & 1) << 31 | (dword >> 31) << 30


def with_mlir_faults(dwords: list[int], described: dict[str, Any]) -> tuple[list[int], list[str]]:
    """What MLIR 22 makes of a descriptor through two further faults, and which of them apply."""
    changed, faults = list(dwords), []
    if described["workgroup_mask"] and not described["early_timeout"]:
        changed[4] |= 1 << 21
        faults.append("any workgroup mask sets the early timeout")
    tile_dim2 = dwords[8] >> 16
    if "iterate" not in described and "gather" not in described and dwords[15] >> 16 != tile_dim2:
        changed[15] = dwords[15] & 0xFFFF | tile_dim2 << 16
        faults.append("tile_dim3 is a copy of tile_dim2")
    return changed, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpusim", default=str(ROOT / "build/gpusim"))
    parser.add_argument("--count", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    cases = [generate(rng) for _ in range(arguments.count)]
    verdicts: Counter[str] = Counter()
    for case, theirs in zip(cases, lower(cases), strict=True):
        described = json.loads(run([arguments.gpusim, "descriptor", "--json", *case.options]))
        ours = [dword for group in described["groups"] for dword in group]
        ours[0] = with_gather_bits_swapped(ours[0])
        expected, faults = with_mlir_faults(ours, described)
        # Only the unused indices of a gather may be undefined, and gpusim makes them zero.
        if expected != [dword or 0 for dword in theirs] or None in theirs[:12]:
            verdicts[UNEXPLAINED] += 1
            print(f"{' '.join(case.options)}\n  gpusim {ours}\n  MLIR   {theirs}")
        else:
            verdicts[
                "differ only in that for MLIR " + ", and ".join(faults) if faults else EQUAL
            ] += 1
    for verdict, count in verdicts.most_common():
        print(f"{count:6} {verdict}")
    return 1 if verdicts[UNEXPLAINED] else 0


if __name__ == "__main__":
    sys.exit(main())
