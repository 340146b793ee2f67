"""What English words do in a sentence: the classes of function words, and which pronunciation a homograph takes."""

from collections.abc import Sequence

CLASSES = ("none", "content", "function", "determiner", "preposition", "conjunction", "auxiliary", "pronoun", "wh")
CONTENT, FUNCTION = 1, 2

_MODALS = "will would can could shall should may might must"
_MEMBERS = {
    "determiner": "the a an my your his her its our their this these those some any each every no another",
    "preposition": "of in on at to for with from by as into onto upon about than through over under after before",
    "conjunction": "and or but nor if that so because while though although",
    "auxiliary": f"is am are was were be been has have had do does did {_MODALS}",
    "pronoun": "i you he she it we they me him us them there i'm i'll i've i'd it's he's she's we're you're they're",
    "wh": "who whom whose what which when where why how",
}
FUNCTION_WORDS = {word: CLASSES.index(name) for name, words in _MEMBERS.items() for word in words.split()}

_BEFORE_VERBS = {*f"{_MODALS} to i you we they he she who not never please don't didn't can't won't let's".split()}
_BEFORE_PARTICIPLES = {"has", "have", "had", "was", "were", "been", "is", "be", "he", "she", "i've"}
_OBJECTS = {*_MEMBERS["determiner"].split(), "it", "me", "him", "us", "them"}
# The phone that the verb has, and the noun or adjective lacks.
_VERB_PHONES = {"use": "Z", "close": "Z", "excuse": "Z", "abuse": "Z", "live": "IH1", "lives": "IH1", "wind": "AY1"}
_VERB_PHONES |= {"winds": "AY1", "tear": "EH1", "tears": "EH1", "wound": "AW1", "dove": "OW1", "bow": "AW1"}
_USUAL_PHONES = {"lead": "IY1", "sow": "OW1", "read": "IY1", "reading": "IY1", "does": "AH1", "minute": "IH1"}
# The noun is stressed on its first syllable, and the verb later.
_SHIFTING = (  # noqa: SIM905
    "conduct conflict content contest contract contrast convert convict desert export extract import incline increase "
    "decrease insult object perfect permit present produce progress project protest rebel record refuse subject "
    "suspect survey transport"
).split()


def preference(word: str, phones: Sequence[str], before: str, after: str, vowel_follows: bool) -> bool:
    """Whether these ARPAbet phones suit `word` between its neighbours, which are empty at the edges of a phrase."""
    is_verb = before in _BEFORE_VERBS or (
        after in _OBJECTS and FUNCTION_WORDS.get(before) != CLASSES.index("determiner")
    )
    if word == "the":
        return ("IY0" in phones) == vowel_follows
    if word == "read" and before in _BEFORE_PARTICIPLES:
        return "EH1" in phones
    if word in ("live", "lives") and FUNCTION_WORDS.get(after) == CLASSES.index("preposition") and after != "of":
        is_verb = before not in _OBJECTS
    if word in _USUAL_PHONES:
        return _USUAL_PHONES[word] in phones
    if word in _VERB_PHONES:
        return (_VERB_PHONES[word] in phones) == is_verb
    if word.removesuffix("s") in _SHIFTING:
        stresses = [phone[-1] for phone in phones if phone[-1].isdigit()]
        return (stresses[:1] != ["1"]) == is_verb
    return False


def possessive(last: str) -> list[str]:
    """The phones of 's after the phone `last`."""
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return ["IH0", "Z"]
    return ["S"] if last in ("P", "T", "K", "F", "TH") else ["Z"]
