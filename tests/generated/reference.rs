//! The manual's two reference pages.

use pinfold_interface::events::Rule;

use crate::NOTE;
use crate::interface::{Field, Interface, Shape, Type};

const REQUESTS: &str = "\
`host.request(method, parameters)` waits for a result; `host.start` gives a `pending` that yields updates first, and takes
input. The typed functions of `wit/` are shorthand for these methods, under the same gates. The SDKs have
[a type for each](languages.md#requests-and-events), and [the schema](../schemas/extension-interface.json) has them all.
Parameters are a JSON object, and `?` marks an optional one.";

const EVENTS: &str = "\
A hook on one of these gets its payload as JSON, with the event's name in `type`, and may give the answer shown. Names and shapes are
Pi's. `?` marks a field that may be absent. The three hooks around a tool call are in [Extensions](extensions.md#around-a-tool-call).";

/// A page that is being written, and the types that it has named.
struct Page<'a> {
    interface: &'a Interface,
    text: String,
    group: &'static str,
    named: Vec<String>,
}

pub fn requests(interface: &Interface) -> String {
    let mut page = Page::new(interface, "Requests", REQUESTS);
    for request in &interface.requests {
        let mut does = interface.named(&request.parameters).doc.clone();
        for (verb, kind) in [("Yields", &request.update), ("Takes", &request.input)] {
            does.extend(
                kind.as_ref()
                    .map(|kind| format!(" {verb} {}.", page.kind(kind))),
            );
        }
        let cells = [
            does,
            page.fields(interface.named(&request.parameters).fields()),
            page.kind(&request.result),
            request.needs.clone().unwrap_or_default(),
        ];
        page.row(
            request.group,
            "Method | Does | Parameters | Result | Needs",
            request.name,
            cells,
        );
    }
    page.finish()
}

pub fn events(interface: &Interface) -> String {
    let mut page = Page::new(interface, "Events", EVENTS);
    for event in &interface.events {
        let payload = interface.named(&event.payload);
        let needs = match event.rule {
            Rule::Outline(shown) => {
                let hidden = payload
                    .fields()
                    .iter()
                    .filter(|one| !shown.contains(&&*one.name));
                let hidden = Vec::from_iter(hidden.map(|one| format!("`{}`", one.name))).join(", ");
                (!hidden.is_empty()).then(|| format!("`conversation`, only for {hidden}"))
            }
            rule => rule.describe().map(str::to_owned),
        };
        let answer = event.answer.as_ref().map(|answer| page.kind(answer));
        let cells = [
            payload.doc.clone(),
            page.fields(payload.fields()),
            answer.unwrap_or_default(),
            needs.unwrap_or_default(),
        ];
        page.row(
            event.group,
            "Event | When | Payload | Answer | Needs",
            event.name,
            cells,
        );
    }
    page.finish()
}

impl<'a> Page<'a> {
    fn new(interface: &'a Interface, title: &str, opening: &str) -> Self {
        let text = format!("# {title}\n\n<!-- {NOTE} -->\n\n{opening}\n");
        Self {
            interface,
            text,
            group: "",
            named: Vec::new(),
        }
    }

    fn row<const N: usize>(
        &mut self,
        group: &'static str,
        heads: &str,
        name: &str,
        cells: [String; N],
    ) {
        if std::mem::replace(&mut self.group, group) != group {
            self.text += &format!("\n## {group}\n\n| {heads} |\n|{}\n", "---|".repeat(N + 1));
        }
        self.text += &format!("| `{name}` | {} |\n", cells.join(" | "));
    }

    fn fields(&mut self, fields: &[Field]) -> String {
        let lines = fields.iter().map(|field| {
            let mark = if field.is_required { "" } else { "?" };
            let kind = match &field.kind {
                Type::Nullable(some) if !field.is_required => self.kind(some),
                kind => self.kind(kind),
            };
            let line = format!("`{}{mark}`: {kind}. {}", field.name, field.doc);
            line.trim_end_matches(['.', ' ']).to_owned()
        });
        Vec::from_iter(lines).join("<br>")
    }

    fn kind(&mut self, given: &Type) -> String {
        match given {
            Type::Any => "JSON".into(),
            Type::Null => String::new(),
            Type::Bool => "boolean".into(),
            Type::Integer { .. } | Type::Number => "number".into(),
            Type::Text => "text".into(),
            Type::List(item) => format!("list of {}", self.kind(item)),
            Type::Map(value) => format!("object of {}", self.kind(value)),
            Type::Nullable(some) => format!("{} or null", self.kind(some)),
            Type::Named(name) => match &self.interface.named(name).shape {
                Shape::Choice(words) => format!("`{}`", words.join("`, `")),
                Shape::Either(kinds) => {
                    Vec::from_iter(kinds.iter().map(|one| self.kind(one))).join(" or ")
                }
                Shape::Object(_) | Shape::Opaque => {
                    self.named
                        .extend((!self.named.contains(name)).then(|| name.clone()));
                    format!("[{name}](#types)")
                }
            },
        }
    }

    fn finish(mut self) -> String {
        // The list grows as its own types name others.
        let mut index = 0;
        while let Some(name) = self.named.get(index).cloned() {
            let named = self.interface.named(&name);
            let cells = [named.doc.clone(), self.fields(named.fields())];
            self.row("Types", "Type | Is | Fields", &name, cells);
            index += 1;
        }
        self.text
    }
}
