//! Keeps the completion menu in step with the editor.

use std::sync::Arc;

use crossterm::event::KeyEvent;
use pinfold_session::commands::completion as files;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use super::App;
use crate::completion::{Menu, Query, Subject};
use crate::keys::{self, Action};
use crate::list::{Item, List, rank};

/// The menu, and what it is waiting for.
#[derive(Default)]
pub struct Completer {
    pub menu: Option<Menu>,
    /// The latest query. Answers to any other are dropped.
    wanted: Option<Query>,
    /// The workspace's files, listed anew for each mention.
    index: Arc<OnceCell<Vec<String>>>,
}

impl Completer {
    /// Closes the menu.
    pub fn close(&mut self) {
        *self = Self::default();
    }
}

impl App {
    /// Looks for completions of the word at the cursor. With `asked`, a lone one is taken.
    pub(super) fn complete(&mut self, asked: bool) {
        let on_paths = self
            .completer
            .wanted
            .as_ref()
            .is_some_and(|query| query.subject == Subject::Path);
        let query = Query::at(self.editor.before_cursor(), asked || on_paths);
        let Some(query) = query.filter(|query| asked || !on_paths || !query.typed.is_empty())
        else {
            return self.completer.close();
        };
        // A menu stays up until its successor is ready, but only for the same kind of word.
        self.completer
            .menu
            .take_if(|menu| menu.query.subject != query.subject);
        self.completer.wanted = Some(query.clone());
        if query.subject == Subject::Command {
            let items = narrowed(self.commands.list(), &query.typed);
            return self.offer(query, items, asked);
        }
        let (commands, screen) = (self.commands.clone(), self.handle.clone());
        let (dirs, index) = (self.session.dirs(), self.completer.index.clone());
        tokio::spawn(async move {
            let items = match &query.subject {
                Subject::Argument(name) => {
                    narrowed(commands.arguments(name, &query.typed).await, &query.typed)
                }
                _ => paths(query.clone(), dirs.workspace.clone(), index).await,
            };
            screen.post(move |app| app.offer(query, items, asked));
        });
    }

    fn offer(&mut self, query: Query, items: Vec<Item>, asked: bool) {
        if self.completer.wanted.as_ref() != Some(&query) {
            return;
        }
        let lone = asked && items.len() == 1;
        self.completer.menu = (!items.is_empty()).then(|| Menu {
            query,
            list: List::new(items, 0),
            moved: false,
        });
        if lone {
            self.accept();
        }
    }

    /// Puts the selected choice into the editor.
    fn accept(&mut self) {
        let Some(Menu { query, list, .. }) = self.completer.menu.take() else {
            return;
        };
        // The menu may be a key behind the editor.
        let current = Query::at(self.editor.before_cursor(), query.subject == Subject::Path);
        let current = current.filter(|current| current.subject == query.subject);
        if let Some((query, (_, choice))) = current.zip(list.selected()) {
            let cursor = self.editor.before_cursor().len();
            self.editor
                .replace(query.start..cursor, &query.insertion(&choice.label));
            if !matches!(query.subject, Subject::Argument(_)) {
                self.complete(false);
            }
        }
    }

    /// Gives a key to the menu, and returns whether it is used up.
    pub(super) fn menu_key(&mut self, key: KeyEvent, action: Option<Action>) -> bool {
        let Some(menu) = &mut self.completer.menu else {
            return false;
        };
        match (self.look.bindings.find(key, keys::LISTS), action) {
            (_, Some(Action::Complete)) => self.accept(),
            (_, Some(Action::Clear)) | (None, _) => return false,
            (Some(Action::Cancel), _) => {
                self.completer.close();
                self.last_key = None;
            }
            (Some(Action::Confirm), _) => {
                let typed = self
                    .completer
                    .wanted
                    .as_ref()
                    .map_or("", |query| &query.typed);
                let whole = menu
                    .list
                    .selected()
                    .is_some_and(|(_, choice)| choice.label == typed);
                let begun = menu
                    .list
                    .selected()
                    .is_some_and(|(_, choice)| choice.label.starts_with(typed));
                let (accept, submit) = match menu.query.subject {
                    // What was typed in full is sent as it is.
                    _ if whole => (false, true),
                    // A loose match is only filled in, so that a slip runs nothing unmeant.
                    Subject::Command => (true, begun || menu.moved),
                    Subject::Argument(_) => (menu.moved, true),
                    Subject::Mention | Subject::Path if typed != menu.query.typed => (false, true),
                    Subject::Mention | Subject::Path => (true, false),
                };
                if accept {
                    self.accept();
                }
                return !submit;
            }
            (Some(step), _) => {
                menu.list.step(step);
                menu.moved = true;
            }
        }
        true
    }
}

/// The items that match, with an exact one first.
fn narrowed(items: Vec<Item>, typed: &str) -> Vec<Item> {
    let ranked = rank(typed, items.iter().map(|item| item.label.as_str()));
    let mut items: Vec<_> = ranked
        .into_iter()
        .map(|index| items[index].clone())
        .collect();
    items.sort_by_key(|item| item.label != typed);
    items
}

async fn paths(
    query: Query,
    workspace: std::path::PathBuf,
    index: Arc<OnceCell<Vec<String>>>,
) -> Vec<Item> {
    let outside = ["/", "~/", "./", "../"]
        .iter()
        .any(|start| query.typed.starts_with(start));
    let found = if query.subject == Subject::Path || outside {
        spawn_blocking(move || files::starting_with(&query.typed, &workspace)).await
    } else {
        index
            .get_or_init(async || {
                spawn_blocking(move || files::index(&workspace))
                    .await
                    .unwrap_or_default()
            })
            .await;
        spawn_blocking(move || files::search(index.get().map_or(&[], Vec::as_slice), &query.typed))
            .await
    };
    found
        .unwrap_or_default()
        .into_iter()
        .map(|path| Item::new(path, ""))
        .collect()
}
