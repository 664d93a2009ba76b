//! Pinfold as a package's child program: an agent whose tools have only the package's grants.

use std::collections::VecDeque;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture};
use pinfold_interface::requests::subagent::{ChildOrder, SubagentConverse};
use pinfold_policy::{Capability, Limit};
use pinfold_sandbox::wit::Error;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::subagent::Place;
use super::{Answer, Exchange, model, read};
use crate::account::denied;
use crate::{ChildOptions, ChildProgress, Loan};

pub(super) async fn run(mut exchange: Exchange, wanted: SubagentConverse) -> Answer<()> {
    let mut orders = exchange.take_input();
    let (account, depth) = (&exchange.account, exchange.caller.occasion.depth + 1);
    account.within(Limit::SubagentDepth, depth.into())?;
    let _place = Place::take(account)?;
    let model = model::find(account, wanted.model.as_deref())?;
    let (mut kit, catalog) = (account.host.kit(depth), account.host.catalog());
    kit.tools.retain(|tool| {
        let name = &tool.spec().name;
        let is_named = wanted.tools.iter().flatten().any(|one| one == name);
        is_named && catalog.is_tool_of(name, account)
            || account.holds(&Capability::Tool(name.clone()))
    });
    let options = ChildOptions {
        model: model.clone(),
        instructions: wanted.instructions,
        tool_names: wanted.tools,
        kit,
        worktree: false,
    };
    let granted = (account.host.options.policy).capabilities(&account.principal());
    let tools = granted.into_iter().filter_map(|one| match one {
        Capability::Tool(name) => Some(name),
        _ => None,
    });
    let loan = Loan {
        tools: tools.collect(),
        principal: account.principal(),
        folder: wanted.folder.map(|folder| account.real_path(&folder)),
        thinking: wanted.thinking,
    };
    let child = exchange
        .session()?
        .lent_child(options, loan)
        .await
        .map_err(Error::Failed)?;

    let (report, mut reports) = mpsc::unbounded_channel();
    let progress = Arc::new(move |progress| drop(report.send(progress)));
    let (mut tasks, mut is_closed) = (VecDeque::new(), false);
    let (mut running, mut cancel): (Option<BoxFuture<'_, ()>>, _) =
        (None, CancellationToken::new());
    loop {
        if running.is_none()
            && let Some(task) = tasks.pop_front()
        {
            cancel = CancellationToken::new();
            // The events say how it ended.
            running = Some(
                child
                    .run(task, progress.clone(), cancel.clone())
                    .map(drop)
                    .boxed(),
            );
        }
        if is_closed && running.is_none() && reports.is_empty() {
            return Ok(());
        }
        if !account.holds(&Capability::Subagent) {
            account
                .require(&Capability::Subagent, "go on with a subagent")
                .map_err(denied)?;
        }
        tokio::select! {
            Some(progress) = reports.recv() => match progress {
                ChildProgress::Event(event) => exchange.update(event).await,
                ChildProgress::Usage(usage) => account.host.record_usage(&account.name(), &model, &usage),
                ChildProgress::Activity(_) => {}
            },
            Some(()) = OptionFuture::from(running.as_mut()) => running = None,
            order = orders.recv(), if !is_closed => {
                let order = order.map_or(Ok(ChildOrder { close: true, ..ChildOrder::default() }), read)?;
                tasks.extend(order.prompt);
                account.within(Limit::Value, tasks.iter().map(|task| task.len() as u64 + 64).sum())?;
                order.steer.into_iter().for_each(|text| child.steer(text));
                if order.abort {
                    cancel.cancel();
                }
                is_closed = order.close;
            }
        }
    }
}
