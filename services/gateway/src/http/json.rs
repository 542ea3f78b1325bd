//! Reading a JSON body without holding up other requests.

use bytes::Bytes;
use ibid_proto::Failure;

/// Up to this size, parsing takes less time than handing it to another thread.
const INLINE_BYTES: usize = 16 << 10;

/// `read` is one of `ibid_structured`'s functions, which bound what a body can cost.
pub(crate) async fn parse_json<T: Send + 'static>(
    body: Bytes,
    read: fn(&[u8]) -> Result<T, ibid_structured::Error>,
) -> Result<T, Failure> {
    let is_small = body.len() <= INLINE_BYTES;
    let parse = move || read(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body));
    let parsed =
        if is_small { parse() } else { tokio::task::spawn_blocking(parse).await.map_err(Failure::internal)? };
    parsed.map_err(|error| {
        let remedy =
            if let ibid_structured::Error::Malformed(_) = error { "; correct it and send it as UTF-8" } else { "" };
        Failure::invalid("invalid_json", format!("the body is not the JSON that this route takes: {error}{remedy}"))
    })
}
