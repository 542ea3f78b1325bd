//! Checks every answer against its sources before anyone sees it.
