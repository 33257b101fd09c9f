"""Triton kernels for the layers that torch runs slowly. `fused` launches them. All tensors are contiguous."""

# mypy: disable-error-code="no-untyped-def"
# Triton gives annotations a meaning of its own.
# ruff: noqa: ANN001, ANN201, ANN202

import triton
import triton.language as tl


@triton.jit
def _block(BLOCK: tl.constexpr):
    """Return the flat indices that this program handles."""
    return tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)


@triton.jit
def embed(
    ids, table, out, flat_ids, count,
    IDS: tl.constexpr, CELLS: tl.constexpr, PADDED: tl.constexpr, SIZE: tl.constexpr, SPAN: tl.constexpr,
    BLOCK: tl.constexpr,
):  # fmt: skip
    """Look up `ids` (rows, CELLS) in `table` (IDS, SIZE), into `out` (rows, PADDED, SIZE), which has `count` cells.

    `flat_ids` (rows, PADDED) gets the ids, with -1 for the padding. SPAN is SIZE rounded up to a power of two.
    """
    at, part = _block(BLOCK), tl.arange(0, SPAN)[None, :]
    row, cell = at // PADDED, at % PADDED
    is_cell = (at < count) & (cell < CELLS)
    found = tl.where(is_cell, tl.load(ids + row * CELLS + cell, is_cell).to(tl.int32), -1)
    tl.store(flat_ids + at, found, at < count)
    is_known = ((found >= 0) & (found < IDS))[:, None]
    values = tl.load(table + found[:, None] * SIZE + part, is_known & (part < SIZE), 0.0)
    tl.store(out + at[:, None] * SIZE + part, values, (at < count)[:, None] & (part < SIZE))


@triton.jit
def embed_backward(
    flat_ids, gradient, sums, count, turns,
    SIZE: tl.constexpr, SPAN: tl.constexpr, LOW: tl.constexpr, HIGH: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Sum `gradient` (count, SIZE) by id, into `sums` (programs, tiles * HIGH * LOW, SPAN).

    A program takes `turns` blocks of cells, and one tile of ids. An id is split as high * LOW + low, and the sums are a
    product of two matrices: the one-hot of low, and the gradient in the columns of high. Atomic adds would queue up on
    the few common ids, and would round differently in every run.
    """
    program, tile = tl.program_id(0).to(tl.int64), tl.program_id(1)
    low, high, part = tl.arange(0, LOW), tile * HIGH + tl.arange(0, HIGH), tl.arange(0, SPAN)[None, :]
    total = tl.zeros((LOW, HIGH * SPAN), tl.float32)
    for turn in range(turns):
        at = (program * turns + turn) * BLOCK + tl.arange(0, BLOCK)
        ids = tl.load(flat_ids + at, at < count, -1).to(tl.int32)
        values = tl.load(gradient + at[:, None] * SIZE + part, (at < count)[:, None] & (part < SIZE), 0.0)
        one_hot = (low[:, None] == (ids & (LOW - 1))[None, :]).to(values.dtype)
        is_high = (ids & -LOW)[:, None, None] == (high * LOW)[None, :, None]
        spread = tl.where(is_high, values[:, None, :], tl.zeros_like(values)[:, None, :])
        total = tl.dot(one_hot, tl.reshape(spread, (BLOCK, HIGH * SPAN)), total)
    column = tl.arange(0, HIGH * SPAN)[None, :]
    row = ((program * tl.num_programs(1) + tile) * HIGH + column // SPAN) * LOW + low[:, None]
    tl.store(sums + row * SPAN + column % SPAN, total)


@triton.jit
def scan(gates, first, starts, states, last, steps, agents, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    """Run `MinGRU` from `gates` (steps, agents, 2 * WIDTH) and the state `first`, into `states` and `last`."""
    at = _block(BLOCK)
    agent, unit, inside = at // WIDTH, at % WIDTH, at // WIDTH < agents
    state = tl.load(first + at, inside)
    for step in range(steps):
        row = step * agents + agent
        gate = tl.sigmoid(tl.load(gates + row * 2 * WIDTH + unit, inside).to(tl.float32))
        candidate = tl.load(gates + (row * 2 + 1) * WIDTH + unit, inside).to(tl.float32)
        state = gate * candidate + tl.where(tl.load(starts + row, inside), 0.0, (1 - gate) * state)
        tl.store(states + row * WIDTH + unit, state, inside)
    tl.store(last + at, state, inside)


@triton.jit
def scan_backward(
    gates, first, starts, states, of_states, of_last, of_gates, of_first, steps, agents,
    WIDTH: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Compute the gradients `of_gates` and `of_first`, from `of_states` and `of_last`."""
    at = _block(BLOCK)
    agent, unit, inside = at // WIDTH, at % WIDTH, at // WIDTH < agents
    carried, initial = tl.load(of_last + at, inside), tl.load(first + at, inside)
    for back in range(steps):
        step = steps - 1 - back
        row = step * agents + agent
        gate = tl.sigmoid(tl.load(gates + row * 2 * WIDTH + unit, inside).to(tl.float32))
        candidate = tl.load(gates + (row * 2 + 1) * WIDTH + unit, inside).to(tl.float32)
        is_start = tl.load(starts + row, inside)
        before = tl.load(states + (row - agents) * WIDTH + unit, inside & (step > 0)).to(tl.float32)
        before = tl.where(is_start, 0.0, tl.where(step > 0, before, initial))
        carried += tl.load(of_states + row * WIDTH + unit, inside).to(tl.float32)
        tl.store(of_gates + row * 2 * WIDTH + unit, carried * (candidate - before) * gate * (1 - gate), inside)
        tl.store(of_gates + (row * 2 + 1) * WIDTH + unit, carried * gate, inside)
        carried = tl.where(is_start, 0.0, carried * (1 - gate))
    tl.store(of_first + at, carried, inside)


@triton.jit
def patches(rgb, out, count, ACROSS: tl.constexpr, BLOCK: tl.constexpr):
    """Normalise pictures that are ACROSS patches of 4x4 wide, and lay them out by patch. `count` is their bytes / 4.

    A line of a patch is 3 words of 4 bytes, and a band of 4 lines of the picture keeps its place.
    """
    word, byte = _block(BLOCK), tl.arange(0, 4)[None, :]
    within = (word % (12 * ACROSS)).to(tl.int32)
    source = word - within + within % 12 // 3 * 3 * ACROSS + within // 12 * 3 + within % 3
    values = tl.load(rgb + source[:, None] * 4 + byte, (word < count)[:, None])
    tl.store(out + word[:, None] * 4 + byte, values.to(tl.float32) / 64 - 2, (word < count)[:, None])


@triton.jit
def _rows(turn, turns, rows, WIDTH: tl.constexpr, SPAN: tl.constexpr, BLOCK: tl.constexpr):
    """Return the offsets of one of this program's `turns` blocks of a matrix (rows, WIDTH), and which are inside it."""
    row = ((tl.program_id(0).to(tl.int64) * turns + turn) * BLOCK + tl.arange(0, BLOCK))[:, None]
    column = tl.arange(0, SPAN)[None, :]
    return row * WIDTH + column, (row < rows) & (column < WIDTH)


@triton.jit
def bias_backward(
    outputs, of_outputs, of_inputs, sums, rows, turns,
    RELU: tl.constexpr, WIDTH: tl.constexpr, SPAN: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Pass a gradient (rows, WIDTH) back through a ReLU, if RELU, and sum its columns into `sums` (programs, SPAN)."""
    total = tl.zeros((BLOCK, SPAN), tl.float32)
    for turn in range(turns):
        at, inside = _rows(turn, turns, rows, WIDTH, SPAN, BLOCK)
        gradient = tl.load(of_outputs + at, inside, 0.0).to(tl.float32)
        if RELU:
            gradient = tl.where(tl.load(outputs + at, inside, 0.0) > 0, gradient, 0.0)
            tl.store(of_inputs + at, gradient, inside)
        total += gradient
    tl.store(sums + tl.program_id(0) * SPAN + tl.arange(0, SPAN), tl.sum(total, 0))


@triton.jit
def _standardise(inputs, at, inside, epsilon, WIDTH: tl.constexpr):
    """Load rows, and return them with a mean of 0 and a variance of 1, and the factor that scaled each."""
    values = tl.load(inputs + at, inside, 0.0).to(tl.float32)
    centred = tl.where(inside, values - tl.sum(values, 1)[:, None] / WIDTH, 0.0)
    factor = tl.rsqrt(tl.sum(centred * centred, 1)[:, None] / WIDTH + epsilon)
    return centred * factor, factor


@triton.jit
def _load_row(vector, WIDTH: tl.constexpr, SPAN: tl.constexpr):
    column = tl.arange(0, SPAN)[None, :]
    return tl.load(vector + column, column < WIDTH, 0.0)


@triton.jit
def normalise(
    inputs, weight, bias, outputs, epsilon, rows,
    RELU: tl.constexpr, WIDTH: tl.constexpr, SPAN: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Apply a LayerNorm to `inputs` (rows, WIDTH), and then a ReLU if RELU."""
    at, inside = _rows(0, 1, rows, WIDTH, SPAN, BLOCK)
    standard, _ = _standardise(inputs, at, inside, epsilon, WIDTH)
    values = standard * _load_row(weight, WIDTH, SPAN) + _load_row(bias, WIDTH, SPAN)
    if RELU:
        values = tl.where(values < 0, 0.0, values)
    tl.store(outputs + at, values, inside)


@triton.jit
def normalise_backward(
    inputs, weight, bias, of_outputs, of_inputs, sums, epsilon, rows, turns,
    RELU: tl.constexpr, WIDTH: tl.constexpr, SPAN: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Compute the gradient `of_inputs`, and parts of those of the weight and bias in `sums` (programs, 2, SPAN)."""
    scale, shift = _load_row(weight, WIDTH, SPAN), _load_row(bias, WIDTH, SPAN)
    of_weight, of_bias = tl.zeros((BLOCK, SPAN), tl.float32), tl.zeros((BLOCK, SPAN), tl.float32)
    for turn in range(turns):
        at, inside = _rows(turn, turns, rows, WIDTH, SPAN, BLOCK)
        gradient = tl.load(of_outputs + at, inside, 0.0).to(tl.float32)
        standard, factor = _standardise(inputs, at, inside, epsilon, WIDTH)
        if RELU:
            gradient = tl.where(standard * scale + shift > 0, gradient, 0.0)
        of_weight += gradient * standard
        of_bias += gradient
        gradient *= scale
        shared = tl.sum(gradient, 1)[:, None] + standard * tl.sum(gradient * standard, 1)[:, None]
        tl.store(of_inputs + at, (gradient - shared / WIDTH) * factor, inside)
    own = sums + tl.program_id(0) * 2 * SPAN + tl.arange(0, SPAN)
    tl.store(own, tl.sum(of_weight, 0))
    tl.store(own + SPAN, tl.sum(of_bias, 0))
