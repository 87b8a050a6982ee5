"""The fused kernels behind scaled_dot_product_attention, by the plain formula.

Tensors have the dimensions (batch, head, position, feature).
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from .precision import wide

_CPU = torch.device("cpu")


class _Settings(NamedTuple):
    bias: Any
    dropout: float
    seed: int  # Of the dropout.
    causal_offset: int | None  # How far beyond its own position a query sees.
    scale: float | None


def _scale_of(query: Any, settings: _Settings) -> float:
    return 1 / math.sqrt(query.shape[-1]) if settings.scale is None else settings.scale


def _for_each_head(tensor: Any, query: Any) -> Any:
    """Several heads of queries may share one of keys and values."""
    return wide(tensor).repeat_interleave(query.shape[1] // tensor.shape[1], 1)


def _weights(query: Any, key: Any, settings: _Settings) -> tuple[Any, Any, Any]:
    """The softmax, the logarithm of its sum, and the dropout's factors."""
    scores = wide(query) @ _for_each_head(key, query).mT * _scale_of(query, settings)
    if settings.bias is not None:
        scores += settings.bias
    if settings.causal_offset is not None:
        sees = torch.ones(scores.shape[-2:], dtype=torch.bool, device=_CPU)
        scores.masked_fill_(~sees.tril(settings.causal_offset), -math.inf)
    sums = scores.logsumexp(-1, keepdim=True)
    sums.masked_fill_(sums == -math.inf, 0)  # A query that sees nothing gives zeros.
    factors = 1
    if settings.dropout:
        generator = torch.Generator(_CPU).manual_seed(settings.seed)
        kept = 1 - settings.dropout
        factors = torch.empty_like(scores).bernoulli_(kept, generator=generator) / (kept or 1)
    return (scores - sums).exp(), sums.squeeze(-1), factors


def _forward(query: Any, key: Any, value: Any, settings: _Settings) -> tuple[Any, Any]:
    weights, sums, factors = _weights(query, key, settings)
    return (weights * factors) @ _for_each_head(value, query), sums


def _backward(gradient: Any, query: Any, key: Any, value: Any, settings: _Settings) -> list[Any]:
    """Of the query, the key, the value and the scores."""
    weights, _, factors = _weights(query, key, settings)
    of_weights = wide(gradient) @ _for_each_head(value, query).mT * factors
    of_scores = weights * (of_weights - (of_weights * weights).sum(-1, keepdim=True))
    scaled = of_scores * _scale_of(query, settings)
    shared = [scaled.mT @ wide(query), (weights * factors).mT @ wide(gradient)]
    summed = [each.unflatten(1, (key.shape[1], -1)).sum(2) for each in shared]
    return [scaled @ _for_each_head(key, query), *summed, of_scores]


def _heads_inside(result: Any, like: Any) -> Any:
    """The kernels keep a position's heads together."""
    return result.transpose(1, 2).to(like.dtype).contiguous().transpose(1, 2)


def _seed_from(generator: Any) -> int:
    return 0 if generator is None else int(generator.initial_seed())


def _flash_settings(
    query: Any, key: Any, dropout: float, seed: int, is_causal: bool, scale: float | None
) -> _Settings:
    return _Settings(
        None, dropout, seed, key.shape[2] - query.shape[2] if is_causal else None, scale
    )


def _flash(
    query: Any,
    key: Any,
    value: Any,
    dropout: float = 0,
    is_causal: bool = False,
    debugs: bool = False,
    scale: float | None = None,
    generator: Any = None,
) -> Any:
    seed = _seed_from(generator)
    settings = _flash_settings(query, key, dropout, seed, is_causal, scale)
    result, sums = _forward(query, key, value, settings)
    state = torch.tensor([seed, 0], dtype=torch.uint64, device=_CPU)
    lengths = (None, None, query.shape[2], key.shape[2])
    return (
        torch.empty_like(query).copy_(result),
        sums,
        *lengths,
        state,
        state[1],
        query.new_empty(0),
    )


def _flash_backward(
    gradient: Any, query: Any, key: Any, value: Any, *rest: Any, scale: float | None = None
) -> Any:
    *_, dropout, is_causal, state, _ = rest
    settings = _flash_settings(query, key, dropout, state[0].item(), is_causal, scale)
    results = _backward(gradient, query, key, value, settings)
    pairs = zip((query, key, value), results, strict=False)
    return tuple(torch.empty_like(like).copy_(each) for like, each in pairs)


def _efficient(
    query: Any,
    key: Any,
    value: Any,
    bias: Any,
    keeps_sums: bool,
    dropout: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    generator: Any = None,
) -> Any:
    seed = _seed_from(generator)
    settings = _Settings(bias, dropout, seed, 0 if is_causal else None, scale)
    result, sums = _forward(query, key, value, settings)
    padded = torch.nn.functional.pad(sums.float(), (0, -sums.shape[-1] % 32), value=math.inf)
    state = torch.tensor([seed, 0], device=_CPU)
    return _heads_inside(result, query), padded if keeps_sums else padded[..., :0], *state


def _efficient_backward(
    gradient: Any,
    query: Any,
    key: Any,
    value: Any,
    bias: Any,
    result: Any,
    sums: Any,
    seed: Any,
    offset: Any,
    dropout: float,
    wanted: Sequence[bool],
    is_causal: bool = False,
    scale: float | None = None,
) -> Any:
    settings = _Settings(bias, dropout, seed.item(), 0 if is_causal else None, scale)
    *results, of_scores = _backward(gradient, query, key, value, settings)
    of_bias = (
        of_scores.sum_to_size(bias.shape).to(bias.dtype) if bias is not None and wanted[3] else None
    )
    return *(_heads_inside(each, query) for each in results), of_bias


REFERENCES: dict[str, Callable[..., Any]] = {
    "_scaled_dot_product_flash_attention": _flash,
    "_scaled_dot_product_flash_attention_backward": _flash_backward,
    "_scaled_dot_product_efficient_attention": _efficient,
    "_scaled_dot_product_efficient_attention_backward": _efficient_backward,
}
