"""Prints which cells of tensor memory CuTe's copy traits give to tcgen05.ld and tcgen05.st.

Usage: cute_tensor_memory.py > ../data/cute_tensor_memory.txt, with nvidia-cutlass installed.

A line is NAME, and 32 * column + lane for each thread and register in turn.
"""

import re

from cute_layouts import cute_headers, layout_in

LANE_BITS = 1 << 21


def main() -> None:
    all_traits, operations = cute_headers()
    all_traits = all_traits.replace("TMEM::DP_b", str(LANE_BITS))

    def traits_of(name: str) -> str:
        return all_traits.split(f"struct Copy_Traits<{name}>")[1].split("};")[0]

    pattern = r'struct (SM100_TMEM_(?:LOAD|STORE)_\w+)\b.*?"(tcgen05[^"\s]+)'
    for name, instruction in re.findall(pattern, operations, re.DOTALL):
        if ".x2." not in instruction:
            continue
        # A store's traits name the load whose source is their destination.
        (load,) = re.findall(r"SrcLayout = typename Copy_Traits<(\w+)>", traits_of(name)) or [name]
        memory, registers = (layout_in(traits_of(load), side) for side in ("ValID", "DstLayout"))
        bits = [
            memory(registers(thread, bit))
            for thread in range(32)
            for bit in range(0, registers.size() // 32, 32)
        ]
        print(instruction, *(bit % LANE_BITS + bit // LANE_BITS for bit in bits))


if __name__ == "__main__":
    main()
