//! A package's program on the user's terminal.
//!
//! It gets a pseudo-terminal, so that nothing it leaves behind can read the user's keys afterwards.

use std::io;
use std::os::fd::OwnedFd;

use pinfold_interface::requests::process::{Ending, Invocation};
use pinfold_sandbox::wit::Error;
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::sync::CancellationToken;

use super::process::{finish, start_on};
use super::{Answer, Exchange, slot};

/// Our end, and the program's.
fn pseudo_terminal(size: Winsize) -> io::Result<(OwnedFd, OwnedFd)> {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    tcsetwinsize(&theirs, size)?;
    Ok((ours, theirs))
}

/// Our ways in and out of a terminal that nobody sees, and the program's end.
pub(super) fn hidden_terminal(columns: u16, rows: u16) -> io::Result<(Sender, Receiver, OwnedFd)> {
    let (ours, theirs) = pseudo_terminal(Winsize {
        ws_row: rows,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    })?;
    rustix::io::ioctl_fionbio(&ours, true)?;
    let input = Sender::from_owned_fd_unchecked(ours.try_clone()?)?;
    Ok((input, Receiver::from_owned_fd_unchecked(ours)?, theirs))
}

pub(super) async fn run(exchange: Exchange, mut invocation: Invocation) -> Answer<Ending> {
    let (account, surface) = (&exchange.account, exchange.surface()?);
    let (_slot, _open) = (slot(account)?, account.screen.dialog.lock().await);
    let terminal = rustix::termios::tcgetwinsize(io::stdout())
        .map_err(Into::into)
        .and_then(pseudo_terminal);
    let (ours, theirs) = terminal.map_err(|error| Error::Failed(error.to_string()))?;
    let kind = std::env::var("TERM")
        .ok()
        .map(|kind| ("TERM".to_owned(), kind));
    invocation.environment.get_or_insert_default().extend(kind);
    let child = start_on(Some(theirs), &invocation, account).await?;
    let (name, ended) = (account.name(), CancellationToken::new());
    let _end = ended.clone().drop_guard();
    let relay = async {
        surface
            .hand_over(&name, &invocation.program, ours, ended.clone())
            .await;
        child.kill();
    };
    let running = async {
        let ending = finish(&invocation, &child, account).await;
        ended.cancel();
        ending
    };
    Ok(tokio::join!(running, relay).0)
}
