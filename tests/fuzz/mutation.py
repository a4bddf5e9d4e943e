"""Small random edits of a valid input, and long runs of one piece of it."""

import re

_WORDS = (
    *"\n \t\r:-#|>&*!%@`'\"\\/.,;=?$~^+<()[]{}_0a",
    *("\r\n", "\n\n", "  ", "- ", ": ", "---\n", "...\n", "```", "<!--", "-->", "<<<<<<< ", "## ", "- [ ] ", "> "),
    *("\0", "\x0b", "\x0c", "\x1c", "\x85", "\xa0", "\u2028", "\ufeff", "\uffff", "İ", "ſ", "ß", "٣", "²", "😀"),
    *('"\\0"', '"\\ud800"', '"\\U00110000"', '"\\r"', "\\u0000", "\\udc80", "%ff", "%25", "%c3%a9", "&#0;"),
    *("**", "[z-a]", "[[:x:]]", "{1..3}", "{a,b}", "@(", "!(", "*(", "$(", "((", "<<E\n", "../", "./"),
)  # fmt: skip
_VALUES = (
    "", "[]", "{}", "[[]]", "[{}]", "[~]", "{a: b}", "{a: [b]}", "null", '""', '" "', "true", "-1", "0", "1.5", "1e999",
    "NaN", "9" * 18, "9" * 5000, '"a\\nb"', '"\\0"', "&a b", "*a", "!!set {}", "|", ">+", ".", "..", "/", "a" * 300,
)  # fmt: skip
COUNTER = b"\xff"
"""In a piece that is repeated, it stands for the number of the repeat. No UTF-8 text has this byte."""
_TOKEN = re.compile(rb"\w+|\s+|.", re.S)
_VALUE = re.compile(rb'(?<=[:-] )(?:"[^"\n]*"|\[[^][\n]*\]|[^\n,}]+)')


def mutate(random, data):
    for _ in range(random.choice((1, 1, 1, 2, 2, 3, 6))):
        data = random.choice(_EDITS)(random, data)
    return data


def pump(random, data):
    """A prefix, a piece to repeat and a suffix, which is the shape of input that slows a regular expression."""
    tokens = random.choice((_TOKEN.findall(data), _TOKEN.findall(data), data.splitlines(keepends=True)))
    at = random.randrange(len(tokens))
    own = b"".join(tokens[at : at + random.choice((1, 1, 2, 3, 5, 12, 30))])
    if random.random() < 0.4 and (names := list(re.finditer(rb"\w+", own))):
        # A repeated key or id is refused at once, and so never reaches the code that compares each with each.
        end = random.choice(names[:3]).end()
        own = own[:end] + COUNTER + own[end:]
    piece = random.choice((own, own, own + _word(random), _word(random), _word(random) + _word(random)))
    return b"".join(tokens[:at]), piece or b" ", random.choice((b"", b"", _word(random))) + b"".join(tokens[at:])


def _word(random):
    return random.choice(_WORDS).encode()


def _span(random, data):
    start = random.randint(0, len(data))
    return start, start + random.choice((0, 0, 1, 1, 2, 5, 20))


def _insert(random, data):
    start, end = _span(random, data)
    return data[:start] + _word(random) + data[end:]


def _cut(random, data):
    start, end = _span(random, data)
    return data[:start] + random.choice((data[end:], data[end:], random.randbytes(1) + data[end:], b""))


def _swap_token(random, data):
    tokens = _TOKEN.findall(data) or [b""]
    at = random.randrange(len(tokens))
    tokens[at] = random.choice((random.choice(tokens), tokens[at].swapcase(), _word(random)))
    return b"".join(tokens)


def _swap_value(random, data):
    if not (values := list(_VALUE.finditer(data))):
        return _insert(random, data)
    old = random.choice(values)
    new = random.choice((random.choice(_VALUES).encode(), random.choice(values)[0], b'"%s"' % _word(random)))
    return data[: old.start()] + new + data[old.end() :]


def _move_line(random, data):
    lines = data.splitlines(keepends=True) or [b""]
    at = random.randrange(len(lines))
    lines[at : at + random.randint(0, 2)] = random.choice(([], [random.choice(lines)], [b"  " + lines[at]]))
    return b"".join(lines)


_EDITS = (_insert, _insert, _cut, _swap_token, _swap_value, _swap_value, _move_line)
