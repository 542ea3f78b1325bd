//! Which documents exist, in which version, and where their text and vectors are.
