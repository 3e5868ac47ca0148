//! How a routine runs on an accelerator, as JSON and for the page to draw.

use freia_backends::mapping::{MappedPass, Mapping};
use serde_json::{Value, json};

/// Every key here is public, and documented in `docs/explain.md`.
pub(super) fn for_tools(mapping: &Mapping) -> Value {
    let pass = |pass: &MappedPass| {
        json!({
            "summary": pass.layout.summary,
            "inputs": pass.inputs,
            "outputs": pass.outputs,
            "cycles": pass.cycles,
            "in_loop": pass.in_loop,
            "columns": pass.layout.columns,
            "rows": pass.layout.rows,
        })
    };
    json!({
        "machine": mapping.machine,
        "width": mapping.frame.0,
        "height": mapping.frame.1,
        "cycles": mapping.cycles(),
        "passes": Value::from_iter(mapping.passes.iter().map(pass)),
        "host": Value::from_iter(mapping.host.iter().map(|call| call.describe())),
    })
}

/// Time runs across the page, so each column of a pass's table is a lane. Empty ones are left out.
pub(super) fn for_page(mapping: &Mapping) -> Value {
    let pass = |(name, pass): (String, &MappedPass)| {
        let rows = pass.layout.named_rows();
        let lanes = pass
            .layout
            .columns
            .iter()
            .enumerate()
            .filter_map(|(at, lane)| {
                let cells =
                    Vec::from_iter(rows.iter().map(|(_, row)| row.get(at).map_or("", |it| it)));
                let is_used = cells.iter().any(|cell| !cell.is_empty());
                is_used.then(|| json!({"name": lane, "cells": cells}))
            });
        json!({
            "name": name,
            "facts": pass.describe(),
            "steps": Value::from_iter(rows.iter().map(|(name, _)| name.as_str())),
            "lanes": Value::from_iter(lanes),
        })
    };
    json!({
        "headline": mapping.headline(),
        "passes": Value::from_iter(mapping.named_passes().into_iter().map(pass)),
        "host": Value::from_iter(mapping.host.iter().map(|call| call.describe())),
    })
}
