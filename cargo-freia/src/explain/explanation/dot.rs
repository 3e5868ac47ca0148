//! The graphs in Graphviz's language.

use super::{Explanation, printable};
use crate::explain::drawing::picture::{Picture, RowKind};

impl Explanation {
    /// The name and the text of a file for each graph, before and after simplification.
    pub fn dot_files(&self) -> Vec<(String, String)> {
        let mut files = Vec::new();
        for region in &self.regions {
            for (tags, version, variant) in region.variants() {
                let name = [region.number.to_string(), region.function.clone()];
                let name = [name.as_slice(), &tags].concat().join("-");
                let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
                for (stage, graph) in [("before", &variant.before), ("after", &variant.after)] {
                    let (path, line) = (region.at.path(), region.at.first_line());
                    let title = format!("{}, {path}:{line}, {stage}", region.function);
                    let text = digraph(&Picture::new(graph, &version.interface), &title);
                    files.push((format!("region-{name}.{stage}.dot"), text));
                }
            }
        }
        files
    }
}

/// Graphviz reads HTML's entities in labels, as well as backslashes.
fn escaped(text: &str) -> String {
    let text = printable(text).replace('\\', r"\\");
    text.replace('"', "\\\"").replace('&', "&amp;")
}

fn digraph(picture: &Picture, title: &str) -> String {
    let mut lines = vec![
        format!("label=\"{}\"; labelloc=t;", escaped(title)),
        "node [shape=box, fontname=monospace];".to_owned(),
    ];
    for (number, rows) in picture.boxes.iter().enumerate() {
        let label: Vec<_> = rows.iter().map(|row| escaped(&row.text)).collect();
        let look = match rows[0].kind {
            RowKind::Input => ", style=rounded",
            RowKind::Output => ", style=\"rounded,bold\"",
            _ => "",
        };
        lines.push(format!(
            "n{number} [label=\"{}\"{look}];",
            label.join("\\n")
        ));
    }
    for edge in &picture.edges {
        let look = match edge.letter {
            Some(letter) => format!(" [label={letter}]"),
            None if edge.scalar => " [style=dashed]".to_owned(),
            None => String::new(),
        };
        lines.push(format!("n{} -> n{}{look};", edge.from, edge.to));
    }
    format!("digraph {{\n    {}\n}}\n", lines.join("\n    "))
}
