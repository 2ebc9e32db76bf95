"""The templates of HTML pages. Every value that they are given is escaped."""

import jinja2

page_template = jinja2.Environment(
    loader=jinja2.PackageLoader("tfmeta.reports"), autoescape=True
).get_template
