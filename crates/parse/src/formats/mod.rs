//! A reader for each format that is not an office suite's.

pub mod delimited;
pub mod html;
pub mod json;
pub mod markdown;
pub mod pdf;
pub mod plain;
