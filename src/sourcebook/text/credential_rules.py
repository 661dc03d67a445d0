"""What is certainly a credential: a private key, a token in its issuer's format, a credentials file.

These rules run on everything that is stored, so they must be quick and must spare prose and placeholders.
"""

import base64
import re
from collections.abc import Callable
from pathlib import PureWindowsPath

from sourcebook.text.secret_rules import KEY_CUT_SHORT, KEY_LABEL, KEY_TO_END, Rule

SECRET_PARAMETER = (
    r"(?i:(?:access|auth|private|api|x-amz-security)[_-]?token|api[_-]?key|client_secret|password"
    r"|sig|(?:x-amz-|x-goog-)?signature)"
)
"""The names under which an address carries a credential."""

_PLACEHOLDER = re.compile(r"example|placeholder|redacted|x{6}|0{12}|your[_-]|[_-]here$", re.IGNORECASE)
_PLACEHOLDER_PASSWORD = re.compile(r"(?:my|your|the|db)?_?(?:pass(?:w[o0]r?d)?|secret)\d*", re.IGNORECASE)
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/]{16,}")
_KEY_ARMOUR = re.compile(r"-----[A-Z0-9\s`]++-----|(?:Proc-Type|DEK-Info): \S++|\\[nr]|\s")
_SHORTEST_KEY = 32
_LONGEST_ELIDED_KEY = 200
_EXPIRY = re.compile(rb'"exp"\s*:\s*(\d{1,12})')
_START_OF_2020 = 1_577_836_800
_CREDENTIALS_FILE = re.compile(
    r"(?!.*(?:example|sample|template|schema))"
    r"(?:(?:.*[._-])?(?:secrets?|credentials)|(?:secrets?|credentials)\..*|client_secret_.*)"
    r"\.(?:ya?ml|json|toml|ini|cfg|conf|properties)",
    re.IGNORECASE,
)

_RANDOM_LINE = r"(?=[\w-]{0,64}?[a-z])(?=[\w-]{0,64}?[A-Z])(?=[\w-]{0,64}?\d)[\w.-]{16,}+(?![=:])"
_WRAPPED_REST = rf"(?:\s{_RANDOM_LINE})*+"
"""The further lines of a token that is too long for one line of a page."""
_AWS_KEY_ID = r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"
_AWS_SECRET = r"(?P<value>[A-Za-z0-9/+]{40})(?![\w/+])"
_GITHUB_PREFIXES = "ghp_ gho_ ghu_ ghs_ ghr_"
_GITHUB_LENGTH = 40


def is_credentials_file(source: str) -> bool:
    """Whether a name such as `secrets.yaml` says that the file's values are secret, whatever their form."""
    name = PureWindowsPath(source).name.rpartition(":")[2]
    return bool(_CREDENTIALS_FILE.fullmatch(name))


def _is_real(value: str) -> bool:
    return not _PLACEHOLDER.search(value)


def _is_key_material(block: str) -> bool:
    """Whether a block is mostly base64, unlike a sentence about such blocks or a sample cut off by dots."""
    body = _KEY_ARMOUR.sub(" ", block)
    encoded = sum(len(run) for run in _BASE64_RUN.findall(body) if set(run.lower()) != {"x"})
    shortest = _LONGEST_ELIDED_KEY if "..." in body or "…" in body else _SHORTEST_KEY
    return encoded >= max(shortest, len(body.replace(" ", "")) / 2)


def _decoded(encoded: str) -> bytes:
    """Decode the whole groups of four characters, in either base64 alphabet."""
    letters = re.sub(r"[^A-Za-z0-9+/_-]", "", encoded)
    return base64.urlsafe_b64decode(letters[: len(letters) // 4 * 4])


def _is_encoded_key(value: str) -> bool:
    return b"PRIVATE KEY-----" in _decoded(value) and _is_key_material(_decoded(value).decode("latin-1"))


def _is_real_jwt(value: str) -> bool:
    """Return whether a JWT is no sample. Samples expired long ago, or were issued to John Doe."""
    claims = _decoded(value.split(".")[1])
    expiry = _EXPIRY.search(claims)
    return _is_real(value) and b"John Doe" not in claims and not (expiry and int(expiry[1]) < _START_OF_2020)


def _is_real_password(value: str) -> bool:
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return mixed and _is_real(value) and not _PLACEHOLDER_PASSWORD.fullmatch(value)


def _is_wrapped_github_token(value: str) -> bool:
    return len("".join(value.split())) == _GITHUB_LENGTH and _is_real(value)


def _rule(kind: str, cues: str, pattern: str, confirm: Callable[[str], bool] = _is_real) -> Rule:
    return Rule(kind, re.compile(pattern, re.ASCII), cues=tuple(cues.split()), confirm=confirm)


def _token(kind: str, prefixes: str, rest: str, confirm: Callable[[str], bool] = _is_real) -> Rule:
    """Return the rule for a token with one of `prefixes`, at a word's start or after an escaped newline."""
    # The prefix comes before the look-behinds because the engine finds a leading literal much faster.
    starts = (
        rf"{prefix}(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[23][0-9A-F]{prefix}))"
        for prefix in map(re.escape, prefixes.split())
    )
    return _rule(kind, prefixes, rf"(?P<value>(?:{'|'.join(starts)}){rest})", confirm)


def _key(cue: str, pattern: str) -> Rule:
    return Rule("private_key_block", re.compile(pattern), cues=(cue,), confirm=_is_key_material)


CREDENTIAL_RULES = (
    _key("PRIVATE", rf"(?P<value>-----BEGIN{KEY_LABEL}{KEY_TO_END})"),
    _key("PRIVATE", rf"(?P<value>-----BEGIN{KEY_LABEL}(?i:{KEY_CUT_SHORT})(?:\s*+(?:\.\.\.|…))?)"),
    # The end of a key, as overlapping chunks repeat it.
    _key(
        "PRIVATE",
        r"(?<![\w+/=])(?P<value>(?:[A-Za-z0-9+/=]{16,80}+\s++){1,99}+"
        rf"(?:[A-Za-z0-9+/=]{{1,80}}+\s++)?-----END{KEY_LABEL})",
    ),
    _key("Private-Lines:", r"Private-Lines: \d++\s++(?P<value>(?:[A-Za-z0-9+/=]++\s++)++)"),
    _token("private_key_block", "LS0tLS1CRUdJTi", r"[\w+/]++(?:\s++[\w+/]{40,}+)*+=*+", _is_encoded_key),
    _token("private_key_block", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    _token("aws_access_key_id", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _rule(
        "aws_secret_access_key",
        "ecret ECRET",
        rf"""[Ss](?i:ecret[\s_-]?(?:access[\s_-]?)?key)["'\s:=|]{{1,20}}+{_AWS_SECRET}""",
    ),
    _rule("aws_secret_access_key", "AKIA ASIA", rf"""{_AWS_KEY_ID}["'\s,:|]{{1,20}}+{_AWS_SECRET}"""),
    _rule("azure_key", "AccountKey= AccessKey=", r"A(?:ccount|ccess)Key=(?P<value>[A-Za-z0-9+/]{43,}+=*+)"),
    _token("google_api_key", "AIza", r"[\w-]{35}[\w-]{0,5}+(?![\w+/-])"),
    _token("google_oauth_secret", "GOCSPX- ya29.", r"[\w-]{24,}+"),
    _token("stripe_live_key", "sk_live_ rk_live_", r"[A-Za-z0-9]{16,}+"),
    _token("github_personal_access_token", _GITHUB_PREFIXES, r"[A-Za-z0-9]{30,}+"),
    _token(
        "github_personal_access_token",
        _GITHUB_PREFIXES,
        r"\w{0,35}+\s++\w{1,36}+\b",
        _is_wrapped_github_token,
    ),
    _token("github_fine_grained_token", "github_pat_", rf"\w{{22,}}+{_WRAPPED_REST}"),
    _token("gitlab_token", "glpat- glrt- gldt-", r"[\w-]{20,}+(?:\.\w++\.\w++)?"),
    _token("slack_token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"\d++-[A-Za-z0-9-]{16,}+"),
    _rule("slack_webhook", "hooks.slack.com", r"hooks\.slack\.com/services/(?P<value>T\w++/B\w++/\w{20,}+)"),
    _token("anthropic_api_key", "sk-ant-", rf"(?=[\w-]{0, 64}?[A-Z])[\w-]{{20,}}+{_WRAPPED_REST}"),
    _token("openai_api_key", "sk-", rf"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{{24,}}+{_WRAPPED_REST})"),
    _token("openai_api_key", "sk-", r"(?=[A-Za-z]*+\d)[A-Za-z0-9]{32,}+"),
    _token("hugging_face_token", "hf_", r"(?=[a-z0-9]*+[A-Z])[A-Za-z0-9]{34,}+"),
    _token("npm_token", "npm_", r"[A-Za-z0-9]{36,}+"),
    _token("pypi_token", "pypi-AgE", rf"[\w-]{{30,}}+{_WRAPPED_REST}"),
    _token("sendgrid_api_key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    _token("vault_token", "hvs.", r"(?=[\w-]{0,64}?[A-Z\d])[\w-]{24,}+"),
    _token("digitalocean_token", "dop_v1_", r"[0-9a-f]{64}"),
    _token("shopify_token", "shpat_ shpss_", r"[0-9a-fA-F]{32}"),
    _token(
        "jwt",
        "eyJ",
        rf"(?<![_-]eyJ)[\w-]{{5,}}+\.eyJ[\w-]{{5,}}+\.[\w-]{{16,}}+{_WRAPPED_REST}",
        _is_real_jwt,
    ),
    _rule(
        "url_password",
        "://",
        r"""://[^\s:/@]{0,100}+:(?P<value>(?![$%])[^\s/@<>{}\[\]"']{8,200}+)@[\w\[]""",
        _is_real_password,
    ),
    _rule(
        "url_token",
        "://",
        rf"[?&#](?:{SECRET_PARAMETER}|token|secret)="
        r"(?P<value>(?![$%])[\w%+/=~.-]{15,}[\w=])",
        _is_real_password,
    ),
)
"""In order of precedence: text that two rules match counts as the earlier one's type."""

_SETTING_NAME = r"""(?:"[\w .-]++"\s?:|[\w.-]++(?::(?!\S)|[ \t]*+=(?!=|$)))"""
_REFERENCE = re.compile(r"""["']?(?:\{\{|\$\{|ENC\[)""")
SETTING_VALUE = Rule(
    "credential_value",
    re.compile(rf"(?m)^(?!```|\[[\w .-]++\]$)[ \t{{\[,-]*+{_SETTING_NAME}?+[ \t]*+(?P<value>.++)"),
    where="secret_values",
    confirm=lambda value: any(map(str.isalnum, value)) and not _REFERENCE.match(value),
)
"""All that a line holds besides the name of its setting, unless it is a template's variable or encrypted."""

_YAML_DOCUMENT = re.compile(r"(?m)(?:^(?!---).*+\n?)++")
_KIND_SECRET = re.compile(r"""(?m)^kind: *+["']?Secret\b""")
_SECRET_DATA = re.compile(r"(?m)^(?:data|stringData):\s*?\n((?:(?:[ \t].*+|```.*+|\r)?\n?)*+)")


def kubernetes_secrets(text: str) -> list[tuple[int, int]]:
    """Return the offsets of each Kubernetes Secret's data in a YAML file."""
    documents = (document.span() for document in _YAML_DOCUMENT.finditer(text)) if "Secret" in text else ()
    secrets = (span for span in documents if _KIND_SECRET.search(text, *span))
    return [data.span(1) for span in secrets for data in _SECRET_DATA.finditer(text, *span)]
