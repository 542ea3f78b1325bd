//! The HTTP and gRPC front door, and the keeper of conversations.
