//! Work queues, key-value buckets, blobs and events, in one process or on NATS JetStream.
