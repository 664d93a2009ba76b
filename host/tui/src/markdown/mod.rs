//! Lays Markdown out as rows. Text that is still streaming, with an open fence or list, is fine.

mod highlight;
mod table;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Span;

pub use highlight::Highlighter;
use table::Table;

use crate::look::Look;
use crate::text::{self, Row, ansi, span};
use crate::theme::Role;

/// Containers nested deeper than this are not indented further.
const DEEPEST: usize = 8;

/// The rows of `source`, none wider than `width`, with ordinary text in `base`.
pub fn render(source: &str, base: Style, width: usize, look: &Look) -> Vec<Row> {
    let source = pinfold_base::text::printable(source);
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer {
        look,
        width,
        rows: Vec::new(),
        line: Row::new(),
        styles: vec![base],
        margins: Vec::new(),
        lists: Vec::new(),
        links: Vec::new(),
        code: None,
        table: None,
        separate: false,
    };
    Parser::new_ext(&source, options).for_each(|event| writer.event(event));
    writer.end_line();
    writer.rows
}

/// What a quote or a list item puts before each of its rows.
struct Margin {
    next: Span<'static>,
    later: Span<'static>,
}

struct Writer<'a> {
    look: &'a Look,
    width: usize,
    rows: Vec<Row>,
    line: Row,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    /// The language and text of the open code block.
    code: Option<(String, String)>,
    table: Option<Table>,
    /// A blank row is due before the next block.
    separate: bool,
}

impl Writer<'_> {
    fn event(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                match &mut self.code {
                    Some((_, code)) => code.push_str(&ansi::plain(&text)),
                    None => self.write(&text, Style::new()),
                }
            }
            Event::Code(code) => self.write(&code, self.look.fg(Role::MdCode)),
            // People and models mean their line breaks in a chat.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.begin_block();
                self.emit(text::rule(
                    "─",
                    Row::new(),
                    self.room(),
                    self.look.fg(Role::MdHr),
                ));
                self.separate = true;
            }
            Event::TaskListMarker(done) => {
                self.write(
                    if done { "[x] " } else { "[ ] " },
                    self.look.fg(Role::MdListBullet),
                );
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        let look = self.look;
        let mut style = Style::new();
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.begin_block(),
            Tag::Heading { level, .. } => {
                self.begin_block();
                style = look.fg(Role::MdHeading).bold();
                if level == HeadingLevel::H1 {
                    style = style.underlined();
                }
            }
            Tag::BlockQuote(_) => {
                self.begin_block();
                let bar = span("│ ", look.fg(Role::MdQuoteBorder));
                self.margins.push(Margin {
                    next: bar.clone(),
                    later: bar,
                });
                style = look.fg(Role::MdQuote).italic();
            }
            Tag::CodeBlock(kind) => {
                self.begin_block();
                let language = match &kind {
                    CodeBlockKind::Fenced(info) => info.split([' ', ',']).next().unwrap_or(""),
                    CodeBlockKind::Indented => "",
                };
                self.code = Some((language.to_lowercase(), String::new()));
            }
            Tag::List(first) => {
                self.begin_block();
                self.lists.push(first);
            }
            Tag::Item => {
                self.begin_block();
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".into(),
                };
                let later = text::gap(text::width(&marker));
                self.margins.push(Margin {
                    next: span(marker, look.fg(Role::MdListBullet)),
                    later,
                });
            }
            Tag::Table(alignments) => {
                self.begin_block();
                self.table = Some(Table::new(alignments));
            }
            Tag::TableHead | Tag::Strong => style = style.bold(),
            Tag::Emphasis => style = style.italic(),
            Tag::Strikethrough => style = style.crossed_out(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.to_string());
                style = look.fg(Role::MdLink).underlined();
            }
            _ => {}
        }
        self.styles.push(self.style().patch(style));
    }

    fn end(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::BlockQuote(_) => {
                self.end_block();
                self.margins.pop();
            }
            TagEnd::CodeBlock => self.code_block(),
            TagEnd::Item => {
                self.end_line();
                if self
                    .margins
                    .last()
                    .is_some_and(|margin| margin.next != margin.later)
                {
                    self.emit(Row::new());
                }
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.separate |= self.lists.is_empty();
            }
            TagEnd::TableCell => {
                if let Some(table) = &mut self.table {
                    table.push(std::mem::take(&mut self.line));
                }
            }
            TagEnd::Table => {
                let (room, border) = (self.room(), self.look.fg(Role::MdHr));
                let rows = self.table.take().map(|table| table.rows(room, border));
                rows.into_iter().flatten().for_each(|row| self.emit(row));
                self.end_block();
            }
            TagEnd::Link | TagEnd::Image => {
                // The address is always shown, so a link cannot claim to lead elsewhere.
                let address = self.links.pop().unwrap_or_default();
                if self.line.last().is_none_or(|last| last.content != address) {
                    self.write(&format!(" ({address})"), self.look.fg(Role::MdLinkUrl));
                }
            }
            _ => {}
        }
    }

    fn code_block(&mut self) {
        let Some((language, code)) = self.code.take() else {
            return;
        };
        let fence = self.look.fg(Role::MdCodeBlockBorder);
        self.emit(text::clip(
            vec![text::label(&format!("```{language}"), fence)],
            self.room(),
        ));
        // Code has no gutter, so that it copies clean.
        for row in self.look.highlight(&language, &code) {
            text::wrap(row, self.room())
                .into_iter()
                .for_each(|row| self.emit(row));
        }
        self.emit(vec![span("```", fence)]);
        self.end_block();
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, content: &str, style: Style) {
        let style = self.style().patch(style);
        // Entities such as `&#27;` become control characters only after parsing.
        for (index, line) in ansi::plain(content).split('\n').enumerate() {
            if index > 0 && self.table.is_none() {
                self.end_line();
            }
            if !line.is_empty() {
                text::append(&mut self.line, line, style);
            }
        }
    }

    fn room(&self) -> usize {
        let margins = self.margins.iter().take(DEEPEST);
        let used: usize = margins
            .map(|margin| text::width(&margin.later.content))
            .sum();
        self.width.saturating_sub(used)
    }

    fn emit(&mut self, content: Row) {
        let margins = self.margins.iter_mut().take(DEEPEST);
        let prefixes =
            margins.map(|margin| std::mem::replace(&mut margin.next, margin.later.clone()));
        self.rows.push(prefixes.chain(content).collect());
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            let line = std::mem::take(&mut self.line);
            text::wrap(line, self.room())
                .into_iter()
                .for_each(|row| self.emit(row));
        }
    }

    fn begin_block(&mut self) {
        self.end_line();
        if std::mem::take(&mut self.separate) {
            self.emit(Row::new());
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.separate = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(source: &str, width: usize) -> Vec<String> {
        let rows = render(source, Style::new(), width, &Look::for_tests());
        rows.iter()
            .map(|row| text::contents(row).trim_end().to_owned())
            .collect()
    }

    #[test]
    fn lists_and_quotes_hang_their_text() {
        let source = "# Title\n\n1. one two three\n   - inner\n2. [a](b)\n\n> quoted words here";
        let expected = [
            "Title",
            "",
            "1. one two",
            "   three",
            "   • inner",
            "2. a (b)",
            "",
            "│ quoted",
            "│ words here",
        ];
        assert_eq!(drawn(source, 12), expected);
    }

    #[test]
    fn a_table_shrinks_to_fit() {
        let expected = [
            "┌───────┬───┐",
            "│ name  │ n │",
            "├───────┼───┤",
            "│ 你好  │ 1 │",
            "│ world │   │",
            "└───────┴───┘",
        ];
        assert_eq!(
            drawn("| name | n |\n|-|-:|\n| 你好 world | 1 |", 13),
            expected
        );
    }

    #[test]
    fn every_prefix_of_a_stream_fits_and_holds_no_control_characters() {
        let source =
            "- **a** `b`&#27;[2J\n\n```\n\tlong line of code\n```\n|a|b|c|d|\n|-|-|-|-|\n|1|";
        for end in 0..=source.len() {
            for row in drawn(&source[..end], 10) {
                assert!(
                    text::width(&row) <= 10 && !row.contains(char::is_control),
                    "{row:?}"
                );
            }
        }
    }
}
