//! A client that stands still is let go, and one that is slow but steady is not.

use std::time::Duration;

use futures::future::join_all;
use ibid_testing::eventually;

use super::*;

const LARGE: usize = 2 << 20;

async fn impatient_server() -> (Server, Home) {
    let home = Home::new().await.with("IBID_READ_TIMEOUT", "3s");
    let server = Server::start(&home, &STORE).await;
    assert_eq!(server.upload("large.html", padded_page(LARGE)).await.0, 201);
    (server, home)
}

/// An HTTP/2 client's greeting and the head of one request. It never makes room for more than 64 kB of reply.
fn http2(method: &str, path: &str, content_type: &str) -> Vec<u8> {
    let (settings, headers, end_stream, end_headers) = (4, 1, 1, 4);
    let frame = |kind: u8, flags: u8, stream: u32, payload: &[u8]| {
        [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
    };
    let fields = [(":method", method), (":scheme", "http"), (":path", path), (":authority", "localhost")];
    let literal = |(name, value): (&str, &str)| {
        [&[0, name.len() as u8][..], name.as_bytes(), &[value.len() as u8], value.as_bytes()].concat()
    };
    let block: Vec<u8> = fields.into_iter().chain([("content-type", content_type)]).flat_map(literal).collect();
    let flags = if method == "GET" { end_headers | end_stream } else { end_headers };
    [b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec(), frame(settings, 0, 0, &[]), frame(headers, flags, 1, &block)]
        .concat()
}

#[tokio::test]
async fn a_client_that_stands_still_at_any_step_of_any_protocol_is_let_go() {
    let (server, _home) = impatient_server().await;
    let download = "/v1/documents/large.html?view=original";
    let mut unread = connect(&server, head("GET", download, 0)).await;
    let stalls: [(Vec<u8>, &str); 11] = [
        (Vec::new(), ""),
        ("GET /healthz HTTP/1.1\r\nHost: loc".into(), ""),
        ("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n".into(), "alive"),
        ((head("POST", "/v1/ask", 100) + "{").into(), "read_timeout"),
        ((head("POST", "/mcp", 100) + "{").into(), "read_timeout"),
        ((head("PUT", "/v1/documents/a.md", 100) + "#").into(), "read_timeout"),
        ("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".into(), ""),
        (http2("POST", "/v1/ask", "application/json"), "read_timeout"),
        (http2("POST", "/ibid.v1.Ibid/PutDocument", "application/grpc"), ""),
        (http2("POST", "/grpc.health.v1.Health/Check", "application/grpc"), ""),
        (http2("GET", download, "text/plain"), "The garage"),
    ];
    join_all(stalls.iter().map(async |(sent, wanted)| {
        let received = until_closed(connect(&server, sent).await).await;
        assert!(received.contains(wanted) && received.len() < LARGE, "{}: {received}", String::from_utf8_lossy(sent));
    }))
    .await;
    // Reading would be progress, so only a refused write can show that the server has hung up.
    eventually("the unread download is cut off", async || unread.write_all(b"\r\n").await.is_err()).await;
}

#[tokio::test]
async fn a_slow_but_steady_upload_and_download_outlast_the_deadline() {
    let (server, _home) = impatient_server().await;
    let pause = || tokio::time::sleep(Duration::from_millis(200));
    let uploading = async {
        let mut connection = connect(&server, head("PUT", "/v1/documents/leave.md", LEAVE.len())).await;
        for piece in LEAVE.as_bytes().chunks(2) {
            pause().await;
            connection.write_all(piece).await.unwrap();
        }
        until_closed(connection).await
    };
    let downloading = async {
        let mut connection = connect(&server, head("GET", "/v1/documents/large.html?view=original", 0)).await;
        for _ in 0..30 {
            pause().await;
            soon(connection.read_exact(&mut vec![0; LARGE / 40])).await.unwrap();
        }
        until_closed(connection).await
    };
    let (uploaded, downloaded) = tokio::join!(uploading, downloading);
    assert!(uploaded.starts_with("HTTP/1.1 201"), "{uploaded}");
    assert!(downloaded.ends_with("</html>"));
}
