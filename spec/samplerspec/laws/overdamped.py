"""dx = −∇U/ζ dt + √(2kT/ζ) dB."""

from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.langevin import diagnose
from samplerspec.laws.parts import langevin

laws = Book("overdamped", diagnose)
langevin.add_to(laws)
