import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook.text.blocks import Block, Parsed
from sourcebook.text.redaction import DEVICE_TYPES, KEY_TYPES, Redactor, redact
from sourcebook.text.tables import Row

COMMANDS = [
    ("enable secret 5 {}", "$1$abcd$efgh", "enable_secret"),
    ("enable secret level 15 9 {}", "$9$abcd$efgh", "enable_secret"),
    ("enable password {}", "walrus", "enable_secret"),
    ("snmp-server community {} RO 10", "walrus", "snmp_community"),
    ("snmp-server host 192.0.2.1 traps version 2c {}", "walrus", "snmp_community"),
    ("tacacs-server host 192.0.2.1 key 7 {}", "0822455D0A16", "aaa_key"),
    ("radius-server key {}", "walrus", "aaa_key"),
    ("tacacs server ISE\n address ipv4 192.0.2.1\n key {}", "walrus", "aaa_key"),
    ("key 7 {}", "0822455D0A16", "aaa_key"),
    ("neighbor 192.0.2.1 password 7 {}", "0822455D0A16", "routing_auth_key"),
    ("ip ospf authentication-key {}", "walrus", "routing_auth_key"),
    ("ip ospf message-digest-key 12 md5 7 {}", "0822455D0A16", "routing_auth_key"),
    ("key chain K\n key 1\n key-string {}", "walrus", "routing_auth_key"),
    ("crypto isakmp key {} address 192.0.2.1", "walrus", "pre_shared_key"),
    ("pre-shared-key local {}", "walrus", "pre_shared_key"),
    ("pre-shared-key address 192.0.2.1 key {}", "walrus", "pre_shared_key"),
    ('pre-shared-key ascii-text "{}";', "two words", "pre_shared_key"),
    ('secret "{}"; ## SECRET-DATA', "$9$ab-cd.ef", "juniper_secret"),
    ('encrypted-password "{}";', "$8$abcd$efgh", "password_hash"),
    ("line vty 0 4\n password {}\n login", "walrus", "password"),
    ("ppp chap password 0 {}", "walrus", "password"),
    ("DB_PASSWORD={}", "hunter2", "password"),
]
# Put together here so that secret scanners do not take this file for a leak.
KEY_LINES = [
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    "MIIE" * 16,
    "Qk9E" * 16,
    "Zz==",
    "-----END RSA PRIVATE KEY-----",
]
KEYS = [
    ("id={},", "AKIA" + "A1" * 8, "aws_access_key_id"),
    ('"SecretAccessKey": "{}"', "aB3/" * 10, "aws_secret_access_key"),
    ("use {}.", "sk_live_" + "a1" * 12, "stripe_live_key"),
    ("({})", "ghp_" + "a1" * 18, "github_personal_access_token"),
    ("{}", "github_pat_" + "a1_" * 27, "github_fine_grained_token"),
    ("Authorization: Bearer {}", "eyJhbGciOi.eyJzdWIiOi.c2ln-_", "jwt"),
    ("-H 'authorization: bearer {}'", "opaque.token", "authorization_bearer"),
    ("KEY={}", "sk-proj-" + "a1" * 20, "openai_api_key"),
    ("before\n{}\nafter", "\n".join(KEY_LINES), "private_key_block"),
    ('"{}\\n"', "\\n".join(KEY_LINES), "private_key_block"),
    ("{}\nThe paste ends here.", "\n".join(KEY_LINES[:-1]), "private_key_block"),
]
LAYOUTS = {
    "as typed": lambda text: text,
    "upper case": str.upper,
    "indented with CRLF": lambda text: "".join(f"\t {line} \r\n" for line in text.split("\n")),
    "run together": lambda text: f"version 15.2 {' '.join(text.split())} end",
}


def found(counts):
    return {kind: count for kind, count in counts.items() if count}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("line", "secret", "kind"), COMMANDS)
def test_a_device_secret_is_hidden_and_nothing_else(line, secret, kind, layout):
    lay_out = LAYOUTS[layout]
    clean, counts = redact(lay_out(line.format(secret)))
    assert clean == lay_out(line).format(f"<REDACTED:{kind}>")
    assert found(counts) == {kind: 1}


@pytest.mark.parametrize(("line", "secret", "kind"), KEYS)
def test_a_cloud_key_is_hidden_and_nothing_else(line, secret, kind):
    clean, counts = redact(line.format(secret))
    assert (clean, found(counts)) == (line.format(f"<REDACTED:{kind}>"), {kind: 1})


def test_a_user_line_hides_name_and_secret():
    clean, _ = redact("username ops privilege 15 secret 5 $1$ab$cd")
    assert clean == "username <REDACTED:username_adjacent> privilege 15 secret 5 <REDACTED:user_secret>"


@pytest.mark.parametrize(
    "text",
    [
        "the password policy",
        "Password Policy",
        "Key suppliers",
        "Read the password policy before you enable password protection.",
        "Enter your username and password to sign in.",
        "Change the password 7 days before it expires; the key thing is length.",
        "The enable secret command is described with the snmp-server community string.",
        "service password-encryption\ncrypto key generate rsa",
        "The bearer of a task-oriented-and-risk-based-plan pays $1 or $9.",
        f"The file opens with {KEY_LINES[0]} on a line of its own.",
    ],
)
def test_prose_is_left_alone_and_every_type_is_counted(text):
    assert redact(text) == (text, dict.fromkeys(DEVICE_TYPES + KEY_TYPES, 0))


@given(st.lists(st.tuples(st.sampled_from(COMMANDS + KEYS), st.sampled_from([" ", "\n", "\r\n", " ! "]))))
def test_no_secret_is_left_and_a_second_pass_changes_nothing(cases):
    clean, _ = redact("".join(line.format(secret) + gap for (line, secret, _), gap in cases))
    assert not [secret for (_, secret, _), _ in cases if secret in clean]
    again, counts = redact(clean)
    assert (again, found(counts)) == (clean, {})


def test_every_text_of_a_document_is_redacted():
    line, hidden = "enable secret walrus", "enable secret <REDACTED:enable_secret>"

    def document(text):
        table = Block("table", text, page=2, header=("Password", text), rows=(Row(("", text)),))
        return Parsed([Block("heading", text, level=1), table], title=text, page_count=2)

    clean, counts = Redactor(thorough=True).parsed(document(line))
    assert (clean, found(counts)) == (document(hidden), {"enable_secret": 5})


@pytest.mark.parametrize("lines", [KEY_LINES, KEY_LINES[:-1]])
def test_a_private_key_split_over_blocks_is_one_secret(lines):
    texts = [f"Use {lines[0]}", *lines[1:], "Then restart."]
    clean, counts = Redactor(thorough=True).parsed(Parsed([Block("paragraph", text) for text in texts]))
    assert [block.text for block in clean.blocks] == ["Use <REDACTED:private_key_block>", "Then restart."]
    assert found(counts) == {"private_key_block": 1}


def test_a_text_long_enough_for_the_one_pass_scan_loses_the_same_secrets():
    lines = "\nsnmp-server community s3cretString RO\ntoken ghp_" + "a1B2c3D4e" * 4 + "\n"
    filler = "." * 2**20
    clean, counts = redact(lines)
    assert sum(counts.values()) == 2
    assert redact(filler + lines) == (filler + clean, counts)
