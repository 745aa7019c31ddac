"""Results for people and programs: terminal, JSON, Markdown and HTML.

Reports are drawn from typed records, so a stored run reads like a fresh one and needs no NumPy.
"""
