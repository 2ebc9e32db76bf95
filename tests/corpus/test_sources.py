import io
import sys

import pytest

from tfmeta.corpus.sources import read_any, read_texts
from tfmeta.errors import TfmetaError


def read(*paths, **options):
    return {
        text.id: [" ".join(s.words) for s in sentences] for text, sentences in read_texts(paths, **options)
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_offsets_point_into_the_file_with_its_own_line_ends(encoding, write):
    text = "Café hope\r\ndied…\r\n\r\nIt’s over."
    [(_, sentences)] = read_texts([write("a.txt", text, encoding)])
    words = [text[start:end] for sentence in sentences for start, end in sentence.spans]
    assert words == ["Café", "hope", "died", "…", "It", "’s", "over", "."]


def test_a_character_across_two_blocks(write):
    assert read(write("a.txt", " " * (2**20 - 1) + "é")) == {"a": ["é"]}


def test_files_folders_corpora_and_standard_input(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Piped in.")))
    write("class/a.txt", "One. Two.")
    write("class/b.md", "")
    write("class/.hidden.txt", "No.")
    corpus = write("c.csv", "txt_id,sentence_id,sentence_txt\nc,1,Hope M_died\n")
    texts = read(tmp_path / "class", "-", corpus)
    assert texts == {"a": ["One .", "Two ."], "b": [], "stdin": ["Piped in ."], "c": ["Hope died"]}


def test_marks_are_hidden_and_offsets_skip_them(write):
    [(_, sentences)] = read_texts([write("a.txt", "Hope\r\nM_died .")])
    assert [(each.words, each.spans) for each in sentences][1] == (("died", "."), ((8, 12), (13, 14)))


def test_token_lists_are_read_only_if_wanted(write):
    corpus = write("c.csv", "txt_id,sentence_id,sentence_txt\nc,1,Hope died\n")
    write("verb_tokens.csv", "c_1_2\n")
    for wanted, tracks in ((True, {"verbs": (1,)}), (False, {})):
        [(_, sentences)] = read_texts([corpus], tracks=wanted)
        assert next(sentences).tracks == tracks


def test_texts_carry_metadata_and_on_request_their_length(write):
    write("metadata.csv", "id,l1\na,ITA\n")
    [(text, sentences)] = read_texts([write("a.txt", "One. Two.")], fields=["text_length"])
    assert (text.metadata, len(text.sentences), len(list(sentences))) == ({"l1": "ITA"}, 2, 2)


def test_files_of_one_name_get_their_paths_as_ids(write):
    paths = write("x/a.txt", "One."), write("y/a.txt", "Two.")
    assert list(read(*paths)) == list(map(str, paths))
    with pytest.raises(TfmetaError, match="given twice"):
        read(*paths, paths[0])


def test_every_path_is_checked_before_any_text_is_read(write):
    with pytest.raises(TfmetaError, match=r"b\.doc is a \.doc file"):
        read_texts([write("a.txt", "One."), write("b.doc", "")])


def test_a_word_document_with_tracked_changes_and_a_table(tmp_path, write_docx):
    body = (
        "<w:p><w:r><w:t>Title</w:t></w:r></w:p><w:p><w:r><w:t>Ho</w:t></w:r><w:r><w:t>pe</w:t><w:br/></w:r>"
        "<w:del><w:r><w:delText>lived</w:delText></w:r></w:del><w:ins><w:r><w:t>died.</w:t></w:r></w:ins></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>A cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    assert read(write_docx(tmp_path / "a.docx", body)) == {"a": ["Title", "Hope died .", "A cell"]}


def test_a_table_beside_the_texts_matters_only_to_a_model_with_fields(write):
    write("metadata.csv", "id,l1\na,ITA\na,JPN\n")
    paths = write("a.txt", "One."), write("c.csv", "txt_id,sentence_id,sentence_txt\na,1,Two\n")
    assert [read(path, fields=[]) for path in paths] == [{"a": ["One ."]}, {"a": ["Two"]}]
    with pytest.raises(TfmetaError, match="both describe"):
        read(paths[0], fields=["l1"])


def test_no_essay_is_left_out_for_its_title(write, tmp_path):
    for name in ("License to drive", "Golden proverbs", "README"):
        write(f"{name}.txt", "Hope died.")
    write("verb_tokens.txt", "id,label\nother_1_2,1\n")
    assert list(read(tmp_path)) == ["Golden proverbs", "License to drive"]


def test_texts_beside_an_essays_folder_are_named(write, tmp_path, caplog):
    write("essays/a.txt", "One.")
    write("late.txt", "Two.")
    assert list(read(tmp_path)) == ["a"] and "not late.txt" in caplog.text


@pytest.mark.parametrize("text", ["Hope died.", "Hope M_died ."])
def test_any_input_is_looked_at_once(text, write, tmp_path, caplog):
    write("a.txt", text)
    write("photo.png", "")
    corpus = read_any(tmp_path, metadata_file=None, columns={}, tokens={})
    assert (corpus.words, caplog.text.count("not photo.png")) == (["Hope", "died", "."], 1)


def test_files_left_out_for_their_names_are_listed(write, tmp_path, caplog):
    for name in ("a", "Licence", "Readme first", "...and so on"):
        write(f"{name}.txt", "Hope died.")
    assert list(read(tmp_path)) == ["a"]
    assert "not read: ...and so on.txt, Licence.txt, Readme first.txt" in caplog.text


def test_names_with_an_underscore_are_words_and_annotated_prose_is_not(write):
    assert read(write("a.txt", "Divide M_star by M_0, then stop.")) == {
        "a": ["Divide M_star by M_0 , then stop ."]
    }
    marked = write("b.txt", "Debts M_grew, M_rose and M_ate us. We M_sank, then M_swam.")
    assert read(marked) == {"b": ["Debts grew , rose and ate us .", "We sank , then swam ."]}


def test_an_unreadable_file_costs_only_itself(write, tmp_path):
    write("class/a.txt", "One.")
    write("class/b.docx", "no zip")
    write("class/c.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    write("class/d.txt", "Half of it. " + "x" * 3000)
    errors = []
    found = read(
        tmp_path / "class", write("e.odt", ""), write("f.csv", "a,b\n1,2\n"), on_unreadable=errors.append
    )
    assert found == {"a": ["One ."], "b": [], "c": [], "d": []} and len(errors) == 5
    corpus = read_any(
        tmp_path / "class", metadata_file=None, columns={}, tokens={}, on_unreadable=errors.append
    )
    assert [text.id for text in corpus.texts] == ["a"]
    for paths, options in (
        ([tmp_path / "class"], {}),
        ([tmp_path / "class/b.docx"], {"on_unreadable": print}),
    ):
        with pytest.raises(TfmetaError, match=r"b\.docx is damaged"):
            read(*paths, **options)


def test_what_a_folder_of_several_kinds_stands_for(write, tmp_path):
    write("mixed/a.txt", "One.")
    write("mixed/a.html", "<p>Two.")
    write("mixed/result.html", '<meta name="generator" content="tfmeta"><p>One.')
    assert read(tmp_path / "mixed") == {"a.html": ["Two ."], "a.txt": ["One ."]}
    write("corpus/c.csv", "txt_id,sentence_id,sentence_txt\nc,1,Hope M_died\n")
    write("essays/c.txt", "Hope M_died .")
    for folder in ("corpus", "essays"):
        write(f"{folder}/guidelines.html", "<p>Mark each metaphor.")
        assert list(read(tmp_path / folder)) == ["c"]
