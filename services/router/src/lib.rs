//! Names a message's intent and sends it down one of three paths.
