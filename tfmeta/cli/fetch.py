"""`tfmeta fetch`: download a corpus or a table of word vectors."""

import logging

import click

from tfmeta.cli.completion import complete_downloads

log = logging.getLogger(__name__)


@click.command("fetch", short_help="Download a corpus or word vectors.")
@click.argument("name", shell_complete=complete_downloads)
def command(name: str) -> None:
    """Download NAME into the cache, so that --data or --vectors takes it.

    \b
    Corpora: vua (with vua-test), vua-gao (with vua-gao-val and vua-gao-test), mohx,
             lcc (with lcc-dev)
    Vectors: bnc, wiki, crawl, glove
    """
    from tfmeta import downloads
    from tfmeta.reports.console import printable, progress
    from tfmeta.vectors import BadTable, open_table

    key = downloads.find_download(name)
    download = downloads.DOWNLOADS[key]
    log.info(f"{download.title}.\nTerms of use: {download.terms}")
    downloads.fetch(key, progress)
    for short_name, file in download.names.items():
        path = downloads.download_folder(key) / file
        if download.is_table:
            # No hash is known for a table, so it is checked by indexing it.
            try:
                open_table(path)
            except BadTable as error:
                path.unlink()
                raise BadTable(f"{error}\nThe download was not kept.") from None
        click.echo(f"{'--vectors' if download.is_table else '--data'} {short_name}\t{printable(str(path))}")
