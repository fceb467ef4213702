"""TER's edit count: greedy moves of phrases, then the edit distance, within sacrebleu's limits and tie-breaks.

The distance is confined to a band that depends only on the two lengths. So it splits exactly into a forward and a
backward part, and trying a move costs only the rows that the move changes.

Throughout, `words` is the output, with n words, and `target` is the reference, with m. Cell (i, j) of the forward
table is the distance between their first i and first j words; of the backward table, between the rest of each.
"""

import numpy as np
from numpy import uint64

from metrics.arrays import Flags, Ints
from metrics.jit import kernel

# sacrebleu's limits, which are Tercom's.
_LONGEST_PHRASE = 10
_FARTHEST_MOVE = 50
_BEAM = 25
_MOST_CANDIDATES = 1000
# Without the beam, a search takes 12 bytes a cell. This many allow two texts of 4,096 words.
_MOST_CELLS = 1 << 24
# The cost of a cell outside the band. Two of them still add up within 32 bits.
_OUTSIDE = 1 << 29
# The columns of a band: row i spans [LOW, HIGH), and its cell j is stored at BASE + j.
_LOW, _HIGH, _BASE = 0, 1, 2


@kernel
def edit_counts(ids: Ints, offsets: Ints, first_reference: Ints, runs: int) -> tuple[Ints, Ints, Flags]:
    """The counts with sacrebleu's beam, those without, and where memory kept even the latter within a wide beam.

    Each is [run, reference], for texts laid out as in a Batch.
    """
    items = len(first_reference) - 1
    references = first_reference[-1]
    with_beam = np.empty((runs, references), np.int64)
    without_beam = np.empty((runs, references), np.int64)
    limited = np.zeros((runs, references), np.bool_)
    # A row is (start, length, to). The last phrase that is listed can pass the limit.
    moves = np.empty((_MOST_CANDIDATES + _LONGEST_PHRASE + 1, 3), np.int64)
    for item in range(items):
        for reference in range(first_reference[item], first_reference[item + 1]):
            target = ids[offsets[reference] : offsets[reference + 1]]
            for run in range(runs):
                output = references + run * items + item
                words = ids[offsets[output] : offsets[output + 1]]
                edits, distance = _count_edits(words.copy(), target, moves, _BEAM)
                with_beam[run, reference] = edits
                needed = _sufficient_beam(words, target, distance)
                if needed > _BEAM:
                    beam = min(needed, _widest_beam(len(words), len(target)))
                    edits, distance = _count_edits(words.copy(), target, moves, beam)
                    limited[run, reference] = _sufficient_beam(words, target, distance) > beam
                without_beam[run, reference] = edits
    return with_beam, without_beam, limited


@kernel
def _sufficient_beam(words: Ints, target: Ints, distance: int) -> int:
    """A beam that holds every path of at most this cost, in any order of the words. A wider one changes nothing.

    A path that inserts k words costs n + k less its matches. It has at most m - k of those, and at most as many as
    the texts have words in common. That bounds k, and with it how far the path can stray (after Ukkonen 1985).
    """
    n, m = len(words), len(target)
    if n == 0 or m == 0:
        return 0
    insertions = (distance - n + m) // 2
    # The first bound is enough for most sentences, and costs nothing.
    if _beam_for(insertions, n, m) > _BEAM:
        insertions = min(insertions, distance - n + _words_in_common(words, target))
    return _beam_for(insertions, n, m)


@kernel
def _beam_for(insertions: int, n: int, m: int) -> int:
    """A beam that holds every path with at most that many insertions."""
    deletions = insertions + n - m
    # The band's centre is rounded down, and its upper end is open.
    return max(insertions, deletions * m // n) + 2


@kernel
def _words_in_common(words: Ints, target: Ints) -> int:
    """The size of the texts' intersection, as multisets."""
    ours, theirs = np.sort(words), np.sort(target)
    i = j = common = 0
    while i < len(ours) and j < len(theirs):
        if ours[i] < theirs[j]:
            i += 1
        elif ours[i] > theirs[j]:
            j += 1
        else:
            i += 1
            j += 1
            common += 1
    return common


@kernel
def _widest_beam(n: int, m: int) -> int:
    """A beam that covers the whole table, or else the widest that fits in memory."""
    if n * m <= _MOST_CELLS:
        return m + 2
    return max(_MOST_CELLS // (2 * n), _BEAM)


@kernel
def _count_edits(words: Ints, target: Ints, moves: Ints, beam: int) -> tuple[int, int]:
    """The edits, and the distance before any move."""
    n, m = len(words), len(target)
    if n == 0 or m == 0:
        return n + m, n + m
    band, cells = _band(n, m, beam)
    forward = np.full(cells, _OUTSIDE, np.int32)
    backward = np.full(cells, _OUTSIDE, np.int32)
    # The forward table and the words as a candidate move would leave them.
    trial = np.full(cells, _OUTSIDE, np.int32)
    moved = words.copy()
    # See `_align`.
    aligned = np.empty(m, np.int64)
    wrong = np.empty(n, np.bool_)
    missed = np.empty(m, np.bool_)
    for j in range(m + 1):
        forward[band[0, _BASE] + j] = j
    for j in range(band[n, _LOW], m + 1):
        backward[band[n, _BASE] + j] = m - j

    moves_made = 0
    moves_tried = 0
    first_distance = 0
    # The rows that the last move changed.
    changed_from, changed_to = 0, n
    while True:
        _fill_forward(forward, forward, band, words, target, changed_from, n)
        distance = int(forward[band[n, _BASE] + m])
        if moves_made == 0:
            first_distance = distance
        _align(forward, band, words, target, aligned, wrong, missed)
        count = _list_moves(words, target, aligned, wrong, missed, moves, _MOST_CANDIDATES - moves_tried)
        moves_tried += count
        # The round that reaches the limit is discarded, so it need not be evaluated.
        if count == 0 or moves_tried >= _MOST_CANDIDATES:
            return moves_made + distance, first_distance

        _fill_backward(backward, band, words, target, changed_to)
        # No move without a gain beats this.
        best = (0, _LONGEST_PHRASE + 1, 0, 0)
        for move in range(count):
            start, length, to = moves[move, 0], moves[move, 1], moves[move, 2]
            first, last = _move(words, moved, start, length, to)
            if first == last:
                continue
            _fill_forward(forward, trial, band, moved, target, first, last)
            # Below the changed rows, the backward table holds the rest of every path.
            after = _OUTSIDE
            for cell in range(band[last, _BASE] + band[last, _LOW], band[last, _BASE] + band[last, _HIGH]):
                after = min(after, trial[uint64(cell)] + backward[uint64(cell)])
            # Tercom's order: the largest gain, the longest phrase, the earliest phrase, the earliest destination.
            merit = (distance - after, length, -start, -to)
            if merit > best:
                best = merit
        gain, length, negated_start, negated_to = best
        if gain == 0:
            return moves_made + distance, first_distance

        changed_from, changed_to = _move(words, moved, -negated_start, length, -negated_to)
        for i in range(changed_from, changed_to):
            words[i] = moved[i]
        moves_made += 1


@kernel
def _band(n: int, m: int, beam: int) -> tuple[Ints, int]:
    """The band as [row, (low, high, base)], and the number of cells that a table over it takes.

    Rows are stored with room for every cell that a neighbouring row reads, so the loops need no bounds.
    """
    slope = m / n
    # As in sacrebleu, a steep diagonal widens the beam, so that consecutive rows still overlap.
    if slope / 2 > beam:
        beam = int(np.ceil(slope / 2 + beam))
    band = np.empty((n + 1, 3), np.int64)
    for i in range(n + 1):
        diagonal = int(i * slope)
        band[i, _LOW] = max(0, diagonal - beam)
        band[i, _HIGH] = m + 1 if i == 0 or i == n else min(m + 1, diagonal + beam)
    cells = 0
    for i in range(n + 1):
        low = band[max(i - 1, 0), _LOW] - 1
        high = max(band[i, _HIGH], band[min(i + 1, n), _HIGH]) + 1
        band[i, _BASE] = cells - low
        cells += high - low
    return band, cells


@kernel
def _fill_forward(source: Ints, table: Ints, band: Ints, words: Ints, target: Ints, first: int, last: int) -> None:
    """Fill rows first + 1 to last of `table`, starting from row `first` of `source`."""
    for i in range(first + 1, last + 1):
        low = band[i, _LOW]
        here = band[i, _BASE]
        above = band[i - 1, _BASE]
        word = words[i - 1]
        cost = _OUTSIDE
        if low == 0:
            cost = table[here] = i
        for j in range(max(low, 1), band[i, _HIGH]):
            substitute = source[uint64(above + j - 1)] + (word != target[uint64(j - 1)])
            delete = source[uint64(above + j)] + 1
            insert = cost + 1
            cost = min(insert, min(substitute, delete))
            table[uint64(here + j)] = cost
        source = table


@kernel
def _fill_backward(table: Ints, band: Ints, words: Ints, target: Ints, last: int) -> None:
    """Fill rows last - 1 to 1 with the cost from each cell to the end."""
    for i in range(last - 1, 0, -1):
        high = band[i, _HIGH]
        here = band[i, _BASE]
        below = band[i + 1, _BASE]
        word = words[i]
        cost = _OUTSIDE
        if high > len(target):
            high = len(target)
            cost = table[here + high] = len(words) - i
        for j in range(high - 1, band[i, _LOW] - 1, -1):
            substitute = table[uint64(below + j + 1)] + (word != target[uint64(j)])
            delete = table[uint64(below + j)] + 1
            insert = cost + 1
            cost = min(insert, min(substitute, delete))
            table[uint64(here + j)] = cost


@kernel
def _align(table: Ints, band: Ints, words: Ints, target: Ints, aligned: Ints, wrong: Flags, missed: Flags) -> None:
    """Trace the cheapest path back, preferring a match or substitution, then dropping a word of the output.

    It writes `aligned[j]`, the output's last position up to target word j; `wrong[i]`, whether output word i is
    substituted or dropped; and `missed[j]`, whether target word j is substituted or inserted.
    """
    i, j = len(words), len(target)
    while i > 0 or j > 0:
        cost = table[band[i, _BASE] + j]
        above = band[max(i - 1, 0), _BASE]
        if i > 0 and j > 0 and cost == table[above + j - 1] + (words[i - 1] != target[j - 1]):
            i -= 1
            j -= 1
            aligned[j] = i
            wrong[i] = missed[j] = words[i] != target[j]
        elif i > 0 and cost == table[above + j] + 1:
            i -= 1
            wrong[i] = True
        else:
            j -= 1
            aligned[j] = i - 1
            missed[j] = True


@kernel
def _list_moves(words: Ints, target: Ints, aligned: Ints, wrong: Flags, missed: Flags, moves: Ints, most: int) -> int:
    """Write (start, length, to) for each phrase that is wrong where it stands and missing from the target elsewhere."""
    count = 0
    for start in range(len(words)):
        reach_start = max(0, start - _FARTHEST_MOVE)
        reach_stop = min(len(target), start + _FARTHEST_MOVE + 1)
        for target_start in range(reach_start, reach_stop):
            if words[start] != target[uint64(target_start)]:
                continue
            any_wrong = any_missed = False
            for length in range(1, min(_LONGEST_PHRASE, len(words) - start, len(target) - target_start) + 1):
                if words[start + length - 1] != target[target_start + length - 1]:
                    break
                any_wrong |= wrong[start + length - 1]
                any_missed |= missed[target_start + length - 1]
                if not (any_wrong and any_missed):
                    continue
                if start <= aligned[target_start] < start + length:
                    # It would move into itself.
                    continue
                # Try it after the partner of each of those target words, and of the one before them.
                previous = -1
                for before in range(target_start - 1, target_start + length):
                    to = aligned[before] + 1 if before >= 0 else 0
                    if to != previous:
                        moves[count, 0], moves[count, 1], moves[count, 2] = start, length, to
                        count += 1
                        previous = to
                if count >= most:
                    return count
    return count


@kernel
def _move(words: Ints, moved: Ints, start: int, length: int, to: int) -> tuple[int, int]:
    """Write the stretch that a move changes into `moved`, and return its bounds. The move rotates that stretch."""
    if to < start:
        first, pivot, last = to, start, start + length
    elif to > start + length:
        first, pivot, last = start, start + length, to
    else:
        # A destination inside the phrase counts from the text with the phrase taken out.
        first, pivot, last = start, start + length, min(to + length, len(words))
    if pivot == last:
        return first, first
    for i in range(pivot, last):
        moved[first + i - pivot] = words[i]
    for i in range(first, pivot):
        moved[last - pivot + i] = words[i]
    return first, last
