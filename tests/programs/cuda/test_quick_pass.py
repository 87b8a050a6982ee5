"""The quick pass gives the full pass's verdict, or none."""

import pytest
from cuda_tools import SHARED, ptx_only

# The errors, and whether they can be told if a long program has no stream at the first launch.
MODES = {
    "shared_flag": (["stale-read"], True),
    "global_flag": (["stale-read"], True),
    "local_atomic": (["out-of-bounds"], True),
    "neighbours": ([], True),
    "read_back": (["stream-race"], True),
    "past_the_flag": (["stream-race"], True),
    "two_scopes": (["stream-race"], False),
    "reset_sum": (["stream-race"], False),
    "reset_ticket": ([], False),
    "count_up": ([], False),
    "halves": ([], False),
    "message": ([], False),
}


@pytest.fixture(scope="module")
def program(nvcc):
    return nvcc("quick_pass.cu", *SHARED, *ptx_only(), "-lineinfo")


@pytest.mark.parametrize("streams", ["early", "late", "long"])
@pytest.mark.parametrize("mode", MODES)
def test_the_verdict(run, program, mode, streams):
    codes, needs_no_streams = MODES[mode]
    outcome = run(program, mode, streams)
    if streams == "long" and not needs_no_streams:
        assert outcome.status == 3
        assert "create the streams before that launch" in outcome.err
    else:
        assert [error["code"] for error in outcome.errors()] == codes
        assert outcome.status == len(codes)
