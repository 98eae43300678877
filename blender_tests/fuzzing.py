"""Damaged copies of a good file, the same ones on every run."""

import copy
import json
import re

ODD_VALUES = [
    *(None, True, False, [], {}, [[]], [None], {"": {}}, [0, 0, 0], [1e30, -1e30, 1e30], ["l", "l"]),
    *(0, -1, 1, 2, 0.5, -0.0, 1e-30, 5e-324, 99_999, 1e9, 3e38, 1e39, -1e308, 2**31, 2**64, 10**400),
    *("", " ", "0", "l", "é名😀", "\0", "\ud800", "../x", "~nobody-here/x", "<script>", "{s}[*", "x" * 5000),
]
ODD_WORDS = [b"", b"0", b"-1", b"1e11", b"1e999", b"1e-40", b"NaN", b"9" * 5000, b"{", b"}", b"[" * 99, b'"']
ODD_WORDS += [b"\0", b"\xff", b"\xef\xbb\xbf", "é".encode(), b"\r", b"#", b":", b"End", b"ROOT", b"MOTION"]


def damaged_bytes(data, chance):
    """Cut short, or with a word or a byte lost, repeated or changed."""
    start, end = chance.choice([word.span() for word in re.finditer(rb"[\w.-]+|\S", data)])
    match chance.randrange(8):
        case 0:
            return data[:start]
        case 1:
            return data[:start] + data[end + chance.randrange(80) :]
        case 2:
            return data[: end + chance.randrange(80)] + data[start:]
        case 3:
            return data[:start] + bytes([chance.randrange(256)]) + data[start + 1 :]
    return data[:start] + chance.choice(ODD_WORDS) + data[end:]


def damaged_value(value, chance):
    """With one entry, at any depth, lost, repeated, renamed or changed."""
    holder, key = [copy.deepcopy(value)], 0
    top = holder
    while isinstance(inner := holder[key], dict | list) and inner and chance.random() < 0.88:
        holder, key = inner, chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    odd, kind = copy.deepcopy(chance.choice(ODD_VALUES)), chance.randrange(10)
    if kind == 0 and holder is not top:
        del holder[key]
    elif kind == 1 and isinstance(holder, list):
        holder.insert(key, copy.deepcopy(holder[key]))
    elif kind == 1:
        holder[chance.choice([name for name in ODD_VALUES if isinstance(name, str)])] = holder.pop(key)
    elif kind < 6:
        # A value of the right type gets past the first checks.
        kinds = (int, float) if type(holder[key]) in (int, float) else (type(holder[key]),)
        holder[key] = copy.deepcopy(chance.choice([one for one in ODD_VALUES if type(one) in kinds]))
    else:
        holder[key] = odd
    return top[0]


def damaged_json(data, chance):
    if chance.random() < 0.15:
        return damaged_bytes(data, chance)
    value = json.loads(data)
    for _ in range(chance.choice((1, 1, 2))):
        value = damaged_value(value, chance)
    return json.dumps(value).encode()
