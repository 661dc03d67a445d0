"""What is likely a secret: device configuration commands, passwords and cloud credentials.

Every pattern is bounded or possessive between fixed words, so a scan takes linear time.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Region = Literal["anywhere", "configuration", "secret_values"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that follow a command's name in a sentence about it: "the enable secret is ...".
_GRAMMAR = _words(
    "a an and are as at be but by can command commands for from has have if in is must of on or should "
    "string strings that the to was when which will with"
)
# Words that make a phrase of "password" or "key", which also open lines of prose.
_PHRASES = _GRAMMAR | _words(
    "age aging authentication authenticator benefits chain change changes complexity concepts days dates "
    "encryption exchange expiration expiry facts features field file findings generate guidelines hash "
    "hashes hashing history hygiene length management manager managers metrics pair points policies policy "
    "prompt protected protection recovery required requirements reset resets results reuse risks rotation "
    "rules security settings sharing storage strength takeaways terms times"
)


@dataclass(frozen=True, slots=True)
class Rule:
    """Group `value` of `pattern` is a secret of type `kind`, unless it is one of the words in `prose`."""

    kind: str
    pattern: re.Pattern[str]
    prose: frozenset[str] = frozenset()
    where: Region = "anywhere"
    cues: tuple[str, ...] = ()
    """If there are any, a text that holds none of them is not searched. That is far quicker."""
    confirm: Callable[[str], bool] = bool
    """Whether a matched value really is a secret."""


def _compile(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which a space stands for any run of blanks within a line."""
    return re.compile(pattern.replace(" ", r"[^\S\r\n]++"), re.IGNORECASE)


_BLANKS = r"[^\S\r\n]*+"
_LINE_START = rf"(?<![^\r\n]){_BLANKS}(?:(?:[-*>]|\d{{1,3}}\.) )?+"
_LINE_END = rf"(?={_BLANKS}(?![^\r\n]))"
_VALUE = r"""(?P<value>"[^"\r\n]++"|'[^'\r\n]++'|\S++)"""
_HASH_TYPE = r"(?:\d|10|md5|sha\d{0,3}|encrypted|clear)"
_TYPED_VALUE = rf"(?:{_HASH_TYPE} (?=\S)){{0,2}}+{_VALUE}"
# Letters mixed with digits or symbols, or a long number: no word of a sentence.
_NO_WORD = r"(?=\S{0,64}?(?:[a-z][\d@#$%^&_]|[\d@#$%^&_!][a-z]|\d{5}))"
_USER_OPTIONS = r"(?: (?:privilege|role|view|algorithm-type) \S++| nopassword| one-time){0,4}"
_NOT_A_KEY_ID = r"(?!\d++\s++(?:key-string|cryptographic-algorithm|accept-lifetime|send-lifetime))"
_NOT_A_NOUN = r"(?!(?:the|a|an|my|your|our|their|his|her|its|this|that|each|every|any) )"
_NOT_AFTER_ARTICLE = r"(?<!\bthe\s)(?<!\ba\s)(?<!\byour\s)"


def _name_unless_prose(group: str) -> str:
    return rf"\busername (?!(?:and|or|&|/) )(?P<{group}>\S++){_USER_OPTIONS} (?:secret|password) "


def _command(kind: str, words: str) -> Rule:
    return Rule(kind, _compile(rf"\b{words} {_TYPED_VALUE}"), _GRAMMAR)


def _phrase(kind: str, pattern: str, where: Region = "anywhere") -> Rule:
    return Rule(kind, _compile(pattern), _PHRASES, where)


def _token(kind: str, pattern: str) -> Rule:
    return Rule(kind, re.compile(rf"(?<![A-Za-z0-9])(?P<value>{pattern})"))


CONFIGURATION_CUE = _compile(
    r"\b(?:line (?:vty|con|console|aux) \d|address ipv[46] |(?:tacacs|radius) server |hostname \S++ "
    r"|interface [a-z-]{2,30}\d|router (?:bgp|ospf|isis|eigrp)\b|ip (?:ftp|http|address) |ppp [cp]h?ap "
    r"|snmp-server |transport input |aaa new-model)|\s!\s"
)
"""Marks a line as configuration, which a reader may have run together from many lines."""

# A page or a chunk, with its code fence, may end between the words of the label.
KEY_LABEL = r"[A-Z0-9\s`]{1,40}PRIVATE[\s`]{1,12}KEY(?: BLOCK)?-----"
KEY_TO_END = rf"(?:(?!-----(?:BEGIN|END)\s)[\s\S])*+-----END{KEY_LABEL}"
KEY_CUT_SHORT = (
    r"(?:\s++(?:Proc-Type|DEK-Info): \S++)*+(?:(?:\s|\\[nr])*+[A-Z0-9+/=]{20,}+)++(?:\s[A-Z0-9+/]++=++)?"
)

RULES = (
    Rule(
        "private_key_block",
        re.compile(rf"(?P<value>-----BEGIN{KEY_LABEL}(?:{KEY_TO_END}|{KEY_CUT_SHORT}))", re.IGNORECASE),
    ),
    _token("aws_access_key_id", r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Rule(
        "aws_secret_access_key",
        _compile(r"""secret[\s_-]?(?:access[\s_-]?)?key["'\s:=]{1,20}+(?P<value>[A-Z0-9/+]{40})(?![\w/+])"""),
    ),
    _token("stripe_live_key", r"[sr]k_live_[A-Za-z0-9]{16,}+"),
    _token("github_personal_access_token", r"gh[pousr]_[A-Za-z0-9]{30,}+"),
    _token("github_fine_grained_token", r"github_pat_[A-Za-z0-9_]{22,}+"),
    _token("jwt", r"(?<![_-])eyJ[\w-]{5,}+\.[\w-]{5,}+\.[\w-]*+"),
    _token("openai_api_key", r"(?<![_-])sk-(?=[\w-]{0,64}?[A-Z\d])[\w-]{20,}+"),
    Rule(
        "authorization_bearer",
        _compile(r"""authorization["'\s:=]{1,20}+bearer (?P<value>[\w.~+/-]++=*+)"""),
    ),
    Rule("authorization_bearer", _compile(rf"\bbearer {_NO_WORD}(?P<value>[\w.~+/-]{{20,}}+=*+)")),
    _command("enable_secret", r"enable (?:algorithm-type \S++ )?secret(?: level \d++)?+"),
    _phrase("enable_secret", rf"\benable password(?: level \d++)?+ {_TYPED_VALUE}"),
    Rule("user_secret", _compile(_name_unless_prose("name") + _TYPED_VALUE), _GRAMMAR),
    Rule("username_adjacent", _compile(_name_unless_prose("value") + r"(?=\S)"), _GRAMMAR - {"a"}),
    _command("snmp_community", r"(?:snmp-server|set snmp) community"),
    _command("snmp_community", r"snmp-server host (?:\S++ ){1,4}?version (?:1|2c)"),
    _command("aaa_key", r"(?:tacacs-server|radius-server|server-private)(?: \S++){0,12}? key"),
    _command("routing_auth_key", r"neighbor \S++ password"),
    _command("routing_auth_key", r"(?:authentication-key|message-digest-key)(?: \d++(?= (?:md5|sha)))?+"),
    _command("routing_auth_key", r"(?:key-string(?: password)?(?= \S)|(?:area|domain)-password)"),
    _command("pre_shared_key", r"(?:crypto isakmp key|wpa-psk (?:ascii|hex))"),
    _command(
        "pre_shared_key",
        r"pre-shared-key(?: (?:local|remote|ascii-text|hexadecimal|hex)"
        r"| (?:address|hostname)(?: \S++){1,2}? key){0,2}+",
    ),
    # A capital first letter alone, as in "Key dates", marks a heading.
    _phrase("aaa_key", rf"{_LINE_START}(?!(?-i:Key) [a-z]++\b)key {_NOT_A_KEY_ID}{_TYPED_VALUE}{_LINE_END}"),
    _phrase("aaa_key", rf"(?<![\w-])key [067] {_NO_WORD}{_VALUE}"),
    _phrase("aaa_key", rf"(?<![\w-]){_NOT_AFTER_ARTICLE}key {_NOT_A_KEY_ID}{_TYPED_VALUE}", "configuration"),
    Rule("juniper_secret", _compile(r"""(?P<value>\$9\$[^\s"';]++)""")),
    Rule("password_hash", _compile(r"""(?P<value>\$(?:[1568y]|2[aby])\$[^\s"';:]++)""")),
    _phrase("password", rf"{_LINE_START}{_NOT_A_NOUN}(?:\S++ )?password {_TYPED_VALUE}{_LINE_END}"),
    _phrase("password", rf"\bpassword (?:{_HASH_TYPE} )?+{_NO_WORD}{_VALUE}"),
    _phrase("password", rf"(?<![\w-]){_NOT_AFTER_ARTICLE}password {_TYPED_VALUE}", "configuration"),
    _phrase("password", rf"""password["']?{_BLANKS}[:=]{_BLANKS}(?:(?=["'])|{_NO_WORD}){_VALUE}"""),
    _phrase("password", rf"password{_BLANKS}[:=]{_BLANKS}(?P<value>\w{{1,64}}+){_LINE_END}"),
    _phrase(
        "password", rf"\b(?:auth (?:md5|sha)|priv (?:3?des|aes(?: \d{{3}})?+)) {_VALUE}", "configuration"
    ),
)
"""In order of precedence: text that two rules match counts as the earlier one's type."""
