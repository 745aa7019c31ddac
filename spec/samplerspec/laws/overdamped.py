"""dx = −∇U/ζ dt + √(2kT/ζ) dB."""

from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.langevin import diagnose
from samplerspec.laws.shared import langevin

laws = Book("overdamped", diagnose)
langevin.add_to(laws)
