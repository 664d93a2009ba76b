//! What keys do, under Pi's action names and with Pi's default keys.

macro_rules! actions {
    ($($action:ident $id:literal $keys:literal $meaning:literal;)*) => {
        /// Something that a key can be bound to.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Action { $($action,)* }

        /// Each action in order, with its name in `keybindings.json`, default keys and meaning.
        pub const ACTIONS: &[(Action, &str, &str, &str)] =
            &[$((Action::$action, $id, $keys, $meaning),)*];
    };
}

actions! {
    Submit "tui.input.submit" "enter" "Send, or steer while the model works";
    FollowUp "app.message.followUp" "alt+enter" "Send once the model has finished";
    Dequeue "app.message.dequeue" "alt+up" "Take queued messages back";
    Interrupt "app.interrupt" "escape" "Abort; twice to open the session tree";
    Clear "app.clear" "ctrl+c" "Clear the editor; twice to quit";
    Exit "app.exit" "ctrl+d" "Quit, if the editor is empty";
    Suspend "app.suspend" "ctrl+z" "Suspend to the shell";
    External "app.editor.external" "ctrl+g" "Write in $VISUAL or $EDITOR";
    Complete "tui.input.tab" "tab" "Complete a command or a path";
    SelectModel "app.model.select" "ctrl+l" "Choose a model";
    NextModel "app.model.cycleForward" "ctrl+p" "Next model";
    PreviousModel "app.model.cycleBackward" "ctrl+shift+p" "Previous model";
    CycleThinking "app.thinking.cycle" "shift+tab" "Next thinking level";
    SaveModel "app.models.save" "ctrl+s" "Make this model and thinking level the default";
    ToggleThinking "app.thinking.toggle" "ctrl+t" "Fold or unfold thinking";
    ExpandTools "app.tools.expand" "ctrl+o" "Fold or unfold tool output";
    Copy "app.message.copy" "ctrl+x" "Copy the last answer";
    PasteImage "app.clipboard.pasteImage" "ctrl+v" "Paste an image, or text, from the clipboard";
    NewSession "app.session.new" "" "Start a new session";
    Tree "app.session.tree" "" "Open the session tree";
    Fork "app.session.fork" "" "Fork the session";
    Resume "app.session.resume" "" "Resume another session";
    PageUp "tui.altScreen.pageUp" "pageUp" "Scroll up a page";
    PageDown "tui.altScreen.pageDown" "pageDown" "Scroll down a page";
    HalfPageUp "tui.altScreen.halfPageUp" "" "Scroll up half a page";
    HalfPageDown "tui.altScreen.halfPageDown" "" "Scroll down half a page";
    LineUp "tui.altScreen.lineUp" "" "Scroll up a line";
    LineDown "tui.altScreen.lineDown" "" "Scroll down a line";
    PreviousPrompt "tui.altScreen.previousPrompt" "ctrl+up ctrl+shift+up" "Scroll to your previous message";
    NextPrompt "tui.altScreen.nextPrompt" "ctrl+down ctrl+shift+down" "Scroll to your next message";
    Top "tui.altScreen.top" "ctrl+home" "Scroll to the start";
    Bottom "tui.altScreen.bottom" "ctrl+end" "Scroll to the end, and follow it";
    Search "tui.altScreen.search" "ctrl+r ctrl+shift+f" "Search the conversation";
    NewLine "tui.input.newLine" "shift+enter ctrl+j" "New line";
    Up "tui.editor.cursorUp" "up" "Up, then back through history";
    Down "tui.editor.cursorDown" "down" "Down, then on through history";
    HistoryPrevious "tui.editor.historyPrevious" "" "Back through history";
    HistoryNext "tui.editor.historyNext" "" "On through history";
    Left "tui.editor.cursorLeft" "left ctrl+b" "Left";
    Right "tui.editor.cursorRight" "right ctrl+f" "Right";
    WordLeft "tui.editor.cursorWordLeft" "alt+left ctrl+left alt+b" "A word left";
    WordRight "tui.editor.cursorWordRight" "alt+right ctrl+right alt+f" "A word right";
    LineStart "tui.editor.cursorLineStart" "home ctrl+a" "Start of the line";
    LineEnd "tui.editor.cursorLineEnd" "end ctrl+e" "End of the line";
    JumpForward "tui.editor.jumpForward" "ctrl+]" "Jump on to a character";
    JumpBackward "tui.editor.jumpBackward" "ctrl+alt+]" "Jump back to a character";
    Backspace "tui.editor.deleteCharBackward" "backspace shift+backspace ctrl+h" "Delete backward";
    Delete "tui.editor.deleteCharForward" "delete shift+delete ctrl+d" "Delete forward";
    KillWordLeft "tui.editor.deleteWordBackward" "ctrl+w alt+backspace" "Cut the word before";
    KillWordRight "tui.editor.deleteWordForward" "alt+d alt+delete" "Cut the word after";
    KillToStart "tui.editor.deleteToLineStart" "ctrl+u" "Cut to the start of the line";
    KillToEnd "tui.editor.deleteToLineEnd" "ctrl+k" "Cut to the end of the line";
    Yank "tui.editor.yank" "ctrl+y" "Paste what was cut";
    YankPop "tui.editor.yankPop" "alt+y" "Paste an earlier cut instead";
    Undo "tui.editor.undo" "ctrl+-" "Undo";
    ListUp "tui.select.up" "up" "In a list: up";
    ListDown "tui.select.down" "down" "In a list: down";
    ListPageUp "tui.select.pageUp" "pageUp" "In a list: up a page";
    ListPageDown "tui.select.pageDown" "pageDown" "In a list: down a page";
    Confirm "tui.select.confirm" "enter" "In a list: choose";
    Cancel "tui.select.cancel" "escape ctrl+c" "In a list: cancel";
}

/// A run of `ACTIONS` that apply in the same place, by its first and last.
pub type Group = (Action, Action);

/// The keys of the application as a whole.
pub const APPLICATION: Group = (Action::Submit, Action::Resume);
/// The keys that move the transcript.
pub const SCROLLING: Group = (Action::PageUp, Action::Search);
/// The keys of a text field.
pub const EDITING: Group = (Action::NewLine, Action::Undo);
/// The keys of a list.
pub const LISTS: Group = (Action::ListUp, Action::Cancel);
