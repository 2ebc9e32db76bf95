"""Web pages: the prose of the main content, without menus, scripts, code or hidden parts."""

import re
from pathlib import Path

from tfmeta.errors import TfmetaError
from tfmeta.texts.characters import PARAGRAPH_END, raised
from tfmeta.texts.files import read_markup
from tfmeta.texts.isolation import parse_markup

NOT_PROSE = """
    script, style, noscript, template, svg, math, iframe, object, canvas, audio, video, rt, del,
    nav, aside, footer, menu, dialog, button, select, textarea, code,
    header:not(main header, article header, section header, :has(h1):not(:has(nav))),
    [hidden], [aria-hidden=true], [style*="display:none" i], [style*="display: none" i],
    [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog], [role=complementary],
    [role=doc-noteref], .sr-only, .visually-hidden, .screen-reader-text, .headerlink,
    #nav, #menu, #sidebar, #footer, .navbar, .sidebar, .breadcrumb, .footer, #cookie-banner, .cookie-banner
"""
BLOCKS = """
    address, article, blockquote, caption, center, dd, details, div, dl, dt, fieldset, figcaption, figure,
    form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, ol, p, section, summary, table, td, th,
    tr, ul
"""
LINE_END = "\u2028"
SPACE = re.compile(r"[ \t\r\n\f]+")


def read_html(path: Path) -> str:
    """Return the paragraphs, joined by an empty line."""
    markup = read_markup(path)
    prose = parse_markup(html_prose, markup, len(markup), path)
    if not prose:
        raise TfmetaError(
            f"{path} holds no prose. If a script writes the page, open it in a browser and print it to a PDF."
        )
    return prose


def html_prose(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(markup).body
    if body is None:
        return ""
    for node in reversed(body.css(NOT_PROSE)):  # from the inside out
        if node.tag != "body":
            node.decompose()
    for node in reversed(body.css("sup")):
        text = node.text()
        node.replace_with("" if text.lstrip().startswith("[") else raised(text))  # [1], [citation needed]
    # Preformatted text is code, unless it is nearly all there is, as in a mailing list's archive.
    preformatted = body.css("pre")
    is_prose = sum(len(node.text()) for node in preformatted) > 0.8 * len(body.text())
    for node in reversed(preformatted):
        node.replace_with(PARAGRAPH_END + node.text().replace("\n", LINE_END) * is_prose + PARAGRAPH_END)
    for node in body.css("br"):
        node.replace_with(LINE_END)
    for node in body.css(BLOCKS):
        node.insert_before(PARAGRAPH_END)
        node.insert_after(PARAGRAPH_END)
    main = body.css_first("main, [role=main]")
    text = (main.text().strip() if main else "") or body.text()
    paragraphs = (SPACE.sub(" ", each).strip() for each in text.split(PARAGRAPH_END))
    return "\n\n".join(filter(None, paragraphs)).replace(LINE_END, "\n")
