import re

import pytest

from gitloop.formats.globs import GlobTooLarge, translate


def test_braces_expand_up_to_the_limit():
    expressions = translate("src/{1..1000}.py")
    assert len(expressions) == 1000 and re.match(expressions[-1], "src/1000.py")


@pytest.mark.parametrize("pattern", ["{1..1001}", "{a,b}" * 10, "{,}" * 10, "{{1..600},{1..600}}"])
def test_more_expansions_are_refused(pattern):
    with pytest.raises(GlobTooLarge, match="more than 1,000 globs"):
        translate(pattern)


def test_escaped_braces_do_not_expand():
    (expression,) = translate(r"\{1..2000\}")
    assert re.match(expression, "{1..2000}")
