"""The Python API: modules and traces on arrays, and the layouts."""

import ctypes
import importlib.util
import signal
import threading
import time
from pathlib import Path

import pytest

TRACES = Path(__file__).resolve().parents[2] / "traces"

PTX = """.version 8.0
.target sm_90
.address_size 64
.global .u32 launches;

// to[t] = from[t] * factor
.entry scale(.param .u64 to, .param .u64 from, .param .f32 factor) {
  .reg .u64 a, b; .reg .u32 t; .reg .f32 x, f;
  ld.param.u64 a, [to]; ld.param.u64 b, [from]; ld.param.f32 f, [factor];
  mov.u32 t, %tid.x;
  mad.wide.u32 a, t, 4, a; mad.wide.u32 b, t, 4, b;
  ld.global.f32 x, [b];
  mul.f32 x, x, f;
  st.global.f32 [a], x;
}
.entry copy_bytes(.param .u64 to, .param .u64 from) {
  .reg .u64 a, b; .reg .u32 t, x;
  ld.param.u64 a, [to]; ld.param.u64 b, [from];
  mov.u32 t, %tid.x;
  mad.wide.u32 a, t, 1, a; mad.wide.u32 b, t, 1, b;
  ld.global.u8 x, [b];
  st.global.u8 [a], x;
}
// Stores the numbers, each in a word of 64 bits.
.entry echo(.param .u64 to, .param .b8 p1, .param .b16 p2, .param .b32 p4, .param .b64 p8) {
  .reg .u64 a, x;
  ld.param.u64 a, [to];
  ld.param.u8 x, [p1]; st.global.u64 [a], x;
  ld.param.u16 x, [p2]; st.global.u64 [a+8], x;
  ld.param.u32 x, [p4]; st.global.u64 [a+16], x;
  ld.param.u64 x, [p8]; st.global.u64 [a+24], x;
}
// *s.to = s.value + the launches of this kernel so far
.entry count(.param .align 8 .b8 s[16]) {
  .reg .u64 a; .reg .u32 x, n;
  ld.param.u32 x, [s]; ld.param.u64 a, [s+8];
  atom.global.add.u32 n, [launches], 1;
  add.u32 x, x, n;
  st.global.u32 [a], x;
}
// Stores 1 to flags[0], and waits until the host has set flags[1].
.entry handshake(.param .u64 flags) {
  .reg .u64 a; .reg .u32 x, i; .reg .pred p;
  ld.param.u64 a, [flags];
  st.volatile.global.u32 [a], 1;
  mov.u32 i, 0;
again:
  add.u32 i, i, 1;
  st.volatile.global.u32 [a+8], i;
  ld.volatile.global.u32 x, [a+4];
  setp.eq.u32 p, x, 0;
  @p bra again;
}
.entry textured() { .reg .u64 t; .reg .u32 x; txq.width.b32 x, [t]; }
"""

# Thread t stores word t of the tile that starts at column 4 of row 2.
TILE_PTX = """.version 8.0
.target sm_90
.address_size 64
.entry tile(.param .u64 to, MAP_PARAMETER) {
  .shared .align 128 .b8 tile[128];
  .shared .align 8 .b64 full;
  .reg .u64 a, m; .reg .u32 t, x, s; .reg .pred first, done;
  MAP_ADDRESS
  mov.u32 t, %tid.x;
  setp.eq.u32 first, t, 0;
  @first mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async;
  bar.sync 0;
  @first mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  @first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
      [tile], [m, {4, 2}], [full];
wait:
  mbarrier.try_wait.parity.shared.b64 done, [full], 0;
  @!done bra wait;
  mov.u32 s, tile;
  mad.lo.u32 s, t, 4, s;
  ld.shared.u32 x, [s];
  ld.param.u64 a, [to];
  mad.wide.u32 a, t, 4, a;
  st.global.u32 [a], x;
}
"""

AMDGCN = """.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text
fill:
  s_load_dwordx2 s[2:3], s[0:1], 0x0
  s_load_dword s4, s[0:1], 0x8
  v_lshlrev_b32 v1, 2, v0
  s_waitcnt lgkmcnt(0)
  v_add_u32 v0, s4, v0
  global_store_dword v1, v0, s[2:3]
  s_endpgm
.amdhsa_kernel fill
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 5
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
  - .name: fill
    .symbol: fill.kd
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer}
      - {.offset: 8, .size: 4, .value_kind: by_value}
.end_amdgpu_metadata
"""

SCALE_TRACE = """version = 1
arch = "sm_90"
buffers.x = { dtype = "f32", shape = [2, 2], init = "iota" }
buffers.y = { dtype = "f32", shape = [2, 2], expect = [0, 2, 4, 7] }
buffers.spare = { dtype = "bf16", shape = [2], init = [1, 2] }
launch = [{ module = "m.ptx", kernel = "scale", block = [4], args = ["y", "x", 2.0] }]
"""


@pytest.fixture(scope="module")
def np(gpusim):
    return importlib.import_module("numpy")


@pytest.fixture(scope="module")
def torch(require):
    require(importlib.util.find_spec("torch"), "torch is not installed")
    return importlib.import_module("torch")


@pytest.fixture
def module(gpusim):
    return gpusim.Module(PTX)


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "m.ptx").write_text(PTX)
    (tmp_path / "trace.toml").write_text(SCALE_TRACE)
    return tmp_path / "trace.toml"


def codes(report):
    return [finding.code for finding in report.findings]


def test_runs_in_place_on_views(module, np):
    x, y = np.arange(8, dtype=np.float32), np.zeros((2, 4), np.float32)
    report = module.launch(y[1], x[::-1][5:], 0.5, kernel="scale", block=4)
    assert report.ok and report.stats["warp_instructions"] > 0
    assert y.tolist() == [[0, 0, 0, 0], [1, 1.5, 2, 2.5]]
    assert module.arch == "sm_90" and "scale" in module.kernels


def test_an_int_for_a_float_parameter_keeps_its_value(module, np):
    x = np.ones(2, np.float32)
    assert module.launch(x, x, -3, kernel="scale", block=2).ok and x.tolist() == [-3, -3]


TYPED_PTX = """.version 8.0
.target sm_90
.address_size 64
.entry typed(.param .u64 to, .param .f32 real, .param .u32 whole) {
  .reg .u64 a; .reg .b32 x, y;
  ld.param.u64 a, [to]; ld.param.b32 x, [real]; ld.param.b32 y, [whole];
  st.global.v2.b32 [a], {x, y};
}
"""


def test_a_number_of_the_wrong_kind_is_converted_exactly_or_refused(gpusim, np):
    module = gpusim.Module(TYPED_PTX)
    for numbers in [(2, 4.0), (np.int32(2), np.float32(4)), (np.int64(2), np.float64(4))]:
        words = np.zeros(2, np.uint32)
        assert module.launch(words, *numbers, block=1).ok and words.tolist() == [0x40000000, 4]
    for numbers in [(2**24 + 1, 4), (10**400, 4), (2, 4.5), (2, float("nan")), (2, 2.0**32)]:
        with pytest.raises(gpusim.InputError, match="parameter"):
            module.launch(words, *numbers, block=1)


def test_gives_findings_as_data_and_text(module, np):
    x = np.ones(30, np.float32)
    report = module.launch(np.zeros(32, np.float32), x, 2.0, kernel="scale", block=32)
    (error,) = report.errors
    assert not report and error.kind == "out-of-bounds" and error.kernel == "scale"
    assert PTX.splitlines()[error.sites[0].line - 1].strip() == "ld.global.f32 x, [b];"
    assert error.sites[0].lanes == [30]
    assert "byte 120 of argument 1" in str(error) and str(error) in str(report)


def test_sees_that_two_views_overlap(module, np):
    x = np.ones(65, np.float32)
    launch = {"kernel": "scale", "block": 64}
    found = codes(module.launch(x[1:], x, 2.0, **launch))
    assert "data-race" in found
    assert module.launch(x[1:], x, 2.0, allow=found, **launch).ok
    assert module.launch(x[1:], x, 2.0, check=False, **launch).ok


def test_never_writes_a_read_only_array(module, np, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(4, np.float32))
    x, y = np.load(tmp_path / "x.npy", mmap_mode="r"), np.zeros(4, np.float32)
    assert module.launch(y, x, 3.0, kernel="scale", block=4).ok and y.tolist() == [3] * 4
    assert "may only read" in module.launch(x, y, 1.0, kernel="scale", block=4).errors[0].message


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "bool", "complex64"])
def test_takes_torch_tensors_of_any_type(module, torch, name):
    x = torch.arange(6).to(getattr(torch, name))
    y = torch.zeros_like(x)
    assert module.launch(y[1:], x[2:], kernel="copy_bytes", block=3 * x.element_size()).ok
    assert y.tolist() == [0, *x.tolist()[2:5], 0, 0]


def test_sizes_numbers_by_their_parameters(module, np):
    words = np.zeros(4, np.uint64)
    module.launch(words, True, -2, 2**32 - 1, None, kernel="echo", block=1)
    assert words.tolist() == [1, 0xFFFE, 0xFFFFFFFF, 0]
    module.launch(words, b"\7", 1.0, np.float32(1), 1.0, kernel="echo", block=1)
    assert words.tolist() == [7, 0x3C00, 0x3F800000, 0x3FF << 52]


def test_takes_structs_and_keeps_variables(module, np):
    class Pair(ctypes.Structure):
        _fields_ = [("value", ctypes.c_uint32), ("to", ctypes.c_void_p)]

    x = np.zeros(1, np.uint32)
    launch = {"kernel": "count", "block": 1}
    assert module.launch({0: np.uint32(10), 8: x}, **launch).ok and x[0] == 10
    assert module.launch(Pair(20, x.ctypes.data), memory=[x], **launch).ok and x[0] == 21
    assert codes(module.launch(Pair(30, x.ctypes.data), **launch)) == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("parameter", "address"),
    [
        (".param .align 64 .b8 map[128]", "mov.u64 m, map; cvta.param.u64 m, m;"),
        (".param .u64 map", "ld.param.u64 m, [map];"),
    ],
)
def test_passes_tensor_maps(gpusim, np, parameter, address):
    module = gpusim.Module(
        TILE_PTX.replace("MAP_PARAMETER", parameter).replace("MAP_ADDRESS", address)
    )
    matrix = np.arange(5 * 16, dtype=np.int32).reshape(5, 16)[:, :10]
    tile = np.empty((4, 8), np.int32)
    report = module.launch(tile, gpusim.TensorMap(matrix, box=[8, 4]), block=32)
    assert report.ok, report
    assert (tile == np.pad(matrix[2:, 4:], [(0, 1), (0, 2)])).all()


def test_runs_amdgcn(gpusim, np):
    x = np.zeros(64, np.int32)
    assert gpusim.Module(AMDGCN).launch(x, -3, block=64).ok
    assert x.tolist() == list(range(-3, 61))
    hasty = gpusim.Module(AMDGCN.replace("s_waitcnt lgkmcnt(0)", ""))
    assert "unwaited-load" in codes(hasty.launch(x, 0, block=64))


@pytest.mark.parametrize(("address", "found"), [(0x7FFFFFFF, []), (0x7FFFFFFC, ["out-of-bounds"])])
def test_drops_only_the_lds_store_that_triton_masks(gpusim, np, address, found):
    store = f"v_mov_b32 v1, {address}\n  ds_write_b32 v1, v0\n  s_endpgm"
    module = gpusim.Module(AMDGCN.replace("s_endpgm", store))
    assert codes(module.launch(np.zeros(64, np.int32), 0, block=64, shared_bytes=256)) == found


def test_lets_other_threads_run(module, np):
    flags = np.zeros(3, np.uint32)

    def answer():
        while flags[0] == 0:
            time.sleep(0.001)
        flags[1] = 1

    threading.Thread(target=answer, daemon=True).start()
    assert module.launch(flags, kernel="handshake", block=1, check=False).ok


BAD_CALLS = [
    ("m.launch(x, x, 1.0, block=4)", "InputError", "several kernels"),
    ("m.launch(kernel='scal', block=1)", "InputError", "did you mean 'scale'"),
    ("scale(x, x)", "InputError", "takes 3 arguments, but the launch gives 2"),
    ("scale(x, x, x)", "InputError", "argument 2 has 8 bytes, .* 'factor' of 4 bytes"),
    ("m.launch(x, 256, 0, 0, 0, kernel='echo', block=1)", "InputError", "1 is 256, which does not"),
    ("scale(x, x, 1e39)", "InputError", "does not fit"),
    ("scale(x, [1], 1.0)", "TypeError", "argument 1 is a list"),
    ("scale(x, x.astype(object), 1.0)", "InputError", "dtype object"),
    ("scale(x, x.astype('>f4'), 1.0)", "InputError", "dtype >f4"),
    ("scale(x, x, 1.0, grid=(1, -1))", "InputError", r"grid\[1\] is -1"),
    ("scale(x, x, 1.0, grid=(1, 1, 1, 1))", "InputError", "1 to 3"),
    ("scale(x, x, 1.0, grid=2.0)", "TypeError", "must be an integer"),
    ("scale(x, x, 1.0, shared_bytes=1 << 20)", "InputError", "shared"),
    ("scale(x, x, 1.0, chek=False)", "TypeError", "unknown option 'chek'"),
    ("scale(x, x, 1.0, deny='data-rase')", "InputError", "did you mean 'data-race'"),
    ("m.launch({0: 1}, kernel='count', block=1)", "TypeError", "field 0 .* needs a size"),
    ("m.launch({12: x}, kernel='count', block=1)", "InputError", "beyond the struct's 16"),
    ("m.launch({0: x, 4: x}, kernel='count', block=1)", "InputError", "overlaps"),
    ("m.launch(kernel='textured', block=1)", "UnsupportedError", "txq"),
    ("gpusim.Module('missing.ptx')", "InputError", "missing.ptx: cannot read"),
    ("gpusim.Module('/dev/zero')", "InputError", "not a regular file"),
    ("gpusim.Module('two\\nlines')", "InputError", "neither PTX"),
    ("gpusim.Module(PTX, 'sm_1')", "InputError", "unknown target"),
    ("gpusim.TensorMap(x, [3])", "InputError", "driver rejects .* box"),
    ("gpusim.TensorMap(x[::2], [4])", "InputError", "contiguous"),
    ("gpusim.TensorMap(x, [4], swizzle='128')", "InputError", "128B"),
    ("gpusim.run_trace('missing.toml')", "InputError", "missing.toml"),
    ("gpusim.run_trace(trace, {'z': x})", "InputError", "no global buffer 'z'"),
    ("gpusim.run_trace(trace, {'x': x})", "InputError", r"f32\[2, 2\] .* f32\[4\]"),
    ("gpusim.layout('ldmatrx')", "InputError", "ldmatrix"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_names_the_cause_of_bad_input(gpusim, module, np, trace, call, error, message):
    def scale(*args, **options):
        return module.launch(*args, kernel="scale", block=4, **options)

    x = np.zeros(4, np.float32)
    names = {"gpusim": gpusim, "m": module, "scale": scale, "x": x, "trace": trace, "PTX": PTX}
    with pytest.raises(getattr(gpusim, error, TypeError), match=message):
        eval(call, names)


def test_takes_the_spellings_of_a_trace(gpusim, np):
    x = np.zeros(64, np.float32)
    plain = gpusim.TensorMap(x, [64], dtype="f16", swizzle="128B", oob_fill="nan")
    other = gpusim.TensorMap(x, [64], dtype="float16", swizzle="128b", oob_fill="NaN")
    assert bytes(other) == bytes(plain)
    assert gpusim.Module(PTX, "SM90A").arch == "sm_90a"


def test_a_packed_map_counts_its_elements(gpusim, np):
    room = np.zeros(512, np.uint8)
    x = room[-room.ctypes.data % 32 :][: 4 * 96].reshape(4, 96)
    keys = {"dtype": "b6x16_p32", "swizzle": "128B_atom_64B"}
    spelled_out = gpusim.TensorMap(x, [128, 2], dims=[128, 4], **keys)
    assert bytes(gpusim.TensorMap(x, [128, 2], **keys)) == bytes(spelled_out)
    wide = {"lower": [0], "upper": [0], "channels": 48, "wide": "w128"}
    with pytest.raises(gpusim.InputError, match="swizzle is none, .* a wide im2col map"):
        gpusim.TensorMap(x.reshape(2, 2, 96), im2col=wide)


def test_runs_a_trace_against_its_expectations(gpusim, trace):
    report = gpusim.run_trace(trace)
    assert report.buffers["y"].tolist() == [[0, 2], [4, 6]]
    assert report.buffers["spare"].tolist() == [0x3F80, 0x4000]
    assert not report.ok and report.mismatches[0]["first"][0]["index"] == [1, 1]
    bug = gpusim.run_trace(TRACES / "bugs/cp_async_wait_count/bug.toml", profile=True)
    assert bug.errors[0].sites[0].source_file.endswith("kernel.cu") and bug.profile


def test_runs_a_trace_on_arrays(gpusim, np, torch, trace):
    x = np.broadcast_to(np.float32([1, 5]), (2, 2))
    y = torch.zeros(2, 2, requires_grad=True)
    spare = torch.tensor([3, 4], dtype=torch.bfloat16)
    report = gpusim.run_trace(trace, {"x": x, "y": y.T, "spare": spare})
    assert report.ok and y.tolist() == [[2, 2], [10, 10]]
    assert report.buffers["spare"].tolist() == [0x4040, 0x4080]


def test_offers_the_layouts(gpusim):
    layout = gpusim.layout("ldmatrix.x2.trans")
    assert {"lane": 1, "register": 1, "element": 1, "from_lane": 11, "offset": 0} in layout[
        "elements"
    ]
    assert "From lane to element" in str(layout) and "<svg" in layout.svg
    assert any(name.startswith("v_mfma") for name in gpusim.layout_names())


STORE_BUFFERING = """.version 8.0
.target sm_90
.address_size 64
// Each block raises its flag, and adds to the third word if it sees no other.
.entry enter(.param .u64 words) {
  .reg .u64 a, b; .reg .u32 t, x; .reg .pred p;
  ld.param.u64 a, [words];
  mov.u32 t, %ctaid.x;
  mad.wide.u32 b, t, 4, a;
  red.relaxed.gpu.add.u32 [b], 1;
  fence.ORDER.gpu;
  xor.b32 t, t, 1;
  mad.wide.u32 b, t, 4, a;
  ld.relaxed.gpu.u32 x, [b];
  setp.eq.u32 p, x, 0;
  add.u32 t, t, 1;
  @p st.u32 [a+8], t;
}
"""


@pytest.mark.parametrize("order", ["acq_rel", "sc"])
def test_each_seed_of_a_launch_starts_from_the_same_memory(gpusim, order):
    import numpy

    module = gpusim.Module(STORE_BUFFERING.replace("ORDER", order))
    words = numpy.zeros(3, numpy.uint32)
    report = module.launch(words, grid=2, block=1, seeds=64)
    assert list(words[:2]) == [1, 1]
    if order == "sc":
        assert (report.ok, report.seed) == (True, 63)
        return
    assert report.seed > 0
    assert [site.line for site in report.errors[0].sites] == [17, 17]
    again = module.launch(numpy.zeros(3, numpy.uint32), grid=2, block=1, seed=report.seed)
    assert again.errors == report.errors


def test_a_signal_ends_a_launch(gpusim, np):
    module = gpusim.Module(""".version 8.0
.target sm_90
.address_size 64
.entry count(.param .u64 to) {
  .reg .u64 a; .reg .u32 i, block; .reg .pred more;
  ld.param.u64 a, [to];
  mov.u32 i, 0;
again:
  add.u32 i, i, 1; setp.lt.u32 more, i, 100000; @more bra again;
  mov.u32 block, %ctaid.x; mad.wide.u32 a, block, 1, a; st.global.u8 [a], 1;
}""")
    done = np.zeros(20_000, np.uint8)
    # A shell makes its background jobs ignore SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, signal.raise_signal, (signal.SIGINT,)).start()
    with pytest.raises(KeyboardInterrupt):
        module.launch(done, grid=len(done), block=1)
    signal.signal(signal.SIGINT, before)
    assert not done.all()
