//! Answers greetings, thanks and questions about ibid itself.
