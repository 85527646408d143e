"""Files in WHO's layout with made-up counts, and a server on loopback that offers them."""

import hashlib
import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import openpyxl

from mortaudit.sources.reference import bundled

AREA = ["Country", "Admin1", "SubDiv", "Year"]
HEADER = [
    *AREA,
    *["List", "Cause", "Sex", "Frmat", "IM_Frmat"],
    *(f"Deaths{i}" for i in range(1, 27)),
    *(f"IM_Deaths{i}" for i in range(1, 5)),
]
CODES = {iso3: code for code, iso3, region in bundled("who_codes.csv").rows() if not region}
ADULT = 11
"""The cell of ages 35-39."""


def row(iso3, year, cause, deaths, sex=1, list="104", format="00", cells=None, subdiv=""):
    """By default every death is at ages 35-39."""
    if cells is None:
        cells = [deaths if cell == ADULT else 0 for cell in range(25)]
    area = [CODES.get(iso3, iso3), "", subdiv, year]
    return [*area, list, cause, sex, format, "01", deaths, *cells, 0, 0, 0, 0]


def country_year(iso3, year, causes, **options):
    """The same deaths in each sex, with their totals."""
    counts = {**causes, "AAA": sum(causes.values())}
    return [row(iso3, year, c, n, sex, **options) for sex in (1, 2) for c, n in counts.items()]


def text(rows, header=HEADER, separator=","):
    lines = (separator.join("" if c is None else str(c) for c in line) for line in [header, *rows])
    return "".join(f"{line}\r\n" for line in lines).encode()


def zipped(content, name="Morticd10"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for line in rows:
        book.active.append(line)
    book.save(buffer)
    return buffer.getvalue()


def population(iso3, year, cells, format="00"):
    header = [*AREA, "Sex", "Frmat", *(f"Pop{i}" for i in range(1, 27)), "Lb"]
    total = sum(filter(None, cells))
    return text(
        [[CODES[iso3], "", "", year, sex, format, total, *cells, 0] for sex in (1, 2)], header
    )


def release(parts, published="1 February 2025", also_listed=()):
    """The zips of a release, by name. ``parts`` holds the rows of each ICD-10 part."""
    units = sorted({tuple(line[:5]) for rows in [*parts, also_listed] for line in rows})
    listed = [
        [f"Availability of countries-years on mortality data as of {published}"],
        ["Country", "name", "Admin1", "SubDiv", "Year", "List", "Icd"],
        *([country, "Name", *rest, "Icd10"] for country, *rest in units),
    ]
    return {
        "mort_availability.zip": zipped(workbook(listed), "list.xlsx"),
        "mort_country_codes.zip": zipped(b"country,name\r\n9999,Atlantis\r\n"),
        "mort_notes.zip": zipped(b"country,year,note\r\n9999,2021,Dry land only\r\n"),
        "mort_pop.zip": zipped(population("DNK", 2021, [100_000] * 24 + [0])),
        **{f"morticd10_part{n}.zip": zipped(text(rows)) for n, rows in enumerate(parts, start=1)},
    }


def world(countries, years=(2021, 2022, 2023)):
    """Plausible detailed data, the same for a country-year whatever else is asked for."""
    estimates = dict(bundled("estimated_suicides.csv").filter(sex="all")["iso3", "suicides"].rows())
    methods = ["X610", "X680", "X690", "X700", "X710", "X740", "X800", "X780", "X849"]
    rows = []
    for iso3 in countries:
        mix = np.random.default_rng(CODES[iso3]).dirichlet([6, 1, 3, 30, 2, 5, 5, 4, 1])
        for year in years:
            half = estimates[iso3] // 2
            counts = np.random.default_rng([CODES[iso3], year]).multinomial(half, mix)
            others = {"I219": 60 * half, "R99": 2 * half, "V892": half, "Y349": half // 10}
            suicides = {code: int(n) for code, n in zip(methods, counts, strict=True) if n}
            rows += country_year(iso3, year, suicides | others)
    return rows


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


class Server(ThreadingHTTPServer):
    """Offers ``files``. A name in ``faults`` first gets each of its listed answers in turn."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.faults, self.sent, self.absent = dict(files), {}, [], (404, b"")
        self.url = f"http://127.0.0.1:{self.server_port}/raw/"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name, server = self.path.rsplit("/", 1)[-1], self.server
        status, content = (200, server.files[name]) if name in server.files else server.absent
        promised = len(content)
        tag = f'"{hashlib.sha256(content).hexdigest()}"'
        if self.headers["User-Agent"].lower().startswith("python"):
            status = 403
        elif server.faults.get(name):
            status, content = server.faults[name].pop(0)
            promised = max(promised, len(content)) if content.startswith(b"PK") else len(content)
        elif self.headers["If-None-Match"] == tag:
            status, content, promised = 304, b"", 0
        elif name in server.files:
            server.sent.append(name)
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(promised))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving(files):
    with Server(files) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
