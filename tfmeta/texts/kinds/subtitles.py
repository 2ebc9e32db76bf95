"""Subtitles: what is said, without time stamps, numbers or styling."""

import html
import re
from pathlib import Path

from tfmeta.errors import TfmetaError
from tfmeta.texts.files import plain_line_ends, read_markup
from tfmeta.texts.isolation import parse_markup
from tfmeta.texts.lines import SPEAKER, has_stop

# pysubs2 leaves WebVTT's comments and the names of cues in the text of the cue before them.
NOT_A_CUE = re.compile(r"\n\n(?:(?:NOTE|STYLE|REGION)\b(?:.+|\n(?!\n))*+|(?!.*-->).+(?=\n.*-->))")
TAG = re.compile(r"<[^<>\n]{1,80}>")
VOICE = re.compile(r"<v[ .][^<>\n]*>")
NEW_TURN = re.compile(r"(?:[-–—♪♫]|>>)\s*")
MAX_PAUSE_MS = 2000  # inside a sentence
MIN_PUNCTUATED = 0.2  # the share of cues that end a sentence, where sentences are marked at all


def read_subtitles(path: Path) -> str:
    """Return the cues, joined by a space where a sentence may go on and by an empty line elsewhere."""
    source = plain_line_ends(read_markup(path))
    cues = parse_markup(parse_cues, source, len(source), path)
    if not cues:
        raise TfmetaError(
            f"{path} holds no subtitles. Each needs a line such as 00:00:01,000 --> 00:00:02,500."
        )
    stops = sum(has_stop(lines[-1]) for _, _, lines in cues)
    parts: list[str] = []
    last_end, last_lines = 0, [""]
    for start, end, lines in cues:
        goes_on = stops >= MIN_PUNCTUATED * len(cues) and start - last_end <= MAX_PAUSE_MS
        # Live captions scroll: a cue begins with the line that ended the one before.
        scrolled = lines[0] == last_lines[-1] and start <= last_end and not has_stop(lines[0])
        for line in lines[scrolled:]:
            turn = NEW_TURN.match(line)
            parts += (
                " " if goes_on and not (turn or SPEAKER.match(line)) else "\n\n",
                line[turn.end() if turn else 0 :],
            )
            goes_on = True
        last_end, last_lines = end, lines
    return "".join(parts).strip()


def parse_cues(source: str) -> list[tuple[int, int, list[str]]]:
    from pysubs2 import Pysubs2Error, SSAFile

    is_vtt = source.lstrip().startswith("WEBVTT")
    source = TAG.sub("", VOICE.sub("- ", NOT_A_CUE.sub("\n", source) if is_vtt else source))
    try:
        events = SSAFile.from_string(source, "vtt" if is_vtt else "srt")
    except (Pysubs2Error, ValueError):
        return []
    lines = ([line.strip() for line in html.unescape(event.plaintext).split("\n")] for event in events)
    return [
        (event.start, event.end, list(filter(None, cue)))
        for event, cue in zip(events, lines, strict=True)
        if any(cue)
    ]
