//! `/login` by account.

use std::time::Duration;

use pinfold_test_support::oidc::Oidc;
use pinfold_test_support::{ModelServer, Reply};
use serde_json::json;

use crate::{open, user_of};

#[test]
#[ignore = "needs Node"]
fn login_signs_in_by_the_browser_or_by_a_pasted_address() {
    let oidc = Oidc::start(Duration::from_secs(3_600));
    for is_pasted in [false, true] {
        let server = ModelServer::script([Reply::text("Welcome.")]);
        let (home, mut provider) = (user_of(&server), server.provider());
        provider["signIn"] = json!({
            "authorizeUrl": format!("{}/auth", oidc.url()), "tokenUrl": format!("{}/token", oidc.url()),
            "clientId": Oidc::CLIENT_ID, "scope": "openid",
        });
        home.write(
            "~/.pinfold/models.json",
            json!({"providers": {"test": provider}}).to_string(),
        );
        let terminal = open(&home, &[]);
        terminal.enter("/login test");
        terminal.shows("Sign in with test");
        terminal.send("\r");
        terminal.shows("Approve in your browser");
        let url = terminal.look(|_, effects| effects.clipboard[0].clone());
        if is_pasted {
            terminal.send(&format!("\x1b[200~{}\x1b[201~\r", oidc.approve(&url)));
        } else {
            oidc.sign_in(&url);
        }
        terminal.shows("Signed in with test");
        terminal.hides("Approve in your browser");
        terminal.enter("hello");
        terminal.settles_on("Welcome.");
        let sent = server.server().requests().remove(0);
        let token = sent
            .header("authorization")
            .unwrap()
            .trim_start_matches("Bearer ");
        assert!(oidc.introspect(token).is_some());
    }
}
