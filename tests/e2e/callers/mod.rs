//! No one caller stops the rest: not by stalling, not by asking much, and not by uploading slow files.

mod deadlines;
mod ingest;
mod shares;

use ibid_testing::soon;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::*;

/// Enough to take uploads, and quick to start.
const STORE: [&str; 2] = ["--role", "gateway,doc-ops"];

/// A connection on which these bytes have been sent.
async fn connect(server: &Server, sent: impl AsRef<[u8]>) -> TcpStream {
    let mut connection = soon(TcpStream::connect(server.url.trim_start_matches("http://"))).await.unwrap();
    soon(connection.write_all(sent.as_ref())).await.unwrap();
    connection
}

/// The head of a request whose body has `length` bytes. The server closes the connection after its reply.
fn head(method: &str, path: &str, length: usize) -> String {
    format!(
        "{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {length}\r\n\r\n"
    )
}

/// What the server sends until it closes the connection.
async fn until_closed(mut connection: TcpStream) -> String {
    let mut received = Vec::new();
    // A reset closes it too.
    let _ = soon(connection.read_to_end(&mut received)).await;
    String::from_utf8_lossy(&received).into_owned()
}

/// A page of about this size with one sentence in it, so that it costs nothing to index.
fn padded_page(bytes: usize) -> String {
    format!("<html><body><p>The garage has 40 spaces for staff.</p><!-- {} --></body></html>", "x".repeat(bytes))
}
