"""What an assembled AMD kernel says it uses: a thread's registers, and its local memory."""


def amd_usage(code_object: bytes) -> tuple[int, int]:
    """From its metadata, where MessagePack has each number straight after its key."""

    def number(key: bytes) -> int:
        at = code_object.index(key) + len(key)
        width = {0xCC: 1, 0xCD: 2, 0xCE: 4}.get(code_object[at])
        return int.from_bytes(code_object[at + 1 : at + 1 + width]) if width else code_object[at]

    return number(b"\xab.vgpr_count"), number(b"\xbb.private_segment_fixed_size")
