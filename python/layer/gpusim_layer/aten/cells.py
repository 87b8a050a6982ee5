"""The steps of LSTM and GRU layers. Each keeps its gates in a workspace, for the backward pass."""

from collections.abc import Callable
from typing import Any

import torch

from .precision import wide


def _biased(gates: Any, bias: Any) -> Any:
    return wide(gates) if bias is None else wide(gates) + bias


def _narrowed(like: Any, *results: Any) -> tuple[Any, ...]:
    return tuple(each if each is None else each.to(like.dtype) for each in results)


def _lstm(of_x: Any, of_hidden: Any, cell: Any, x_bias: Any = None, hidden_bias: Any = None) -> Any:
    taken, kept, news, shown = (_biased(of_x, x_bias) + _biased(of_hidden, hidden_bias)).chunk(4, 1)
    taken, kept, news, shown = taken.sigmoid(), kept.sigmoid(), news.tanh(), shown.sigmoid()
    next_cell = kept * cell + taken * news
    gates = torch.cat([taken, kept, news, shown], 1)
    return _narrowed(cell, shown * next_cell.tanh(), next_cell, gates)


def _lstm_backward(
    of_hidden: Any, of_cell: Any, cell: Any, next_cell: Any, gates: Any, has_bias: bool
) -> Any:
    if of_hidden is None and of_cell is None:
        return None, None, None
    taken, kept, news, shown = wide(gates).chunk(4, 1)
    squashed = wide(next_cell).tanh()
    of_hidden = 0 if of_hidden is None else wide(of_hidden)
    total = of_hidden * shown * (1 - squashed**2) + (0 if of_cell is None else of_cell)
    parts = [
        total * news * taken * (1 - taken),
        total * cell * kept * (1 - kept),
        total * taken * (1 - news**2),
        of_hidden * squashed * shown * (1 - shown),
    ]
    of_gates = torch.cat(parts, 1)
    return _narrowed(cell, of_gates, total * kept, of_gates.sum(0) if has_bias else None)


def _gru(
    of_x: Any, of_hidden: Any, hidden: Any, x_bias: Any = None, hidden_bias: Any = None
) -> Any:
    x_reset, x_kept, x_news = _biased(of_x, x_bias).chunk(3, 1)
    hidden_reset, hidden_kept, hidden_news = _biased(of_hidden, hidden_bias).chunk(3, 1)
    reset, kept = (x_reset + hidden_reset).sigmoid(), (x_kept + hidden_kept).sigmoid()
    news = (x_news + reset * hidden_news).tanh()
    gates = torch.cat([reset, kept, news, wide(hidden), hidden_news], 1)
    return _narrowed(hidden, news + kept * (hidden - news), gates)


def _gru_backward(gradient: Any, gates: Any, has_bias: bool) -> Any:
    reset, kept, news, hidden, hidden_news = wide(gates).chunk(5, 1)
    of_kept = gradient * (hidden - news) * kept * (1 - kept)
    of_news = gradient * (1 - kept) * (1 - news**2)
    of_reset = of_news * hidden_news * reset * (1 - reset)
    of_x = torch.cat([of_reset, of_kept, of_news], 1)
    of_hidden = torch.cat([of_reset, of_kept, of_news * reset], 1)
    biases = (of_x.sum(0), of_hidden.sum(0)) if has_bias else (None, None)
    return _narrowed(gates, of_x, of_hidden, gradient * kept, *biases)


REFERENCES: dict[str, Callable[..., Any]] = {
    "_thnn_fused_lstm_cell": _lstm,
    "_thnn_fused_lstm_cell_backward_impl": _lstm_backward,
    "_thnn_fused_gru_cell": _gru,
    "_thnn_fused_gru_cell_backward": _gru_backward,
}
