//! Untrusted text as HTML that can neither run nor fetch anything.

use pinfold_ai::Content;
use pinfold_base::text::escape_markup;
use pulldown_cmark::{CowStr, Event, Options, Parser, Tag, TagEnd, html};

/// Markdown, with its own HTML shown as text, its images as links, and only web and mail links live.
pub(super) fn markdown(text: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let events = Parser::new_ext(text, options).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(
            Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            }
            | Tag::Image {
                link_type,
                dest_url,
                title,
                id,
            },
        ) => {
            let live = ["https://", "http://", "mailto:"]
                .iter()
                .any(|scheme| dest_url.starts_with(scheme));
            let dest_url = if live {
                dest_url
            } else {
                CowStr::Borrowed("#")
            };
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        event => event,
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

/// A program's output, with control characters spelled out.
pub(super) fn preformatted(text: &str) -> String {
    format!(
        "<pre>{}</pre>",
        escape_markup(&pinfold_base::text::printable(text))
    )
}

/// A diff, with its added and removed lines marked.
pub(super) fn diff(text: &str) -> String {
    let lines = text.lines().map(|line| match line.as_bytes().first() {
        Some(b'+') => format!("<ins>{}</ins>\n", escape_markup(line)),
        Some(b'-') => format!("<del>{}</del>\n", escape_markup(line)),
        _ => escape_markup(line) + "\n",
    });
    format!("<pre>{}</pre>", lines.collect::<String>())
}

/// Text and images; `text` says how the text is shown.
pub(super) fn blocks(blocks: &[Content], text: fn(&str) -> String) -> String {
    let blocks = blocks.iter().map(|block| match block {
        Content::Text(block) => text(&block.text),
        Content::Image(image) => {
            format!(
                r#"<img alt="an image" src="data:{};base64,{}">"#,
                escape_markup(&image.mime_type),
                escape_markup(&image.data)
            )
        }
        _ => String::new(),
    });
    blocks.collect()
}

/// Something folded away. Both `title` and `body` are HTML.
pub(super) fn fold(class: &str, title: &str, body: &str) -> String {
    format!("<details class=\"{class}\"><summary>{title}</summary>{body}</details>\n")
}
