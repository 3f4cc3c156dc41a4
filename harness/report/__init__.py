"""The report: records are read, become a document, and that becomes HTML and Markdown."""
