//! Versions 1 and 2 of the format, brought up to version 3.

use serde_json::Value;

use super::{VERSION, repair};

/// The file's lines in the current format. One that cannot be read is kept as it is.
pub(super) fn upgrade<'a>(version: u32, lines: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    // Version 1 is a list, and its compactions name an entry by position.
    let id_at = |position: u64| Value::from(format!("{position:08x}"));
    let mut file = Vec::new();
    let mut position = 0;
    for line in lines {
        let Some(Value::Object(mut entry)) = repair::parse(line) else {
            file.extend(line.iter().chain(b"\n"));
            continue;
        };
        if position == 0 {
            entry.insert("version".into(), VERSION.into());
        } else if version < 2 {
            entry.insert("id".into(), id_at(position));
            entry.insert(
                "parentId".into(),
                if position > 1 {
                    id_at(position - 1)
                } else {
                    Value::Null
                },
            );
            if let Some(kept) = entry
                .shift_remove("firstKeptEntryIndex")
                .and_then(|index| index.as_u64())
            {
                entry.insert("firstKeptEntryId".into(), id_at(kept));
            }
        }
        let role = entry
            .get_mut("message")
            .and_then(|message| message.get_mut("role"));
        if let Some(role) = role.filter(|role| **role == "hookMessage") {
            *role = "custom".into();
        }
        file.extend(Value::Object(entry).to_string().bytes().chain(*b"\n"));
        position += 1;
    }
    file
}
