//! Who belongs here, of all whom an identity provider knows.

use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn a_public_issuer_is_refused_unless_something_keeps_strangers_out() {
    let home =
        async |issuer: &str| Home::new().await.with("IBID_ACCESS_ISSUER", issuer).with("IBID_ACCESS_CLIENT_ID", "ibid");
    // Neither command calls the issuer.
    for issuer in [
        "https://accounts.google.com",
        "https://login.microsoftonline.com/common/v2.0",
        "https://login.microsoftonline.com/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0",
        "https://token.actions.githubusercontent.com",
        "https://gitlab.com",
        "https://appleid.apple.com",
    ] {
        let home = home(issuer).await;
        home.run(&["doctor", "settings"]).await.expect(2, &[issuer, "required_groups", "required_claims"]);
        home.run(&["serve", "--listen", "127.0.0.1:0", "--role", "gateway"]).await.expect(2, &["anyone"]);
    }
    for (variable, value, status, said) in [
        ("IBID_ACCESS_WRITE_GROUPS", "editors", 2, "anyone"),
        ("IBID_ACCESS_REQUIRED_CLAIMS", "email_verified=true", 2, "anyone"),
        ("IBID_ACCESS_REQUIRED_CLAIMS", "hd", 2, "hd=example.com"),
        ("IBID_ACCESS_REQUIRED_CLAIMS", "hd=a.example, hd=b.example", 0, "if `hd` has a.example or b.example"),
        ("IBID_ACCESS_REQUIRED_GROUPS", "staff", 0, "if `groups` has staff"),
    ] {
        let home = home("https://accounts.google.com").await.with(variable, value);
        home.run(&["doctor", "access"]).await.expect(status, &[said]);
    }
    home("https://login.example.com").await.run(&["doctor", "access"]).await.expect(0, &["everyone with a token"]);
}

#[tokio::test]
async fn a_token_needs_one_required_group_and_every_required_claim() {
    let provider = Provider::start().await;
    let home = Home::new().await.with("IBID_ACCESS_ISSUER", &provider.issuer).with("IBID_CONFIG", "ibid.toml");
    home.write(
        "ibid.toml",
        "[access]\nclient_id = 'ibid'\nrequired_groups = ['staff', 'guests']\nadmin_groups = ['it']\n\
         [access.required_claims]\nemail = ['ann@a.example', 'bo@a.example']\n'org.ID' = 42\n\
         'https://a.example/isActive' = true\n",
    );
    let server = Server::start(&home, &["--role", "gateway"]).await;
    let status_with = async |changes: Value| {
        let mut claims = json!({
            "groups": ["guests"], "email": "bo@a.example", "org": { "ID": "42" }, "https://a.example/isActive": true,
        });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let (status, reply) = server.user(&provider.token(claims)).get("/v1/documents").await;
        assert!(!reply.to_string().contains("staff"), "a stranger is not told what would do: {reply}");
        status
    };
    assert_eq!(status_with(json!({})).await, 200);
    assert_eq!(status_with(json!({ "org": { "ID": [7, 42] } })).await, 200);
    for changes in [
        json!({ "groups": null }),
        json!({ "groups": ["it", "Staff"] }),
        json!({ "email": "bo@a.example.org" }),
        json!({ "email_verified": false }),
        json!({ "org": null }),
        json!({ "https://a.example/isActive": false }),
    ] {
        assert_eq!(status_with(changes.clone()).await, 403, "{changes}");
    }
    let grant = json!({ "code": "a&b", "code_verifier": "secret", "redirect_uri": "http://localhost/" });
    assert_eq!(server.post("/auth/token", grant).await.1["error"]["code"], "not_a_member");
}
