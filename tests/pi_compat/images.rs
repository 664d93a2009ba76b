//! A package's images pass the same door as the user's.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use pinfold_test_support::{Reply, assert_has};
use serde_json::json;

use crate::user::User;

#[test]
fn a_large_image_is_scaled_and_a_damaged_one_is_an_error() {
    let mut png = Vec::new();
    image::RgbImage::new(4_000, 4)
        .write_to(&mut Cursor::new(&mut png), image::ImageFormat::Png)
        .unwrap();
    let user = User::new();
    user.add("it", &crate::user::fixture("images.ts"), &["steer"]);
    let show = |bytes: &[u8]| Reply::call("show", json!({"data": BASE64_STANDARD.encode(bytes)}));
    let (_, server) = user.converse("go", [show(&png), show(&png[..60])]);

    let request = server.requests().pop().unwrap().to_string();
    let widths = request.split("base64,").skip(1).map(|rest| {
        let bytes = BASE64_STANDARD
            .decode(rest.split('"').next().unwrap())
            .unwrap();
        image::load_from_memory(&bytes).unwrap().width()
    });
    assert_eq!(
        Vec::from_iter(widths),
        [2_000, 2_000],
        "the result's and the message's"
    );
    assert_eq!(request.matches("an image was left out").count(), 2);
    assert_has(&server.tool_results()[1], "cannot be read");
}
