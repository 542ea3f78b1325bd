//! Calling a server with a key or a token.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::Server;

/// For `IBID_ACCESS_ADMIN_KEY`.
pub const ADMIN_KEY: &str = "an-admin-key-for-the-tests-only";

pub struct User<'a> {
    server: &'a Server,
    pub key: String,
}

impl Server {
    pub fn user(&self, key: &str) -> User<'_> {
        User { server: self, key: key.to_owned() }
    }
}

impl<'a> User<'a> {
    /// Has this admin make a key.
    pub async fn add_user(&self, name: &str, groups: &[&str], right: &str) -> User<'a> {
        let (status, made) = self.post("/v1/keys", json!({ "user": name, "groups": groups, "right": right })).await;
        assert_eq!(status, 201, "{made}");
        self.server.user(made["key"].as_str().unwrap())
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.server.request(method, path).bearer_auth(&self.key)
    }

    pub async fn get(&self, path: &str) -> (u16, Value) {
        Server::send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        Server::send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> u16 {
        Server::send(self.request(Method::DELETE, path)).await.0
    }

    pub async fn upload(&self, name_and_query: &str, text: &str) -> (u16, Value) {
        Server::send(self.request(Method::PUT, &format!("/v1/documents/{name_and_query}")).body(text.to_owned())).await
    }

    pub async fn ask_in(&self, conversation: &str, text: &str) -> Value {
        let (status, reply) = self.post("/v1/ask", json!({ "text": text, "conversation": conversation })).await;
        assert_eq!(status, 200, "{reply}");
        reply
    }

    pub fn grpc<T>(&self, message: T) -> tonic::Request<T> {
        let mut request = tonic::Request::new(message);
        request.metadata_mut().insert("authorization", format!("Bearer {}", self.key).parse().unwrap());
        request
    }
}
