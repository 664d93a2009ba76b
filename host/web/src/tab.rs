//! One open page: a front end of the session, on a socket.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message as Frame, WebSocket};
use pinfold_agent::{AgentEvent, ToolResult};
use pinfold_base::Problem;
use pinfold_session::SessionEvent;
use pinfold_session::commands::Output;
use pinfold_session::front::{FrontEvent, Seat, Snapshot};
use pinfold_session::timeline::{Step, StepKind};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use crate::acts::shortened;
use crate::calls::Caller;
use crate::conversation::{self, Shown};
use crate::hub::Hub;
use crate::protocol::{Request, Update};

/// A page that takes nothing for this long is dropped, and starts afresh when it wakes.
const PATIENCE: Duration = Duration::from_secs(30);
/// The timeline can change thousands of times a second.
const PAUSE_BETWEEN_STEPS: Duration = Duration::from_millis(100);

pub(crate) async fn serve(hub: Arc<Hub>, mut socket: WebSocket) {
    let mut attachment = hub.session.attach();
    let (seat, (replier, mut replies)) = (attachment.seat(), mpsc::unbounded_channel());
    let (mut board, mut steps) = (hub.board.subscribe(), hub.options.timeline.changes());
    let (mut shown, mut revision, mut next_steps) = (Shown::default(), 0, Instant::now());
    let mut updates = greeting(&hub, &attachment.snapshot);
    updates.push(Update::Board {
        board: board.borrow_and_update().clone(),
    });
    steps.mark_changed();
    let (mut ended, mut is_stale) = (pin!(hub.ended.cancelled()), true);
    loop {
        // Not every entry has an event, so the tree itself says what is new.
        if std::mem::take(&mut is_stale) {
            updates.extend(shown.catch_up(&hub.session));
            updates.push(Update::Status {
                status: conversation::status(&hub.session),
            });
        }
        if !updates.is_empty()
            && send(&mut socket, std::mem::take(&mut updates))
                .await
                .is_none()
        {
            return;
        }
        tokio::select! {
            () = &mut ended => {
                seat.stop_answering();
                send(&mut socket, vec![Update::Ended]).await;
                return;
            }
            frame = socket.recv() => match frame {
                Some(Ok(Frame::Text(text))) => match serde_json::from_str(&text) {
                    Ok(request) => begin(&hub, &seat, request, &replier),
                    Err(_) => return,
                },
                Some(Ok(Frame::Ping(_) | Frame::Pong(_))) => {}
                _ => return,
            },
            Some(first) = attachment.events.recv() => {
                let waiting = std::iter::from_fn(|| attachment.events.try_recv().ok());
                for event in [first].into_iter().chain(waiting) {
                    let update = translate(&hub, event);
                    is_stale |= !matches!(update, Some(Update::ReplyStep { .. } | Update::Call { .. } | Update::ShellOutput { .. }));
                    updates.extend(update);
                }
            }
            Some(reply) = replies.recv() => updates.push(reply),
            Ok(()) = board.changed() => {
                updates.push(Update::Board { board: board.borrow_and_update().clone() });
                is_stale = true;
            }
            Ok(()) = async { sleep_until(next_steps).await; steps.changed().await } => {
                updates.push(Update::Steps { steps: steps_since(&hub, &mut revision) });
                next_steps = Instant::now() + PAUSE_BETWEEN_STEPS;
            }
        }
    }
}

fn steps_since(hub: &Hub, revision: &mut u64) -> Vec<Step> {
    let (mut steps, dirs) = (hub.options.timeline.since(revision), hub.session.dirs());
    for step in &mut steps {
        if step.kind == StepKind::Decision {
            step.title = shortened(&step.title, &dirs);
        }
    }
    steps
}

async fn send(socket: &mut WebSocket, updates: Vec<Update>) -> Option<()> {
    let text = serde_json::to_string(&updates).ok()?;
    timeout(PATIENCE, socket.send(Frame::text(text)))
        .await
        .ok()?
        .ok()
}

/// Each call runs by itself, so that it can wait for an answer, and goes on if the tab closes.
fn begin(
    hub: &Arc<Hub>,
    seat: &Seat,
    Request { id, call }: Request,
    replier: &mpsc::UnboundedSender<Update>,
) {
    let (caller, replier) = (Caller::new(hub.clone(), seat.clone()), replier.clone());
    tokio::spawn(async move {
        let outcome = match serde_json::from_value(call) {
            Ok(call) => caller.run(call).await,
            Err(error) => Err(Problem::plain(format!("the call is not valid: {error}"))),
        };
        replier
            .send(match outcome {
                Ok(reply) => Update::Replied { id, reply },
                Err(Problem { message, hint }) => Update::Failed { id, message, hint },
            })
            .is_ok()
    });
}

/// What was under way when the tab came.
fn greeting(hub: &Hub, snapshot: &Snapshot) -> Vec<Update> {
    let mut updates = vec![
        Update::Reply {
            message: snapshot.reply.clone().map(Arc::new),
        },
        Update::Queued {
            queued: snapshot.queued.clone(),
        },
    ];
    updates.extend(snapshot.running_calls.iter().map(|id| {
        let result = hub.outputs.lock().get(id).cloned().unwrap_or_default();
        Update::Call {
            id: id.clone(),
            result,
            is_running: true,
        }
    }));
    updates.extend((snapshot.questions.iter().cloned()).map(|question| Update::Asked { question }));
    updates.extend(
        (snapshot.decorations.iter().cloned()).map(|decoration| Update::Decorated { decoration }),
    );
    updates
}

/// None for what the board, the status or the conversation will show.
fn translate(hub: &Hub, event: FrontEvent) -> Option<Update> {
    Some(match event {
        FrontEvent::Asked(question) => Update::Asked { question },
        FrontEvent::Settled { id } => Update::Settled { id },
        FrontEvent::Decorated(decoration) => Update::Decorated { decoration },
        FrontEvent::EditorText { text, insert, .. } => Update::EditorText { text, insert },
        FrontEvent::Output(Output::Quit) => {
            hub.ended.cancel();
            return None;
        }
        FrontEvent::Output(output) => Update::Output { output },
        FrontEvent::Session(SessionEvent::QueueUpdate(queued)) => Update::Queued { queued },
        FrontEvent::Session(SessionEvent::BashExecutionUpdate { delta, .. }) => {
            Update::ShellOutput { text: delta }
        }
        FrontEvent::Session(SessionEvent::AutoRetryStart {
            attempt,
            max_attempts,
            ..
        }) => Update::Retrying {
            cause: Some(format!("Trying again, {attempt} of {max_attempts}")),
        },
        FrontEvent::Session(
            SessionEvent::AutoRetryEnd { .. } | SessionEvent::AgentSettled { .. },
        ) => Update::Retrying { cause: None },
        FrontEvent::Session(SessionEvent::Agent(event)) => return translate_step(event),
        _ => return None,
    })
}

fn translate_step(event: AgentEvent) -> Option<Update> {
    let call = |id, result, is_running| Update::Call {
        id,
        result,
        is_running,
    };
    Some(match event {
        AgentEvent::MessageStart { message } if message.as_assistant().is_some() => Update::Reply {
            message: Some(message),
        },
        AgentEvent::MessageUpdate {
            assistant_message_event: step,
            ..
        } => Update::ReplyStep { step },
        AgentEvent::MessageEnd { message } if message.as_assistant().is_some() => {
            Update::Reply { message: None }
        }
        AgentEvent::ToolExecutionStart { tool_call_id, .. } => {
            call(tool_call_id, ToolResult::default(), true)
        }
        AgentEvent::ToolExecutionUpdate {
            tool_call_id,
            partial_result,
            ..
        } => call(tool_call_id, partial_result, true),
        AgentEvent::ToolExecutionEnd {
            tool_call_id,
            result,
            is_error,
            ..
        } => call(tool_call_id, ToolResult { is_error, ..result }, false),
        AgentEvent::TurnEnd { .. } => Update::TurnEnded,
        _ => return None,
    })
}
