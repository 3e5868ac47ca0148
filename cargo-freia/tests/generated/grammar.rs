//! Expands a weighted grammar of program text. Nothing here knows the language.
//!
//! A line `= name` starts a rule. Each line `WEIGHT text` after it is a production, which goes on
//! over indented lines. A line that starts with `#` is a comment.
//!
//! | In a production | Gives |
//! |---|---|
//! | `$rule` | one of the rule's productions |
//! | `$rule:1`, then `$1` | the same, and then that text again |
//! | `$rule@key` | one of the productions of `rule_TEXT`, where `$key` gives the text. That rule need not be declared |
//! | `$fresh` | a new identifier |
//! | `$more` | nothing, but it uses up some of the budget that bounds a text's size |
//! | `$shallow` | nothing, but not once this rule is nested deeply in itself |
//! | `$[rule = text]`, `$[rule + text]` | nothing, but until this production ends the rule gives only, or also, that text |
//! | `$[rule]` | nothing, and until this production ends the rule has no production |
//!
//! A production is passed over if it needs a rule that has none, or a `$more` or `$shallow` that
//! cannot be had.

use std::collections::BTreeMap;

#[derive(Clone)]
enum Piece {
    Text(String),
    Rule(String, Option<char>),
    Again(char),
    Define {
        rule: String,
        keeps_others: bool,
        text: Option<Vec<Piece>>,
    },
}

#[derive(Clone)]
struct Production {
    weight: u64,
    pieces: Vec<Piece>,
}

/// The weight of a production that `$[rule + text]` adds.
const ADDED_WEIGHT: u64 = 20;

/// How many expansions of one rule `$shallow` lets stand inside each other.
const NESTING: usize = 2;

#[derive(Clone)]
pub struct Grammar(BTreeMap<String, Vec<Production>>);

impl Grammar {
    pub fn parse(text: &str) -> Grammar {
        let mut entries = Vec::<String>::new();
        for line in text.lines() {
            match (line.chars().next(), entries.last_mut()) {
                (None | Some('#'), _) => {}
                (Some(' '), Some(entry)) => *entry += &format!("\n{}", line.trim()),
                _ => entries.push(line.to_owned()),
            }
        }
        let (mut rules, mut rule) = (BTreeMap::<String, Vec<Production>>::new(), "");
        for entry in &entries {
            let (head, rest) = entry.split_once([' ', '\n']).unwrap_or((entry, ""));
            if head == "=" {
                rule = rest;
                assert!(rules.insert(rule.to_owned(), vec![]).is_none(), "{entry}");
            } else {
                rules.get_mut(rule).unwrap().push(Production {
                    weight: head.parse().expect(entry),
                    pieces: pieces(rest),
                });
            }
        }
        Grammar(rules)
    }

    /// The text of `rule`, with identifiers that no other seed has.
    pub fn generate(&self, rule: &str, seed: u64, budget: usize) -> String {
        let mut expansion = Expansion {
            grammar: self.clone(),
            seed,
            state: seed,
            names: 0,
            budget,
            open: vec![],
        };
        // Each text does without some features and is rich in others, so that they meet.
        for productions in self.0.keys() {
            for at in 1..self.0[productions].len() {
                let factor = [0, 0, 1, 1, 1, 3][expansion.below(6) as usize];
                expansion.productions(productions)[at].weight *= factor;
            }
        }
        expansion.rule(rule).expect("the rule can be expanded")
    }
}

fn pieces(mut text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some((before, hole)) = text.split_once('$') {
        pieces.push(Piece::Text(before.to_owned()));
        let (piece, length) = match hole.chars().next() {
            Some('[') => definition(hole),
            Some(digit @ '0'..='9') => (Piece::Again(digit), 1),
            _ => {
                let name = name(hole);
                let label = hole[name.len()..].strip_prefix(':');
                let label = label.and_then(|rest| rest.chars().next().filter(char::is_ascii_digit));
                let length = name.len() + label.map_or(0, |_| 2);
                (Piece::Rule(name.to_owned(), label), length)
            }
        };
        pieces.push(piece);
        text = &hole[length..];
    }
    pieces.push(Piece::Text(text.to_owned()));
    pieces
}

fn name(text: &str) -> &str {
    let mut words = text.split(|c: char| !c.is_ascii_lowercase() && !"_@".contains(c));
    words.next().unwrap_or_default()
}

/// The bracketed definition that `text` starts with, and its length.
fn definition(text: &str) -> (Piece, usize) {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0
    });
    let end = end.expect("brackets are balanced");
    let rule = name(&text[1..]);
    let rest = text[1 + rule.len()..end].trim();
    let piece = Piece::Define {
        rule: rule.to_owned(),
        keeps_others: rest.starts_with('+'),
        text: rest.get(1..).map(|text| pieces(text.trim())),
    };
    (piece, end + 1)
}

struct Expansion {
    grammar: Grammar,
    seed: u64,
    state: u64,
    names: usize,
    budget: usize,
    /// The rules being expanded, outermost first.
    open: Vec<String>,
}

impl Expansion {
    /// SplitMix64, so that a seed means the same everywhere.
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.state;
        for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)] {
            bits = (bits ^ (bits >> shift)).wrapping_mul(factor);
        }
        (bits ^ (bits >> 31)) % bound
    }

    fn productions(&mut self, rule: &str) -> &mut Vec<Production> {
        let productions = self.grammar.0.get_mut(rule);
        productions.unwrap_or_else(|| panic!("there is no rule `{rule}`"))
    }

    /// The rule that a name with `@` stands for.
    fn resolve(&mut self, name: &str) -> Option<String> {
        let Some((stem, key)) = name.split_once('@') else {
            return Some(name.to_owned());
        };
        let rule = format!("{stem}_{}", self.rule(key)?);
        self.grammar.0.entry(rule.clone()).or_default();
        Some(rule)
    }

    fn rule(&mut self, rule: &str) -> Option<String> {
        let rule = &*self.resolve(rule)?;
        if rule == "fresh" {
            self.names += 1;
            return Some(format!("v{}_{}", self.names, self.seed));
        } else if rule == "more" {
            self.budget = self.budget.checked_sub(1)?;
            return Some(String::new());
        } else if rule == "shallow" {
            let alike = self
                .open
                .iter()
                .filter(|&open| Some(open) == self.open.last());
            return (alike.count() <= NESTING).then(String::new);
        }
        self.open.push(rule.to_owned());
        let text = self.choose(rule);
        self.open.pop();
        text
    }

    fn choose(&mut self, rule: &str) -> Option<String> {
        let mut weights = Vec::from_iter(self.productions(rule).iter().map(|one| one.weight));
        loop {
            let total = Some(weights.iter().sum()).filter(|&total| total > 0)?;
            let (drawn, mut sum) = (self.below(total), 0);
            let at = weights.iter().position(|weight| {
                sum += weight;
                sum > drawn
            })?;
            let (pieces, budget) = (self.productions(rule)[at].pieces.clone(), self.budget);
            if let Some(text) = self.text(&pieces, &mut BTreeMap::new()) {
                return Some(text);
            }
            (weights[at], self.budget) = (0, budget);
        }
    }

    fn text(&mut self, pieces: &[Piece], labelled: &mut BTreeMap<char, String>) -> Option<String> {
        let Some((piece, rest)) = pieces.split_first() else {
            return Some(String::new());
        };
        let first = match piece {
            Piece::Text(text) => text.clone(),
            Piece::Again(label) => labelled[label].clone(),
            Piece::Rule(rule, label) => {
                let text = self.rule(rule)?;
                labelled.extend(label.map(|label| (label, text.clone())));
                text
            }
            Piece::Define {
                rule,
                keeps_others,
                text,
            } => {
                let rule = &self.resolve(rule)?;
                let text = text.as_ref().and_then(|text| self.text(text, labelled));
                let before = self.productions(rule).clone();
                self.productions(rule).retain(|_| *keeps_others);
                self.productions(rule).extend(text.map(|text| Production {
                    weight: ADDED_WEIGHT,
                    pieces: vec![Piece::Text(text)],
                }));
                let rest = self.text(rest, labelled);
                *self.productions(rule) = before;
                return rest;
            }
        };
        Some(first + &self.text(rest, labelled)?)
    }
}
