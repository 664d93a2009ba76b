//! Images from the clipboard, each of which a marker stands for in the editor.

use pinfold_ai::Content;

use super::App;
use crate::terminal::clipboard;

fn marker(index: usize) -> String {
    format!("[image #{}]", index + 1)
}

impl App {
    /// Puts the clipboard's image in the editor, or else its text.
    pub(super) fn paste_clipboard(&self) {
        let handle = self.handle.clone();
        tokio::spawn(async move {
            match clipboard::read().await {
                Ok(Content::Text(block)) => handle.post(move |app| app.editor.paste(&block.text)),
                Ok(image) => handle.post(move |app| {
                    app.editor.paste(&marker(app.pasted_images.len()));
                    app.pasted_images.push(image);
                }),
                Err(problem) => handle.screen().fail(problem),
            }
        });
    }

    /// The images whose markers are in `line`, in their order there.
    pub(super) fn images_in(&self, line: &str) -> Vec<Content> {
        let images = self.pasted_images.iter().enumerate();
        let mut found: Vec<_> = images
            .filter_map(|(index, image)| Some((line.find(&marker(index))?, image)))
            .collect();
        found.sort_by_key(|(place, _)| *place);
        found.into_iter().map(|(_, image)| image.clone()).collect()
    }
}
