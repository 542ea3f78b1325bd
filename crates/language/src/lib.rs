//! English and Chinese text: sentences, words, search terms and quantities.
