"""Counts on the order in which programs take tickets, both as a script and as tests."""

import torch
import triton
import triton.language as tl


@triton.jit
def ticket_kernel(counter, tickets):
    ticket = tl.atomic_add(counter, 1)
    if ticket < 8:
        tl.store(tickets + tl.program_id(0), ticket)


def take_tickets():
    counter, tickets = torch.zeros(9, device="cuda", dtype=torch.int32).split([1, 8])
    ticket_kernel[(8,)](counter, tickets)
    return tickets.tolist()


def test_in_any_order():
    assert sorted(take_tickets()) == list(range(8))


def test_in_order():
    assert take_tickets() == list(range(8))


if __name__ == "__main__":
    print("taking tickets")
    test_in_order()
