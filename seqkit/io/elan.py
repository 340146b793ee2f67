"""ELAN's annotation files (.eaf), read as tiers of intervals."""

from typing import NamedTuple
from xml.etree import ElementTree

from seqkit.errors import InputError
from seqkit.io.ctm import Span
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.textgrid import TextGrid, Tier

Times = tuple[float, float]


class Elan(NamedTuple):
    grid: TextGrid
    dependent: set[str]  # the tiers that hang from another, as translations and glosses do


def read_elan(path: AnyPath) -> Elan:
    """Annotations without times of their own, such as the words of a sentence, are joined over their parent's time."""
    name = display_name(path)
    try:
        with open_input(path) as file:
            root = ElementTree.parse(file).getroot()
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"it starts with <{root.tag}>")
        times = _annotation_times(root)
        tiers = [Tier(tier.attrib["TIER_ID"], _spans(tier, times)) for tier in root.iter("TIER")]
    except (ElementTree.ParseError, ValueError, OverflowError, LookupError) as error:
        problem = f"it refers to {error}, which it lacks" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is damaged, or no ELAN file ({problem}); open it in ELAN and save it again") from None
    end = max((span.end for tier in tiers for span in tier.spans), default=0.0)
    dependent = {tier.attrib["TIER_ID"] for tier in root.iter("TIER") if tier.get("PARENT_REF")}
    return Elan(TextGrid(0.0, end, tiers), dependent)


def _annotation_times(root: ElementTree.Element) -> dict[str, Times]:
    """Seconds into the recording, by annotation."""
    sounds = [media for media in root.iter("MEDIA_DESCRIPTOR") if media.get("MIME_TYPE", "").startswith("audio")]
    origin = int(sounds[0].get("TIME_ORIGIN", 0)) if sounds else 0  # where ELAN's clock starts in the recording
    slots = [(slot.attrib["TIME_SLOT_ID"], slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")]
    seconds = {slot: None if value is None else (int(value[:15]) + origin) / 1000 for slot, value in slots}
    times: dict[str, Times] = {}
    for tier in root.iter("TIER"):
        waiting, opened = [], 0.0  # a subdivision need only have times at its two ends
        for annotation in tier.iter("ALIGNABLE_ANNOTATION"):
            start, end = (seconds[annotation.attrib[f"TIME_SLOT_REF{i}"]] for i in (1, 2))
            opened = opened if start is None else start
            waiting.append(annotation.attrib["ANNOTATION_ID"])
            if end is not None:
                times |= dict.fromkeys(waiting, (opened, max(opened, end)))
                waiting, opened = [], end
    parent = {item.attrib["ANNOTATION_ID"]: item.attrib["ANNOTATION_REF"] for item in root.iter("REF_ANNOTATION")}
    while found := {child: times[above] for child, above in parent.items() if above in times and child not in times}:
        times |= found
    return times


def _spans(tier: ElementTree.Element, times: dict[str, Times]) -> list[Span]:
    texts: dict[Times, list[str]] = {}
    for annotation in tier.iterfind("ANNOTATION/*"):
        text = annotation.findtext("ANNOTATION_VALUE", "").strip()
        texts.setdefault(times[annotation.attrib["ANNOTATION_ID"]], []).append(text)
    return [Span(" ".join(filter(None, texts[when])), *when) for when in sorted(texts)]
