//! Waits for whatever happens next, and draws. With nothing going on, no timer runs.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use crossterm::event::Event;
use pinfold_base::text::printable;
use pinfold_session::{AgentSession, SessionEvent};
use rustix::process::{self, Signal};
use tokio::signal::unix::{self, SignalKind, signal};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use crate::Options;
use crate::app::{App, Departure};
use crate::editor::external;
use crate::handle::{Change, Handle};
use crate::terminal::{self, Keyboard, Painter, Takeover};
use crate::theme::{Appearance, Depth};

/// A streaming reply is drawn at most this often. Keys never wait for it.
const FRAME: Duration = Duration::from_millis(25);
/// What Rust exits with after a panic.
const PANIC_CODE: u8 = 101;

struct Sources {
    changes: UnboundedReceiver<Change>,
    events: UnboundedReceiver<SessionEvent>,
    hangup: unix::Signal,
    interrupt: unix::Signal,
    quit: unix::Signal,
    terminate: unix::Signal,
}

/// Runs the application to its end, and closes the session.
pub async fn run(
    handle: Handle,
    changes: UnboundedReceiver<Change>,
    session: AgentSession,
    options: Options,
) -> io::Result<ExitCode> {
    let mut sources = Sources {
        changes,
        events: session.subscribe(),
        hangup: signal(SignalKind::hangup())?,
        interrupt: signal(SignalKind::interrupt())?,
        quit: signal(SignalKind::quit())?,
        terminate: signal(SignalKind::terminate())?,
    };
    let takeover = Takeover::begin()?;
    let depth = Depth::from_environment(session.resources().settings.true_color.value());
    let (appearance, typed) = match depth {
        Depth::None => (Appearance::Dark, String::new()),
        _ => terminal::query_appearance()?,
    };
    let mut app = App::start(handle, session.clone(), appearance, options);
    app.editor.set(&typed);
    let ended = drive(&mut app, &mut sources, takeover, depth).await;
    let farewell = app.into_farewell();
    // With these gone, every open or later question is answered with a refusal.
    drop(sources);
    session.close().await;
    _ = write!(io::stderr(), "{}", printable(&farewell));
    ended
}

async fn drive(
    app: &mut App,
    sources: &mut Sources,
    mut takeover: Takeover,
    depth: Depth,
) -> io::Result<ExitCode> {
    loop {
        let mut keyboard = Keyboard::listen();
        app.show_title();
        app.disarm_prompt();
        let departure =
            interact(app, sources, &mut keyboard, &takeover, Painter::new(depth)).await?;
        if let Departure::Exit(code) = departure {
            return Ok(code.into());
        }
        keyboard.release();
        drop(takeover);
        match departure {
            Departure::Edit(command) => {
                match external::edit(&command, &app.editor.text()).await {
                    Ok(text) => app.editor.set(&text),
                    Err(problem) => app.handle.screen().fail(problem),
                }
                // A Ctrl+C meant for the editor reached us too.
                sources.interrupt = signal(SignalKind::interrupt())?;
            }
            Departure::HandOver(hand_over) => {
                tokio::task::spawn_blocking(|| hand_over.relay()).await??
            }
            _ => process::kill_current_process_group(Signal::TSTP)?,
        }
        takeover = Takeover::begin()?;
    }
}

async fn interact(
    app: &mut App,
    sources: &mut Sources,
    keyboard: &mut Keyboard,
    takeover: &Takeover,
    mut painter: Painter,
) -> io::Result<Departure> {
    let killed = |signal: Signal| Ok(Departure::Exit(128 + signal.as_raw() as u8));
    let mut size = (0, 0);
    let (mut drawn, mut due) = (Instant::now(), Some(Instant::now()));
    loop {
        if let Some(departure) = app.departure.take() {
            return Ok(departure);
        }
        if due.is_some_and(|due| due <= Instant::now()) {
            if keyboard.events.is_empty() {
                app.tick();
            }
            if let Some(departure) = app.departure.take() {
                return Ok(departure);
            }
            // Asked each time, since crossterm can drop a resize that arrives along with a key.
            let window = crossterm::terminal::size()?;
            if std::mem::replace(&mut size, window) != window {
                painter.forget();
            }
            painter.paint(app.frame(size), size.0)?;
            drawn = Instant::now();
            due = app.next_tick();
        }
        let soon = due.map_or(drawn + FRAME, |due| due.min(drawn + FRAME));
        tokio::select! {
            biased;
            () = takeover.lost() => return Ok(Departure::Exit(PANIC_CODE)),
            _ = sources.hangup.recv() => return killed(Signal::HUP),
            _ = sources.interrupt.recv() => return killed(Signal::INT),
            _ = sources.quit.recv() => return killed(Signal::QUIT),
            _ = sources.terminate.recv() => return killed(Signal::TERM),
            event = keyboard.events.recv() => {
                match event.ok_or(io::ErrorKind::UnexpectedEof)? {
                    Event::Resize(..) => painter.forget(),
                    event => app.input(event),
                }
                due = Some(if keyboard.events.is_empty() { drawn } else { Instant::now() + FRAME });
            }
            // Events come first, so that what a command says follows what it did.
            Some(event) = sources.events.recv() => {
                app.event(event);
                due = Some(soon);
            }
            Some(change) = sources.changes.recv() => {
                change(app);
                due = Some(soon);
            }
            () = sleep_until(due.unwrap_or(drawn)), if due.is_some() => {}
        }
    }
}
