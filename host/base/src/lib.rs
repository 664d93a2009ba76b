//! Folders, safe file updates, text and HTTP set-up that every Pinfold crate shares.
