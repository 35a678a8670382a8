//! What each named field of a schema or text file means. The sentences are in `meanings.tsv`.

/// The name again, which lives as long as the program, and its meaning.
pub(super) fn find(name: &str) -> Option<(&'static str, &'static str)> {
    include_str!("meanings.tsv").lines().filter_map(|line| line.split_once('\t')).find(|(known, _)| *known == name)
}

pub(super) fn of(name: &str) -> &'static str {
    find(name).map_or("", |(_, meaning)| meaning)
}
