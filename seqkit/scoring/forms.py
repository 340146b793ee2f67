"""References and hypotheses in any of their forms, brought to one: keyed lines, which pair up by key."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple

from seqkit.errors import InputError
from seqkit.io.ctm import ALT, ALT_BEGIN, ALT_END, in_spoken_order, parse_ctm
from seqkit.io.nist import Form, Segment, form_of, parse_stm, parse_trn
from seqkit.io.text import decode_lines
from seqkit.scoring.transcripts import Text

Channel = tuple[str, str]  # the recording, and its channel in lower case
Timed = list[tuple[str, float, float]]  # the spelling, start and end of each word or group of alternatives


class Source(NamedTuple):
    """A file of transcripts, not yet parsed."""

    name: str
    content: bytes
    form: Form

    @classmethod
    def read(cls, spec: str, form: Form | None = None) -> "Source":
        """From a path, `-`, a Kaldi specifier or a data directory."""
        from seqkit.io.files import display_name, open_input
        from seqkit.io.specifiers import parse_source

        source = parse_source(spec, "tokens")
        if source.form != "ark":
            raise InputError(f"{spec} is not a file of transcripts, with a key and its words on each line")
        if source.command:
            from seqkit.io.pipes import read_pipe

            name, opened = f"`{source.path}`", read_pipe(source.path)
        else:
            name, opened = display_name(source.path), open_input(source.path)
        with opened as file:
            content = file.read()
        return cls(name, content, form or form_of(name, content))

    def lines(self) -> Iterator[tuple[int, str]]:
        return decode_lines(self.content.split(b"\n"), self.name)

    def text(self) -> Text:
        """The words of each key. In a CTM the key is the first field."""
        if self.form == "stm":
            raise InputError(f"{self.name} is an STM file, which can only be the reference for a CTM")
        if self.form == "text":
            return Text.parse(self.name, self.content)
        if self.form == "ctm":
            return _untimed(self.name, _timed(self), by_channel=False)
        lines: list[str] = []
        for number, key, words in parse_trn(self.lines(), self.name):
            lines += [""] * (number - 1 - len(lines))  # so that messages give the file's own line numbers
            lines.append(f"{key} {words}")
        return Text(self.name, "\n".join(lines).encode(), marked=True)


class Pair(NamedTuple):
    ref: Text
    hyp: Text
    speakers: dict[str, str] | None = None  # of each key, where the references name them


def pair_up(ref: Source, hyp: Source) -> Pair:
    """Give the two sides the same keys. An STM's segments are named as sclite does: the speaker, and a count."""
    if ref.form == hyp.form == "ctm":
        sides = _timed(ref), _timed(hyp)
        several = any(len({recording for recording, _ in side}) < len(side) for side in sides)
        return Pair(_untimed(ref.name, sides[0], several)._replace(marked=True), _untimed(hyp.name, sides[1], several))
    if ref.form != "stm":
        return Pair(ref.text(), hyp.text())
    if hyp.form != "ctm":
        raise InputError(f"{ref.name} is an STM file, so {hyp.name} must be a CTM, whose times place each word")
    channels: dict[Channel, list[Segment]] = {}
    for segment in parse_stm(ref.lines(), ref.name):
        channels.setdefault((segment.recording, segment.channel.lower()), []).append(segment)
    heard = renamed_channels(_timed(hyp), list(channels))
    if channels and heard and not channels.keys() & heard.keys():
        raise InputError(
            f"no recording and channel is in both files: {ref.name} has '{' '.join(next(iter(channels)))}', and "
            f"{hyp.name} has '{' '.join(next(iter(heard)))}'. The CTM's keys and times must be those of recordings."
        )
    refs, hyps, speakers, counts = [], [], {}, Counter[str]()
    for channel, segments in channels.items():
        segments.sort(key=lambda segment: segment.start)
        words = heard.pop(channel, None)
        for segment, share in zip(segments, _dealt(words or [], segments), strict=True):
            if segment.words is not None:
                key = f"{segment.speaker}-{counts[segment.speaker]:03}"
                speakers[key], counts[segment.speaker] = segment.speaker, counts[segment.speaker] + 1
                refs.append(f"{key} {segment.words}")
                hyps += [] if words is None else [f"{key} {share}"]
    hyps += [f"{recording}:{channel}" for recording, channel in heard]  # to be reported as having no reference
    return Pair(Text(ref.name, "\n".join(refs).encode(), True), Text(hyp.name, "\n".join(hyps).encode()), speakers)


def renamed_channels(found: dict[Channel, list], known: list[Channel]) -> dict[Channel, list]:
    """`found` under the `known` names of its channels: case aside, and any name at all where each has only one."""
    spelled = {(recording, channel.lower()): (recording, channel) for recording, channel in known}
    ours, theirs = (Counter(recording for recording, _ in side) for side in (found, known))
    only = {channel[0]: channel for channel in known if ours[channel[0]] == theirs[channel[0]] == 1}
    renamed: dict[Channel, list] = {}
    for (recording, channel), words in found.items():
        name = only.get(recording) or spelled.get((recording, channel.lower()), (recording, channel))
        renamed.setdefault(name, []).extend(words)
    return renamed


def _dealt(words: Timed, segments: list[Segment]) -> list[str]:
    """Each word goes to the first segment that ends after its middle, or to the last; none passes an earlier one."""
    middles = list(accumulate([(start + end) / 2 for _, start, end in words], max))
    cuts = [0, *accumulate((bisect_right(middles, segment.end - 1e-9) for segment in segments[:-1]), max), len(words)]
    spellings = list(map(itemgetter(0), words))
    return [" ".join(spellings[start:stop]) for start, stop in pairwise(cuts)]


def _timed(ctm: Source) -> dict[Channel, Timed]:
    channels: dict[Channel, Timed] = {}
    group: Timed = []
    depth = 0
    for key, channel, label, start, end, _ in parse_ctm(ctm.lines(), ctm.name):
        if depth or label[0] == "<":
            depth += (label == ALT_BEGIN) - (label == ALT_END)
            if depth < 0 or (label == ALT and not depth):
                raise InputError(f"{ctm.name}: in '{key}', {label} comes with no {ALT_BEGIN} before it")
            group.append((label, start, end))
            if depth:
                continue
            _, start, end = max(group, key=lambda word: word[1] + word[2])
            label, group = " ".join(map(itemgetter(0), group)), []
        channels.setdefault((key, channel.lower()), []).append((label, start, end))
    if depth:
        raise InputError(f"{ctm.name}: an {ALT_BEGIN} has no {ALT_END}; is the file cut off?")
    return {channel: in_spoken_order(words) for channel, words in channels.items()}


def _untimed(name: str, channels: dict[Channel, Timed], by_channel: bool) -> Text:
    lines = {}
    for (recording, channel), words in channels.items():
        key = f"{recording}:{channel}" if by_channel else recording
        if key in lines:
            raise InputError(f"{name}: '{key}' has several channels, so its reference must be an STM or a CTM file")
        lines[key] = " ".join([key, *map(itemgetter(0), words)])
    content = "\n".join(lines.values()).encode()
    return Text(name, content, marked=ALT_BEGIN.encode() in content)
