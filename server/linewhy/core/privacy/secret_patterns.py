"""Secrets that are known by their own shape.

No pattern crosses a line end. Each opens with a literal and rereads little of what an earlier one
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
    """A key that opens with `prefix`, at the start of a word, after an escape or after a colour."""
    head = re.escape(prefix)
    escapes = (r"\\[nrt]", "%[0-9A-F]{2}", r"\[m", r"[\[;][0-9]m", r"[\[;][0-9]{2}m")
    after_escape = "".join(f"|(?<={escape}{head})" for escape in escapes)
    starts_word = f"(?:(?<![A-Za-z0-9]{head}){after_escape})"
    return Pattern(prefix, head + starts_word + rest, prefix + example_rest)


ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
# After a prefix that ordinary names have too, a key must not read as lower-case words.
_NOT_WORDS = rf"(?={_URLSAFE}{{0,40}}?(?:[A-Z]|[a-z0-9]{{20}}))"
# For examples.
MIXED = "a1B2c3D4e5"
HEX = "0a1b2c3d"

# Every one of these holds a run of 20 URL-safe characters, at most 5 characters after its cue.
PROVIDER_KEYS = (
    # OpenAI, Anthropic, OpenRouter, DeepSeek
    _prefixed("sk-", rf"{_NOT_WORDS}{_URLSAFE}{{20,}}", "ant-api03-" + MIXED * 9),
    # Stripe, ElevenLabs
    _prefixed("sk_", rf"(?:(?:live|test)_{ALNUM}{{12,}}|[0-9a-f]{{32,}})", "live_" + MIXED * 3),
    _prefixed("rk_", rf"(?:live|test)_{ALNUM}{{12,}}", "live_" + MIXED * 3),
    _prefixed("whsec_", r"[A-Za-z0-9+/=]{20,}", MIXED * 3),
    # GitHub, GitLab
    *(_prefixed(f"gh{kind}_", rf"{ALNUM}{{20,}}", MIXED * 4) for kind in "pousr"),
    _prefixed("github_pat_", rf"{_NOT_WORDS}[A-Za-z0-9_]{{22,}}", MIXED * 8),
    *(_prefixed(f"gl{kind}-", rf"{_URLSAFE}{{20,}}", MIXED * 2) for kind in ("pat", "rt", "dt")),
    # AWS
    *(_prefixed(kind, r"[A-Z0-9]{16}(?![A-Z0-9])", "A1B2" * 4) for kind in ("AKIA", "ASIA")),
    # Google
    _prefixed("AIza", rf"{_URLSAFE}{{30,}}", MIXED * 3 + "f6G7h"),
    _prefixed("GOCSPX-", rf"{_URLSAFE}{{20,}}", MIXED * 3),
    _prefixed("ya29.", r"[A-Za-z0-9_.-]{20,}", MIXED * 6),
    # Slack
    _prefixed("xox", r"[abceprs]-[A-Za-z0-9-]{15,}", "b-1234567890-" + MIXED * 2),
    _prefixed("xapp-", r"[0-9]-[A-Za-z0-9-]{15,}", "1-A012-" + MIXED * 3),
    # Package registries
    _prefixed("npm_", rf"{ALNUM}{{30,}}", MIXED * 4),
    _prefixed("pypi-", rf"Ag{_URLSAFE}{{30,}}", "AgEI" + MIXED * 6),
    _prefixed("rubygems_", r"[0-9a-f]{40,}", HEX * 6),
    _prefixed("dckr_pat_", rf"{_URLSAFE}{{20,}}", MIXED * 3),
    # Hugging Face, Groq, xAI, Perplexity, Replicate, LangSmith, Tavily, Pinecone
    _prefixed("hf_", rf"{ALNUM}{{30,}}", MIXED * 4),
    _prefixed("gsk_", rf"{ALNUM}{{30,}}", MIXED * 5),
    _prefixed("xai-", rf"{ALNUM}{{30,}}", MIXED * 8),
    _prefixed("pplx-", rf"{ALNUM}{{30,}}", MIXED * 5),
    _prefixed("r8_", rf"{ALNUM}{{30,}}", MIXED * 4),
    _prefixed("lsv2_", r"(?:pt|sk)_[A-Za-z0-9_]{20,}", "pt_" + HEX * 4),
    _prefixed("tvly-", rf"{_NOT_WORDS}{_URLSAFE}{{20,}}", MIXED * 3),
    _prefixed("pcsk_", r"[A-Za-z0-9_]{30,}", MIXED * 6),
    # SendGrid, Mailgun, Twilio, Shopify, Square, DigitalOcean, Databricks, Vault, Supabase
    _prefixed("SG.", rf"{_URLSAFE}{{20,}}\.{_URLSAFE}{{20,}}", f"{MIXED * 2}.{MIXED * 4}"),
    Pattern("key-", r"key-(?<![\w-]key-)[0-9a-f]{32}\b", "key-" + HEX * 4),
    _prefixed("SK", r"[0-9a-f]{32}\b", HEX * 4),
    _prefixed("shp", r"(?:at|ca|pa|ss)_[0-9a-fA-F]{32}", "at_" + HEX * 4),
    _prefixed("sq0", rf"(?:atp|csp)-{_URLSAFE}{{20,}}", "atp-" + MIXED * 3),
    _prefixed("dop_v1_", r"[0-9a-f]{40,}", HEX * 8),
    _prefixed("dapi", r"[0-9a-f]{32,}", HEX * 4),
    _prefixed("hvs.", rf"{_NOT_WORDS}{_URLSAFE}{{24,}}", MIXED * 3),
    _prefixed("sbp_", r"[0-9a-f]{40}", HEX * 5),
    _prefixed("sb_secret_", rf"{_NOT_WORDS}{_URLSAFE}{{20,}}", MIXED * 3),
    # Linear, Notion, Atlassian, Sentry, Grafana, Postman, Netlify, age
    _prefixed("lin_api_", rf"{ALNUM}{{30,}}", MIXED * 4),
    _prefixed("ntn_", rf"{ALNUM}{{30,}}", MIXED * 4),
    _prefixed("ATATT", r"[A-Za-z0-9_=-]{30,}", MIXED * 6),
    _prefixed("sntry", r"[su]_[A-Za-z0-9+/=_]{30,}", "u_" + HEX * 8),
    _prefixed("glsa_", r"[A-Za-z0-9_]{30,}", MIXED * 4),
    _prefixed("PMAK-", r"[0-9a-f-]{40,}", HEX * 7),
    _prefixed("nfp_", rf"{ALNUM}{{30,}}", MIXED * 4),
    _prefixed("AGE-SECRET-", r"KEY-1[A-Z0-9]{40,}", "KEY-1" + "A1B2" * 14),
    # Telegram
    Pattern(":AA", rf":(?<=[0-9]{{6}}:)(AA{_URLSAFE}{{30,}})", "123456789:AA" + MIXED * 4),
    # JSON Web Tokens, signed or encrypted, also when cut short
    _prefixed(
        "eyJ",
        rf"(?<![_-]eyJ){_URLSAFE}{{8,}}+(?:\.{{1,2}}{_URLSAFE}{{2,}}+){{1,4}}",
        f"{MIXED * 2}.eyJ{MIXED}.{MIXED * 4}",
    ),
    # A PEM private key that was encoded once more, as in a kubeconfig
    Pattern(
        "LS0tLS1CRUdJTi",
        r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFURS|FQyBQUklWQVRF|PUEVOU1NI)[A-Za-z0-9+/=]+",
        "LS0tLS1CRUdJTiB" + "QUklWQVRF" + MIXED * 4,
    ),
)
