//! `--rpc-fd`: a second front end, on a socket that Pinfold was started with.
//!
//! Nothing listens anywhere, so no command or package can come in and answer its own prompts.

use std::io::{BufRead, BufReader};
use std::net::Shutdown;
use std::os::fd::{BorrowedFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

use pinfold_base::Problem;
use pinfold_session::AgentSession;
use rustix::io::{FdFlags, fcntl_getfd, fcntl_setfd};

use super::server::{Role, Server};
use crate::Outcome;
use crate::agent::records::Records;

/// Any kind of stream socket is read and written alike.
pub struct Connection(UnixStream);

impl Connection {
    /// Call it before any program is started, which would inherit the socket.
    #[expect(unsafe_code, reason = "a descriptor is known only by its number")]
    pub fn inherit(number: RawFd) -> Result<Self, Problem> {
        // SAFETY: the number is not negative, and both calls fail harmlessly if it is not open.
        let descriptor = unsafe { BorrowedFd::borrow_raw(number.max(0)) };
        // All that Pinfold opens itself closes on `exec`, so one that does not is the caller's.
        let is_inherited = number > 2 && fcntl_getfd(descriptor) == Ok(FdFlags::empty());
        let kind = is_inherited.then(|| rustix::net::sockopt::socket_type(descriptor));
        if kind != Some(Ok(rustix::net::SocketType::STREAM)) {
            return Err(Problem::new(
                format!("`--rpc-fd {number}` is no stream socket that Pinfold was started with"),
                "pass one end of a socket pair as descriptor 3 or higher",
            ));
        }
        fcntl_setfd(descriptor, FdFlags::CLOEXEC).map_err(Problem::plain)?;
        // SAFETY: nothing else in this process knows of the descriptor.
        let socket = unsafe { UnixStream::from_raw_fd(number) };
        socket.set_nonblocking(false).map_err(Problem::plain)?;
        Ok(Self(socket))
    }

    /// The client joins with its first byte.
    async fn serve(&self, session: &AgentSession) -> Option<()> {
        let (input, output) = (self.0.try_clone().ok()?, self.0.try_clone().ok()?);
        let joined = tokio::task::spawn_blocking(move || {
            let mut input = BufReader::new(input);
            let has_spoken = input.fill_buf().is_ok_and(|bytes| !bytes.is_empty());
            has_spoken.then_some(input)
        });
        let input = joined.await.ok()??;
        let records = Records::writing(output, false);
        Server::new(session, &records, Role::Joiner)
            .serve(input)
            .await;
        records.drain().await;
        Some(())
    }
}

/// Runs the first front end, and serves the second for as long as both are there.
pub async fn with(
    second: Option<Connection>,
    session: &AgentSession,
    first: impl Future<Output = Outcome>,
) -> Outcome {
    let serving = async {
        if let Some(connection) = second {
            connection.serve(session).await;
            let _ = connection.0.shutdown(Shutdown::Both);
        }
        std::future::pending().await
    };
    tokio::select! {
        biased;
        outcome = first => outcome,
        never = serving => never,
    }
}
