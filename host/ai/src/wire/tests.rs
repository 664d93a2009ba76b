use std::sync::Arc;

use bytes::Bytes;
use futures::StreamExt;
use pinfold_test_support::vendors::Vendor;
use serde_json::Value;

use super::body::Encoder;
use super::draft::Draft;
use super::transport::event_frames;
use crate::{Context, Message, Model, Options, Request, StopReason, api};

fn request(vendor: Vendor, messages: Vec<Arc<Message>>) -> Request {
    let model = Model {
        api: vendor.api().into(),
        ..Model::default()
    };
    Request {
        model: model.into(),
        context: Context {
            messages: messages.into(),
            ..Context::default()
        },
        options: Options::default(),
    }
}

fn decode(vendor: Vendor, stream: &[u8]) -> Message {
    let chunks = stream
        .chunks(61)
        .map(|chunk| Ok(Bytes::copy_from_slice(chunk)));
    let frames = event_frames(futures::stream::iter(chunks.collect::<Vec<_>>()).boxed());
    let mut decoder = api::protocol(vendor.api()).unwrap().decoder();
    let mut draft = Draft::new(&request(vendor, Vec::new()));
    let read = futures::executor::block_on_stream(frames)
        .try_for_each(|frame| decoder.frame(&frame?, &mut draft).map(drop));
    decoder.end(&mut draft);
    match read {
        Ok(()) => draft.finish(),
        Err(failure) => draft.fail(StopReason::Error, failure),
    }
    Message::Assistant(draft.events.pop_back().unwrap().into_message().unwrap())
}

/// Whatever a server sends, the reply can be stored, read back, and sent on to any vendor.
#[test]
fn fuzz_streams() {
    let seeds = Vendor::ALL.map(|vendor| {
        let events = vendor
            .sample_frames()
            .into_iter()
            .map(|frame| format!("data: {frame}\n\n"));
        format!("{}{}", char::from(vendor as u8), events.collect::<String>())
    });
    pinfold_test_support::fuzz(&seeds, |input| {
        let Some((choice, stream)) = input.split_first() else {
            return;
        };
        let reply = decode(
            Vendor::ALL[usize::from(*choice) % Vendor::ALL.len()],
            stream,
        );
        let stored: Message = serde_json::from_slice(&serde_json::to_vec(&reply).unwrap()).unwrap();
        assert_eq!(
            stored.as_assistant().unwrap().text(),
            reply.as_assistant().unwrap().text()
        );
        let messages = vec![Arc::new(Message::user("Go")), Arc::new(stored)];
        for vendor in Vendor::ALL {
            let protocol = api::protocol(vendor.api()).unwrap();
            let body = Encoder::default().encode(protocol, &request(vendor, messages.clone()));
            assert!(serde_json::from_slice::<Value>(&body).unwrap().is_object());
        }
    });
}
