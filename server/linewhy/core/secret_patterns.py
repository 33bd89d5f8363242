"""Secrets that are known by their own shape, or by their place in a URL or a command.

No pattern crosses a line end. Each opens with a literal and cannot rescan what an earlier attempt
read, so a search is quick and linear. The first group that matched, if any, is the secret.
"""

from __future__ import annotations

import re
from functools import cache

TYPE_CHECKING = False  # Importing `typing` would cost a hook several milliseconds.
if TYPE_CHECKING:
    from collections.abc import Iterator

MARKER = "[REDACTED]"

compiled = cache(re.compile)


class Pattern:
    """A regex, the substring without which it is not even compiled, and a text it must match."""

    def __init__(self, cue: str, regex: str, example: str) -> None:
        self.cue = cue
        self.regex = regex
        self.example = example

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for match in compiled(self.regex).finditer(text):
            yield match.span(match.lastindex or 0)


def _prefixed(prefix: str, rest: str, example_rest: str) -> Pattern:
    """A key that opens with `prefix`, at the start of a word or after an escape such as `%3D`."""
    head = re.escape(prefix)
    starts_word = rf"(?:(?<![A-Za-z0-9]{head})|(?<=\\[nrt]{head})|(?<=%[0-9A-F]{{2}}{head}))"
    return Pattern(prefix, head + starts_word + rest, prefix + example_rest)


def _command(name: str, flag: str, example: str, cue: str = " -p") -> Pattern:
    """A short flag that takes a password in this command only."""
    argument = r"""(?:"([^"\r\n]+)"|'([^'\r\n]+)'|\\?["']?([^\s"'`\\;|-][^\s"'`\\]*))"""
    return Pattern(cue, rf"{name}(?:(?!{name}|&&| \| )[^\r\n])*? {flag}{argument}", example)


_ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
# After a prefix that ordinary names have too, a key must not read as lower-case words.
_NOT_WORDS = rf"(?={_URLSAFE}{{0,40}}?(?:[A-Z]|[a-z0-9]{{20}}))"
_HAS_DIGIT = rf"(?={_ALNUM}{{0,60}}?[0-9]|[a-z]{{30}}|{_ALNUM}{{0,30}}?[A-Z]{{3}})"
_MIXED = "a1B2c3D4e5"
_HEX = "0a1b2c3d"

# Every one of these holds a run of 20 URL-safe characters, at most 5 characters after its cue.
PROVIDER_KEYS = (
    # OpenAI, Anthropic, OpenRouter, DeepSeek
    _prefixed("sk-", rf"{_NOT_WORDS}{_URLSAFE}{{20,}}", "ant-api03-" + _MIXED * 9),
    # Stripe, ElevenLabs
    _prefixed("sk_", rf"(?:(?:live|test)_{_ALNUM}{{12,}}|[0-9a-f]{{32,}})", "live_" + _MIXED * 3),
    _prefixed("rk_", rf"(?:live|test)_{_ALNUM}{{12,}}", "live_" + _MIXED * 3),
    _prefixed("whsec_", r"[A-Za-z0-9+/=]{20,}", _MIXED * 3),
    # GitHub, GitLab
    *(_prefixed(f"gh{kind}_", rf"{_ALNUM}{{20,}}", _MIXED * 4) for kind in "pousr"),
    _prefixed("github_pat_", rf"{_NOT_WORDS}[A-Za-z0-9_]{{22,}}", _MIXED * 8),
    *(_prefixed(f"gl{kind}-", rf"{_URLSAFE}{{20,}}", _MIXED * 2) for kind in ("pat", "rt", "dt")),
    # AWS
    *(_prefixed(kind, r"[A-Z0-9]{16}(?![A-Z0-9])", "A1B2" * 4) for kind in ("AKIA", "ASIA")),
    # Google
    _prefixed("AIza", rf"{_URLSAFE}{{30,}}", _MIXED * 3 + "f6G7h"),
    _prefixed("GOCSPX-", rf"{_URLSAFE}{{20,}}", _MIXED * 3),
    _prefixed("ya29.", r"[A-Za-z0-9_.-]{20,}", _MIXED * 6),
    # Slack
    _prefixed("xox", r"[abceprs]-[A-Za-z0-9-]{15,}", "b-1234567890-" + _MIXED * 2),
    _prefixed("xapp-", r"[0-9]-[A-Za-z0-9-]{15,}", "1-A012-" + _MIXED * 3),
    # Package registries
    _prefixed("npm_", rf"{_ALNUM}{{30,}}", _MIXED * 4),
    _prefixed("pypi-", rf"Ag{_URLSAFE}{{30,}}", "AgEI" + _MIXED * 6),
    _prefixed("rubygems_", r"[0-9a-f]{40,}", _HEX * 6),
    _prefixed("dckr_pat_", rf"{_URLSAFE}{{20,}}", _MIXED * 3),
    # Hugging Face, Groq, xAI, Perplexity, Replicate, LangSmith, Tavily, Pinecone
    _prefixed("hf_", rf"{_ALNUM}{{30,}}", _MIXED * 4),
    _prefixed("gsk_", rf"{_ALNUM}{{30,}}", _MIXED * 5),
    _prefixed("xai-", rf"{_ALNUM}{{30,}}", _MIXED * 8),
    _prefixed("pplx-", rf"{_ALNUM}{{30,}}", _MIXED * 5),
    _prefixed("r8_", rf"{_ALNUM}{{30,}}", _MIXED * 4),
    _prefixed("lsv2_", r"(?:pt|sk)_[A-Za-z0-9_]{20,}", "pt_" + _HEX * 4),
    _prefixed("tvly-", rf"{_NOT_WORDS}{_URLSAFE}{{20,}}", _MIXED * 3),
    _prefixed("pcsk_", r"[A-Za-z0-9_]{30,}", _MIXED * 6),
    # SendGrid, Mailgun, Twilio, Shopify, Square, DigitalOcean, Databricks, Vault, Supabase
    _prefixed("SG.", rf"{_URLSAFE}{{20,}}\.{_URLSAFE}{{20,}}", f"{_MIXED * 2}.{_MIXED * 4}"),
    Pattern("key-", r"key-(?<![\w-]key-)[0-9a-f]{32}\b", "key-" + _HEX * 4),
    _prefixed("SK", r"[0-9a-f]{32}\b", _HEX * 4),
    _prefixed("shp", r"(?:at|ca|pa|ss)_[0-9a-fA-F]{32}", "at_" + _HEX * 4),
    _prefixed("sq0", rf"(?:atp|csp)-{_URLSAFE}{{20,}}", "atp-" + _MIXED * 3),
    _prefixed("dop_v1_", r"[0-9a-f]{40,}", _HEX * 8),
    _prefixed("dapi", r"[0-9a-f]{32,}", _HEX * 4),
    _prefixed("hvs.", rf"{_NOT_WORDS}{_URLSAFE}{{24,}}", _MIXED * 3),
    _prefixed("sbp_", r"[0-9a-f]{40}", _HEX * 5),
    _prefixed("sb_secret_", rf"{_NOT_WORDS}{_URLSAFE}{{20,}}", _MIXED * 3),
    # Linear, Notion, Atlassian, Sentry, Grafana, Postman, Netlify, age
    _prefixed("lin_api_", rf"{_ALNUM}{{30,}}", _MIXED * 4),
    _prefixed("ntn_", rf"{_ALNUM}{{30,}}", _MIXED * 4),
    _prefixed("ATATT", r"[A-Za-z0-9_=-]{30,}", _MIXED * 6),
    _prefixed("sntry", r"[su]_[A-Za-z0-9+/=_]{30,}", "u_" + _HEX * 8),
    _prefixed("glsa_", r"[A-Za-z0-9_]{30,}", _MIXED * 4),
    _prefixed("PMAK-", r"[0-9a-f-]{40,}", _HEX * 7),
    _prefixed("nfp_", rf"{_ALNUM}{{30,}}", _MIXED * 4),
    _prefixed("AGE-SECRET-", r"KEY-1[A-Z0-9]{40,}", "KEY-1" + "A1B2" * 14),
    # Telegram
    Pattern(":AA", rf":(?<=[0-9]{{6}}:)(AA{_URLSAFE}{{30,}})", "123456789:AA" + _MIXED * 4),
    # JSON Web Tokens, signed or encrypted, also when cut short
    _prefixed(
        "eyJ",
        rf"(?<![_-]eyJ){_URLSAFE}{{8,}}+(?:\.{{1,2}}{_URLSAFE}{{2,}}+){{1,4}}",
        f"{_MIXED * 2}.eyJ{_MIXED}.{_MIXED * 4}",
    ),
    # A PEM private key that was encoded once more, as in a kubeconfig
    Pattern(
        "LS0tLS1CRUdJTi",
        r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFURS|FQyBQUklWQVRF|PUEVOU1NI)[A-Za-z0-9+/=]+",
        "LS0tLS1CRUdJTiB" + "QUklWQVRF" + _MIXED * 4,
    ),
)

_CREDENTIAL = r"[A-Za-z0-9._~+/=-]"

# The cues of these are looked for in lower-cased text.
IN_CONTEXT = (
    # The last `@` ends the password, since people do not escape theirs.
    Pattern(
        "://",
        r"""://[^\s:/"'<>\[]*+:(?![0-9]+[/?#])((?:(?!://)[^\s"'<>`/])+"""
        r"""|(?:(?!://)[^\s"'<>`@])++)@(?=[\w\[${%/<-])""",
        "postgres://app:" + "hunter2@db/app",
    ),
    Pattern(
        "://",
        rf"://{_HAS_DIGIT}({_ALNUM}{{20,}}+)(?::x-oauth-basic|:)?@",
        "https://" + _HEX * 5 + "@example.com/a.git",
    ),
    Pattern(
        "hooks",
        r"hooks(?:\.slack\.com/(?:services|workflows|triggers)|(?<=/api/webhooks)/[0-9]+)"
        r"/([A-Za-z0-9/_-]{20,})",
        "https://hooks.slack.com/services/" + "T01/B02/" + _MIXED * 2,
    ),
    Pattern("sig=", r"sig=(?<=[?&;]sig=)([A-Za-z0-9%+/=_-]{20,})", "?sv=1&sig=" + _MIXED * 4),
    Pattern("signature=", r"Signature=([A-Za-z0-9%+/=_-]{26,})", "X-Amz-Signature=" + _HEX * 8),
    Pattern(
        "bearer ",
        rf"[Bb](?i:earer) +(?={_CREDENTIAL}{{0,40}}?(?:[0-9]|[a-z][A-Z]{{2}}|[a-z]{{20}}))"
        rf"({_CREDENTIAL}{{8,}})",
        "send Bearer " + _MIXED * 2,
    ),
    Pattern(
        "identified ",
        r"""(?i)identified (?:with \w+ )?by +(?:'([^'\r\n]+)'|"([^"\r\n]+)")(?![.,])""",
        "CREATE USER app IDENTIFIED BY " + "'hunter2'",
    ),
    # `-u 1000:1000` and `-u root:root` name a user and a group.
    Pattern(
        "-u",
        r"""-u(?<![^\s"'-]-u)(?:ser[ =])? *+(?:\\?["'])?([\w.@${}-]{1,100}+):(?!\1\b|[0-9]+\s|/)"""
        r"""((?<!['"]:)[^\s"'`\\]+)""",
        "curl -u admin:" + "hunter2 https://example.com",
    ),
    _command("mysql", "-p", "mysql -u root -p" + "hunter2 shop"),
    _command("mariadb", "-p", "mariadb-dump -p" + "hunter2 shop"),
    _command("7z", "-p", "7z a -p" + "hunter2 out.7z"),
    _command("mongo", "-p +", "mongosh -u app -p " + "hunter2"),
    _command(" login", "-p +", "docker login -u app -p " + "hunter2"),
    _command("sqlcmd", "-P *", "sqlcmd -U sa -P " + "hunter2"),
    _command("sshpass", "(?<=sshpass )-p *", "sshpass -p " + "hunter2 ssh host"),
    _command("redis-cli", "-a +", "redis-cli -a " + "hunter2 ping", cue="redis-cli"),
)

JAPANESE = Pattern(
    "パスワード",
    r"""パスワード[ 　]*+[はを:：=][ 　]*+[「"'`]?([!#-&(-_a-~]{4,})""",
    "パスワードは" + "hunter2です",
)
