"""The test functions, written as their definitions read."""


def blocks(bits, size):
    return [bits[start : start + size] for start in range(0, len(bits), size)]


def leading_ones(bits):
    return [*bits, 0].index(0)


def trap(bits, k=5):
    return sum(k if sum(block) == k else k - 1 - sum(block) for block in blocks(bits, k))


def dec3(bits):
    return sum([9, 8, 0, 10][sum(block)] for block in blocks(bits, 3)) / 10


def hiff(bits):
    half = len(bits) // 2
    own = len(bits) if len(set(bits)) == 1 else 0
    return own + (hiff(bits[:half]) + hiff(bits[half:]) if half else 0)


def htrap(bits, f_low_below_root):
    total, size = 0, 1
    while len(bits) > 1:
        size *= 3
        f_low = 0.9 if len(bits) == 3 else f_low_below_root
        for triple in blocks(bits, 3):
            if None not in triple:
                total += size if sum(triple) == 3 else size * f_low * (1 - sum(triple) / 2)
        bits = [triple[0] if len(set(triple)) == 1 else None for triple in blocks(bits, 3)]
    return total


def nk(bits, tables):
    width = len(bits) - len(tables) + 1
    return sum(
        table[sum(bit << j for j, bit in enumerate(bits[i : i + width]))]
        for i, table in enumerate(tables)
    )
