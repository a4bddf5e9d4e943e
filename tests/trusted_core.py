"""Prints the size of the trusted core: `trust/`, and every module of gitloop that it can import."""

import ast
import io
import tokenize
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
_NOT_CODE = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


def core_files():
    graph = grimp.build_graph("gitloop", cache_dir=None)
    modules = graph.find_descendants("gitloop.trust") | graph.find_upstream_modules("gitloop.trust", as_package=True)
    paths = (ROOT / module.replace(".", "/") for module in modules)
    return sorted(path.with_suffix(".py") for path in paths if not path.is_dir())


def lines_of_code(source):
    """Without blank lines, comments, docstrings and imports."""
    tokens = [token for token in tokenize.generate_tokens(io.StringIO(source).readline) if token.type not in _NOT_CODE]
    lines = {line for token in tokens for line in range(token.start[0], token.end[0] + 1)}
    for node in ast.walk(ast.parse(source)):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
            lines -= set(range(node.lineno, node.end_lineno + 1))
    return len(lines)


if __name__ == "__main__":
    sources = {path.relative_to(ROOT): path.read_text() for path in core_files()}
    sizes = {path: (lines_of_code(source), source.count("\n")) for path, source in sources.items()}
    print(" code  lines")
    for path, (code, lines) in sizes.items():
        print(f"{code:5} {lines:6}  {path}")
    print(f"{sum(code for code, _ in sizes.values()):5} {sum(n for _, n in sizes.values()):6}  {len(sizes)} files")
