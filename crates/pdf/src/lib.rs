//! Reads PDF pages and scans into headings, paragraphs and tables.
