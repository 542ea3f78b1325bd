//! Writes a cited answer from the passages it is handed.
