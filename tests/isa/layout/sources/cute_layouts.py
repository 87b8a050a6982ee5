"""Prints where CuTe's copy traits put the elements of Blackwell's ldmatrix and stmatrix.

Usage: cute_layouts.py > ../data/cute.txt, with the package nvidia-cutlass installed.

A line is NAME, "registers", and the element (from_lane, offset) of each lane and index in turn.
"""

import importlib.util
import re
from ast import literal_eval
from pathlib import Path

from pycute import Layout, size

ROW_BITS = 128


def layout_in(traits: str, name: str) -> Layout:
    (text,) = re.findall(rf"using {name} = Layout(<.*?>);", traits, re.DOTALL)
    text = re.sub(r"Shape|Stride|_|\s", "", text).replace("<", "(").replace(">", ")")
    return Layout(*literal_eval(text))


def cute_index(instruction: str, index: int) -> int:
    """After m16n16, CuTe's copy() trades the middle two of each four pairs of bytes."""
    if "m16n16" not in instruction:
        return index
    return index & ~6 | (index & 2) << 1 | (index & 4) >> 1


def cute_headers() -> tuple[str, str]:
    """The traits of Blackwell's copies, and the copies themselves."""
    package = importlib.util.find_spec("cutlass_library")
    assert package and package.origin, "nvidia-cutlass is not installed"
    cute = Path(package.origin).parent / "source/include/cute"
    traits = (cute / "atom/copy_traits_sm100.hpp").read_text()
    return traits, (cute / "arch/copy_sm100.hpp").read_text()


def main() -> None:
    all_traits, operations = cute_headers()
    pattern = r'struct (SM100_\w+_(?:LD|ST)SM_[NT])\b.*?"((?:ld|st)matrix\S+)'
    for name, instruction in re.findall(pattern, operations, re.DOTALL):
        traits = all_traits.split(f"struct Copy_Traits<{name}>")[1].split("};")[0]
        memory, registers = (layout_in(traits, side) for side in ("SrcLayout", "DstLayout"))
        if instruction.startswith("st"):
            memory, registers = registers, memory
        lane_of_row = {memory(lane, 0) // ROW_BITS: lane for lane in reversed(range(32))}
        bits = [
            registers(lane, 8 * cute_index(instruction, index))
            for lane in range(32)
            for index in range(size(registers) // 32 // 8)
        ]
        elements = (f"{lane_of_row[bit // ROW_BITS]} {bit % ROW_BITS // 8}" for bit in bits)
        print(instruction, "registers", *elements)


if __name__ == "__main__":
    main()
