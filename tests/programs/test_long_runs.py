"""The Python API on launches that would take long: sampling them, and interrupting them."""

import os
import signal
import threading
import time

import pytest

PTX = """.version 8.0
.target sm_90
.address_size 64
.entry mark(.param .u64 to) {
  .reg .u64 a; .reg .u32 block, count;
  ld.param.u64 a, [to];
  mov.u32 block, %ctaid.x; mov.u32 count, %nsmid;
  mad.wide.u32 a, block, 1, a; st.global.u8 [a], count;
}
.entry follow(.param .u64 from) {
  .reg .u64 a, offset;
  ld.param.u64 a, [from];
  ld.global.u8 offset, [a+1]; add.u64 a, a, offset; ld.global.u8 offset, [a+1000];
}
// It may poll, so in a trace with streams it gets a thread of its own.
.entry endless(.param .u64 to) {
  .reg .u64 a, i; .reg .u32 x; .reg .pred more;
  ld.param.u64 a, [to];
  ld.volatile.global.u32 x, [a];
  mov.u64 i, 0;
again:
  add.u64 i, i, 1; setp.lt.u64 more, i, 0x10000000000; @more bra again;
}"""

TRACE = """version = 1
arch = "sm_90a"
buffers.a = { dtype = "u32", shape = 1 }
launch = [
  { module = "k.ptx", kernel = "endless", block = 1, args = ["a"], stream = "one" },
  { module = "k.ptx", kernel = "endless", block = 1, args = ["a"], stream = "other" },
]
"""


@pytest.fixture
def marks(gpusim):
    import numpy

    return numpy.zeros(1000, numpy.uint8)


def test_sms_and_sample_hold_for_one_launch(gpusim, marks):
    module = gpusim.Module(PTX)
    report = module.launch(marks, kernel="mark", grid=1000, block=1, sms=7, sample=10)
    assert (report.ok, report.partial, report.skipped_blocks) == (True, True, 990)
    assert str(report).splitlines()[-1].startswith("partial: ")
    assert (marks[0], marks[-1], marks.sum()) == (7, 7, 70)
    assert not module.launch(marks, kernel="mark", grid=1000, block=1).partial
    assert (marks == 132).all()
    for bad in ({"sms": 0}, {"sms": 133}, {"sample": 0}):
        with pytest.raises(gpusim.InputError, match=next(iter(bad))):
            module.launch(marks, kernel="mark", block=1, **bad)


def test_a_launch_that_is_not_judged_in_full_is_partial(gpusim, marks):
    module = gpusim.Module(PTX)
    module.launch(marks, kernel="mark", grid=1000, block=1, sample=2)
    report = module.launch(marks, kernel="follow", block=1, sample=2)
    assert (report.ok, report.partial) == (True, True)


@pytest.mark.parametrize("way", ["one block", "unchecked threads", "streams"])
def test_a_signal_arrives_within_a_long_block(gpusim, marks, tmp_path, way):
    def ring(number, frame):
        raise TimeoutError

    (tmp_path / "k.ptx").write_text(PTX)
    (tmp_path / "t.toml").write_text(TRACE)
    options = {"max_steps": 1 << 60}
    if way == "unchecked threads":
        options |= {"check": False, "threads": 2, "grid": 4}
    before = signal.signal(signal.SIGUSR1, ring)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGUSR1)).start()
    start = time.process_time()
    with pytest.raises(TimeoutError):
        if way == "streams":
            gpusim.run_trace(tmp_path / "t.toml", **options)
        else:
            gpusim.Module(PTX).launch(marks, kernel="endless", block=1, **options)
    signal.signal(signal.SIGUSR1, before)
    assert time.process_time() - start < 2
