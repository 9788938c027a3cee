"""What a term's facts imply: who is who, what each download is for, and which version counts.

Everything here is a pure function of the ledger. Nothing reads a file or the gradebook.
"""
