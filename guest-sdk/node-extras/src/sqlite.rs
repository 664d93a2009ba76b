//! Databases, by number. Their files are reached through WASI, and so by the package's grants.

use std::collections::HashMap;

use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use crate::{Bytes, Failure, Outcome};

#[derive(Default)]
pub(crate) struct Databases {
    open: HashMap<u32, Connection>,
    opened: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Opening {
    path: String,
    read_only: bool,
}

#[derive(Deserialize)]
pub(crate) struct Query {
    id: u32,
    sql: String,
    #[serde(default)]
    values: Vec<Cell>,
}

/// An integer is text, since it may not fit a number of JavaScript's.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Cell {
    Null,
    Real(f64),
    Text(String),
    Integer { integer: String },
    Blob { blob: Bytes },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Description {
    columns: Vec<String>,
    parameters: Vec<Option<String>>,
    read_only: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rows {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    changes: u64,
    last_insert_rowid: String,
    in_transaction: bool,
}

/// SQLite's extended code, a space, and its own words.
fn failure(error: rusqlite::Error) -> Failure {
    match error {
        rusqlite::Error::SqlInputError { error, msg, .. }
        | rusqlite::Error::SqliteFailure(error, Some(msg)) => {
            Failure(format!("{} {msg}", error.extended_code))
        }
        other => other.into(),
    }
}

impl Databases {
    pub fn open(&mut self, Opening { path, read_only }: Opening) -> Outcome<u32> {
        let flags = match read_only {
            true => OpenFlags::SQLITE_OPEN_READ_ONLY,
            false => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        };
        // WASI has no file locks, so writers take turns by a folder beside the file, which a reader may not be able to make.
        let locking = if read_only {
            "unix-none"
        } else {
            "unix-dotfile"
        };
        let connection =
            Connection::open_with_flags_and_vfs(path, flags, locking).map_err(failure)?;
        connection
            .execute_batch("pragma temp_store = memory")
            .map_err(failure)?;
        self.opened += 1;
        self.open.insert(self.opened, connection);
        Ok(self.opened)
    }

    pub fn close(&mut self, id: u32) -> Outcome<()> {
        self.open.remove(&id);
        Ok(())
    }

    fn get(&self, id: u32) -> Outcome<&Connection> {
        Ok(self.open.get(&id).ok_or("database is not open")?)
    }

    /// Runs any number of statements, and says whether a transaction is then open.
    pub fn exec(&self, query: Query) -> Outcome<bool> {
        let connection = self.get(query.id)?;
        connection.execute_batch(&query.sql).map_err(failure)?;
        Ok(!connection.is_autocommit())
    }

    pub fn describe(&self, query: Query) -> Outcome<Description> {
        let statement = self
            .get(query.id)?
            .prepare_cached(&query.sql)
            .map_err(failure)?;
        let name = |index| statement.parameter_name(index).map(str::to_owned);
        Ok(Description {
            columns: statement
                .column_names()
                .into_iter()
                .map(str::to_owned)
                .collect(),
            parameters: (1..=statement.parameter_count()).map(name).collect(),
            read_only: statement.readonly(),
        })
    }

    pub fn run(&self, query: Query) -> Outcome<Rows> {
        let connection = self.get(query.id)?;
        let mut statement = connection.prepare_cached(&query.sql).map_err(failure)?;
        let values = query.values.into_iter().map(|cell| {
            Ok(match cell {
                Cell::Null => Value::Null,
                Cell::Real(number) => number.into(),
                Cell::Text(text) => text.into(),
                Cell::Integer { integer } => integer.parse::<i64>()?.into(),
                Cell::Blob { blob } => blob.0.into(),
            })
        });
        let values = rusqlite::params_from_iter(values.collect::<Outcome<Vec<Value>>>()?);
        let rows = statement.query_map(values, |row| {
            let indices = 0..row.as_ref().column_count();
            indices.map(|index| row.get_ref(index).map(cell)).collect()
        });
        let rows = rows.and_then(Iterator::collect).map_err(failure)?;
        Ok(Rows {
            columns: statement
                .column_names()
                .into_iter()
                .map(str::to_owned)
                .collect(),
            rows,
            changes: connection.changes(),
            last_insert_rowid: connection.last_insert_rowid().to_string(),
            in_transaction: !connection.is_autocommit(),
        })
    }
}

fn cell(value: ValueRef<'_>) -> Cell {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Real(number) => Cell::Real(number),
        ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Integer(integer) => Cell::Integer {
            integer: integer.to_string(),
        },
        ValueRef::Blob(blob) => Cell::Blob {
            blob: Bytes(blob.into()),
        },
    }
}
