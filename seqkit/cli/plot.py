"""`seqkit plot`: a picture of one utterance."""

from typing import Annotated

import typer

from seqkit.cli.arguments import Key, NewImage
from seqkit.cli.common import Channel, single

app = single()


@app.command()
def plot(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="Audio, a data directory or a table of matrices.")],
    image: NewImage,
    key: Key = None,
    ctm: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Add a tier of labels; may be repeated.")
    ] = None,
    textgrid: Annotated[str | None, typer.Option(metavar="FILE", help="Add the tiers of a TextGrid.")] = None,
    pitch: Annotated[str | None, typer.Option(metavar="TABLE", help="Add F0, from `seqkit feats pitch`.")] = None,
    start: Annotated[float, typer.Option(min=0, help="Where the picture begins, in seconds into the utterance.")] = 0.0,
    end: Annotated[
        float | None, typer.Option(min=0, help="Where it ends, in seconds. [default: the utterance's end]")
    ] = None,
    frame_shift: Annotated[
        float | None, typer.Option(min=0.01, max=10_000, help="Step between frames, in ms. [default: 10]")
    ] = None,
    channel: Channel = None,
) -> None:
    """Draw a spectrogram or features, with pitch and alignments below.

    Example: seqkit plot --key utt1 --ctm words.ctm --ctm phones.ctm data/train utt1.png
    """
    from seqkit.plots.drawing import draw, image_format
    from seqkit.plots.scene import read_scene

    image_format(image)
    shift = frame_shift and frame_shift / 1000
    draw(
        read_scene(
            source,
            key=key,
            ctms=ctm or (),
            textgrid=textgrid,
            pitch=pitch,
            start=start,
            end=end,
            frame_shift=shift,
            channel=channel,
        ),
        image,
    )
