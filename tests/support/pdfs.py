"""Small PDFs and pictures for tests, built with reportlab."""

import io
from xml.sax.saxutils import escape

import pypdfium2 as pdfium
from reportlab.lib.pagesizes import letter
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

WIDTH, HEIGHT = letter
PLAIN, BOLD, ITALIC, MONO = "Helvetica", "Helvetica-Bold", "Helvetica-Oblique", "Courier"
PROSE = (
    "The pumps in the north hall are inspected on the first working day of every month, and the "
    "inspector writes the pressure of each one in the log that hangs beside the door."
)


class Sheet:
    """A PDF drawn line by line. `y` is a baseline, in points from the top of the page."""

    def __init__(self, title="", password=None):
        self._buffer = io.BytesIO()
        self.canvas = Canvas(self._buffer, pagesize=letter, encrypt=password, invariant=True)
        self.canvas.setTitle(title)

    def text(self, y, text, x=72, font=PLAIN, size=10):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, HEIGHT - y, text)
        return self

    def lines(self, y, lines, x=72, font=PLAIN, size=10):
        for index, line in enumerate(lines):
            self.text(y + 1.2 * size * index, line, x, font, size)
        return self

    def row(self, y, label, values=(), rights=(380, 460, 540), font=PLAIN):
        """A label at the margin, and values that end at `rights`."""
        self.text(y, label, font=font)
        for value, right in zip(values, rights, strict=False):
            self.canvas.drawRightString(right, HEIGHT - y, value)
        return self

    def turned(self, x, y, text, angle):
        self.canvas.saveState()
        self.canvas.translate(x, HEIGHT - y)
        self.canvas.rotate(angle)
        self.canvas.drawString(0, 0, text)
        self.canvas.restoreState()
        return self

    def rule(self, left, top, right, bottom):
        self.canvas.line(left, HEIGHT - top, right, HEIGHT - bottom)
        return self

    def fill(self, left, top, right, bottom, colour="black"):
        self.canvas.setFillColor(colour)
        self.canvas.rect(left, HEIGHT - bottom, right - left, bottom - top, stroke=0, fill=1)
        self.canvas.setFillColor("black")
        return self

    def picture(self, image, box=(0, 0, WIDTH, HEIGHT)):
        left, top, right, bottom = box
        self.canvas.drawImage(ImageReader(image), left, HEIGHT - bottom, right - left, bottom - top)
        return self

    def turn_page(self):
        self.canvas.showPage()
        return self

    def data(self):
        self.canvas.save()
        return self._buffer.getvalue()


def paragraph(text, font=PLAIN, size=10, **style):
    look = ParagraphStyle("", fontName=font, fontSize=size, leading=1.2 * size, spaceAfter=size, **style)
    return Paragraph(escape(text), look)


def heading(text, size=10, font=BOLD):
    return paragraph(text, font, size)


def table(rows, widths, valign="TOP", rules=("GRID",), spans=(), **look):
    """A table with a bold first row, whose cells wrap. `spans` are pairs of corners, as (column, row)."""
    cells = [[paragraph(cell, PLAIN if at else BOLD, **look) for cell in row] for at, row in enumerate(rows)]
    style = [(rule, (0, 0), (-1, -1), 0.5, "black") for rule in rules]
    style += [("VALIGN", (0, 0), (-1, -1), valign), *(("SPAN", *span) for span in spans)]
    return Table(cells, colWidths=widths, style=style, spaceAfter=20)


def flowed(*parts, title="", password=None):
    """A PDF of flowables, one after another. A string is a paragraph."""
    buffer = io.BytesIO()
    document = SimpleDocTemplate(buffer, pagesize=letter, title=title, encrypt=password, invariant=True)
    document.build([paragraph(part) if isinstance(part, str) else part for part in parts])
    return buffer.getvalue()


def coded_font(name, glyphs):
    """Register a font in which each key of `glyphs` is drawn like its value and stored as itself."""
    font = TTFont(name, "Vera.ttf")
    face = font.face
    face.name = name.encode()
    for stored, drawn in glyphs.items():
        face.charToGlyph[ord(stored)] = face.charToGlyph[ord(drawn)]
        face.charWidths[ord(stored)] = face.charWidths[ord(drawn)]
    registerFont(font)
    return name


def text_pdf(*pages, title="", password=None):
    """A PDF with one paragraph on each page."""
    parts = [part for page in pages for part in (PageBreak(), page)]
    return flowed(*parts[1:], title=title, password=password)


def photograph(data, dpi=100):
    """The first page of a PDF as a picture."""
    with pdfium.PdfDocument(data) as document:
        return document[0].render(scale=dpi / 72).to_pil().convert("RGB")


def cells(block):
    return [list(row.cells) for row in block.rows]


def all_text(parsed):
    parts = [(b.text, *b.header, *(cell for row in b.rows for cell in row.cells)) for b in parsed.blocks]
    return " ".join(text for part in parts for text in part if text)
