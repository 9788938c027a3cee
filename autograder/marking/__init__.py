"""Marking by question: the page, its server, and the shares that assistants take."""
