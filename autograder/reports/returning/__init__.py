"""Pack feedback pages as an LMS takes them back. In doubt, a page is left out."""
