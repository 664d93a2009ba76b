//! A task list in the session's state, so that going back in the tree brings back the list as it was.

use pinfold_sdk::state::{self, Scope};
use pinfold_sdk::{Registry, Result, ui};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const KEY: &str = "list";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Changes {
    /// Empty the list first.
    clear: bool,
    /// Tasks to add.
    add: Vec<String>,
    /// The numbers of tasks that are finished.
    done: Vec<u32>,
    /// The numbers of tasks to drop.
    remove: Vec<u32>,
}

#[derive(Default, Serialize, Deserialize)]
struct List {
    /// Numbers are never reused, since the model may remember an old one.
    last_number: u32,
    tasks: Vec<Task>,
}

#[derive(Serialize, Deserialize)]
struct Task {
    number: u32,
    text: String,
    done: bool,
}

fn activate(host: &mut Registry) {
    let description = "Keep a task list for work of several steps. Gives the list after the changes; with none, just gives it.";
    host.tool("todo", description, change)
        .option("executionMode", "sequential");
    host.command("todos", "Show the task list", |_| Ok(load()?.show()));
    for event in ["session_start", "session_tree"] {
        host.on(event, |_| {
            load()?.show_status();
            Ok(None)
        });
    }
}

pinfold_sdk::extension!(activate);

fn load() -> Result<List> {
    Ok(state::get(Scope::Session, KEY)?.unwrap_or_default())
}

fn change(changes: Changes) -> Result<String> {
    let mut list = load()?;
    if changes.clear || changes.add.len() + changes.done.len() + changes.remove.len() > 0 {
        list.apply(changes)?;
        state::set(Scope::Session, KEY, &list)?;
        list.show_status();
    }
    Ok(list.show())
}

impl List {
    fn apply(&mut self, changes: Changes) -> Result {
        if changes.clear {
            self.tasks.clear();
        }
        for text in changes.add {
            self.last_number += 1;
            self.tasks.push(Task {
                number: self.last_number,
                text,
                done: false,
            });
        }
        for number in changes.done.iter().chain(&changes.remove) {
            let task = self.tasks.iter_mut().find(|task| task.number == *number);
            task.ok_or_else(|| format!("there is no task {number}; nothing was changed"))?
                .done = true;
        }
        self.tasks
            .retain(|task| !changes.remove.contains(&task.number));
        Ok(())
    }

    fn show(&self) -> String {
        if self.tasks.is_empty() {
            return "The list is empty.".into();
        }
        let line = |task: &Task| {
            format!(
                "{}. [{}] {}",
                task.number,
                if task.done { 'x' } else { ' ' },
                task.text
            )
        };
        self.tasks.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    fn show_status(&self) {
        let done = self.tasks.iter().filter(|task| task.done).count();
        let status = (done < self.tasks.len()).then(|| format!("{done}/{} done", self.tasks.len()));
        ui::status(KEY, status.as_deref());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_outlast_removals() {
        let mut list = List::default();
        list.apply(Changes {
            add: vec!["a".into(), "b".into()],
            done: vec![1],
            remove: vec![2],
            clear: false,
        })
        .unwrap();
        list.apply(Changes {
            add: vec!["c".into()],
            ..Changes::default()
        })
        .unwrap();
        assert_eq!(list.show(), "1. [x] a\n3. [ ] c");
        assert!(
            list.apply(Changes {
                done: vec![2],
                ..Changes::default()
            })
            .is_err()
        );
    }
}
