//! Fetches a web page and gives it to the model as Markdown.

use encoding_rs::Encoding;
use htmd::HtmlToMarkdown;
use mime::Mime;
use pinfold_sdk::http::{Request, Response};
use pinfold_sdk::{Registry, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

const MOST_REDIRECTS: usize = 10;
const SKIPPED_TAGS: [&str; 8] = [
    "head", "script", "style", "noscript", "template", "svg", "nav", "iframe",
];

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The address, with https:// or http://.
    url: String,
    /// Give a page's HTML as it is, in place of Markdown.
    #[serde(default)]
    raw: bool,
}

fn activate(host: &mut Registry) {
    host.tool(
        "web_fetch",
        "Fetch a web page as Markdown, or any other text as it is",
        fetch,
    );
}

pinfold_sdk::extension!(activate);

fn fetch(args: Args) -> Result<String> {
    let asked = Url::parse(args.url.trim())
        .map_err(|error| format!("{} is not a URL: {error}", args.url))?;
    let (url, response) = follow_redirects(asked.clone())?;
    if response.status >= 400 {
        return Err(format!("{url} answered with status {}", response.status).into());
    }
    let kind = response
        .header("content-type")
        .unwrap_or("text/plain")
        .to_lowercase();
    if !["text/", "json", "xml", "javascript", "yaml"]
        .iter()
        .any(|text_kind| kind.contains(text_kind))
    {
        return Err(format!("{url} is {kind}, not text").into());
    }
    let body = charset(&kind).decode(&response.bytes()?).0.into_owned();
    let page = if kind.contains("html") && !args.raw {
        to_markdown(&body)?
    } else {
        body
    };
    // The page's relative links start from where it really is.
    Ok(if url == asked {
        page
    } else {
        format!("Redirected to {url}\n\n{page}")
    })
}

fn charset(content_type: &str) -> &'static Encoding {
    let named =
        |kind: Mime| Encoding::for_label(kind.get_param(mime::CHARSET)?.as_str().as_bytes());
    content_type
        .parse()
        .ok()
        .and_then(named)
        .unwrap_or(encoding_rs::UTF_8)
}

/// Each step is a request of its own, so each host is checked against the grants.
fn follow_redirects(mut url: Url) -> Result<(Url, Response)> {
    for _ in 0..=MOST_REDIRECTS {
        let response = Request::get(&url[..url::Position::AfterQuery])
            .header(
                "accept",
                "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5",
            )
            .header("user-agent", "pinfold-web-fetch/1.0")
            .send()?;
        match response
            .header("location")
            .filter(|_| (300..400).contains(&response.status))
        {
            Some(location) => url = url.join(location)?,
            None => return Ok((url, response)),
        }
    }
    Err(format!("gave up after {MOST_REDIRECTS} redirects, at {url}").into())
}

fn to_markdown(html: &str) -> Result<String> {
    Ok(HtmlToMarkdown::builder()
        .skip_tags(SKIPPED_TAGS.into())
        .build()
        .convert(html)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_keeps_its_text_and_links_and_loses_its_scripts() {
        let html = "<title>t</title><script>run()</script><h1>Fish &amp; chips</h1><p>See <a href=/menu>this</a>.";
        assert_eq!(
            to_markdown(html).unwrap(),
            "# Fish \\& chips\n\nSee [this](/menu)."
        );
    }
}
