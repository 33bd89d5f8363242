"""Secrets that are known only by the name they are given: in code, settings, flags and prose.

The name says how likely a secret is, and the value must then be the more convincing the less
likely the name is: any literal `password` is one, but a `key` must look random.
"""

from __future__ import annotations

from functools import lru_cache

from linewhy.core.secret_patterns import MARKER, compiled

TYPE_CHECKING = False  # Importing `typing` would cost a hook several milliseconds.
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

CUES = ("pass", "pw", "secret", "token", "key", "auth", "credential", "cookie", "salt", "psk")

# What a value needs in order to count as a secret under a name.
NEVER, IF_RANDOM, IF_NOT_A_WORD, IF_LITERAL = range(4)

_NOUN = (
    r"(?:pass(?:words?|wd|phrase|code)?|pwd?|secrets?|token|keys?|auth(?:orization)?"
    r"|credentials?|cookie|salt|psk)"
)
_SUFFIX = (
    r"(?:[_-]?(?:[0-9]{1,2}|base(?:64)?|b64|hex|value|str(?:ing)?|data|prod(?:uction)?|dev|test"
    r"|staging|live|old|new|plain(?:text)?|confirm(?:ation)?))?"
)
_CERTAIN_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|secret|(?:^|_)authorization|[a-z]_pwd?"
    r"|(?:db|admin|user|root|smtp|mail|ftp|ssh|sql|redis|proxy|auth|store|key|require|mq|pg)_?pass"
    r"|(?:api|secret|access|private|signing|encryption|master|license|account|subscription)_?key"
    r"|(?:api|auth|access|refresh|bearer|bot|session|private|github|gh|npm|slack|secret)_?token)$"
)
_LIKELY_NAME = (
    r"(?:token|(?:^|_)(?:pass|pwd?|o?auth|salt|psk)|(?:^|set_|session_)cookie|credentials?"
    r"|passwords|secrets|api_?keys"
    r"|(?:app|auth|client|consumer|hmac|jwt|aes|session|service|admin|shared|deploy)_?key)$"
)
_HARMLESS_NAME = (
    r"(?:^|_)(?:(?:is|has|use|show|hide|no|ask|allow|require|need|needs)_(?!pass$).*"
    r"|(?:public|pub|cache|primary|foreign|sort|partition|idempotency|host|object|s3)_?keys?|nopasswd"
    r"|(?:page|next|continuation|cancel|cancellation|eos|bos|pad|unk|sep|cls|mask)_token)$"
)

_TYPE = r"(?::[ \t]*+[\w&'.\[\]<>|? ]{1,40}?[ \t]*|[ ]string[ ]*|\[[0-9]*\][ ]*)"
_WRAPPER = r"(?<=[ =])(?:secret(?:str|bytes|string|::new)?|string::from|field)?\((?:default=)?"
_OPENING = (
    rf"(?:{_WRAPPER})?"
    r"""(?:[bru@]|[br]{2}|f(?=["'][^{"'\r\n]{1,200}+["']))?(?P<quote>\"\"\"|'''|\\{0,3}["']|`)"""
)
_YAML_PROPERTY = r"(?<=: )(?:&\w{1,40}|!!str) (?![|>])"
# What leads from a name to its value. It is matched in lower-cased text.
_LINK = (
    rf"{_NOUN}{_SUFFIX}(?![a-z0-9_])(?P<name_end>)(?:"
    rf"""{_TYPE}=[ \t]*+(?=(?:{_WRAPPER})?[bru]?["'`])(?P<typed>)"""
    r"""|(?:\\{0,3}["'`]|\*\*)?\]?[ \t]*+"""
    r"(?P<sign>:=|=>|<-(?= [\"'])|\?=|[=!]==?|=|:-|:(?!:)|\|\||\?\?)(?:\*\*(?= ))?[ \t]*+"
    rf"(?:{_YAML_PROPERTY})?"
    r"""|["'](?P<pair>,[ \t]*+|[ ]+value=|\)[ ]*+(?:or|\|\||\?\?)[ ]*+)(?=["'])"""
    r"""|(?:[ ]value=(?=["'])|,[ ]value:[ ])"""
    r"""|(?P<call>\()(?=["'])"""
    r"|\"?(?P<tag>>)(?=[^<\r\n]{1,256}</)"
    r"|(?P<space>(?:[ ]for(?:[ ][\w.-]{1,30}){1,3}(?=:|[ ]is))?"
    r"(?:[ ](?:is|was|to)(?:[ ]now)?:?|:)?[ \t]++)"
    rf")(?:{_OPENING})?"
)
_SCHEME = r"(?i)(?:bearer|basic|token|bot|digest|negotiate|ntlm|api-?key) +"
_PLACEHOLDER = (
    r"\$\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_:]*|\$[0-9]"
    r"|[#%]?\{[^{}]*\}|\{\{.*|\{[\w.]+[(\[].*|<.*>|<[a-z%].*|%[sdvrq]|%\(\w+\)s|%\w+%"
    r"|[*x.•X_#-]+|[\w.-]{0,12}(?:\.\.\.|…|\*{4,})|\W{0,3}|(?i:none|null|true|false|your[_ -].*)"
    r"|string|object|[\^~][0-9]+(?:\.[0-9]+)+|#[0-9a-fA-F]{6}|![01].*|-----BEGIN .*"
)
_CODE_WORD = (
    r"(?i)str|string|text|bytes|bool|boolean|int|integer|number|any|object|unknown|undefined|nil"
    r"|optional|required|yes|no|on|off|value|val|self|this|await|new|lambda|not|if|the|a|an|async"
    r"|function|typeof|data|arg|args|input|result|pw|env|config|default|varchar|char|inherit|void"
    r"|write|read|basic|bearer|hashed|hash|empty|missing|invalid|never|match|mut|yield|dict|list"
)
_CODE_NAME = (
    r"(?:\w+_)?(?:key|token|o?auth|credentials?)[0-9]?|\w+[a-z0-9](?:Key|Token)(?:Types?)?"
    r"|(?:new|old)_?[Pp]assword[12]"
)
# What stands before a name in a URL, a connection string or a flag's value
_AMONG_SETTINGS = r"[?&;]$|literal=$|(?:host|user|dbname)=[\w.-]+ $"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-"
# Judging a value by its start keeps the time linear however many names a line holds.
_JUDGED_LENGTH = 200


@lru_cache(maxsize=4096)
def demand_of(name: str) -> int:
    """Say what a value needs in order to be a secret under this name."""
    if not any(cue in name.lower() for cue in CUES):
        return NEVER
    words = compiled(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]").sub("_", name[-80:]).lower()
    noun = compiled(rf"({_NOUN}){_SUFFIX}$").search(words.rstrip("_"))
    if not noun:
        return NEVER
    words = words[: noun.end(1)]
    if compiled(_HARMLESS_NAME).search(words):
        return NEVER
    if compiled(_CERTAIN_NAME).search(words):
        return IF_LITERAL
    if compiled(_LIKELY_NAME).search(words) or (name.isupper() and words.endswith("_key")):
        return IF_NOT_A_WORD
    return IF_RANDOM if noun[1] == "key" else NEVER


def is_placeholder(value: str) -> bool:
    """Say whether this only stands for a secret, as `${TOKEN}`, `<password>` and `****` do."""
    return bool(compiled(_PLACEHOLDER).fullmatch(value[:_JUDGED_LENGTH]))


def meets(demand: int, value: str) -> bool:
    """Say whether a literal is a secret under a name that makes this demand."""
    value = value[:_JUDGED_LENGTH]
    if demand == NEVER or is_placeholder(value):
        return False
    if demand == IF_LITERAL:
        return not _describes_a_secret(value)
    if demand == IF_NOT_A_WORD:
        return _is_not_a_word(value)
    return len(value) >= 20 and _is_random(value) and not value.islower() and not value.isupper()


def assignment_spans(text: str, folded: str, cue: str) -> Iterator[tuple[int, int]]:
    """Find the secrets whose names hold `cue`. `folded` is `text` in lower case."""
    match_link = compiled(_LINK).match
    at = folded.find(cue)
    while at >= 0:
        resume = at + len(cue)
        link = match_link(folded, at)
        span = link and _secret_after(link, text)
        if span:
            yield span
            resume = span[1]
        at = folded.find(cue, resume)


def _secret_after(link: re.Match[str], text: str) -> tuple[int, int] | None:
    start, quote = link.end(), link["quote"]
    if link["space"] and not quote and _is_plain_prose(link):
        return None
    before = link.string[max(0, link.start() - 80) : link.start()]
    before = before[max(before.rfind("\n"), before.rfind("\r")) + 1 :]
    lead = before.rstrip(_NAME_CHARACTERS)
    name = text[link.start() - len(before) + len(lead) : link.start("name_end")]
    demand = _demand_in_place(link, lead, name)
    if demand == NEVER:
        return None

    header = name.lower().endswith(("authorization", "cookie"))
    scheme = compiled(_SCHEME).match(text, start) if header else None
    if scheme:
        start = scheme.end()
    reader = compiled(_value_regex(link, lead, name))
    read = reader.match(text, start, start + _JUDGED_LENGTH)
    if not read:
        return None
    value = read[0]
    if name.lower().endswith("cookie") and compiled(r"[\w.-]+=\S{3}").match(value):
        is_secret = link["sign"] == ":" or bool(quote)
    elif quote:
        is_secret = meets(demand, value) and not _is_between_strings(value)
    elif link["tag"] or scheme:
        is_secret = meets(demand, value) and not compiled(_CODE_WORD).fullmatch(value)
    else:
        rest = compiled(r"[^\r\n]{0,3}").match(text, read.end())
        is_secret = meets(demand, value) and not _is_code(
            value, link, lead, name, rest[0] if rest else ""
        )
    if not is_secret:
        return None
    return (reader.match(text, start) or read).span()


def _is_plain_prose(link: re.Match[str]) -> bool:
    """Dismiss the commonest case early: `the key is missing`, `for token in tokens`."""
    return bool(
        link.string.startswith(("key", "token"), link.start())
        and compiled(r"[a-z]{0,7}(?:\s|$)").match(link.string, link.end())
    )


def _demand_in_place(link: re.Match[str], lead: str, name: str) -> int:
    """A name that is not plainly assigned to needs a more convincing value."""
    demand = demand_of(name)
    if link["tag"] and not lead.endswith(("<", ":", ".", 'name="', 'key="')):
        return NEVER
    if link["call"]:
        return demand if name.lower().startswith(("set", "with")) else min(demand, IF_RANDOM)
    if link["pair"] and link["pair"].startswith(","):
        if name.startswith("--"):
            return demand
        if not lead[:-1].rstrip().endswith("("):
            return NEVER
        # An environment variable's default, or a constant's definition
        return demand if name.isupper() else min(demand, IF_NOT_A_WORD)
    if link["space"] and not name.startswith("-"):
        if demand == IF_RANDOM and lead.endswith(("api ", "access ", "secret ")):
            return IF_NOT_A_WORD
        # The verb "pass", or a type before a variable
        if link["space"] == " " and (name.lower() == "pass" or name[1:].endswith("Token")):
            return min(demand, IF_RANDOM)
        is_statement = link["quote"] in ("'", '"') and (
            name.isupper() or lead.endswith("with ") or link["space"].endswith(" is ")
        )
        is_setting = (
            lead == "env "
            or name == "requirepass"
            or any(command in lead for command in (" login ", "mysqladmin ", "configure set "))
        )
        return demand if is_statement or is_setting else min(demand, IF_NOT_A_WORD)
    if link["sign"] == "=" and name in ("--pass", "--pwd", "--token"):
        return IF_LITERAL
    if link["sign"] and demand == IF_RANDOM and lead.endswith(("api ", "access ", "secret ")):
        return IF_NOT_A_WORD
    return demand


def _value_regex(link: re.Match[str], lead: str, name: str) -> str:
    quote = link["quote"]
    if quote and quote[0] == "\\":
        return rf"(?:[^\\\r\n]|\\++(?![\r\n{quote[-1]}]))++"
    if quote:
        return rf"(?:(?!{quote})[^\\\r\n]|\\[^\r\n]?)++"
    if link["tag"]:
        return r"[^<\r\n]+"
    if link["sign"] == ":" and name.lower().endswith("cookie"):
        return r"""[\w.-]+=[^\r\n"'\\]+"""
    if lead.endswith(("?", "&")):
        return r"""[^\s"'`\\&#)]+"""
    if lead.endswith(";"):
        return r"""[^\s"'`\\;]+"""
    # Punctuation belongs to the value only when more of the value follows it.
    return r"""(?:\[REDACTED\]|[^\s"'`\\,;.)\]}]|[,;.)\]}]{1,3}+(?=[^\s"'`\\:,;.)\]}]))++"""


def _is_between_strings(value: str) -> bool:
    """In `"password=" + x + "&"`, the quote after the name closes a string and opens none."""
    return bool(compiled(r"[\s),;\]}]|\+[\w.()\[\]]+(?:\+$|[);]+$)|\.\$|\.\w+\(").match(value))


def _is_code(value: str, link: re.Match[str], lead: str, name: str, rest: str) -> bool:
    """Say whether an unquoted value is an expression, a type or the next word of a sentence."""
    if value.startswith(MARKER):
        return False
    if value[0] in "-=>|([{/~" and not _is_random(value):
        return True
    if compiled(_CODE_WORD).fullmatch(value):
        return True
    if link["space"] and name.startswith("-"):
        return (value.isupper() and not _has_digit(value)) or _is_flag_description(value)
    is_setting = (
        link["sign"] == "="
        and link.string[link.end() - 1] == "="
        and (name.startswith("-") or compiled(_AMONG_SETTINGS).search(lead))
    )
    if is_setting:
        return False
    if not (name.isupper() and link.string[link.start("name_end")] == "=") and compiled(
        _CODE_NAME
    ).fullmatch(value):
        return True
    if link["sign"] == ":" and not _has_digit(value) and compiled(" [A-Za-z]").match(rest):
        return True
    if _is_random(value) and not compiled(r"[(\[]").search(value):
        return False
    # A call, an index, an attribute, a generic type, a reference or a minified statement
    if compiled(
        r"[&*!:@]*[A-Za-z_$][\w$]*(?:!?[(\[]|<\w|::|->|[?!]?\.[A-Za-z_#$]|[,;|]|[?:]$|=\w)"
        r"|[&*!:@]+[A-Za-z_]*$|[0-9]{1,3}\b(?![!@#$%^&*])"
    ).match(value):
        return True
    if not compiled(r"[A-Za-z_][\w]*").fullmatch(value):
        return bool(link["space"]) and not _has_digit(value) and value.replace("-", "").isalpha()
    if rest[:1] in ("'", '"') and len(value) <= 2:
        return True
    if _has_digit(value):
        return bool(compiled(r"[a-z]{1,3}[0-9]{1,2}").fullmatch(value))
    if link["sign"] not in ("=", ":", ":-", None) or lead.endswith("."):
        return not ("spring." in lead or lead.endswith(("db.", "jdbc.", "datasource.")))
    if name.isupper() and rest[:1] not in (",", ")", ";"):
        return value.isupper() and "_" in value
    if "_" in value or _names_a_secret(value) or len(value) < 4:
        return True
    return rest.strip()[:1] not in ("", "#", '"', "'", "\\") or lead.strip() not in ("", "-", "+")


def _is_flag_description(word: str) -> bool:
    return bool(compiled("(?:flag|option|argument)s?|is|to|or|and|for|in|with").fullmatch(word))


def _describes_a_secret(value: str) -> bool:
    """A label, a variable's name or a path: `"Enter your password"`, `"OPENAI_API_KEY"`."""
    if compiled(r"(?:~|\.{0,2})/[\w.-]+/[\w./-]+").fullmatch(value) and not _is_random(value):
        return True
    if _has_digit(value) or not _names_a_secret(value):
        return False
    label = rf"[A-Z]+(?:_[A-Z]+)+|[A-Z][a-z]*,? .*|(?i:(?:x-)?(?:api.?)?{_NOUN}:? ?)"
    return bool(compiled(label).fullmatch(value))


def _names_a_secret(value: str) -> bool:
    lowered = value.lower()
    return any(cue in lowered for cue in CUES)


def _has_digit(value: str) -> bool:
    return bool(compiled("[0-9]").search(value))


def _is_not_a_word(value: str) -> bool:
    if len(value) < 6 or "://" in value or value.startswith(("/", "~/", "./")):
        return _is_random(value)
    if " " in value or compiled(r"\[.*\w-\w.*\]").search(value):
        return False
    if value.isdigit():
        return len(value) >= 6
    if value.isascii() and value.isalpha() and len(value) >= 20:
        return value.islower() or value.isupper() or _is_random(value)
    return _has_digit(value) and bool(compiled("[A-Za-z]").search(value))


def _is_random(value: str) -> bool:
    """Random text changes between cases and digits far more often than names do."""
    if len(value) < 16 or not compiled(r"[A-Za-z0-9+/=_.~%:-]+").fullmatch(value):
        return False
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+").findall(value)
    return len(pieces) >= 6 and len(pieces) * 3.2 > sum(map(len, pieces))
