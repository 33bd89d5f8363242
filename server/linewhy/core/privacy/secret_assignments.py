"""Finding the values that are given to telling names: in code, settings, flags and prose."""

from __future__ import annotations

from itertools import islice

from linewhy.core.privacy.secret_names import (
    CUES,
    IF_LITERAL,
    IF_NOT_A_WORD,
    IF_RANDOM,
    JUDGED_LENGTH,
    NEVER,
    NOUN,
    SUFFIX,
    demand_of,
    has_digit,
    is_random,
    meets,
    names_a_secret,
)
from linewhy.core.privacy.secret_patterns import MARKER, compiled

TYPE_CHECKING = False  # Importing `typing` would cost a hook several milliseconds.
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

_TYPE = r"(?::[ \t]*+[\w&'.\[\]<>|? ]{1,40}?[ \t]*|[ ]string[ ]*|\[[0-9]*\][ ]*)"
_WRAPPER = (
    r"(?<=[ =])(?:secret(?:str|bytes|string|::new)?|string::from|field|\[\]byte|buffer\.from"
    r"|new string|new textencoder\(\)\.encode)?\((?:default=)?"
)
_OPENING = (
    rf"(?:{_WRAPPER})?"
    r"""(?:[bru@]|[br]{2}|f(?=["'][^{"'\r\n]{1,200}+["']))?(?P<quote>\"\"\"|'''|\\{0,3}["']|`)"""
)
_YAML_PROPERTY = r"(?<=: )(?:&\w{1,40}|!!str) (?![|>])"
# What leads from a name to its value. It is matched in lower-cased text.
_LINK = (
    rf"{NOUN}{SUFFIX}(?![a-z0-9_])(?P<name_end>)(?:"
    rf"""{_TYPE}=[ \t]*+(?=(?:{_WRAPPER})?[bru]?["'`])(?P<typed>)"""
    r"""|(?:\\{0,3}["'`]|\*\*)?\]?[ \t]*+"""
    r"(?P<sign>:=|=>|<-(?= [\"'])|\?=|[=!]==?|=|:-|:(?!:)|\|\||\?\?)(?:\*\*(?= ))?[ \t]*+"
    rf"(?:{_YAML_PROPERTY})?"
    r"""|["'](?P<pair>,[ \t]*+(?:default=)?|[ ]+value=|\)[ ]*+(?:or|\|\||\?\?)[ ]*+)(?=["'])"""
    r"""|(?:[ ]value=(?=["'])|,[ ]value:[ ])"""
    r"""|(?P<call>\()(?=["'])"""
    r"|\"?(?P<tag>>)(?=[^<\r\n]{1,256}</)"
    r"|(?P<space>(?:[ ]for(?:[ ][\w.-]{1,30}){1,3}(?=:|[ ]is))?"
    r"(?:[ ](?:is|was|to)(?:[ ]now)?:?|:)?[ \t]++)"
    rf")(?:{_OPENING})?"
)
_SCHEME = r"(?i)(?:bearer|basic|token|bot|digest|negotiate|ntlm|api-?key) +"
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
_OBJECT = r"(?:self|this|os|process|settings|config|cfg|conf|env|args|options|opts)\."
_PUNCTUATED = rf"(?!{_OBJECT})\w++(?:[.,(][\w!@#%^&*)]++)++"
_VARIABLE = rf"(?:(?:new|old|raw|plain|hashed|encrypted|current|user|db|client|the)_?)?{NOUN}$"
# `supersecret`, `my_secret_pass` and `Summer.Rain42`, but not `new_password`
_SETTING_WORDS = (
    rf"(?!{_VARIABLE}|{_OBJECT})"
    r"(?:(?=.*(?:pass|secret))[a-z][a-z_]++|\w++\.\w++(?:!|(?<=[0-9]{2})))"
)
# What stands before a name in a URL, a connection string or a flag's value
_AMONG_SETTINGS = r"[?&;]$|literal=$|--set \S*$|(?:host|user|dbname)=[\w.-]+ $"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-"
MOST_NAMES_A_LINE = 5000


def is_crowded(text: str) -> bool:
    """Say whether it gives values to more telling names than one line may."""
    folded = text.lower()
    if sum(map(folded.count, CUES)) <= MOST_NAMES_A_LINE:
        return False
    return any(islice(compiled(_LINK).finditer(folded), MOST_NAMES_A_LINE, None))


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
    read = reader.match(text, start, start + JUDGED_LENGTH)
    if not read:
        return None
    value = read[0]
    if name.lower().endswith("cookie") and compiled(r"[\w.-]+=\S{3}").match(value):
        is_secret = link["sign"] == ":" or bool(quote)
    elif quote:
        is_secret = meets(demand, value) and not (
            _is_between_strings(value) or _spells(value, name)
        )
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
    # `hidden ? "password" : "text"`
    if link["sign"] == ":" and lead.endswith(('? "', "? '")):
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
    if name in ("--pass", "--pwd", "--token") or (name.endswith("TOKEN") and _is_exported(link)):
        return demand and IF_LITERAL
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
    if link["sign"] and demand == IF_RANDOM and lead.endswith(("api ", "access ", "secret ")):
        return IF_NOT_A_WORD
    return demand


def _is_exported(link: re.Match[str]) -> bool:
    """`NAME=value`, with no space and no quote, as a shell has it."""
    return link["sign"] == "=" and link.end() == link.start("name_end") + 1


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
        return r"""[^\s"'`\\;]++(?:(?: [^\s"'`\\;=]++){1,5}(?=;))?"""
    # Punctuation belongs to the value only when more of the value follows it.
    return r"""(?:\[REDACTED\]|[^\s"'`\\,;.)\]}]|[,;.)\]}]{1,3}+(?=[^\s"'`\\:,;.)\]}]))++"""


def _is_between_strings(value: str) -> bool:
    """In `"password=" + x + "&"`, the quote after the name closes a string and opens none."""
    return bool(compiled(r"[\s),;\]}]|\+[\w.()\[\]]+(?:\+$|[);]+$)|\.\$|\.\w+\(").match(value))


def _spells(value: str, name: str) -> bool:
    """A constant or a route that repeats its name: `RESET_PASSWORD = "/reset-password"`."""
    word = compiled(r"(?:[a-z]*/)*([A-Za-z_-]+)").fullmatch(value)
    unjoined = compiled("[_-]").sub
    return word is not None and unjoined("", word[1].lower()) == unjoined("", name.lower())


def _is_code(value: str, link: re.Match[str], lead: str, name: str, rest: str) -> bool:
    """Say whether an unquoted value is an expression, a type or the next word of a sentence."""
    if value.startswith(MARKER):
        return False
    if _is_plain_setting(value, link, lead, name, rest):
        return False
    if value[0] in "-=>|([{/~" and not is_random(value):
        return True
    if compiled(_CODE_WORD).fullmatch(value):
        return True
    if link["space"] and name.startswith("-"):
        return (value.isupper() and not has_digit(value)) or _is_flag_description(value)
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
    if link["sign"] == ":" and not has_digit(value) and compiled(" [A-Za-z]").match(rest):
        return True
    if is_random(value) and not compiled(r"[(\[]").search(value):
        return False
    # A call, an index, an attribute, a generic type, a reference or a minified statement
    if compiled(
        r"[&*!:@]*[A-Za-z_$][\w$]*(?:!?[(\[]|<\w|::|->|[?!]?\.[A-Za-z_#$]|[,;|]|[?:]$|=\w)"
        r"|[&*!:@]+[A-Za-z_]*$|[0-9]{1,3}\b(?![!@#$%^&*])"
    ).match(value):
        return True
    if not compiled(r"[A-Za-z_][\w]*").fullmatch(value):
        return bool(link["space"]) and not has_digit(value) and value.replace("-", "").isalpha()
    if rest[:1] in ("'", '"') and len(value) <= 2:
        return True
    if has_digit(value):
        return bool(compiled(r"[a-z]{1,3}[0-9]{1,2}").fullmatch(value))
    if link["sign"] not in ("=", ":", ":-", None) or lead.endswith("."):
        return not ("spring." in lead or lead.endswith(("db.", "jdbc.", "datasource.")))
    if name.isupper() and rest[:1] not in (",", ")", ";"):
        return value.isupper() and "_" in value
    if "_" in value or names_a_secret(value) or len(value) < 4:
        return True
    return rest.strip()[:1] not in ("", "#", '"', "'", "\\") or lead.strip() not in ("", "-", "+")


def _is_plain_setting(value: str, link: re.Match[str], lead: str, name: str, rest: str) -> bool:
    """A value that could be code, but stands as only one in a shell or a settings file does."""
    if rest.strip()[:1] not in ("", "#") and not (name.isupper() and rest.startswith(" ")):
        return False
    if name.isupper() and _is_exported(link):
        return bool(compiled(_PUNCTUATED).fullmatch(value))
    if lead.strip() not in ("", "-", "+") or link["sign"] not in (":", "="):
        return False
    if compiled(_CODE_NAME).fullmatch(value) or compiled(_CODE_WORD).fullmatch(value):
        return False
    if link["sign"] == ":" or _is_exported(link):
        return bool(compiled(_SETTING_WORDS).fullmatch(value))
    return value.isalpha() and bool(compiled(_SETTING_WORDS).fullmatch(value))


def _is_flag_description(word: str) -> bool:
    return bool(compiled("(?:flag|option|argument)s?|is|to|or|and|for|in|with").fullmatch(word))
