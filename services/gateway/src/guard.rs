//! Keeps web pages away from a gateway that has no keys.
//!
//! A page can make a browser call loopback directly, which `Origin` gives away, or through a name of its own that it
//! has pointed there, which `Host` does.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use ibid_proto::{Failure, FailureKind};

use crate::http::Refusal;

pub(crate) async fn local_callers_only(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = request.uri().authority().map(Authority::as_str).or(text(header::HOST));
    if let Err(message) = check(host, text(header::ORIGIN)) {
        return Refusal(Failure::new(FailureKind::Forbidden, "forbidden", message)).into_response();
    }
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert("cross-origin-resource-policy", HeaderValue::from_static("same-origin"));
    response
}

fn check(host: Option<&str>, origin: Option<&str>) -> Result<(), &'static str> {
    if !host.is_none_or(is_loopback) {
        return Err("the Host header does not name this machine; call ibid as localhost or 127.0.0.1");
    }
    if origin.is_some_and(|origin| host.is_none() || origin.strip_prefix("http://") != host) {
        return Err("a web page from another origin may not call ibid; call it from a program instead");
    }
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_loopback_hosts_and_their_own_origin_pass() {
        for (host, origin, passes) in [
            ("127.0.0.1:8700", None, true),
            ("[::1]:8700", None, true),
            ("localhost:8700", Some("http://localhost:8700"), true),
            ("localhost:8700", Some("http://localhost:3000"), false),
            ("localhost:8700", Some("null"), false),
            ("site.example:8700", Some("http://site.example:8700"), false),
            ("127.0.0.1.site.example", None, false),
            ("", None, false),
        ] {
            assert_eq!(super::check(Some(host), origin).is_ok(), passes, "{host} from {origin:?}");
        }
    }
}
