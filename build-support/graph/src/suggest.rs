//! What a misspelt name may have been meant as.

/// The one of `known` that is nearest to `name`, unless none is near.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase().replace('_', "-");
    let distance = |known: &str| {
        // A key may also have lost its table.
        let last = known.rsplit('.').next().unwrap_or(known);
        let [whole, part] = [known, last].map(|it| strsim::osa_distance(&name, it));
        whole.min(part)
    };
    let near = known.into_iter().map(|known| (distance(known), known));
    let (distance, nearest) = near.min_by_key(|&(distance, _)| distance)?;
    (distance <= name.len().max(4) / 4 + usize::from(name.len() > 5)).then_some(nearest)
}

/// What follows "unknown …" in a message: a suggestion, or else a plain semicolon.
pub fn hint<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map_or(";".into(), |it| format!(" (did you mean `{it}`?);"))
}

#[test]
fn only_a_near_name_is_suggested() {
    let known = ["target", "cpu", "spoc.depth", "call-per-operation"];
    for (name, meant) in [
        ("traget", Some("target")),
        ("CPU", Some("cpu")),
        ("depht", Some("spoc.depth")),
        ("spok.dept", Some("spoc.depth")),
        ("call_per_operation", Some("call-per-operation")),
        ("speed", None),
        ("", None),
    ] {
        assert_eq!(nearest(name, known), meant, "{name}");
    }
}
