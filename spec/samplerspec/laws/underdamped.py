"""dq = M⁻¹p dt, dp = −∇U dt − ζM⁻¹p dt + √(2ζkT) dB."""

from samplerspec.laws.book import Book
from samplerspec.laws.diagnosis.langevin import diagnose
from samplerspec.laws.shared import langevin

laws = Book("underdamped", diagnose)
langevin.add_to(laws)
