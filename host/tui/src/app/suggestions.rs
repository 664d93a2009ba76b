//! Completions that pass between packages and the screen: theirs in our editor, and ours in theirs.

use crossterm::event::KeyEvent;
use pinfold_base::text::printable;
use pinfold_extensions::surface::{CompleteEditor, Sight, Suggested, Suggestions};

use pinfold_session::commands::completion as files;

use super::App;
use crate::completion::{Query, Subject};
use crate::keys::{self, Action};
use crate::list::{Item, List, rank};

/// A package's suggestions for the text that was before the cursor.
pub struct PackageMenu {
    before: String,
    found: Suggestions,
    pub list: List,
}

impl App {
    /// Asks the packages about the text before the cursor. Their menu takes the place of ours.
    pub(super) fn ask_for_suggestions(&mut self, forced: bool) {
        let (extensions, screen) = (self.session.extensions(), self.handle.clone());
        let before = self.editor.before_cursor().to_owned();
        if before.is_empty() || !extensions.wants("complete_editor") {
            return self.package_menu = None;
        }
        tokio::spawn(async move {
            let found = extensions
                .complete_editor(CompleteEditor {
                    before: before.clone(),
                    forced,
                })
                .await;
            screen.post(move |app| {
                if app.editor.before_cursor() == before {
                    app.package_menu = found.map(|found| {
                        let item = |one: &Suggested| Item::new(&one.label, one.description.clone());
                        let list = List::new(found.items.iter().map(item).collect(), 0);
                        PackageMenu {
                            before,
                            found,
                            list,
                        }
                    });
                }
            });
        });
    }

    /// Gives a key to that menu, and returns whether it is used up. A choice is only filled in, never sent.
    pub(super) fn package_menu_key(&mut self, key: KeyEvent, action: Option<Action>) -> bool {
        let before = self.editor.before_cursor();
        self.package_menu.take_if(|menu| menu.before != before);
        let Some(menu) = &mut self.package_menu else {
            return false;
        };
        match (self.look.bindings.find(key, keys::LISTS), action) {
            (_, Some(Action::Complete)) | (Some(Action::Confirm), _) => {
                if let Some((index, _)) = menu.list.selected() {
                    let (end, value) =
                        (menu.before.len(), printable(&menu.found.items[index].value));
                    self.editor
                        .replace(end - menu.found.prefix.len()..end, &value);
                }
            }
            (_, Some(Action::Clear)) | (None, _) => return false,
            (Some(Action::Cancel), _) => {}
            (Some(step), _) => {
                menu.list.step(step);
                return true;
            }
        }
        self.package_menu = None;
        self.completer.close();
        true
    }

    /// Our own suggestions. Of paths, a package gets only those in the workspace.
    pub fn own_suggestions(
        &self,
        before: String,
        is_forced: bool,
        sight: Sight,
    ) -> impl Future<Output = Option<Suggestions>> + use<> {
        let (commands, workspace) = (self.commands.clone(), self.session.dirs().workspace);
        async move {
            let query = Query::at(&before, is_forced)?;
            let mut items = match &query.subject {
                Subject::Command => commands.list(),
                Subject::Argument(name) if sight.hidden_commands.contains(name) => return None,
                Subject::Argument(name) => {
                    let mut items = commands.arguments(name, &query.typed).await;
                    if name == "settings" {
                        // These are the values, of which some hold passwords.
                        items.iter_mut().for_each(|item| item.detail.clear());
                    }
                    items
                }
                _ if !sight.sees_paths => return None,
                _ => {
                    let typed = query.typed.clone();
                    let search = move || files::search(&files::index(&workspace), &typed);
                    let paths = tokio::task::spawn_blocking(search).await.ok()?;
                    paths.into_iter().map(|path| Item::new(path, "")).collect()
                }
            };
            let ranked = rank(&query.typed, items.iter().map(|item| item.label.as_str()));
            items = ranked
                .into_iter()
                .map(|index| items[index].clone())
                .collect();
            items.sort_by_key(|item| item.label != query.typed);
            let suggested = |item: Item| Suggested {
                value: query.insertion(&item.label),
                description: item.detail,
                label: item.label,
            };
            Some(Suggestions {
                prefix: before[query.start..].into(),
                items: items.into_iter().map(suggested).collect(),
            })
        }
    }
}
