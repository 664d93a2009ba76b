//! Images that a vendor would refuse, or does.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, RgbImage};
use pinfold_test_support::{Home, ModelServer, Reply, Response, Rpc, assert_has};
use serde_json::{Value, json};

use crate::files::results;

fn encoded(width: u32, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    let image = RgbImage::from_fn(width, 8, |x, y| [x as u8, (x * y) as u8, 0].into());
    image
        .write_to(&mut Cursor::new(&mut bytes), format)
        .unwrap();
    bytes
}

/// The type and width of each image in a request.
fn images_in(request: &Value) -> Vec<(String, u32)> {
    let blocks = request["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|message| message["content"].as_array());
    let urls = blocks
        .flatten()
        .filter_map(|block| block["image_url"]["url"].as_str());
    let describe = |url: &str| {
        let (kind, data) = url["data:image/".len()..].split_once(";base64,").unwrap();
        (
            kind.to_owned(),
            image::load_from_memory(&BASE64_STANDARD.decode(data).unwrap())
                .unwrap()
                .width(),
        )
    };
    urls.map(describe).collect()
}

#[test]
fn a_good_header_with_a_damaged_body_is_a_tool_error() {
    let (home, png) = (Home::new(), encoded(64, ImageFormat::Png));
    let mut flipped = png.clone();
    flipped[60..70].fill(0x55);
    let half = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    // Long enough to be cut in the picture, and not in its headers.
    let jpeg = encoded(1_024, ImageFormat::Jpeg);
    let thumbnail = [0xff, 0xef, 0, 6, 0xff, 0xd8, 0xff, 0xd9];
    let with_thumbnail = [&jpeg[..2], &thumbnail[..], &jpeg[2..]].concat();
    let damaged = [
        flipped,
        half(png),
        half(encoded(64, ImageFormat::WebP)),
        half(encoded(64, ImageFormat::Gif)),
        half(encoded(64, ImageFormat::Jpeg)),
        jpeg[..jpeg.len() - 200].to_vec(),
        with_thumbnail[..with_thumbnail.len() - 200].to_vec(),
    ];
    let calls = damaged.iter().enumerate().map(|(number, bytes)| {
        (
            "read",
            json!({"path": home.write(number.to_string(), bytes)}),
        )
    });
    for told in results(&home, &calls.collect::<Vec<_>>()) {
        assert_has(&told, "this image cannot be read");
    }
}

#[test]
fn images_from_a_client_are_scaled_converted_or_left_out() {
    let (home, server) = (Home::new(), ModelServer::script([Reply::text("seen")]));
    home.use_model(&server);
    let sent = [
        BASE64_STANDARD.encode(encoded(4_000, ImageFormat::Png)),
        BASE64_STANDARD.encode(encoded(10, ImageFormat::Gif)),
        // Phones put a video after the picture.
        BASE64_STANDARD.encode([encoded(20, ImageFormat::Jpeg), b"a video".to_vec()].concat()),
        format!(
            "data:image/png;base64,{}\r\n",
            BASE64_STANDARD.encode(encoded(30, ImageFormat::Png))
        ),
        BASE64_STANDARD.encode(&encoded(40, ImageFormat::Png)[..60]),
        "not base64!".into(),
    ];
    let images = sent.map(|data| json!({"type": "image", "data": data, "mimeType": "image/png"}));
    let mut client = Rpc::start(home.command([""; 0]), []);
    client.data(json!({"type": "prompt", "message": "Look", "images": images}));
    client.next("agent_end");
    let request = &server.requests()[0];
    assert_eq!(
        images_in(request),
        [("png", 2_000), ("png", 10), ("jpeg", 20), ("png", 30)]
            .map(|(kind, width)| (kind.to_owned(), width))
    );
    assert_eq!(
        request.to_string().matches("an image was left out").count(),
        2
    );
    assert_has(&client.transcript(), "use a PNG");
}

#[test]
fn a_session_goes_on_without_the_image_that_a_vendor_refuses() {
    for complaint in [
        "Could not process image",
        "messages.3.content.0.image.source.base64: invalid",
    ] {
        let server = ModelServer::from_fn(move |request| {
            let widths = Vec::from_iter(images_in(request).into_iter().map(|(_, width)| width));
            match widths.contains(&13) {
                true => Reply::Raw(Response::json(
                    400,
                    &json!({"error": {"message": complaint}}),
                )),
                false => Reply::text(format!("I see {widths:?}")),
            }
        });
        let home = Home::new();
        home.use_model(&server);
        home.write("good.png", encoded(5, ImageFormat::Png));
        let bad = BASE64_STANDARD
            .encode(std::fs::read(home.write("bad.png", encoded(13, ImageFormat::Png))).unwrap());
        let say = |words: &[&str]| {
            home.run(["-p", "--session", "./kept.jsonl"].iter().chain(words))
                .success()
        };
        say(&["@good.png", "Look"]).says("I see [5]");
        say(&["@bad.png", "And this"])
            .says("I see [5]")
            .says("refused an image");
        say(&["Go on"]).says("I see [5]");
        assert_eq!(server.requests().len(), 4);
        assert_has(&home.read("kept.jsonl"), &bad);
    }
}

#[test]
fn a_refusal_for_another_reason_costs_no_image() {
    let refusal =
        json!({"error": {"message": "Invalid schema for function 'draw': 'image' is not valid"}});
    let server = ModelServer::script([
        Reply::Raw(Response::json(400, &refusal)),
        Reply::text("seen"),
    ]);
    let home = Home::new();
    home.use_model(&server);
    home.write("good.png", encoded(5, ImageFormat::Png));
    home.run(["-p", "@good.png", "Look"]).failure();
    home.run(["-p", "-c", "Again"]).success();
    assert_eq!(images_in(&server.requests()[1]).len(), 1);
}
