"""torch's own operators on the GPU, against the CPU in double precision."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_near(got, want, tolerance):
    torch.testing.assert_close(got.cpu().double(), want.double(), atol=tolerance, rtol=tolerance)


def assert_like_exact(function, shapes, dtype, tolerance):
    """Its result and its gradients."""
    given = [torch.randn(shape).to(dtype).cuda().requires_grad_() for shape in shapes]
    exact = [each.detach().cpu().double().requires_grad_() for each in given]
    got, want = function(*given), function(*exact)
    assert (got.dtype, got.device.type) == (dtype, "cuda")
    weights = torch.randn(want.shape).to(dtype)
    got.backward(weights.cuda())
    want.backward(weights.double())
    assert_near(got, want, tolerance)
    for ours, theirs in zip(given, exact, strict=True):
        assert_near(ours.grad, theirs.grad, tolerance)


def attention_by(backend, **settings):
    def attend(query, key, value, *bias):
        with sdpa_kernel(backend if query.is_cuda else SDPBackend.MATH):
            return F.scaled_dot_product_attention(query, key, value, *bias, **settings)

    return attend


FLASH, EFFICIENT = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION
HEADS = (2, 4, 24, 16)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (attention_by(FLASH, is_causal=True), [HEADS] * 3),
        (attention_by(FLASH, enable_gqa=True, scale=0.3), [HEADS, *[(2, 2, 40, 16)] * 2]),
        (attention_by(EFFICIENT, is_causal=True), [HEADS, *[(2, 4, 40, 16)] * 2]),
        (attention_by(EFFICIENT), [*[HEADS] * 3, (2, 4, 24, 24)]),
        (lambda x, weight: F.rms_norm(x, (64,), weight, 1e-5), [(5, 64), (64,)]),
        (lambda x, *affine: F.layer_norm(x, (64,), *affine), [(5, 64), (64,), (64,)]),
        (lambda x, weight: F.conv2d(x, weight, groups=4), [(1, 4, 6, 6), (4, 1, 3, 3)]),
        (lambda x: x.log_softmax(1), [(3, 5000)]),
        (lambda x: x.cumsum(0) / 16 + 0.1, [(64, 2)]),
    ],
)
def test_halves_compute_in_32_bits(function, shapes):
    assert_like_exact(function, shapes, torch.float16, 1e-2)


@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_recurrent_layers(kind):
    exact = kind(4, 6).double()
    layer = copy.deepcopy(exact).float().cuda()
    assert_like_exact(
        lambda x: (layer if x.is_cuda else exact)(x)[0], [(3, 2, 4)], torch.float32, 2e-3
    )
    for ours, theirs in zip(layer.parameters(), exact.parameters(), strict=True):
        assert_near(ours.grad, theirs.grad, 1e-2)


def test_statistics_are_in_32_bits():
    x = torch.randn(4, 8, device="cuda").bfloat16()
    results = torch.native_layer_norm(x, (8,), None, None, 1e-5)
    assert [each.dtype for each in results] == [torch.bfloat16, torch.float32, torch.float32]
    assert x.half().softmax(1, dtype=torch.float32).dtype is torch.float32


def test_a_product_into_a_wider_type():
    a = torch.full((1, 3), 683.0, dtype=torch.float16, device="cuda")
    assert torch.mm(a, torch.ones_like(a).T, out_dtype=torch.float32).item() == 2049


def eight_bits(*shape):
    return torch.randint(-3, 4, shape).to(torch.float8_e4m3fn).cuda()


def powers_of_two(*shape):
    return 2.0 ** torch.randint(-2, 2, shape).cuda()


@pytest.mark.parametrize(("rows", "columns"), [((1, 1), (1, 1)), ((32, 1), (1, 48))])
def test_products_with_scales(rows, columns):
    a, b = eight_bits(32, 64), eight_bits(48, 64).T
    scales = powers_of_two(*rows), powers_of_two(*columns)
    want = (a.double() * scales[0]).cpu() @ (b.double() * scales[1]).cpu()
    assert_near(torch._scaled_mm(a, b, *scales, out_dtype=torch.bfloat16), want, 1e-2)


def test_a_product_with_a_scale_for_each_block():
    a, b = eight_bits(128, 512), eight_bits(256, 512).T
    of_a, of_b = powers_of_two(4, 128).T, powers_of_two(2, 4).T
    wide_b = b.double() * of_b.repeat_interleave(128, 0).repeat_interleave(128, 1)
    want = (a.double() * of_a.repeat_interleave(128, 1)).cpu() @ wide_b.cpu()
    assert_near(torch._scaled_mm(a, b, of_a, of_b, out_dtype=torch.bfloat16), want, 1e-2)


def test_products_in_groups():
    a, b = eight_bits(48, 32), eight_bits(2, 16, 32).mT
    of_a, of_b = powers_of_two(48), powers_of_two(2, 16)
    ends = torch.tensor([16, 48], dtype=torch.int32, device="cuda")
    parts = zip(
        (a.double() * of_a[:, None]).split([16, 32]), b.double() * of_b[:, None], strict=True
    )
    want = torch.cat([x @ y for x, y in parts]).cpu()
    assert_near(
        torch._scaled_grouped_mm(a, b, of_a, of_b, ends, out_dtype=torch.bfloat16), want, 1e-2
    )


def test_a_histogram_of_integers():
    counts = torch.histc(torch.tensor([0, 1, 1, 3], device="cuda", dtype=torch.int32), 4, 0, 3)
    assert (counts.dtype, counts.tolist()) == (torch.int32, [1, 2, 0, 1])


def test_types_that_the_cpu_lacks():
    assert torch.ones(3, 3, dtype=torch.bool, device="cuda").trace().item() == 3
    x = torch.full((2,), 3 + 4j, device="cuda").to(torch.complex32)
    assert (x.sum().item(), x.angle().dtype, (x / x).dtype) == (6 + 8j, torch.float16, x.dtype)


def test_random_numbers_follow_the_gpus_generator():
    host_state = torch.get_rng_state()
    generator = torch.Generator("cuda").manual_seed(3)
    first, second = (torch.rand(8, device="cuda", generator=generator) for _ in range(2))
    assert generator.get_offset() > 0 and not torch.equal(first, second)
    assert torch.equal(first, torch.rand(8, device="cuda", generator=generator.manual_seed(3)))
    with torch.random.fork_rng():
        dropped = F.dropout(torch.ones(999, device="cuda"), 0.75)
    assert torch.equal(dropped, F.dropout(torch.ones(999, device="cuda"), 0.75))
    assert dropped.unique().tolist() == [0, 4] and 0.8 < dropped.mean() < 1.2
    assert torch.equal(host_state, torch.get_rng_state())


def test_results_go_into_the_callers_tensors():
    x = torch.arange(6.0, device="cuda")
    whole = torch.zeros(2, 6, device="cuda")
    assert torch.add(x, 1, out=whole[1]).data_ptr() == whole[1].data_ptr()
    whole[0, ::2].sub_(x[:3])
    assert whole.tolist() == [[0, 0, -1, 0, -2, 0], [1, 2, 3, 4, 5, 6]]
    for size in (0, 2, 9):
        assert torch.neg(x, out=torch.ones(size, device="cuda")).tolist() == (-x).tolist()
    values, places = torch.empty(0, device="cuda"), torch.empty(0, dtype=torch.long, device="cuda")
    torch.topk(x, 2, out=(values, places))
    assert (values.tolist(), places.tolist()) == ([5, 4], [5, 4])


def test_deterministic_algorithms_leave_results_alone():
    torch.use_deterministic_algorithms(True)
    try:
        assert (torch.arange(3, device="cuda") * 2).tolist() == [0, 2, 4]
    finally:
        torch.use_deterministic_algorithms(False)


def test_lists_of_halves_keep_their_types():
    halves, single = torch.full((4,), 6e4, device="cuda").half(), torch.tensor(1e6, device="cuda")
    assert torch._foreach_norm([halves], 2, torch.float32)[0].item() == 12e4
    assert torch._foreach_mul([halves, single], 2.0)[1].item() == 2e6


def test_operands_must_not_overlap():
    x = torch.ones(4, device="cuda")
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].add_(x[:-1])


def test_a_graph_takes_convolutions_and_masks():
    x, weight = torch.ones(1, 1, 4, device="cuda"), torch.ones(1, 1, 2, device="cuda")
    F.conv1d(x, weight)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = F.conv1d(x.cumsum(2), weight)
        y[y > 6] = 0
    graph.replay()
    assert y.tolist() == [[[3, 5, 0]]]


def test_running_statistics_are_updated():
    layer = torch.nn.BatchNorm1d(2, momentum=1).cuda()
    layer(torch.tensor([[1.0, 2], [3, 6]], device="cuda").half())
    assert layer.running_mean.tolist() == [2, 4]


def test_lazy_conjugates():
    x = torch.tensor([[1 + 2j]], device="cuda")
    assert (x.conj() @ x).item() == 5 and x.conj().imag.clone().item() == -2


def test_devices_do_not_mix():
    x = torch.ones(4, device="cuda")
    with pytest.raises(RuntimeError, match="same device"):
        x + torch.ones(4)
    assert (x * torch.tensor(2))[torch.tensor([1])].tolist() == [2]


def test_memory_is_counted_and_ends():
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    torch.empty(1 << 20, dtype=torch.uint8, device="cuda")
    assert (
        torch.cuda.max_memory_allocated()
        == before + (1 << 20)
        == torch.cuda.memory_allocated() + (1 << 20)
    )
    with pytest.raises(RuntimeError, match="out of memory"):
        torch.empty(1 << 40, device="cuda")


def test_a_graph_replays_operators():
    x, total = torch.ones(4, device="cuda"), torch.zeros(4, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total += (x * 2).cumsum(0)
        noise = torch.rand(4, device="cuda")
    assert not total.any()
    graph.replay()
    earlier = noise.clone()
    x.fill_(10)
    graph.replay()
    assert total.tolist() == [22, 44, 66, 88] and not torch.equal(earlier, noise)


def test_unwritten_elements_may_be_dropped():
    x = torch.empty(4, 8, device="cuda")
    x[:2] = 1
    rows = torch.tensor([0, 1], device="cuda")
    is_written = torch.arange(4, device="cuda")[:, None] < 2
    assert (x * 2)[:2].sum() == 32 and x.exp().sum(1)[rows].isfinite().all()
    assert torch.where(is_written, x, 0).sum() == 16 and (x @ x[:2].T)[:2].sum() == 32
    x[rows + 2] = 3.0
    assert x.sum() == 64


def test_streams_share_a_tensor_by_rows():
    cache, values = torch.zeros(4, 8, device="cuda"), torch.ones(2, 8, device="cuda")
    rows = torch.tensor([[0, 2], [1, 3]], device="cuda")
    torch.cuda.synchronize()
    for own in rows:
        with torch.cuda.stream(torch.cuda.Stream()):
            cache[own] = values
            cache.index_add_(0, own, cache.index_select(0, own))
    torch.cuda.synchronize()
    assert (cache == 2).all()


def test_pinned_memory_is_copied_in_its_stream():
    host = torch.arange(4.0).pin_memory()
    back = (host.to("cuda", non_blocking=True) * 2).to("cpu", non_blocking=True)
    torch.cuda.current_stream().synchronize()
    assert back.tolist() == [0, 2, 4, 6]
