//! Adds, updates, deletes and lists documents.
