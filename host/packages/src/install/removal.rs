//! Removing a package: its declaration, its lock entry, its grants and its files.

use pinfold_base::{Dirs, Problem};

use super::records::{self, Edit};
use super::{Transaction, cleaning};
use crate::source::key_of_id;
use crate::{Catalogue, Listing, Scope};

/// Removes the package that a name or a source stands for. A local one's own folder is left alone.
pub fn remove(
    dirs: &Dirs,
    selector: &str,
    scope: Scope,
    approve: Option<bool>,
) -> Result<Listing, Problem> {
    records::check_writable(dirs, scope)?;
    let mut transaction = Transaction::begin(dirs)?;
    // Editing a project's list loads nothing from it, so that takes no trust.
    let catalogue = Catalogue::read(
        dirs,
        if scope == Scope::Project {
            Some(true)
        } else {
            approve
        },
    )?;
    let selected = catalogue.select(dirs, selector)?;
    let Some(listing) = selected
        .iter()
        .find(|listing| listing.scope == scope && !listing.loose)
    else {
        return Err(elsewhere(selector, selected[0]));
    };

    // The grants that the name got while it came from another registry go too.
    let is_its_own = |id: &str| {
        let mut elsewhere = catalogue
            .packages
            .iter()
            .filter(|other| other.scope != scope);
        listing.id.as_deref().map(key_of_id) == Some(key_of_id(id))
            && !elsewhere.any(|other| other.id.as_deref() == Some(id))
    };
    let ids = transaction.grants.iter().map(|(id, _)| id.to_owned());
    for id in ids.filter(|id| is_its_own(id)).collect::<Vec<_>>() {
        transaction.grants.remove(&id);
    }
    let source = listing.source.clone();
    transaction.commit(scope, Edit::Undeclare { source })?;
    cleaning::clean(dirs);
    Ok((*listing).clone())
}

fn elsewhere(selector: &str, listing: &Listing) -> Problem {
    let (place, hint) = match listing.scope {
        _ if listing.loose => (
            "is a loose extension",
            format!("delete or move {}", listing.source),
        ),
        Scope::Project => ("belongs to the project", "add -l".to_owned()),
        _ => ("is yours, not the project's", "leave out -l".to_owned()),
    };
    Problem::new(format!("`{selector}` {place}"), hint)
}
