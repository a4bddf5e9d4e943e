"""Whether a word is a file's name, judged by its spelling alone."""

import re

_EXTENSIONS = re.compile(
    r"md|mdx|mdc|rst|adoc|txt|tex|pdf|json|jsonc|jsonl|json5|ya?ml|toml|ini|cfg|conf|properties|lock|plist|xml|csv|tsv"
    r"|html?|css|scss|sass|less|svg|png|jpe?g|gif|ico|webp|webmanifest|vue|svelte|astro|[cm]?[jt]s|[jt]sx|py|pyi|pyx"
    r"|ipynb|rb|erb|rake|gemspec|php|twig|go|rs|java|kt|kts|scala|groovy|gradle|swift|xcstrings|xcconfig|dart|arb|lua"
    r"|c|h|cc|cpp|cxx|hpp|cmake|mk|cs|fs|csproj|fsproj|sln|a?xaml|razor|cshtml|resx|ex|exs|heex|erl|hs|clj|cljs|elm|jl"
    r"|zig|nim|nix|sol|gd|tscn|glsl|wgsl|sh|bash|bats|zsh|ps1|psm1|bat|sql|prisma|graphql|gql|proto|tf|tfvars|hcl"
    r"|bicep|j2|jinja|hbs|ejs|tmpl|tpl"
)
_WHOLE_NAMES = re.compile(
    r"(?:Make|Docker|Container|Gem|Rake|Proc|Pod|Pip|Brew|Caddy|Vagrant|Jenkins|[Jj]ust)file(?:\.[a-z]+)?"
    r"|CODEOWNERS|MANIFEST\.in|go\.(?:mod|sum|work)|py\.typed"
    r"|\.(?:git(?:attributes|modules|keep)|editorconfig|env(?:\.[\w.]+)?|[a-z]{3,}(?:rc|ignore)|[a-z]+-versions?)"
)
# `.test.ts` is how the names of many files end.
_ENDINGS = re.compile(rf"\.(?:d|test|spec|stories|module|config|min|e2e|{_EXTENSIONS.pattern})\.\w+")
_PRODUCTS = re.compile(
    r"(?:node|next|nuxt|nest|vue|react|angular|ember|solid|alpine|express|three|d3|p5|chart|moment|day|pdf|ethers|web3"
    r"|discord|highlight|passport|anime|video|hls|fabric|plotly|leaflet|mermaid|tensorflow|transformers|nextauth)\.js"
    r"|(?:llama|whisper)\.cpp|fly\.sh",
    re.I,
)
_CAPITALISED_SCRIPT = re.compile(r"(?!App\.)[A-Z](?:[a-z]*|[A-Z]*)\d?\.js")
_MEMBERS = re.compile(r"(?:self|this|cls)\..*|(?:req|request|res|resp|response|express|ctx)\.json")


def is_file_name(name: str) -> bool:
    """Whether it ends as files do, or is one of the names that have no ending."""
    if "/" in name or _ENDINGS.fullmatch(name):
        return False
    stem, _, extension = name.rpartition(".")
    if stem.strip(".") and _EXTENSIONS.fullmatch(extension):
        return True
    return bool(_WHOLE_NAMES.fullmatch(name))


def has_another_meaning(name: str, is_code: bool) -> bool:
    """Whether a file's name, with no folder before it, more likely means a product or a member: `Node.js`."""
    if _PRODUCTS.fullmatch(name) or _MEMBERS.fullmatch(name):
        return True
    return not is_code and bool(_CAPITALISED_SCRIPT.fullmatch(name))
