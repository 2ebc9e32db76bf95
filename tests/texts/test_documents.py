import zipfile
import zlib

import pytest

from tfmeta import TfmetaError
from tfmeta.corpus.sources import read_texts
from tfmeta.texts.documents import read_document


def test_an_unknown_kind_is_refused(write):
    with pytest.raises(TfmetaError, match=r"a\.odt is a \.odt file.*\.pdf"):
        read_document(write("a.odt", "Debts grew."))


def test_html(write, sentences_of):
    page = """<!doctype html><title>Site</title><style>p {color: red}</style>
    <header><nav>Home</nav></header>
    <aside hidden class=sr-only><nav>Menu</nav></aside><div>Accept cookies</div>
    <main><header><h1>The mill</h1></header><script>document.write("<p>No.</p>")</script>
    <p>Debts <b>gr</b>ew &amp; we
    sank.<sup><a href=#n>[1]</a></sup> We swam<sup>2</sup> home.<!-- no -->
    <span style="DISPLAY: none">No</span>
    <ul><li>rope<li>oil</ul><pre>x = 1</pre><table><tr><td>nails<td>tacks</table>
    <p>The river keeps<br>Its counsel</p></main><footer>Copyright</footer>"""
    assert sentences_of(write("a.html", page)) == [
        *("The mill", "Debts grew & we sank .", "We swam home ."),
        *("rope", "oil", "nails", "tacks", "The river keeps", "Its counsel"),
    ]


def test_html_that_is_preformatted_declares_its_encoding_or_is_empty(write):
    assert read_document(write("a.htm", "<pre>Debts grew\nall year.</pre>")) == "Debts grew\nall year."
    assert read_document(write("b.htm", '<meta charset="windows-1250">Łódź', "cp1250")) == "Łódź"
    with pytest.raises(TfmetaError, match="no prose"):
        read_document(write("c.htm", "<div id=app></div><script>start()</script>"))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_markdown_keeps_the_files_offsets(end, write):
    source = (
        "---\ntitle: No\n---\nThe *mill*\n===\n"
        "Debts **gr**ew, [the bank](http://x.org/bank_(called) 'called') called\n"
        "and ![no](no.png) we `x()` sank.[^1]\n\n"
        "    code\n\n- [x] rope &amp; oil\n- <https://x.org> nails\\*\n\n~~~\ncode\n~~~\n"
        "| left | right |\n|--|--|\n| up \\| down | out |\n\n"
        "> we swam\n> home\n\n<p>Then <i>we</i> slept</p>\n\n"
        "[^1]: Twice.\n\n[bank]: http://x.org\n"
    ).replace("\n", end)
    [(_, sentences)] = read_texts([write("a.md", source)])
    sentences = list(sentences)
    assert [" ".join(each.words) for each in sentences] == [
        *("The mill", "Debts grew , the bank called and we sank .", "rope & oil", "nails *", "left", "right"),
        *("up down", "out", "we swam home", "Then we slept", "Twice ."),
    ]
    written = [source[start:stop] for start, stop in sentences[1].spans]
    assert written == ["Debts", "gr**ew", ",", "the", "bank", "called", "and", "we", "sank", "."]
    assert sentences[1].spans[5][0] == source.index(" called") + 1


def test_subtitles(write, sentences_of):
    srt = (
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>The debts</i>\nkept\n\n"
        "2\n00:00:02,100 --> 00:00:03,000\ngrowing.\n\n"
        "3\n00:00:04,000 --> 00:00:05,000\n- Since when\n- 1931\n\n"
    )
    assert sentences_of(write("a.srt", srt)) == ["The debts kept growing .", "Since when", "1931"]
    vtt = (
        "WEBVTT - talk\n\nNOTE not said\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
        "debts<00:01.500><c> grew</c>\n\nNOTE\nnor this\n\nsecond\n00:02.000 --> 00:03.000\n"
        "debts grew\n<v Ann>rope &amp; oil\n"
    )
    assert sentences_of(write("a.vtt", vtt)) == ["debts grew", "rope & oil"]
    with pytest.raises(TfmetaError, match="no subtitles"):
        sentences_of(write("b.srt", "Debts grew."))


def run(text, formatting=""):
    return f"<w:r><w:rPr>{formatting}</w:rPr><w:t>{text}</w:t></w:r>"


RAISED = '<w:vertAlign w:val="superscript"/>'
BOX = f"<w:r><w:pict><w:txbxContent><w:p>{run('A caption')}</w:p></w:txbxContent></w:pict></w:r>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("Debts ") + BOX + run("grew."), ["Debts grew .", "A caption"]),
        (run("Left") + "<w:r><w:ptab/></w:r>" + run("Right"), ["Left Right"]),
        (run("Debts gr") + "<w:del><w:r><w:br/></w:r></w:del>" + run("ew."), ["Debts grew ."]),
        (f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('Debts ')}</w:p><w:p>{run('grew.')}", ["Debts grew ."]),
        (run("No ", "<w:vanish/>") + run("Debts grew.", '<w:vanish w:val="0"/>'), ["Debts grew ."]),
        (
            run("We sank.") + run("14", RAISED) + run(" On the 5") + run("th", RAISED),
            ["We sank .", "On the 5th"],
        ),
    ],
)
def test_word(content, expected, tmp_path, write_docx, sentences_of):
    assert sentences_of(write_docx(tmp_path / "a.docx", f"<w:p>{content}</w:p>")) == expected


def test_word_with_its_body_under_another_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("_rels/.rels", '<a><b Type="x/officeDocument" Target="/word/body.xml"/></a>')
        archive.writestr("word/body.xml", f'<w:document xmlns:w="w"><w:p>{run("Yes.")}</w:p></w:document>')
    assert read_document(tmp_path / "a.docx") == "Yes."


def test_pdf(write, pdf_bytes, sentences_of):
    def page(number, *lines):
        body = [(72, 740 - 14 * row, 12, line) for row, line in enumerate(lines)]
        return [(72, 800, 12, f"Mills of the Weald, {number}"), *body, (290, 40, 12, f"- {number} -")]

    first = page(
        1,
        "The Shop",
        "When the mill closed, our debts swal-",
        "lowed the house and the stock of",
        "Mr Arden, who had lent us all that he",
    )
    first.insert(-1, (72, 90, 9, "A note at the foot."))
    second = page(2, "owned.")
    second[2:2] = (72 + 7.2 * 6, 745, 7, "12"), (72 + 7.2 * 8.2, 740, 12, "Then we left by the 9 train.")
    assert sentences_of(write("a.pdf", pdf_bytes(first, second))) == [
        "The Shop",
        "When the mill closed , our debts swallowed the house and the stock of Mr Arden , who had lent us "
        "all that he owned .",
        "Then we left by the 9 train .",
        "A note at the foot .",
    ]


def test_a_scan_is_refused_and_a_scanned_page_is_named(write, pdf_bytes, caplog):
    scan = zlib.compress(b"q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q")
    with pytest.raises(TfmetaError, match=r"scan\.pdf holds no text.*OCR"):
        read_document(write("scan.pdf", pdf_bytes(scan)))
    assert read_document(write("a.pdf", pdf_bytes([(72, 700, 12, "Debts grew.")], scan))) == "Debts grew."
    assert "no text on page 2" in caplog.text
