"""Results for people and programs: terminal, JSON, Markdown and HTML.

Reports are drawn from plain data, so a stored run reads like a fresh one and needs no NumPy.
"""
