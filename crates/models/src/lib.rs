//! The local models: download, tokenise, and run them on the CPU.
